#include "snapshot/listpack.h"

#include "snapshot/blob.h"

enum {
    HEADER_SIZE = 6,
    ITEM_OVERHEAD_MAX = 10,
    PAYING_DIVISOR = 32, /* compression pays if it saves this part */
    PAUSE_MAX = 15,
};

char *listpack_begin(struct listpack *listpack, size_t count, size_t text_size)
{
    if (!listpack->bytes.len)
        buffer_extend(&listpack->bytes, HEADER_SIZE);
    return buffer_reserve(&listpack->bytes, count * ITEM_OVERHEAD_MAX + text_size);
}

void listpack_end(struct listpack *listpack, const char *end, size_t count)
{
    listpack->bytes.len = (size_t)(end - listpack->bytes.data);
    listpack->count += count;
}

static char *put_size(char *at, size_t size)
{
    unsigned shift = 0;
    while (size >> shift >= LISTPACK_MORE)
        shift += 7;
    *at++ = (char)(size >> shift);
    while (shift) {
        shift -= 7;
        *at++ = (char)(size >> shift | LISTPACK_MORE);
    }
    return at;
}

static char *put_two(char *at, uint64_t first, uint64_t second)
{
    at[0] = (char)first;
    at[1] = (char)second;
    return at + 2;
}

static bool fits_bits(int64_t value, unsigned bits)
{
    return value >= -((int64_t)1 << (bits - 1)) && value < (int64_t)1 << (bits - 1);
}

char *listpack_put_integer(char *at, int64_t value)
{
    uint64_t bits = (uint64_t)value;
    if (bits < LISTPACK_STRING_6)
        return put_two(at, bits, 1);
    if (fits_bits(value, 13))
        return put_size(put_two(at, LISTPACK_INT13 | (bits >> 8 & 0x1f), bits), 2);
    unsigned step = !fits_bits(value, 16) + !fits_bits(value, 24) + !fits_bits(value, 32);
    size_t size = 1 + (step < 3 ? 2 + step : sizeof bits);
    *at = (char)(LISTPACK_INT16 + step);
    memcpy(at + 1, &bits, sizeof bits);
    return put_size(at + size, size);
}

char *listpack_put(char *at, struct bytes text)
{
    int64_t value;
    if (text.len && text.data[0] <= '9' && bytes_to_i64(text, &value))
        return listpack_put_integer(at, value);
    if (text.len < 1 << 6) {
        *at = (char)(LISTPACK_STRING_6 | text.len);
        return put_size(bytes_put(at + 1, text), 1 + text.len);
    }
    char *end;
    if (text.len < 1 << 12) {
        end = put_two(at, LISTPACK_STRING_12 | text.len >> 8, text.len);
    } else {
        *at = (char)LISTPACK_STRING_32;
        end = mempcpy(at + 1, &text.len, sizeof(uint32_t));
    }
    end = bytes_put(end, text);
    return put_size(end, (size_t)(end - at));
}

static void write_out(struct listpack *listpack, struct sink *sink)
{
    struct bytes text = buffer_bytes(&listpack->bytes);
    if (listpack->pause_left) {
        listpack->pause_left--;
        sink_plain_string(sink, text);
        return;
    }
    size_t start = sink->bytes.len;
    sink_string(sink, text);
    bool paid = sink->bytes.len - start < text.len - text.len / PAYING_DIVISOR;
    listpack->pause_left = paid ? 0 : listpack->pause;
    listpack->pause = paid ? 0 : (unsigned)min_u64(listpack->pause + 1, PAUSE_MAX);
}

NOINLINE void listpack_flush(struct listpack *listpack, struct sink *sink)
{
    struct buffer *bytes = &listpack->bytes;
    *(uint8_t *)buffer_extend(bytes, 1) = BLOB_END;
    store_u48(bytes->data, min_u64(listpack->count, BLOB_UNCOUNTED) << 32 | bytes->len);
    write_out(listpack, sink);
    bytes->len = listpack->count = 0;
}

void listpack_free(struct listpack *listpack)
{
    buffer_free(&listpack->bytes);
}
