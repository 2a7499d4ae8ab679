#include "engine/requests/dispatch.h"

#include "base/hints.h"
#include "engine/changes/commit.h"
#include "engine/changes/effects.h"
#include "engine/monitoring/monitor.h"
#include "engine/requests/refusal.h"
#include "store/expiry.h"

/* Whether it is a read that can change nothing about the server or its client. */
static bool is_plain_read(const struct command *command)
{
    return (command->flags & (CMD_READ | CMD_WRITE | CMD_SCRIPT | CMD_BLOCKING | CMD_NO_DATA |
                              CMD_GROWS)) == CMD_READ;
}

/* A write starts only when nothing in any of its keys is dead. */
static NOINLINE enum status settle_keys(struct call *call)
{
    for (size_t i = 0; i < call->keys.count; i++) {
        struct key key;
        call_inspect(call, i, call->client->db, &key);
        if (key.backlog)
            return RETRY;
    }
    return OK;
}

static enum status run_handler(struct call *call)
{
    bool is_journalled = call->engine->journal.wanted && call->command->flags & CMD_WRITE;
    uint64_t changes_made = is_journalled ? effects_expect(call) : 0;
    enum status status = call->command->run(call);
    if (is_journalled && status == REPLIED)
        effects_write(call, changes_made);
    return status;
}

static enum status run_on_key(struct call *call)
{
    const struct command *command = call->command;
    struct key key;
    call_open(call, 0, &key);
    if (key.backlog && command->flags & CMD_WRITE)
        return RETRY;
    call->key = &key;
    bool admitted = !command->keys.type || key_admits(&key, command->keys.type);
    enum status status = admitted ? run_handler(call) : ERR_WRONG_TYPE;
    call->key = NULL;
    if (command->flags & CMD_READ && (status == REPLIED || status == ERR_WRONG_TYPE))
        key_note_read(&key);
    return status;
}

static enum status report(struct call *call, enum status status)
{
    if (status <= FAILED)
        return status;
    status_report(call->client, status, call->command->name);
    return FAILED;
}

/* The handler and its commit. */
static enum status attempt(struct call *call)
{
    const struct command *command = call->command;
    struct engine *engine = call->engine;
    enum status status = OK;
    call_label(call, command->event);
    if (!command->keys.opens && command->flags & CMD_WRITE && !db_is_calm(call->client->db))
        status = settle_keys(call);
    if (status == OK)
        status = command->keys.opens ? run_on_key(call) : run_handler(call);
    /* A command that waits works on what it waits for, so it cannot starve. */
    if (status == RETRY)
        expiry_step(&engine->store);
    bool tracks = engine->caller->tracker.mode && status == REPLIED &&
                  (command->flags & (CMD_READ | CMD_SCRIPT)) == CMD_READ;
    /* The commit may then write to a stream that the command has just read. */
    if (tracks && engine->store.route_outbox.len)
        tracking_remember(engine->caller, call);
    if (!is_plain_read(command) || engine->store.changes.count || engine->store.route_outbox.len)
        commit(engine);
    if (tracks)
        tracking_remember(engine->caller, call);
    return report(call, status);
}

static NOINLINE enum status attempt_until_done(struct call *call)
{
    enum status status;
    while ((status = attempt(call)) == RETRY)
        continue;
    return status;
}

/* An attempt as observers see it. */
static enum status execute(struct call *call)
{
    struct engine *engine = call->engine;
    bool monitored = !TAILQ_EMPTY(&engine->monitors),
         shown_first = call->command->flags & CMD_SCRIPT;
    if (monitored && shown_first)
        monitor_show(call);
    size_t reply_start = call->out->buffer.len;
    struct timing timing = meter_start(call);
    enum status status = call->may_block ? attempt(call) : attempt_until_done(call);
    if (status == RETRY)
        return RETRY;
    meter_stop(call, &timing, call->out->buffer.len - reply_start);
    timing.row->failed += status == FAILED;
    engine->stats.commands++;
    call->client->command_count++;
    if (monitored && !shown_first)
        monitor_show(call);
    return status;
}

/* Reports a refusal, which also dooms the transaction that the command was meant for. */
static bool admit(struct call *call)
{
    struct client *client = call->client;
    size_t reply_start = call->out->buffer.len;
    if (report(call, refusal_check(call)) == OK)
        return true;
    client->transaction.is_broken = client->transaction.is_open;
    if (!call->command)
        return false;
    meter_row(&call->engine->meter, call->command)->rejected++;
    if (call->command->flags & CMD_EXEC) {
        struct buffer *reply = &call->out->buffer;
        if (bytes_start_with(bytes_from(buffer_bytes(reply), reply_start), BYTES("-ERR ")))
            buffer_erase(reply, reply_start + 1, strlen("ERR "));
        buffer_insert(reply, reply_start + 1,
                      BYTES("EXECABORT Transaction discarded because of: "));
        transaction_discard(client);
    }
    return false;
}

