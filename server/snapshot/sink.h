/* Writes RDB's numbers and strings. All zeroes is an empty sink. */
#pragma once

#include "base/buffer.h"

struct sink {
    struct buffer bytes;
    bool failed; /* it was given a string that is too long to be read back */
};

static inline void sink_byte(struct sink *sink, uint8_t byte)
{
    *(uint8_t *)buffer_extend(&sink->bytes, 1) = byte;
}

/* Integers of 1 to 8 bytes. The first is little-endian. */
static inline void sink_unsigned(struct sink *sink, uint64_t value, size_t size)
{
    memcpy(buffer_reserve(&sink->bytes, sizeof value), &value, sizeof value);
    sink->bytes.len += size;
}

static inline void sink_big_endian(struct sink *sink, uint64_t value, size_t size)
{
    sink_unsigned(sink, __builtin_bswap64(value << (64 - 8 * size)), size);
}

void sink_length(struct sink *sink, uint64_t length);
/* For a count that is known only after what it counts, which starts at `offset`. */
void sink_insert_length(struct sink *sink, size_t offset, uint64_t length);
void sink_plain_string(struct sink *sink, struct bytes text);
/* As an integer, or compressed, where that is shorter. */
void sink_string(struct sink *sink, struct bytes text);
