/* Numbers as bytes, for cmsgpack and struct. */
#pragma once

#include "base/buffer.h"

/* Bytes beyond the eighth are written as zeroes, and not read. */
static inline void append_unsigned(struct buffer *buffer, uint64_t value, size_t size,
                                   bool big_endian)
{
    unsigned char *bytes = buffer_extend(buffer, size);
    for (size_t i = 0; i < size; i++, value >>= 8)
        bytes[big_endian ? size - 1 - i : i] = (unsigned char)value;
}

static inline uint64_t read_unsigned(struct bytes bytes, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < bytes.len; i++)
        value = value << 8 | (unsigned char)bytes.data[big_endian ? i : bytes.len - 1 - i];
    return value;
}

static inline int64_t read_signed(struct bytes bytes, bool big_endian)
{
    unsigned spare = bytes.len && bytes.len < 8 ? 64 - 8 * (unsigned)bytes.len : 0;
    return (int64_t)(read_unsigned(bytes, big_endian) << spare) >> spare;
}

/* `size` is that of a float or of a double. */
static inline void append_real(struct buffer *buffer, double value, size_t size, bool big_endian)
{
    float narrow = (float)value;
    uint64_t bits = 0;
    memcpy(&bits, size == sizeof narrow ? (void *)&narrow : &value, size);
    append_unsigned(buffer, bits, size, big_endian);
}

static inline double read_real(struct bytes bytes, bool big_endian)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } real = {read_unsigned(bytes, big_endian)};
    return bytes.len == sizeof real.narrow ? real.narrow : real.wide;
}
