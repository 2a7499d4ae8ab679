#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Of four to eight characters, all at once. */
static bool parse_digits(const char *at, size_t len, uint64_t *value)
{
    const uint64_t each = 0x0101010101010101;
    uint32_t first, last;
    memcpy(&first, at, sizeof first);
    memcpy(&last, at + len - sizeof last, sizeof last);
    /* The digits end up in the high bytes, behind leading zeroes. */
    uint64_t digits = (uint64_t)(first ^ (uint32_t)(each * '0')) << (64 - 8 * len) |
                      (uint64_t)(last ^ (uint32_t)(each * '0')) << 32;
    if ((digits | (digits + each * (0x7f - 9))) & each * 0x80)
        return false;
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    *value = (uint32_t)(digits * 10000 + (digits >> 32));
    return true;
}

bool bytes_to_u64(struct bytes text, uint64_t *value)
{
    uint64_t sum = 0;
    size_t at = text.len < 4 ? 0 : min_u64(text.len, 8);
    if (at && !parse_digits(text.data, at, &sum))
        return false;
    for (; at < text.len; at++) {
        uint64_t digit = (uint64_t)(unsigned char)text.data[at] - '0';
        if (digit > 9 || (sum >= UINT64_MAX / 10 && sum > (UINT64_MAX - digit) / 10))
            return false;
        sum = sum * 10 + digit;
    }
    *value = sum;
    return text.len > 0;
}

bool bytes_to_i64(struct bytes text, int64_t *value)
{
    bool negative = text.len && text.data[0] == '-';
    struct bytes digits = bytes_from(text, negative);
    uint64_t magnitude;
    if (!bytes_to_u64(digits, &magnitude) || (digits.data[0] == '0' && text.len > 1) ||
        magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}

bool bytes_to_float(struct bytes text, long double *value)
{
    char terminated[FLOAT_TEXT_MAX], *end;
    if (!text.len || text.len >= sizeof terminated || isspace((unsigned char)text.data[0]))
        return false;
    memcpy(terminated, text.data, text.len);
    terminated[text.len] = '\0';
    errno = 0;
    *value = strtold(terminated, &end);
    bool out_of_range = errno == ERANGE && (isinf(*value) || *value == 0);
    return end == terminated + text.len && !out_of_range && !isnan(*value);
}

/* Eight digits with leading zeroes, as the bytes of a word: each step halves every lane at once. */
static uint64_t eight_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - 10 * tens) << 8;
}

static char *put_digits(char *at, uint64_t value)
{
    const uint64_t eight = 100000000, zeroes = 0x3030303030303030;
    uint64_t digits = eight_digits(value % eight);
    unsigned skipped = 0;
    if (value >= eight)
        at = put_digits(at, value / eight);
    else
        skipped = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
    digits = (digits | zeroes) >> 8 * skipped;
    memcpy(at, &digits, sizeof digits);
    return at + sizeof digits - skipped;
}

struct bytes format_i64(char *space, int64_t value)
{
    space[0] = '-';
    char *end = put_digits(space + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
    return (struct bytes){space, (size_t)(end - space)};
}

struct bytes format_u64(char *space, uint64_t value)
{
    return (struct bytes){space, (size_t)(put_digits(space, value) - space)};
}

struct bytes format_float(char *space, long double value)
{
    size_t len = (size_t)snprintf(space, FLOAT_TEXT_MAX, "%.17Lf", value);
    while (space[len - 1] == '0')
        len--;
    len -= space[len - 1] == '.';
    struct bytes text = {space, len};
    return bytes_from(text, bytes_equal(text, BYTES("-0")));
}
