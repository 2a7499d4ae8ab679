#include "store/route_fields.h"

#include "base/double.h"
#include "base/number.h"
#include "store/list.h"
#include "store/ranks.h"
#include "store/score.h"
#include "store/stream.h"

struct fields {
    struct buffer *out;
    size_t words;
    enum type type;
    size_t items, item_bytes;
    bool truncated;
};

static void put(struct fields *fields, struct bytes name, struct bytes value)
{
    route_word_put(fields->out, name);
    route_word_put(fields->out, value);
    fields->words += 2;
}

static void put_number(struct fields *fields, struct bytes name, uint64_t number)
{
    char digits[I64_TEXT_MAX];
    put(fields, name, format_u64(digits, number));
}

/* `space` holds DOUBLE_TEXT_MAX bytes. */
static struct bytes shown_value(enum type type, struct bytes value, char *space)
{
    return type == TYPE_ZSET ? format_double(space, score_unpack(value)) : value;
}

/* Its name is "item:", `lead` and `name`, so no name in a collection can pass for another field. */
static void put_item(struct fields *fields, struct bytes lead, struct bytes name,
                     struct bytes value)
{
    fields->item_bytes += name.len + value.len;
    fields->truncated |= ++fields->items > ROUTE_ITEMS_MAX;
    fields->truncated |= fields->item_bytes > ROUTE_ITEM_BYTES_MAX;
    if (fields->truncated)
        return;
    struct bytes prefix = BYTES("item:");
    store_u48(buffer_extend(fields->out, U48_SIZE), prefix.len + lead.len + name.len);
    buffer_append(fields->out, prefix);
    buffer_append(fields->out, lead);
    buffer_append(fields->out, name);
    route_word_put(fields->out, value);
    fields->words += 2;
}

static void put_member(const struct member *member, void *context)
{
    struct fields *fields = context;
    char digits[DOUBLE_TEXT_MAX];
    put_item(fields, BYTES(""), member->name, shown_value(fields->type, member->value, digits));
}

static void put_members(struct fields *fields, const struct key *key)
{
    size_t count = members_count(key);
    put_number(fields, BYTES("size"), count);
    if (fields->type == TYPE_ZSET) {
        struct rank_range lowest = {0, min_u64(count, ROUTE_ITEMS_MAX + 1)};
        ranks_walk(key, lowest, false, put_member, fields);
        return;
    }
    uint64_t cursor = 0;
    do
        cursor = members_page(key, cursor, ROUTE_ITEMS_MAX + 1, put_member, fields);
    while (cursor && !fields->truncated);
}

static void put_elements(struct fields *fields, const struct key *key)
{
    size_t length = list_length(key);
    put_number(fields, BYTES("size"), length);
    struct deque_cursor cursor = list_end(key, FRONT);
    for (size_t i = 0; i < length && !fields->truncated; i++) {
        char digits[I64_TEXT_MAX];
        put_item(fields, BYTES(""), format_u64(digits, i), deque_step(&cursor, BACK));
    }
}

static void put_entries(struct fields *fields, const struct key *key)
{
    put_number(fields, BYTES("size"), stream_of(key)->length);
    for (struct stream_cursor entry = stream_seek(stream_of(key), 0, BACK);
         entry.block && !fields->truncated; stream_advance(&entry, BACK)) {
        char text[STREAM_ID_TEXT_MAX + 1];
        struct bytes lead = format_stream_id(text, entry.id);
        text[lead.data - text + lead.len++] = ':';
        struct packed_fields packed = stream_block_fields(entry.block, entry.index);
        for (size_t i = 0; i < packed.count && !fields->truncated; i++) {
            struct bytes name = packed_take(&packed.names);
            put_item(fields, lead, name, packed_take(&packed.values));
        }
    }
}

size_t route_fields_put(struct buffer *out, const struct expiration *expiration)
{
    struct fields fields = {.out = out, .type = expiration->type};
    put(&fields, BYTES("key"), expiration->name);
    put(&fields, BYTES("type"), bytes_of(type_name(fields.type)));
    put_number(&fields, BYTES("deadline"), expiration->deadline);
    if (expiration->member)
        put(&fields, BYTES("member"), *expiration->member);
    if (expiration->whole) {
        (fields.type == TYPE_LIST     ? put_elements
         : fields.type == TYPE_STREAM ? put_entries
                                      : put_members)(&fields, expiration->whole);
        put_number(&fields, BYTES("truncated"), fields.truncated);
    } else if (fields.type != TYPE_SET) {
        char digits[DOUBLE_TEXT_MAX];
        put(&fields, BYTES("value"), shown_value(fields.type, expiration->value, digits));
    }
    return fields.words;
}
