#include "snapshot/blob.h"

#include "base/hints.h"
#include "snapshot/listpack.h"

enum {
    LONG_SIZE = 254, /* in a ziplist or a zipmap: four bytes follow */
    ZIPLIST_STRING_14 = 0x40,
    ZIPLIST_STRING_32 = 0x80,
    ZIPLIST_INT16 = 0xc0,
    ZIPLIST_INT32 = 0xd0,
    ZIPLIST_INT64 = 0xe0,
    ZIPLIST_INT24 = 0xf0,
    ZIPLIST_ZERO = 0xf1, /* and so on, up to 12 */
    ZIPLIST_INT8 = 0xfe,
};

#define NOT_STATED SIZE_MAX

struct item {
    struct bytes text; /* with NULL data for a number */
    int64_t number;
};

static struct item text_item(struct source *items, uint64_t len)
{
    return (struct item){source_take(items, len)};
}

static struct item number_item(int64_t number)
{
    return (struct item){.number = number};
}

static struct item listpack_content(struct source *items)
{
    static const uint8_t widths[] = {2, 3, 4, 8};
    uint8_t first = source_byte(items);
    if (first < LISTPACK_STRING_6)
        return number_item(first);
    if (first < LISTPACK_INT13)
        return text_item(items, first - LISTPACK_STRING_6);
    if (first < LISTPACK_STRING_12) {
        int value = (first - LISTPACK_INT13) << 8 | source_byte(items);
        return number_item(value < 1 << 12 ? value : value - (1 << 13));
    }
    if (first < LISTPACK_STRING_32)
        return text_item(items, (uint64_t)(first - LISTPACK_STRING_12) << 8 | source_byte(items));
    if (first == LISTPACK_STRING_32)
        return text_item(items, source_unsigned(items, 4));
    if (!source_require(items, first < LISTPACK_INT16 + sizeof widths))
        return number_item(0);
    return number_item(source_signed(items, widths[first - LISTPACK_INT16]));
}

static struct item listpack_item(struct source *items)
{
    size_t before = items->rest.len;
    struct item item = listpack_content(items);
    size_t size = before - items->rest.len, stated = source_byte(items);
    /* Some writers lead with a zero where the size just fits without it. */
    while (stated < size && !items->failed) {
        uint8_t byte = source_byte(items);
        source_require(items, byte >= LISTPACK_MORE && (stated || byte > LISTPACK_MORE));
        stated = stated << 7 | (byte & (LISTPACK_MORE - 1));
    }
    source_require(items, stated == size);
    return item;
}

static size_t short_or_long_size(struct source *items)
{
    uint8_t first = source_byte(items);
    source_require(items, first != BLOB_END);
    return first == LONG_SIZE ? source_unsigned(items, 4) : first;
}

static struct item ziplist_content(struct source *items)
{
    uint8_t first = source_byte(items);
    switch (first) {
    case ZIPLIST_STRING_32:
        return text_item(items, source_big_endian(items, 4));
    case ZIPLIST_INT8:
        return number_item(source_signed(items, 1));
    case ZIPLIST_INT16:
        return number_item(source_signed(items, 2));
    case ZIPLIST_INT24:
        return number_item(source_signed(items, 3));
    case ZIPLIST_INT32:
        return number_item(source_signed(items, 4));
    case ZIPLIST_INT64:
        return number_item(source_signed(items, 8));
    default:
        break;
    }
    if (first < ZIPLIST_STRING_14)
        return text_item(items, first);
    if (first < ZIPLIST_STRING_32)
        return text_item(items, (uint64_t)(first - ZIPLIST_STRING_14) << 8 | source_byte(items));
    source_require(items, first >= ZIPLIST_ZERO && first < ZIPLIST_INT8);
    return number_item(first - ZIPLIST_ZERO);
}

static struct item ziplist_item(struct blob *blob)
{
    struct source *items = &blob->items;
    size_t before = items->rest.len;
    source_require(items, short_or_long_size(items) == blob->item_size);
    struct item item = ziplist_content(items);
    blob->item_size = before - items->rest.len;
    return item;
}

