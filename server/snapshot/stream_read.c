/* Reads a stream: its nodes, its counts, then its groups. A node is an ID and a listpack:
 *
 *     node:   | live | deleted | count of names | names | 0 | entry | entry | ...
 *     entry:  | flags | ms | sequence | values, or a count and pairs | how many items those were |
 *
 * An entry's ID is relative to its node's, and with the node's names it has only the values. */
#include "snapshot/blob.h"
#include "snapshot/types.h"
#include "store/stream_group.h"

#include <stdlib.h>

enum {
    ID_SIZE = sizeof(stream_id),
    TIME_SIZE = sizeof(uint64_t),
    LEAST_ITEM_SIZE = 2,
    GROWTH_MAX = 256,
    GROWTH_ALLOWANCE = 1 << 20,
};

struct reader {
    struct source *source;
    enum rdb_type type;
    struct key *draft;
    const struct stream *stream;
    const char *start;
    size_t full_blocks_size, last_block_size;
    struct buffer space, shared_fields, own_fields, claims;
};

/* A pending entry, until its consumer is known. */
struct claim {
    uint64_t ms, sequence;
    struct delivery delivery;
};

static stream_id read_raw_id(struct source *source)
{
    uint64_t ms = source_big_endian(source, ID_SIZE / 2);
    return stream_id_of(ms, source_big_endian(source, ID_SIZE / 2));
}

static stream_id read_id(struct source *source)
{
    uint64_t ms = source_length(source);
    return stream_id_of(ms, source_length(source));
}

/* ---- Entries ---- */

struct fields {
    struct bytes *words; /* names and values by turns */
    struct digits *digits;
    size_t count; /* of words */
};

/* Entries that share names in a node may each need a copy of them here, so memory does not follow
 * from the node's size as it does for other types. */
static bool can_afford(struct reader *reader, size_t size)
{
    size_t read = (size_t)(reader->source->rest.data - reader->start);
    if (!reader->source->is_file && size > read * GROWTH_MAX + GROWTH_ALLOWANCE)
        source_refuse(reader->source, "room for a stream that expands so much");
    return !reader->source->failed;
}

/* Reads a count of fields, and makes room for them in `space`. */
static struct fields begin_fields(struct reader *reader, struct blob *node, struct buffer *space)
{
    size_t word_size = sizeof(struct bytes) + sizeof(struct digits);
    uint64_t pairs = (uint64_t)blob_integer(node);
    bool fits = source_require(&node->items, pairs <= node->items.rest.len / LEAST_ITEM_SIZE) &&
                can_afford(reader, 2 * pairs * word_size);
    size_t count = fits ? 2 * pairs : 0;
    struct bytes *words = (struct bytes *)buffer_reserve(space, count * word_size);
    return (struct fields){words, (struct digits *)(words + count), count};
}

static void read_words(struct blob *node, struct fields fields, size_t first, size_t step)
{
    for (size_t i = first; i < fields.count && !node->items.failed; i += step)
        fields.words[i] = blob_text(node, &fields.digits[i]);
}

static void append(struct reader *reader, stream_id id, struct fields fields)
{
    struct source *source = reader->source;
    const struct stream *stream = reader->stream;
    if (!source_require(source, fields.count && id > stream->last_id))
        return;
    stream_append(reader->draft, id, (struct field_words){fields.words, fields.count});

    const struct stream_block *last =
        AVL_ITEM(stream->blocks.ends[BACK], struct stream_block, node);
    if (last->count == 1)
        can_afford(reader, reader->full_blocks_size += reader->last_block_size);
    reader->last_block_size = last->used;
}

/* Returns whether it was live. */
static bool read_entry(struct reader *reader, struct blob *node, stream_id base,
                       struct fields shared)
{
    size_t first_item = node->count;
    int64_t flags = blob_integer(node);
    uint64_t ms = stream_id_ms(base) + (uint64_t)blob_integer(node);
    stream_id id = stream_id_of(ms, (uint64_t)base + (uint64_t)blob_integer(node));
    bool shares = flags & RDB_ENTRY_SAME_NAMES, is_live = !(flags & RDB_ENTRY_DELETED);
    struct fields fields = shares ? shared : begin_fields(reader, node, &reader->own_fields);
    read_words(node, fields, shares, 1 + shares);
    size_t items = node->count - first_item;
    if (source_require(&node->items, (uint64_t)blob_integer(node) == items) && is_live)
        append(reader, id, fields);
    return is_live;
}

static FLATTEN void read_node(struct reader *reader)
{
    struct source *source = reader->source, name = {source_string(source, &reader->space)};
    source_require(source, name.rest.len == ID_SIZE);
    stream_id base = read_raw_id(&name);

    struct blob node = blob_open(source, LISTPACK, &reader->space);
    uint64_t live = (uint64_t)blob_integer(&node), deleted = (uint64_t)blob_integer(&node);
    struct fields shared = begin_fields(reader, &node, &reader->shared_fields);
    read_words(&node, shared, 0, 2);
    source_require(&node.items, blob_integer(&node) == 0);
    while (blob_has_more(&node) && !source->failed) {
        if (read_entry(reader, &node, base, shared))
            live--;
        else
            deleted--;
    }
    source_require(source, !live && !deleted);
    blob_close(&node, source);
}

