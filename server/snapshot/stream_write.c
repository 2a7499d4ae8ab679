/* Writes a stream as stream_read.c describes it, with a node for the live entries of each block. */
#include "base/hints.h"
#include "snapshot/listpack.h"
#include "snapshot/types.h"
#include "store/stream_group.h"

enum { ID_SIZE = sizeof(stream_id), TIME_SIZE = sizeof(uint64_t) };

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

static bool have_same_names(struct packed_fields a, struct packed_fields b)
{
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count && a.names != b.names; i++)
        if (!bytes_equal(packed_take(&a.names), packed_take(&b.names)))
            return false;
    return true;
}

static void add_entry(struct listpack *node, struct stream_cursor entry, stream_id base,
                      struct packed_fields shared)
{
    struct packed_fields fields = stream_block_fields(entry.block, entry.index);
    bool shares = have_same_names(fields, shared);
    size_t first_item = node->count;
    listpack_add_integer(node, shares ? RDB_ENTRY_SAME_NAMES : 0);
    listpack_add_integer(node, (int64_t)(stream_id_ms(entry.id) - stream_id_ms(base)));
    listpack_add_integer(node, (int64_t)((uint64_t)entry.id - (uint64_t)base));
    if (!shares)
        listpack_add_integer(node, (int64_t)fields.count);
    for (size_t i = 0; i < fields.count; i++) {
        if (!shares)
            listpack_add(node, packed_take(&fields.names));
        listpack_add(node, packed_take(&fields.values));
    }
    listpack_add_integer(node, (int64_t)(node->count - first_item));
}

/* Moves `entry` from the first of a block to the first of the next. */
static FLATTEN void write_node(struct sink *sink, struct stream_cursor *entry,
                               struct listpack *node)
{
    const struct stream_block *block = entry->block;
    stream_id base = entry->id;
    struct packed_fields shared = stream_block_fields(block, entry->index);
    listpack_add_integer(node, block->live_count);
    listpack_add_integer(node, 0);
    listpack_add_integer(node, (int64_t)shared.count);
    const char *names = shared.names;
    for (size_t i = 0; i < shared.count; i++)
        listpack_add(node, packed_take(&names));
    listpack_add_integer(node, 0);
    for (; entry->block == block; stream_advance(entry, BACK))
        add_entry(node, *entry, base, shared);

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
    for (struct stream_cursor entry = stream_seek(stream, 0, BACK); entry.block;)
        write_node(sink, &entry, &node);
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