static size_t begin_request(struct client *client)
{
    client->engine->caller = client;
    if (client->is_replaying)
        store_ignore_deadlines(&client->engine->store, true);
    client->output.ceiling = client->output.buffer.len + client->engine->limits.reply_max;
    client->lent_before = client->loans.bytes;
    return client->output.buffer.len;
}

static void end_request(struct client *client, size_t reply_start)
{
    struct engine *engine = client->engine;
    if (engine->modules && !engine->busy_client)
        engine->modules->finish_unit(engine);
    if (client->is_replaying)
        store_ignore_deadlines(&engine->store, false);
    if (client->replies != REPLIES_ON) {
        output_cut(client, reply_start);
        client->output.has_overflowed = false;
    } else if (client->output.has_overflowed ||
               client->output.buffer.len + client->loans.bytes - client->lent_before >
                   client->output.ceiling) {
        limits_refuse_reply(client, reply_start);
    }
    client->output.ceiling = 0;
    if (engine->journal.unit.count && !engine->busy_client) {
        if (engine->journal.unit.has_request && !client->is_replaying)
            log_note_writer(client, reply_start);
        journal_end_unit(engine);
    }
    struct buffer *pushes = &engine->caller_pushes.buffer;
    if (pushes->len) {
        buffer_append(&client->output.buffer, buffer_bytes(pushes));
        buffer_clear(pushes);
    }
    engine->caller = NULL;
}

/* All plain reads are refused alike, so one that has passed clears the way for its client's next,
 * until a new batch begins or another kind of command runs. */
static enum status route(struct call *call)
{
    struct client *client = call->client;
    struct engine *engine = call->engine;
    const struct command *command = call->command;
    if (!command) {
        admit(call); /* which names it */
        return FAILED;
    }
    bool is_plain = is_plain_read(command);
    engine->epoch += !is_plain;
    if (client->cleared_in == engine->epoch && command_takes(command, call->argc)) {
        client->last_command = command;
    } else if (!admit(call)) {
        return FAILED;
    } else if (engine->pause.scope && pause_holds(call)) {
        client_hold(client, HELD_PAUSED);
        return RETRY;
    } else if (client->transaction.is_open && !(command->flags & CMD_UNQUEUED)) {
        transaction_queue(client, call_flags(call), call->argv, call->argc);
        return reply_status(call, "QUEUED");
    } else if (is_plain) {
        client->cleared_in = engine->epoch;
    }
    return execute(call);
}

bool dispatch(struct call *call)
{
    struct engine *engine = call->engine;
    if (engine->settings.maxmemory && !memory_cap_make_room(call))
        return false;
    size_t reply_start = begin_request(call->client);
    call->may_block = true;
    enum status status = route(call);
    end_request(call->client, reply_start);
    if (status != RETRY && status != BLOCKED)
        client_end_command(call->client, call->command);
    if (!engine->busy_client) {
        /* First, as what a slow command has left for a waiter may be dead by now. */
        engine_catch_up(engine);
        if (engine->blocking.ready.buffer.len)
            blocking_serve(engine);
        /* Only now, as a transaction that starts a pause still finishes its writes. */
        engine->store.hides_dead = engine_hides_dead(engine);
        if (engine->modules)
            engine->modules->follow_server(engine);
    }
    return status != RETRY;
}

static void fetch_keys(struct call *call, size_t probe_count)
{
    /* A lone key has no other whose wait it could share. */
    if (probe_count == 1)
        call->probes->hash = key_hash(&call->engine->store, call->probes->name);
    else
        prefetch_keys(call->probes, probe_count);
}

enum status dispatch_prepared(struct call *call, size_t probe_count)
{
    fetch_keys(call, probe_count);
    return admit(call) ? execute(call) : FAILED;
}

enum status dispatch_admitted(struct call *call, size_t probe_count)
{
    fetch_keys(call, probe_count);
    return execute(call);
}

enum status dispatch_nested(struct client *client, const struct bytes *argv, size_t argc)
{
    struct call call;
    struct probe probes[CALL_PROBES];
    return dispatch_prepared(&call, call_prepare(&call, client, argv, argc, probes));
}

enum status dispatch_again(struct client *client, const struct bytes *argv, size_t argc)
{
    struct call call;
    struct probe probes[CALL_PROBES];
    prefetch_keys(probes, call_prepare(&call, client, argv, argc, probes));
    call.may_block = true;
    size_t reply_start = begin_request(client);
    /* Expiry goes on while the log is failing, and a route may wake a worker. */
    bool is_refused = client->engine->log.fault && call.command->flags & CMD_WRITE;
    enum status status = is_refused ? refusal_check_log(&call) : attempt_until_done(&call);
    end_request(client, reply_start);
    return status;
}
