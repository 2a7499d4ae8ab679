/* Numbers as the protocol spells them. */
#pragma once

#include "base/bytes.h"

enum { I64_TEXT_MAX = 20, FLOAT_TEXT_MAX = 5 * 1024 };

/* Only the canonical spelling passes: no plus sign, spaces or leading zeroes. */
bool bytes_to_i64(struct bytes text, int64_t *value);
bool bytes_to_u64(struct bytes text, uint64_t *value);
/* Infinities pass; NaN and values out of range do not. */
bool bytes_to_float(struct bytes text, long double *value);

/* `space` holds I64_TEXT_MAX or FLOAT_TEXT_MAX bytes. */
struct bytes format_i64(char *space, int64_t value);
struct bytes format_u64(char *space, uint64_t value);
struct bytes format_float(char *space, long double value);

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}
