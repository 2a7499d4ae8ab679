/* Writes a stream as stream_read.c describes it, with a node for the live entries of each block. */
#include "base/hints.h"
#include "snapshot/listpack.h"
#include "snapshot/types.h"
#include "store/stream_group.h"

enum { ID_SIZE = sizeof(stream_id), TIME_SIZE = sizeof(uint64_t) };
enum { HEADER_ITEMS = 4, ENTRY_ITEMS = 3 }; /* beside names and values */

static void write_raw_id(struct sink *sink, stream_id id)
{
    sink_big_endian(sink, stream_id_ms(id), ID_SIZE / 2);
    sink_big_endian(sink, (uint64_t)id, ID_SIZE / 2);
}

static void write_id(struct sink *sink, stream_id id)
{
    sink_length(sink, stream_id_ms(id));
    sink_length(sink, (uint64_t)id);
}

static void add_header(struct listpack *node, const struct stream_block *block,
                       struct packed_fields shared)
{
    size_t items = HEADER_ITEMS + shared.count;
    char *at = listpack_begin(node, items, block->used);
    at = listpack_put_integer(at, block->live_count);
    at = listpack_put_integer(at, 0);
    at = listpack_put_integer(at, (int64_t)shared.count);
    for (size_t i = 0; i < shared.count; i++)
        at = listpack_put(at, packed_take(&shared.names));
    listpack_end(node, listpack_put_integer(at, 0), items);
}

static void add_entry(struct listpack *node, const struct stream_block *block, size_t index,
                      stream_id base, const char *shared_names)
{
    stream_id id = stream_block_id(block, index);
    struct packed_fields fields = stream_block_fields(block, index);
    bool shares = fields.names == shared_names;
    size_t items = ENTRY_ITEMS + (shares ? fields.count : 1 + 2 * fields.count);
    char *at = listpack_begin(node, items + 1, block->used);
    at = listpack_put_integer(at, shares ? RDB_ENTRY_SAME_NAMES : 0);
    at = listpack_put_integer(at, (int64_t)(stream_id_ms(id) - stream_id_ms(base)));
    at = listpack_put_integer(at, (int64_t)((uint64_t)id - (uint64_t)base));
    if (!shares)
        at = listpack_put_integer(at, (int64_t)fields.count);
    for (size_t i = 0; i < fields.count; i++) {
        if (!shares)
            at = listpack_put(at, packed_take(&fields.names));
        at = listpack_put(at, packed_take(&fields.values));
    }
    listpack_end(node, listpack_put_integer(at, (int64_t)items), items + 1);
}

/* The node shares the names of the block's first entry, even if that was deleted. */
static FLATTEN void write_node(struct sink *sink, const struct stream_block *block,
                               struct listpack *node)
{
    stream_id base = stream_block_id(block, block->first_live);
    struct packed_fields shared = stream_block_fields(block, 0);
    add_header(node, block, shared);
    for (size_t i = block->first_live; i < block->count; i++)
        if (stream_block_is_live(block, i))
            add_entry(node, block, i, base, shared.names);

    sink_length(sink, ID_SIZE);
    write_raw_id(sink, base);
    listpack_flush(node, sink);
}

static void write_consumer(struct sink *sink, const struct group *group,
                           const struct consumer *consumer)
{
    sink_string(sink, consumer->named.name);
    sink_unsigned(sink, consumer->seen_at, TIME_SIZE);
    sink_unsigned(sink, consumer->active_at, TIME_SIZE);
    sink_length(sink, consumer->pending.count);
    for (const struct pending *pending = pending_seek(group, consumer, 0); pending;
         pending = pending_after(pending, consumer))
        write_raw_id(sink, pending->id);
}

static void write_group(struct sink *sink, const struct group *group)
{
    sink_string(sink, group->named.name);
    write_id(sink, group->last_id);
    sink_length(sink, (uint64_t)group->entries_read);
    sink_length(sink, group_pending_count(group));
    for (const struct pending *pending = pending_seek(group, NULL, 0); pending;
         pending = pending_after(pending, NULL)) {
        write_raw_id(sink, pending->id);
        sink_unsigned(sink, pending->delivered_at, TIME_SIZE);
        sink_length(sink, pending->deliveries);
    }
    sink_length(sink, group->consumers.count);
    for (const struct consumer *consumer = NULL; (consumer = consumer_after(group, consumer));)
        write_consumer(sink, group, consumer);
}

void rdb_stream_write(struct sink *sink, const struct key *key)
{
    const struct stream *stream = stream_of(key);
    struct listpack node = {0};
    sink_length(sink, stream->blocks.count);
    for (const struct avl_node *at = stream->blocks.ends[FRONT]; at; at = avl_next(at, BACK))
        write_node(sink, AVL_ITEM(at, struct stream_block, node), &node);
    listpack_free(&node);

    sink_length(sink, stream->length);
    write_id(sink, stream->last_id);
    write_id(sink, stream_end_id(stream, FRONT));
    write_id(sink, stream->max_deleted_id);
    sink_length(sink, stream->entries_added);
    sink_length(sink, stream->groups.count);
    for (const struct group *group = NULL; (group = group_after(stream, group));)
        write_group(sink, group);
}
