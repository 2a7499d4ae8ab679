/* Strings as bitmaps. */
#include "base/bitmap.h"
#include "base/memory.h"
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/sequence_arguments.h"
#include "store/string.h"

static enum status read_bitmap(const struct call *call, struct bytes *bitmap)
{
    if (!key_admits(call->key, TYPE_STRING))
        return ERR_WRONG_TYPE;
    *bitmap = string_get(call->key);
    return OK;
}

static enum status parse_offset(struct call *call, uint64_t *bit)
{
    int64_t number;
    if (!bytes_to_i64(call->argv[2], &number) || number < 0 ||
        number / 8 >= (int64_t)client_longest_string(call->client))
        return fail(call, "ERR bit offset is not an integer or out of range");
    *bit = (uint64_t)number;
    return OK;
}

static uint8_t byte_with(struct bytes bitmap, uint64_t bit)
{
    return bit / 8 < bitmap.len ? (uint8_t)bitmap.data[bit / 8] : 0;
}

static enum status getbit(struct call *call)
{
    uint64_t bit;
    struct bytes bitmap;
    TRY(parse_offset(call, &bit));
    TRY(read_bitmap(call, &bitmap));
    return reply_integer(call, !!(byte_with(bitmap, bit) & bit_mask(bit)));
}

static enum status setbit(struct call *call)
{
    uint64_t bit;
    struct bytes bitmap;
    TRY(parse_offset(call, &bit));
    bool on = bytes_is(call->argv[3], "1");
    if (!on && !bytes_is(call->argv[3], "0"))
        return fail(call, "ERR bit is not an integer or out of range");
    TRY(read_bitmap(call, &bitmap));
    uint8_t old = byte_with(bitmap, bit), byte = on ? old | bit_mask(bit) : old & ~bit_mask(bit);
    if (byte != old || bit / 8 >= bitmap.len)
        string_write(call->key, bit / 8, (struct bytes){(const char *)&byte, 1});
    return reply_integer(call, !!(old & bit_mask(bit)));
}

static enum status parse_unit(struct bytes text, size_t *bits)
{
    *bits = bytes_is(text, "bit") ? 1 : 8;
    return *bits == 1 || bytes_is(text, "byte") ? OK : ERR_SYNTAX;
}

/* Unlike a list's range, one that ends before the start of the string takes in its first unit. */
static struct span bits_within(struct index_range range, size_t unit, struct bytes bitmap)
{
    size_t length = 8 * bitmap.len / unit;
    if (range.stop < -(int64_t)length)
        range.stop = 0;
    struct span span = index_range_within(range, length);
    return (struct span){span.first * unit, span.count * unit};
}

static enum status bitcount(struct call *call)
{
    struct index_range range = {0, -1};
    size_t unit = 8;
    struct bytes bitmap;
    if (call->argc == 3 || call->argc > 5)
        return ERR_SYNTAX;
    if (call->argc > 3)
        TRY(parse_index_range(call->argv + 2, &range));
    if (call->argc > 4)
        TRY(parse_unit(call->argv[4], &unit));
    TRY(read_bitmap(call, &bitmap));
    struct span bits = bits_within(range, unit, bitmap);
    if (!bits.count || (range.start < 0 && range.start > range.stop))
        return reply_integer(call, 0);
    return reply_integer(
        call, (int64_t)bitmap_count(bitmap.data, bits.first, bits.first + bits.count - 1));
}

static enum status bitpos(struct call *call)
{
    struct index_range range = {0, -1};
    size_t unit = 8;
    int64_t value;
    struct bytes bitmap;
    TRY(parse_integer(call->argv[2], &value));
    if (value != 0 && value != 1)
        return fail(call, "ERR The bit argument must be 1 or 0.");
    if (call->argc > 6)
        return ERR_SYNTAX;
    if (call->argc > 3)
        TRY(parse_integer(call->argv[3], &range.start));
    if (call->argc > 5)
        TRY(parse_unit(call->argv[5], &unit));
    bool has_stop = call->argc > 4;
    if (has_stop)
        TRY(parse_integer(call->argv[4], &range.stop));
    TRY(read_bitmap(call, &bitmap));
    if (!call->key->entry)
        return reply_integer(call, -value);
    struct span bits = bits_within(range, unit, bitmap);
    if (!bits.count)
        return reply_integer(call, -1);
    size_t end = bits.first + bits.count;
    int64_t found = bitmap_find(bitmap.data, bits.first, end - 1, value);
    /* With no end given, the string counts as padded with zeroes. */
    return reply_integer(call, found < 0 && !value && !has_stop ? (int64_t)end : found);
}

