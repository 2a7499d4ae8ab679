#include "engine/replication/replication.h"

#include "base/hints.h"
#include "base/number.h"
#include "engine/requests/call.h"

#include <sodium/crypto_generichash.h>
#include <sodium/utils.h>

void history_make_id(struct engine *engine, char *id)
{
    unsigned char digest[HISTORY_ID_LEN / 2];
    uint64_t number = ++engine->replication.ids_made;
    crypto_generichash(digest, sizeof digest, (unsigned char *)&number, sizeof number,
                       engine->chance.hash_key, sizeof engine->chance.hash_key);
    sodium_bin2hex(id, HISTORY_ID_LEN + 1, digest, sizeof digest);
}

static void hear_unit(struct engine *engine, const struct unit *unit)
{
    struct replication *replication = &engine->replication;
    struct client *caller = engine->caller;
    if (unit->needs_ebuckets) {
        replication->plain_from = replication_offset(replication) + 1;
        primary_drop_plain_replicas(engine);
    }
    /* A transaction may write and then make this a replica, and that write is still its own. */
    if (engine_is_replica(engine) && (!unit->has_data || (caller && caller->is_uplink)))
        return;
    unit_append(unit, true, &replication->db, &replication->fresh);
    if (caller)
        caller->written_offset = replication_offset(replication);
}

void history_begin(struct engine *engine, const char *id, uint64_t offset, uint32_t db)
{
    struct replication *replication = &engine->replication;
    memcpy(replication->id, id, sizeof replication->id);
    backlog_reset(&replication->backlog, offset);
    replication->has_history = true;
    replication->db = db;
    journal_listen(engine, JOURNAL_REPLICAS, hear_unit);
}

void history_end(struct engine *engine, const char *why)
{
    struct replication *replication = &engine->replication;
    primary_drop_replicas(engine, why);
    backlog_reset(&replication->backlog, replication_offset(replication));
    buffer_free(&replication->fresh.buffer);
    history_make_id(engine, replication->id);
    replication->former_id[0] = '\0';
    replication->plain_from = 0;
    replication->has_history = false;
    journal_listen(engine, JOURNAL_REPLICAS, NULL);
}

void history_rename(struct engine *engine, const char *id)
{
    struct replication *replication = &engine->replication;
    memcpy(replication->former_id, replication->id, sizeof replication->id);
    memcpy(replication->id, id, sizeof replication->id);
    replication->former_end = replication_offset(replication);
    primary_drop_replicas(engine, "it must learn the new replication id");
}

bool history_reaches(const struct replication *replication, struct bytes id, uint64_t offset)
{
    bool is_ours = bytes_equal(id, bytes_of(replication->id)) ||
                   (id.len && bytes_equal(id, bytes_of(replication->former_id)) &&
                    offset <= replication->former_end);
    return replication->has_history && is_ours && offset >= replication->backlog.start &&
           offset <= replication_offset(replication);
}

void replication_init(struct engine *engine)
{
    TAILQ_INIT(&engine->replication.primary.replicas);
    TAILQ_INIT(&engine->replication.primary.waiters);
    history_make_id(engine, engine->replication.id);
    if (engine_is_replica(engine))
        uplink_start(engine);
}

void replication_free(struct engine *engine)
{
    uplink_stop(engine);
    history_end(engine, "the server is stopping");
}

void replication_follow(struct engine *engine, const struct endpoint *primary)
{
    if (!engine_is_replica(engine)) {
        struct client *client;
        static const char error[] = "UNBLOCKED force unblock from blocking operation, instance "
                                    "state changed (master -> replica?)";
        TAILQ_FOREACH (client, &engine->clients, link)
            blocking_abort(client, error);
    }
    uplink_stop(engine);
    engine->settings.replicaof = *primary;
    engine_log(engine, LOG_NOTICE, "Now a replica of %s:%d", primary->host, primary->port);
    uplink_start(engine);
}

void replication_promote(struct engine *engine)
{
    struct replication *replication = &engine->replication;
    uplink_stop(engine);
    engine->settings.replicaof = (struct endpoint){0};
    if (replication->has_history) {
        char id[sizeof replication->id];
        history_make_id(engine, id);
        history_rename(engine, id);
    }
    replication->db = NO_DB_SELECTED;
    replication->primary.attended_us = engine->now_us;
    /* At once, as the rest of a transaction may write. Dispatch then decides again. */
    engine->store.hides_dead = false;
    engine->store.loaded_at = engine->store.clock;
    memory_cap_configure(engine);
    engine_log(engine, LOG_NOTICE, "Now a primary");
}

NOINLINE enum status replication_check(struct call *call)
{
    struct engine *engine = call->engine;
    const struct settings *settings = &engine->settings;
    bool writes = call_flags(call) & CMD_WRITE;
    if (!engine_is_replica(engine)) {
        /* A transaction or a script that has written must be able to finish. */
        if (writes && settings->min_replicas_max_lag && !engine->journal.unit.has_request &&
            primary_count_good(engine) < (size_t)settings->min_replicas)
            return fail(call, "NOREPLICAS Not enough good replicas to write.");
        return OK;
    }
    if (writes)
        return fail(call, "READONLY You can't write against a read only replica.");
    if (!settings->serves_stale_data && engine->replication.uplink.state != UPLINK_STREAMING &&
        !(call->command->flags & CMD_STALE))
        return fail(call, "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is "
                          "set to 'no'.");
    return OK;
}

void replication_forget(struct client *client)
{
    wait_leave(client);
    if (client->replica)
        primary_forget(client);
    if (client != client->engine->replication.uplink.client)
        return;
    if (client->replay_fault.len)
        uplink_diverge(client, BYTES("a malformed request"));
    else
        uplink_lose(client->engine, "the connection has closed");
}

size_t replication_memory(const struct engine *engine)
{
    const struct replication *replication = &engine->replication;
    size_t bytes = backlog_memory(&replication->backlog) + replication->fresh.buffer.capacity;
    EACH_REPLICA (replica, engine)
        if (replica->client->state != CLIENT_DROPPED)
            bytes += replica->client->output.buffer.capacity + replica->client->in_flight_memory;
    return bytes;
}

bool replication_has_timed_out(const struct client *client)
{
    return engine_elapsed_us(client->engine, client->last_active_us) >
           (uint64_t)client->engine->settings.repl_timeout * US_PER_SECOND;
}

static bool is_in_use(const struct engine *engine)
{
    const struct replication *replication = &engine->replication;
    return replication->has_history || engine_is_replica(engine) ||
           !TAILQ_EMPTY(&replication->primary.replicas) ||
           !TAILQ_EMPTY(&replication->primary.waiters);
}

void replication_turn(struct engine *engine)
{
    if (!is_in_use(engine))
        return;
    struct replication *replication = &engine->replication;
    /* Also when the clock has stepped back. */
    bool is_new_second = engine->now_us - replication->chores_us >= US_PER_SECOND;
    if (is_new_second)
        replication->chores_us = engine->now_us;
    if (engine_is_replica(engine) && !engine->loading.in_progress && !engine->shutting_down)
        uplink_turn(engine, is_new_second);
    primary_turn(engine, is_new_second);
}

uint64_t replication_due_us(const struct engine *engine)
{
    if (!is_in_use(engine))
        return UINT64_MAX;
    uint64_t due_us =
        min_u64(primary_due_us(engine), engine->replication.chores_us + US_PER_SECOND);
    return engine_is_replica(engine) ? min_u64(due_us, uplink_due_us(engine)) : due_us;
}
