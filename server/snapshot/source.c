#include "snapshot/source.h"

#include "snapshot/format.h"

#include <assert.h>
#include <lzf.h>

/* LZF's longest back reference takes 3 bytes and stands for 264. */
enum { LZF_RATIO_MAX = 88 };

void source_refuse(struct source *source, const char *unsupported)
{
    if (!source->failed)
        source->unsupported = unsupported;
    source_require(source, false);
}

int64_t source_signed(struct source *source, size_t size)
{
    assert(size >= 1 && size <= sizeof(int64_t));
    size_t spare = 64 - 8 * size;
    return (int64_t)(source_unsigned(source, size) << spare) >> spare;
}

uint64_t source_big_endian(struct source *source, size_t size)
{
    return __builtin_bswap64(source_unsigned(source, size)) >> (64 - 8 * size);
}

static uint64_t length_from(struct source *source, uint8_t first)
{
    if (first < RDB_LENGTH_14)
        return first;
    if (first < RDB_LENGTH_32)
        return (uint64_t)(first - RDB_LENGTH_14) << 8 | source_byte(source);
    source_require(source, first <= RDB_LENGTH_64);
    return source_big_endian(source, first == RDB_LENGTH_32 ? 4 : 8);
}

uint64_t source_length(struct source *source)
{
    return length_from(source, source_byte(source));
}

size_t source_count(struct source *source)
{
    uint64_t count = source_length(source);
    return source_require(source, count <= source->rest.len) ? count : 0;
}

static NOINLINE struct bytes expand(struct source *source, struct buffer *space)
{
    uint64_t packed_len = source_length(source), len = source_length(source);
    struct bytes packed = source_take(source, packed_len);
    if (!source_require(source, len && len <= packed.len * LZF_RATIO_MAX && len <= RDB_STRING_MAX &&
                                    packed.len <= RDB_STRING_MAX))
        return BYTES("");
    char *text = buffer_reserve(space, len);
    unsigned made = lzf_decompress(packed.data, (unsigned)packed.len, text, (unsigned)len);
    return source_require(source, made == len) ? (struct bytes){text, len} : BYTES("");
}

struct bytes source_string(struct source *source, struct buffer *space)
{
    uint8_t first = source_byte(source);
    if (first < RDB_STRING_INT8 || first > RDB_STRING_LZF) {
        uint64_t len = length_from(source, first);
        source_require(source, len <= RDB_STRING_MAX);
        return source_take(source, len);
    }
    space->len = 0;
    if (first == RDB_STRING_LZF)
        return expand(source, space);
    buffer_append_i64(space, source_signed(source, (size_t)1 << (first - RDB_STRING_INT8)));
    return buffer_bytes(space);
}
