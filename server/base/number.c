#include "base/number.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

bool bytes_to_u64(struct bytes text, uint64_t *value)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned digit = (unsigned)(text.data[i] - '0');
        if (digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, digit, &sum))
            return false;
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

struct bytes format_i64(char *space, int64_t value)
{
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    size_t len = 1 + (value < 0);
    for (uint64_t bound = 10; bound <= magnitude; bound *= 10)
        len++;
    space[0] = '-';
    char *at = space + len;
    do
        *--at = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    return (struct bytes){space, len};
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
