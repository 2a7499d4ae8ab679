/* Strings as arrays of bits, the highest bit of the first byte first. */
#pragma once

#include "base/bytes.h"

static inline uint8_t bit_mask(uint64_t bit)
{
    return 0x80 >> bit % 8;
}

/* These two take bits from `first` to `last`, both included and within the data. */
uint64_t bitmap_count(const char *data, uint64_t first, uint64_t last);
/* The first bit that has `value`, or -1. */
int64_t bitmap_find(const char *data, uint64_t first, uint64_t last, bool value);

enum bit_operator {
    BITS_AND,
    BITS_OR,
    BITS_XOR,
    BITS_NOT,
    BITS_ONE,   /* in exactly one source */
    BITS_DIFF,  /* in the first source and in no other */
    BITS_DIFF1, /* in another source and not in the first */
    BITS_ANDOR, /* in the first source and in another */
};

/* Fills `len` bytes, reading zeroes past the end of a source. `result` may be one of them. */
void bitmap_combine(enum bit_operator operation, const struct bytes *sources, size_t count,
                    char *result, size_t len);
