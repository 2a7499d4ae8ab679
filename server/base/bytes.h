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

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    if (a.len != b.len)
        return false;
    /* Names that differ mostly differ at the end, and this spares them the call. */
    if (a.len >= 8 && load_u64(a.data + a.len - 8) != load_u64(b.data + a.len - 8))
        return false;
    return memcmp(a.data, b.data, a.len) == 0;
}

/* As memcmp; a prefix comes first. */
static inline int bytes_compare(struct bytes a, struct bytes b)
{
    int order = memcmp(a.data, b.data, a.len < b.len ? a.len : b.len);
    return order ? order : (a.len > b.len) - (a.len < b.len);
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
    for (size_t i = 0; i < text.len; i++)
        if (!keyword[i] || ascii_lower(text.data[i]) != keyword[i])
            return false;
    return !keyword[text.len];
}
