/* A full sync. The host writes a snapshot from a copy of the data, and it is passed on as fast as
 * the slowest of its receivers takes it. It touches no disk, and is never whole in memory. */
#include "engine/engine.h"
#include "store/routes.h"

#include <inttypes.h>

enum { PIECE_SIZE = 256 * 1024 };

/* What only a look at all the data can tell. It comes before the snapshot. */
struct preface {
    uint64_t needs_ebuckets;
    uint64_t size; /* only if some replica takes no mark */
};

static int note_if_not_hash(eItem item, void *found)
{
    *(bool *)found = ((const struct entry *)item)->type != TYPE_HASH;
    return *(bool *)found ? EB_STOP : EB_CONTINUE;
}

/* Whether the data holds anything that Redis lacks. */
static bool needs_ebuckets(const struct store *store)
{
    bool found = routes_total(store);
    for (size_t i = 0; i < store->db_count && !found; i++)
        ebWalk(store->dbs[i].keyspace.collections, EB_MAX_EXPIRE, note_if_not_hash, &found);
    return found;
}

static int add_to_size(void *size, struct bytes piece)
{
    *(uint64_t *)size += piece.len;
    return 0;
}

int full_sync_write(struct engine *engine, file_output *output, void *context)
{
    const struct replication *replication = &engine->replication;
    uint32_t db = replication->db == NO_DB_SELECTED ? 0 : replication->db;
    struct preface preface = {needs_ebuckets(&engine->store)};
    int code = replication->primary.sync.is_sized
                   ? file_write_for_replica(&engine->store, db, add_to_size, &preface.size)
                   : 0;
    if (!code)
        code = output(context, (struct bytes){(const char *)&preface, sizeof preface});
    return code ? code : file_write_for_replica(&engine->store, db, output, context);
}

static bool is_in(const struct replica *replica, enum replica_state state)
{
    return replica->state == state && replica->client->state == CLIENT_OPEN;
}

static bool is_receiver(const struct replica *replica)
{
    return is_in(replica, REPLICA_CHOSEN) || is_in(replica, REPLICA_RECEIVING);
}

static void stop(struct engine *engine)
{
    struct full_sync *sync = &engine->replication.primary.sync;
    engine->host->snapshots->stop(engine->host->snapshots);
    buffer_free(&sync->piece);
    *sync = (struct full_sync){.refused_us = sync->refused_us};
}

void full_sync_review(struct engine *engine)
{
    EACH_REPLICA (replica, engine)
        if (is_receiver(replica))
            return;
    if (engine->replication.primary.sync.in_progress)
        stop(engine);
}

static void give_up(struct engine *engine, const char *failure)
{
    engine_log(engine, LOG_WARNING, "Cannot write a snapshot for replicas: %s", failure);
    EACH_REPLICA (replica, engine)
        if (is_receiver(replica))
            primary_drop(replica, "its snapshot has failed");
    stop(engine);
}

static void start(struct engine *engine)
{
    struct replication *replication = &engine->replication;
    struct full_sync *sync = &replication->primary.sync;
    EACH_REPLICA (replica, engine) {
        if (!is_in(replica, REPLICA_QUEUED))
            continue;
        if (replica_follows(replica) && !replication->has_history) {
            char id[sizeof replication->id];
            history_make_id(engine, id);
            history_begin(engine, id, replication->backlog.end, NO_DB_SELECTED);
            replication->primary.attended_us = engine->now_us;
        }
        replica->state = REPLICA_CHOSEN;
        replica->sent = replication->backlog.end;
        sync->is_sized |= !replica->takes_mark;
    }
    /* Not every reader of the stream looks for the database in the snapshot. */
    if (!engine_is_replica(engine))
        replication->db = NO_DB_SELECTED;
    history_make_id(engine, sync->mark);
    sync->in_progress = true;
    int code = engine->host->snapshots->start(engine->host->snapshots, engine);
    if (code)
        give_up(engine, strerror(code));
}