static void read_history(struct reader *reader)
{
    struct source *source = reader->source;
    const struct stream *stream = reader->stream;
    uint64_t length = source_length(source), added = length;
    stream_id last_id = read_id(source), max_deleted_id = 0;
    if (reader->type >= RDB_STREAM_WITH_COUNTS) {
        read_id(source); /* the first entry's */
        max_deleted_id = read_id(source);
        added = source_length(source);
    }
    if (source_require(source, length == stream->length && last_id >= stream->last_id &&
                                   added >= length && added <= INT64_MAX))
        stream_set_history(reader->draft, last_id, max_deleted_id, added);
}

/* ---- Groups ---- */

static stream_id claim_id(const struct claim *claim)
{
    return stream_id_of(claim->ms, claim->sequence);
}

static int claim_order(const void *key, const void *claim)
{
    stream_id id = *(const stream_id *)key;
    return (id > claim_id(claim)) - (id < claim_id(claim));
}

struct claims {
    struct claim *list; /* in the order of IDs */
    size_t count;
};

static struct claims read_claims(struct reader *reader)
{
    struct source *source = reader->source;
    size_t count = source_count(source);
    if (!source_require(source, count <= source->rest.len / (ID_SIZE + TIME_SIZE)))
        count = 0;
    struct claim *list = (struct claim *)buffer_reserve(&reader->claims, count * sizeof *list);
    for (size_t i = 0; i < count; i++) {
        stream_id id = read_raw_id(source);
        list[i] = (struct claim){stream_id_ms(id), (uint64_t)id};
        list[i].delivery.at = source_unsigned(source, TIME_SIZE);
        list[i].delivery.count = source_length(source);
        source_require(source, !i || id > claim_id(&list[i - 1]));
    }
    return (struct claims){list, count};
}

static void read_consumer(struct reader *reader, struct group *group, struct claims claims)
{
    struct source *source = reader->source;
    struct bytes name = source_string(source, &reader->space);
    if (!source_require(source, !consumer_find(group, name)))
        return;
    struct consumer *consumer = consumer_greet(reader->draft, group, name);
    consumer->seen_at = consumer->active_at = source_unsigned(source, TIME_SIZE);
    if (reader->type >= RDB_STREAM_WITH_ACTIVITY)
        consumer->active_at = source_unsigned(source, TIME_SIZE);
    for (size_t left = source_count(source); left; left--) {
        stream_id id = read_raw_id(source);
        struct claim *claim = bsearch(&id, claims.list, claims.count, sizeof *claim, claim_order);
        if (!claim || claim->delivery.consumer) {
            source_require(source, false);
            return;
        }
        claim->delivery.consumer = consumer;
    }
}

/* The first type has no count of entries read, but the stream's ends may tell it. */
static int64_t read_entries_read(struct reader *reader, stream_id last_id)
{
    if (reader->type >= RDB_STREAM_WITH_COUNTS)
        return (int64_t)source_length(reader->source);
    const struct stream *stream = reader->stream;
    int64_t lag =
        group_lag(stream, &(struct group){.entries_read = UNKNOWN_COUNT, .last_id = last_id});
    return lag == UNKNOWN_COUNT ? UNKNOWN_COUNT : (int64_t)stream->entries_added - lag;
}

static void read_group(struct reader *reader)
{
    struct source *source = reader->source;
    const struct stream *stream = reader->stream;
    struct bytes name = source_string(source, &reader->space);
    stream_id last_id = read_id(source);
    int64_t entries_read = read_entries_read(reader, last_id);
    if (!source_require(source, entries_read >= UNKNOWN_COUNT && !group_find(stream, name)))
        return;
    group_create(reader->draft, name, last_id, entries_read);
    struct group *group = group_find(stream, name);

    struct claims claims = read_claims(reader);
    for (size_t left = source_count(source); left && !source->failed; left--)
        read_consumer(reader, group, claims);
    if (reader->type >= RDB_STREAM_WITH_NACKS && source_count(source))
        source_refuse(source, "negative acknowledgements");
    for (const struct claim *claim = claims.list; claim < claims.list + claims.count; claim++)
        if (source_require(source, claim->delivery.consumer))
            pending_add(reader->draft, group, claim_id(claim), claim->delivery);
}

/* A message that is remembered for no longer loses nothing by being dropped. */
static void pass_producers(struct reader *reader)
{
    struct source *source = reader->source;
    uint64_t seconds_kept = source_length(source), now = reader->draft->db->store->clock;
    source_length(source); /* how many messages a producer keeps */
    for (size_t producers = source_count(source); producers && !source->failed; producers--) {
        source_string(source, &reader->space);
        for (size_t left = source_count(source); left && !source->failed; left--) {
            source_string(source, &reader->space);
            if (ms_since(stream_id_ms(read_id(source)), now) / MS_PER_SECOND < seconds_kept)
                source_refuse(source, "idempotent producers");
        }
    }
    source_length(source); /* how many were ever added, */
    source_length(source); /* and were duplicates */
}

void rdb_stream_read(struct source *source, enum rdb_type type, struct key *draft)
{
    struct reader reader = {source, type, draft, stream_create(draft), source->rest.data};
    for (size_t left = source_count(source); left && !source->failed; left--)
        read_node(&reader);
    read_history(&reader);
    for (size_t left = source_count(source); left && !source->failed; left--)
        read_group(&reader);
    if (type >= RDB_STREAM_WITH_PRODUCERS)
        pass_producers(&reader);
    buffer_free(&reader.space);
    buffer_free(&reader.shared_fields);
    buffer_free(&reader.own_fields);
    buffer_free(&reader.claims);
}
