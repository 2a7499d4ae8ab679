/* Reads RDB's numbers and strings from bytes that cannot be trusted.
 *
 * The first fault sticks and empties the source, and every later read gives zero or nothing. So a
 * caller checks only where it loops or acts. */
#pragma once

#include "base/buffer.h"

struct source {
    struct bytes rest;
    bool failed;
    const char *unsupported; /* if it failed on sound data: what this server has none of */
    /* It is the operator's file. Whatever a server has held and saved must load again. */
    bool is_file;
};

/* Fails unless `holds`. Returns whether the source is still good. */
static inline bool source_require(struct source *source, bool holds)
{
    if (!LIKELY(holds)) {
        source->failed = true;
        source->rest.len = 0;
    }
    return !source->failed;
}

void source_refuse(struct source *source, const char *unsupported);

static inline struct bytes source_take(struct source *source, uint64_t len)
{
    if (!LIKELY(len <= source->rest.len)) {
        source_require(source, false);
        return BYTES("");
    }
    struct bytes taken = {source->rest.data, len};
    source->rest = bytes_from(source->rest, len);
    return taken;
}

static inline uint8_t source_byte(struct source *source)
{
    return (uint8_t)*source_take(source, 1).data;
}

/* Integers of 1 to 8 bytes. The first two are little-endian. */
static inline uint64_t source_unsigned(struct source *source, size_t size)
{
    bool has_word = source->rest.len >= sizeof(uint64_t);
    struct bytes taken = source_take(source, size);
    if (has_word)
        return load_u64(taken.data) & UINT64_MAX >> (64 - 8 * size);
    uint64_t value = 0;
    for (size_t i = 0; i < taken.len; i++)
        value |= (uint64_t)(uint8_t)taken.data[i] << 8 * i;
    return value;
}

int64_t source_signed(struct source *source, size_t size);
uint64_t source_big_endian(struct source *source, size_t size);

uint64_t source_length(struct source *source);
/* A length that counts things still to come, each of a byte or more. */
size_t source_count(struct source *source);
/* The result points into the source, or else into `space`, which is overwritten. */
struct bytes source_string(struct source *source, struct buffer *space);