static enum status parse_operation(struct call *call, enum bit_operator *operation)
{
    static const char *const names[][2] = {
        [BITS_AND] = {"and"},
        [BITS_OR] = {"or"},
        [BITS_XOR] = {"xor"},
        [BITS_NOT] = {"not"},
        [BITS_ONE] = {"one"},
        [BITS_DIFF] = {"diff", "DIFF"},
        [BITS_DIFF1] = {"diff1", "DIFF1"},
        [BITS_ANDOR] = {"andor", "ANDOR"},
    };
    size_t found = 0, source_count = call->keys.count - 1;
    while (!bytes_is(call->argv[1], names[found][0]))
        if (++found == COUNT_OF(names))
            return ERR_SYNTAX;
    if (found == BITS_NOT && source_count > 1)
        return fail(call, "ERR BITOP NOT must be called with a single source key.");
    if (found >= BITS_DIFF && source_count < 2)
        return fail(call, "ERR BITOP %s must be called with at least two source keys.",
                    names[found][1]);
    *operation = (enum bit_operator)found;
    return OK;
}

/* `sources` has room for all of them. */
static enum status store_combination(struct call *call, enum bit_operator operation,
                                     struct bytes *sources)
{
    size_t count = call->keys.count - 1, len = 0;
    struct key key;
    for (size_t i = 0; i < count; i++) {
        call_open(call, 1 + i, &key);
        key_note_read(&key);
        if (!key_admits(&key, TYPE_STRING))
            return ERR_WRONG_TYPE;
        sources[i] = string_get(&key);
        len = max_u64(len, sources[i].len);
    }
    call_open(call, 0, &key);
    if (!len) {
        key_delete(&key);
        return reply_integer(call, 0);
    }
    char *result = string_set_unfilled(&key, len);
    for (size_t i = 0; i < count; i++)
        if (bytes_equal(call->argv[3 + i], key.name))
            sources[i].data = result;
    bitmap_combine(operation, sources, count, result, len);
    return reply_integer(call, (int64_t)len);
}

static enum status bitop(struct call *call)
{
    enum bit_operator operation;
    TRY(parse_operation(call, &operation));
    struct bytes *sources = mem_alloc(call->keys.count * sizeof *sources);
    enum status status = store_combination(call, operation, sources);
    mem_free(sources);
    return status;
}

enum { STORES = CMD_WRITE | CMD_GROWS };

static const struct command rows[] = {
    {"getbit", getbit, 3, CMD_READ | CMD_FAST, ANY_KEY,
     DOC("key offset:int", "Read one bit of a string")},
    {"setbit", setbit, 4, STORES | CMD_BRIEF, ANY_KEY, .event = "setbit",
     DOC("key offset:int value:int", "Set or clear one bit of a string")},
    {"bitcount", bitcount, -2, CMD_READ, ANY_KEY,
     DOC("key range=[start:int end:int unit=[BYTE|BIT]]",
         "Count the bits that are set in a string")},
    {"bitpos", bitpos, -3, CMD_READ, ANY_KEY,
     DOC("key bit:int range=[start:int end-unit-block=[end:int unit=[BYTE|BIT]]]",
         "Find the first set or clear bit of a string")},
    {"bitop", bitop, -4, STORES, KEYS(2, -1, 1), .event = "set",
     DOC("operation=<AND|OR|XOR|NOT|DIFF|DIFF1|ANDOR|ONE> destkey:key key...",
         "Combine strings bit by bit and store the result")},
    {0},
};

const struct family bit_family = {"bitmap", rows};
