#include "snapshot/sink.h"

#include "base/number.h"
#include "snapshot/format.h"

#include <lzf.h>

enum {
    COMPRESSED_FROM = 64,
    LZF_HEADER_MAX = 11, /* the mark and two lengths */
};

void sink_length(struct sink *sink, uint64_t length)
{
    if (length < RDB_LENGTH_14) {
        sink_byte(sink, (uint8_t)length);
    } else if (length < RDB_LENGTH_14 << 8) {
        sink_big_endian(sink, RDB_LENGTH_14 << 8 | length, 2);
    } else {
        sink_byte(sink, length <= UINT32_MAX ? RDB_LENGTH_32 : RDB_LENGTH_64);
        sink_big_endian(sink, length, length <= UINT32_MAX ? 4 : 8);
    }
}

void sink_insert_length(struct sink *sink, size_t offset, uint64_t length)
{
    char spelled[1 + sizeof length];
    size_t end = sink->bytes.len;
    sink_length(sink, length);
    size_t size = sink->bytes.len - end;
    memcpy(spelled, sink->bytes.data + end, size);
    sink->bytes.len = end;
    buffer_insert(&sink->bytes, offset, (struct bytes){spelled, size});
}

static bool put_as_integer(struct sink *sink, struct bytes text)
{
    int64_t value;
    if (!bytes_to_i64(text, &value) || value != (int32_t)value)
        return false;
    unsigned doublings = (value != (int8_t)value) + (value != (int16_t)value);
    sink_byte(sink, (uint8_t)(RDB_STRING_INT8 + doublings));
    sink_unsigned(sink, (uint64_t)value, (size_t)1 << doublings);
    return true;
}

/* Compresses into the sink's spare room, then closes the gap that the header leaves. */
static bool put_compressed(struct sink *sink, struct bytes text)
{
    char *packed = buffer_reserve(&sink->bytes, text.len + sizeof(uint64_t)) + LZF_HEADER_MAX +
                   sizeof(uint64_t);
    unsigned len =
        lzf_compress(text.data, (unsigned)text.len, packed, (unsigned)text.len - LZF_HEADER_MAX);
    if (!len)
        return false;
    sink_byte(sink, RDB_STRING_LZF);
    sink_length(sink, len);
    sink_length(sink, text.len);
    memmove(buffer_extend(&sink->bytes, len), packed, len);
    return true;
}

void sink_plain_string(struct sink *sink, struct bytes text)
{
    if (text.len > RDB_STRING_MAX) {
        sink->failed = true;
        return;
    }
    sink_length(sink, text.len);
    bytes_put(buffer_extend(&sink->bytes, text.len), text);
}

void sink_string(struct sink *sink, struct bytes text)
{
    if (text.len > RDB_STRING_MAX ||
        !(text.len < COMPRESSED_FROM ? put_as_integer : put_compressed)(sink, text))
        sink_plain_string(sink, text);
}
