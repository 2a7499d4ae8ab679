#include "base/number.h"
#include "snapshot/checksum.h"
#include "snapshot/file.h"
#include "snapshot/value.h"
#include "store/routes.h"

#include <errno.h>

enum { PIECE_SIZE = 256 * 1024 };

struct writing {
    struct sink sink;
    uint64_t checksum;
    file_output *output;
    void *context;
    int error;
    struct db *db;
};

static void flush(struct writing *writing)
{
    struct bytes piece = buffer_bytes(&writing->sink.bytes);
    writing->checksum = checksum_add(writing->checksum, piece);
    if (!writing->error)
        writing->error =
            writing->sink.failed ? EOVERFLOW : writing->output(writing->context, piece);
    writing->sink.bytes.len = 0;
}

static void write_usage(struct sink *sink, const struct usage *usage, const struct entry *entry)
{
    if (usage_is_counted(usage)) {
        sink_byte(sink, RDB_FREQUENCY);
        sink_byte(sink, (uint8_t)usage_frequency(usage, entry));
    } else if (usage->rules.kind != USAGE_COARSE) {
        sink_byte(sink, RDB_IDLE_SECONDS);
        sink_length(sink, usage_idle_seconds(usage, entry));
    }
}

static void write_key(struct entry *entry, void *context)
{
    struct writing *writing = context;
    if (writing->error)
        return;
    struct bytes name = entry_name(entry);
    struct key key = {writing->db, name, key_hash(writing->db->store, name), entry};

    struct sink *sink = &writing->sink;
    if (key_deadline(&key) != NO_DEADLINE) {
        sink_byte(sink, RDB_DEADLINE_MS);
        sink_unsigned(sink, key_deadline(&key), sizeof(uint64_t));
    }
    write_usage(sink, &key.db->store->usage, key.entry);
    struct value_plan plan = value_plan(&key);
    sink_byte(sink, plan.type);
    sink_string(sink, name);
    value_write(sink, &key, plan);
    if (sink->bytes.len >= PIECE_SIZE)
        flush(writing);
}

/* As a type that Redis does not know, since it would pass over a note and lose the route. */
static void write_route(struct sink *sink, const struct route *route)
{
    sink_byte(sink, RDB_ROUTE);
    sink_string(sink, route->pattern);
    sink_byte(sink, RDB_OWN_FORMAT);
    sink_string(sink, route->stream);
    sink_length(sink, route->max_length == ROUTE_UNTRIMMED ? 0 : route->max_length);
}

static void write_db(struct writing *writing, struct db *db)
{
    struct sink *sink = &writing->sink;
    sink_byte(sink, RDB_SELECT_DB);
    sink_length(sink, db->number);
    sink_byte(sink, RDB_DB_SIZES);
    sink_length(sink, db->keyspace.table.count);
    sink_length(sink, db->keyspace.timed_keys);
    for (size_t i = 0; i < routes_count(db); i++)
        write_route(sink, routes_at(db, i));
    writing->db = db;
    table_walk(&db->keyspace.table, write_key, writing);
}

/* Valkey refuses the version that member deadlines need, so it is claimed only for them. */
static enum rdb_version version_for(const struct store *store)
{
    for (size_t i = 0; i < store->db_count; i++)
        if (ebSize(store->dbs[i].keyspace.collections))
            return RDB_REDIS_7_4;
    return RDB_REDIS_7_2;
}

static void write_note(struct sink *sink, struct bytes name, struct bytes text)
{
    sink_byte(sink, RDB_NOTE);
    sink_string(sink, name);
    sink_string(sink, text);
}

static void write_notes(struct sink *sink, const struct store *store)
{
    struct position position = store_position(store);
    struct buffer text = {0};
    position_show(&position, &text);
    write_note(sink, BYTES("ebuckets-ver"), BYTES(EBUCKETS_VERSION));
    write_note(sink, BYTES(POSITION_NOTE), buffer_bytes(&text));
    buffer_free(&text);
}

static int write_all(struct store *store, struct bytes stream_db, file_output *output,
                     void *context)
{
    struct writing writing = {.output = output, .context = context};
    struct sink *sink = &writing.sink;
    buffer_printf(&sink->bytes, "REDIS%04d", (int)version_for(store));
    write_notes(sink, store);
    if (stream_db.len)
        write_note(sink, BYTES(STREAM_DB_NOTE), stream_db);

    for (size_t i = 0; i < store->db_count; i++)
        if (store->dbs[i].keyspace.table.count || routes_count(&store->dbs[i]))
            write_db(&writing, &store->dbs[i]);

    sink_byte(sink, RDB_END);
    sink_unsigned(sink, checksum_add(writing.checksum, buffer_bytes(&sink->bytes)), CHECKSUM_SIZE);
    flush(&writing);
    buffer_free(&sink->bytes);
    return writing.error;
}

int file_write(struct store *store, file_output *output, void *context)
{
    return write_all(store, BYTES(""), output, context);
}

int file_write_for_replica(struct store *store, uint32_t stream_db, file_output *output,
                           void *context)
{
    char digits[I64_TEXT_MAX];
    return write_all(store, format_u64(digits, stream_db), output, context);
}