static void announce(struct replica *replica, const struct preface *preface)
{
    struct client *client = replica->client;
    struct engine *engine = client->engine;
    struct full_sync *sync = &engine->replication.primary.sync;
    struct buffer *output = &client->output.buffer;
    if (preface->needs_ebuckets && !replica->is_ebuckets && replica_follows(replica)) {
        sync->refused_us = engine->now_us;
        client_error(client, "%s", primary_refuse(client));
        client_close(client, CLIENT_CLOSING);
        return;
    }
    if (replica->used_psync)
        buffer_printf(output, "+FULLRESYNC %s %" PRIu64 "\r\n", engine->replication.id,
                      replica->sent);
    if (replica->takes_mark)
        buffer_printf(output, "$EOF:%s\r\n", sync->mark);
    else
        buffer_printf(output, "$%" PRIu64 "\r\n", preface->size);
    replica->state = REPLICA_RECEIVING;
}

static void pass_on(struct engine *engine)
{
    struct full_sync *sync = &engine->replication.primary.sync;
    struct bytes piece = buffer_bytes(&sync->piece);
    if (!sync->has_preface) {
        struct preface preface;
        if (piece.len < sizeof preface)
            return;
        memcpy(&preface, piece.data, sizeof preface);
        piece = bytes_from(piece, sizeof preface);
        sync->has_preface = true;
        EACH_REPLICA (replica, engine)
            if (is_in(replica, REPLICA_CHOSEN))
                announce(replica, &preface);
    }
    EACH_REPLICA (replica, engine) {
        if (!is_in(replica, REPLICA_RECEIVING))
            continue;
        buffer_append(&replica->client->output.buffer, piece);
        replica->client->last_active_us = engine->now_us;
        client_set_pending(replica->client);
    }
    sync->piece.len = 0;
}

static void finish(struct engine *engine)
{
    EACH_REPLICA (replica, engine) {
        if (!is_in(replica, REPLICA_RECEIVING))
            continue;
        struct client *client = replica->client;
        if (replica->takes_mark)
            buffer_append(&client->output.buffer, bytes_of(engine->replication.primary.sync.mark));
        replica->state = replica->takes_mark ? REPLICA_LOADING : REPLICA_ONLINE;
        client_set_pending(client);
        if (replica->wants_only_snapshot)
            client_close(client, CLIENT_CLOSING);
    }
    stop(engine);
}

static bool all_have_room(const struct engine *engine)
{
    EACH_REPLICA (replica, engine)
        if (is_receiver(replica) && client_unsent(replica->client) >= REPLICA_WINDOW)
            return false;
    return true;
}

static bool is_wanted(const struct engine *engine)
{
    EACH_REPLICA (replica, engine)
        if (is_in(replica, REPLICA_QUEUED))
            return !engine->shutting_down && !engine->loading.in_progress;
    return false;
}

void full_sync_turn(struct engine *engine)
{
    struct full_sync *sync = &engine->replication.primary.sync;
    full_sync_review(engine);
    if (!sync->in_progress && is_wanted(engine))
        start(engine);
    if (!sync->in_progress || !all_have_room(engine))
        return;
    const char *failure = NULL;
    size_t held = sync->piece.len;
    struct snapshots *snapshots = engine->host->snapshots;
    bool goes_on = snapshots->read(snapshots, &sync->piece, PIECE_SIZE, &failure);
    sync->is_dry = sync->piece.len == held;
    if (!sync->is_dry)
        pass_on(engine);
    if (failure)
        give_up(engine, failure);
    else if (!goes_on)
        finish(engine);
}

bool full_sync_has_work(const struct engine *engine)
{
    const struct full_sync *sync = &engine->replication.primary.sync;
    return sync->in_progress ? !sync->is_dry && all_have_room(engine) : is_wanted(engine);
}