static struct item zipmap_item(struct source *items, bool is_value)
{
    size_t len = short_or_long_size(items), padding = is_value ? source_byte(items) : 0;
    struct item item = text_item(items, len);
    source_take(items, padding);
    return item;
}

static struct item intset_item(struct blob *blob)
{
    int64_t number = source_signed(&blob->items, blob->item_size);
    source_require(&blob->items, blob->count == 1 || number > blob->previous);
    blob->previous = number;
    return number_item(number);
}

static NOINLINE struct item older_item(struct blob *blob)
{
    switch (blob->form) {
    case ZIPLIST:
        return ziplist_item(blob);
    case ZIPMAP:
        return zipmap_item(&blob->items, blob->count % 2 == 0);
    default:
        return intset_item(blob);
    }
}

static struct item next_item(struct blob *blob)
{
    blob->count++;
    return blob->form == LISTPACK ? listpack_item(&blob->items) : older_item(blob);
}

static FLATTEN NOINLINE struct bytes any_text(struct blob *blob, struct digits *digits)
{
    struct item item = next_item(blob);
    return item.text.data ? item.text : format_i64(digits->text, item.number);
}

static FLATTEN NOINLINE int64_t any_integer(struct blob *blob)
{
    struct item item = next_item(blob);
    source_require(&blob->items, !item.text.data);
    return item.number;
}

/* Most items are a listpack's short strings and small numbers, which a caller's loop can take
 * without a call. This passes one that has `size` bytes, if that is what follows it. */
static bool pass_short_item(struct blob *blob, size_t size)
{
    struct bytes rest = blob->items.rest;
    if (!LIKELY(size < rest.len && (uint8_t)rest.data[size] == size))
        return false;
    blob->items.rest = bytes_from(rest, size + 1);
    blob->count++;
    return true;
}

static uint8_t peek_in_listpack(const struct blob *blob)
{
    return blob->form == LISTPACK && blob_has_more(blob) ? (uint8_t)*blob->items.rest.data
                                                         : BLOB_END;
}

struct bytes blob_text(struct blob *blob, struct digits *digits)
{
    const char *at = blob->items.rest.data;
    size_t len = (size_t)peek_in_listpack(blob) - LISTPACK_STRING_6;
    if (len < LISTPACK_INT13 - LISTPACK_STRING_6 && pass_short_item(blob, 1 + len))
        return (struct bytes){at + 1, len};
    return any_text(blob, digits);
}

int64_t blob_integer(struct blob *blob)
{
    uint8_t first = peek_in_listpack(blob);
    return first < LISTPACK_STRING_6 && pass_short_item(blob, 1) ? first : any_integer(blob);
}

static void read_header(struct blob *blob)
{
    struct source *items = &blob->items;
    size_t size = items->rest.len;
    if (blob->form == INTSET) {
        size_t width = source_unsigned(items, 4);
        blob->item_size = source_require(items, width == 2 || width == 4 || width == 8) ? width : 2;
        blob->stated_count = source_unsigned(items, 4);
        return;
    }
    if (source_require(items, size && (uint8_t)items->rest.data[size - 1] == BLOB_END))
        items->rest.len--;
    if (blob->form == ZIPMAP) {
        size_t pairs = source_byte(items);
        blob->stated_count = pairs < LONG_SIZE ? 2 * pairs : NOT_STATED;
        return;
    }
    source_require(items, source_unsigned(items, 4) == size);
    if (blob->form == ZIPLIST)
        blob->last_size = size - 1 - source_unsigned(items, 4);
    size_t count = source_unsigned(items, 2);
    blob->stated_count = count == BLOB_UNCOUNTED ? NOT_STATED : count;
}

struct blob blob_open(struct source *source, enum blob_form form, struct buffer *space)
{
    struct blob blob = {{source_string(source, space)}, form};
    read_header(&blob);
    return blob;
}

void blob_close(struct blob *blob, struct source *source)
{
    source_require(source, !blob->items.failed && !blob_has_more(blob));
    source_require(source, blob->stated_count == NOT_STATED || blob->stated_count == blob->count);
    source_require(source, blob->form != ZIPLIST || blob->item_size == blob->last_size);
}
