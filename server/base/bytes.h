/* A borrowed run of bytes. It may hold any byte and has no terminator. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const char *data;
    size_t len;
};

#define BYTES(literal) ((struct bytes){"" literal, sizeof(literal) - 1})
/* The arguments of a "%.*s" that shows at most `most` bytes. */
#define BYTES_SHOWN(text, most) (int)((text).len < (most) ? (text).len : (most)), (text).data

static inline struct bytes bytes_of(const char *text)
{
    return (struct bytes){text, strlen(text)};
}

static inline struct bytes bytes_from(struct bytes text, size_t offset)
{
    return (struct bytes){text.data + offset, text.len - offset};
}

static inline uint64_t load_u64(const void *at)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return value;
}

/* Pointers and member deadlines are stored in six bytes. */
enum { U48_SIZE = 6 };
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(void *) == 8,
               "the server needs a 64-bit little-endian machine");

static inline uint64_t load_u48(const void *at)
{
    uint32_t low;
    uint16_t high;
    memcpy(&low, at, sizeof low);
    memcpy(&high, (const char *)at + sizeof low, sizeof high);
    return low | (uint64_t)high << 32;
}

static inline void store_u48(void *at, uint64_t value)
{
    memcpy(at, &value, U48_SIZE);
}

/* The first and last 16 bytes, or 8, cover a short run with no loop and no call. */
static inline bool ends_equal(struct bytes a, struct bytes b, size_t size)
{
    size_t last = a.len - size;
    return memcmp(a.data + last, b.data + last, size) == 0 && memcmp(a.data, b.data, size) == 0;
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    if (a.len != b.len)
        return false;
    if (a.len >= 8 && a.len <= 32)
        return a.len <= 16 ? ends_equal(a, b, 8) : ends_equal(a, b, 16);
    return a.len >= 4 && a.len < 8 ? ends_equal(a, b, 4) : memcmp(a.data, b.data, a.len) == 0;
}

/* As memcmp; a prefix comes first. */
static inline int bytes_compare(struct bytes a, struct bytes b)
{
    int order = memcmp(a.data, b.data, a.len < b.len ? a.len : b.len);
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

/* As mempcpy. */
static inline char *bytes_put(char *to, struct bytes text)
{
    if (text.len < 8 || text.len > 32)
        return mempcpy(to, text.data, text.len);
    if (text.len <= 16) {
        memcpy(to, text.data, 8);
        return mempcpy(to + text.len - 8, text.data + text.len - 8, 8);
    }
    memcpy(to, text.data, 16);
    return mempcpy(to + text.len - 16, text.data + text.len - 16, 16);
}

static inline bool bytes_start_with(struct bytes text, struct bytes prefix)
{
    return text.len >= prefix.len && memcmp(text.data, prefix.data, prefix.len) == 0;
}

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c | 0x20 : c);
}

/* Whether `text` spells the lower-case `keyword`, in any letter case. */
static inline bool bytes_is(struct bytes text, const char *keyword)
{
    /* For a literal this is a constant, and the loop unrolls. */
    size_t len = strlen(keyword);
    if (text.len != len)
        return false;
    for (size_t i = 0; i < len; i++)
        if ((keyword[i] >= 'a' && keyword[i] <= 'z' ? text.data[i] | 0x20 : text.data[i]) !=
            keyword[i])
            return false;
    return true;
}
