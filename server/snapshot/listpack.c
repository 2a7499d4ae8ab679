#include "snapshot/listpack.h"

#include "snapshot/blob.h"

enum { HEADER_SIZE = 6 };

/* Returns where the item starts. */
static size_t begin_item(struct listpack *listpack)
{
    if (!listpack->count++)
        buffer_extend(&listpack->items.bytes, HEADER_SIZE);
    return listpack->items.bytes.len;
}

static void end_item(struct sink *items, size_t start)
{
    size_t size = items->bytes.len - start;
    unsigned shift = 0;
    while (size >> shift >= LISTPACK_MORE)
        shift += 7;
    sink_byte(items, (uint8_t)(size >> shift));
    while (shift) {
        shift -= 7;
        sink_byte(items, (uint8_t)(size >> shift | LISTPACK_MORE));
    }
}

static bool fits_bits(int64_t value, unsigned bits)
{
    return value >= -((int64_t)1 << (bits - 1)) && value < (int64_t)1 << (bits - 1);
}

void listpack_add_integer(struct listpack *listpack, int64_t value)
{
    struct sink *items = &listpack->items;
    size_t start = begin_item(listpack);
    if (value >= 0 && value < LISTPACK_STRING_6) {
        sink_byte(items, (uint8_t)value);
    } else if (fits_bits(value, 13)) {
        sink_big_endian(items, LISTPACK_INT13 << 8 | ((uint64_t)value & 0x1fff), 2);
    } else {
        unsigned step = !fits_bits(value, 16) + !fits_bits(value, 24) + !fits_bits(value, 32);
        sink_byte(items, (uint8_t)(LISTPACK_INT16 + step));
        sink_unsigned(items, (uint64_t)value, step < 3 ? 2 + step : 8);
    }
    end_item(items, start);
}

void listpack_add(struct listpack *listpack, struct bytes text)
{
    int64_t value;
    if (text.len && text.data[0] <= '9' && bytes_to_i64(text, &value)) {
        listpack_add_integer(listpack, value);
        return;
    }
    struct sink *items = &listpack->items;
    size_t start = begin_item(listpack);
    if (text.len < 1 << 6) {
        sink_byte(items, (uint8_t)(LISTPACK_STRING_6 | text.len));
    } else if (text.len < 1 << 12) {
        sink_big_endian(items, LISTPACK_STRING_12 << 8 | text.len, 2);
    } else {
        sink_byte(items, LISTPACK_STRING_32);
        sink_unsigned(items, text.len, 4);
    }
    bytes_put(buffer_extend(&items->bytes, text.len), text);
    end_item(items, start);
}

void listpack_flush(struct listpack *listpack, struct sink *sink)
{
    struct buffer *bytes = &listpack->items.bytes;
    sink_byte(&listpack->items, BLOB_END);
    store_u48(bytes->data, min_u64(listpack->count, BLOB_UNCOUNTED) << 32 | bytes->len);
    sink_string(sink, buffer_bytes(bytes));
    bytes->len = listpack->count = 0;
}

void listpack_free(struct listpack *listpack)
{
    buffer_free(&listpack->items.bytes);
}
