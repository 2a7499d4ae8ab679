#include "engine/clients/client.h"

#include "base/hints.h"
#include "base/memory.h"
#include "ds/map.h"
#include "engine/clients/access.h"
#include "engine/engine.h"
#include "engine/monitoring/monitor.h"

enum { CONGESTED_OUTPUT = 4 * 1024 * 1024, CONGESTED_LISTENER_OUTPUT = 256 * 1024 * 1024 };

static void admit(struct client *client)
{
    struct engine *engine = client->engine;
    if (engine->client_count > (size_t)engine->settings.maxclients) {
        client_error(client, "ERR max number of clients reached");
    } else if (access_admit(client)) {
        access_log_out(client);
        engine->stats.connections++;
        return;
    }
    engine->stats.rejected_connections++;
    client_close(client, CLIENT_CLOSING);
}

static struct bytes id_name(const uint64_t *id)
{
    return (struct bytes){(const char *)id, sizeof *id};
}

struct client *client_by_id(const struct engine *engine, uint64_t id)
{
    return map_get(&engine->clients_by_id, id_name(&id));
}

struct client *client_new_own(struct engine *engine)
{
    struct client *client = mem_zalloc(sizeof *client);
    client->engine = engine;
    client->db = engine->store.dbs;
    client->peer.descriptor = -1;
    client->id = ++engine->last_client_id;
    client->created_us = client->last_active_us = engine_tick(engine);
    map_add(&engine->clients_by_id, id_name(&client->id), client);
    TAILQ_INSERT_TAIL(&engine->clients, client, link);
    engine->client_count++;
    idle_watch(client);
    return client;
}

struct client *client_new(struct engine *engine, const struct peer *peer, void *connection)
{
    struct client *client = client_new_own(engine);
    client->connection = connection;
    client->peer = *peer;
    admit(client);
    return client;
}

void client_reset(struct client *client)
{
    pubsub_leave_all(client);
    transaction_discard(client);
    tracking_stop(client);
    monitor_stop(client);
    if (client->replies != REPLIES_SKIP_THIS)
        client->replies = REPLIES_ON;
    client->no_touch = client->no_evict = false;
    buffer_free(&client->name);
    client->db = client->engine->store.dbs;
    client->output.resp3 = false;
}

size_t client_longest_string(const struct client *client)
{
    return client->is_replaying ? INT32_MAX : (size_t)client->engine->settings.proto_max_bulk_len;
}

void client_end_command(struct client *client, const struct command *command)
{
    if (client->replies > REPLIES_OFF)
        client->replies = client->replies == REPLIES_SKIP_NEXT ? REPLIES_SKIP_THIS : REPLIES_ON;
    if (client->tracker.mode & TRACK_EXCEPTION && !client->transaction.is_open &&
        !(command && bytes_start_with(bytes_of(command->name), BYTES("client|"))))
        client->tracker.mode &= ~(unsigned)TRACK_EXCEPTION;
}

static void set_holds(struct client *client, unsigned holds)
{
    client->engine->waiting_count -= client_is_waiting(client);
    client->holds = holds;
    client->engine->waiting_count += client_is_waiting(client);
}

void client_free(struct client *client)
{
    struct engine *engine = client->engine;
    client_reset(client);
    blocking_leave(client);
    replication_forget(client);
    set_holds(client, 0);
    map_remove(&engine->clients_by_id, id_name(&client->id));
    client_set_runnable(client, false);
    if (client->is_pending)
        TAILQ_REMOVE(&engine->pending, client, pending_link);
    TAILQ_REMOVE(&engine->clients, client, link);
    engine->client_count--;
    ebRemove(engine->idle.timers, client);
    limits_forget(client);
    input_free(client);
    output_free(client);
    buffer_free(&client->replay_fault);
    buffer_free(&client->library_name);
    buffer_free(&client->library_version);
    mem_free(client);
}

void client_set_runnable(struct client *client, bool runnable)
{
    if (client->is_runnable)
        TAILQ_REMOVE(&client->engine->runnable, client, runnable_link);
    client->is_runnable = runnable && client->state == CLIENT_OPEN && !client->holds;
    if (client->is_runnable)
        TAILQ_INSERT_TAIL(&client->engine->runnable, client, runnable_link);
}

NOINLINE void client_postpone(struct client *client)
{
    client->stopped = true;
    client->progress = (struct parse_progress){0};
    client_set_runnable(client, true);
}

void client_put_first(struct client *client)
{
    if (!client->is_runnable)
        return;
    TAILQ_REMOVE(&client->engine->runnable, client, runnable_link);
    TAILQ_INSERT_HEAD(&client->engine->runnable, client, runnable_link);
}

/* Whoever has hung up must not be handed a job from a queue, nor write when a pause ends. */
static void close_if_waiting_in_vain(struct client *client)
{
    if (client->input_ended && client_is_waiting(client))
        client_close(client, CLIENT_CLOSING);
}

NOINLINE void client_hold(struct client *client, enum hold reason)
{
    set_holds(client, client->holds | reason);
    client_postpone(client);
    close_if_waiting_in_vain(client);
}

void client_release(struct client *client, enum hold reason)
{
    if (!(client->holds & reason))
        return;
    set_holds(client, client->holds & ~(unsigned)reason);
    client_set_runnable(client, true);
    client_set_pending(client);
}

void client_set_pending(struct client *client)
{
    if (!client->is_pending)
        TAILQ_INSERT_TAIL(&client->engine->pending, client, pending_link);
    client->is_pending = true;
}

struct client *client_next_pending(struct engine *engine)
{
    struct client *client = TAILQ_FIRST(&engine->pending);
    /* Its reply is half written. */
    if (client && client == engine->busy_client)
        client = TAILQ_NEXT(client, pending_link);
    if (client) {
        TAILQ_REMOVE(&engine->pending, client, pending_link);
        client->is_pending = false;
    }
    return client;
}

NOINLINE void client_close(struct client *client, enum client_state how)
{
    if (how == CLIENT_DROPPED && client->state != CLIENT_DROPPED)
        limits_write_off(client);
    if (how > client->state)
        client->state = how;
    client->stopped = true;
    client_set_runnable(client, false);
    client_set_pending(client);
}

void client_end_input(struct client *client)
{
    client->input_ended = true;
    client_set_runnable(client, true);
    close_if_waiting_in_vain(client);
}

bool client_is_congested(const struct client *client)
{
    size_t unsent = client_unsent(client);
    /* A listener's messages keep coming, so it must be free to turn them off. */
    return unsent > CONGESTED_OUTPUT && !client_is_replica(client) &&
           (!client_is_listener(client) || unsent > CONGESTED_LISTENER_OUTPUT);
}

void client_note_sent(struct client *client, size_t sent, size_t in_flight)
{
    client->engine->stats.output_bytes += sent;
    /* To work through a long reply is not to be idle, and neither is to have waited for it. */
    if (sent && !client_is_listener(client))
        client->last_active_us = client->engine->now_us;
    client->in_flight = in_flight;
    limits_review(client);
    if (!client_is_congested(client))
        client_release(client, HELD_CONGESTED);
}

RARE void client_error(struct client *client, const char *format, ...)
{
    size_t start = client->output.buffer.len;
    va_list args;
    va_start(args, format);
    write_error(&client->output, format, args);
    va_end(args);
    if (client->is_replaying && !client->replay_fault.len)
        buffer_append(&client->replay_fault,
                      (struct bytes){client->output.buffer.data + start + 1,
                                     client->output.buffer.len - start - strlen("-\r\n")});
    client->engine->stats.errors++;
    meter_count_error(&client->engine->meter,
                      bytes_from(buffer_bytes(&client->output.buffer), start + 1));
}

struct writer *client_push(struct client *client)
{
    struct engine *engine = client->engine;
    if (client->state == CLIENT_OPEN)
        limits_review_listener(client);
    if (client->state != CLIENT_OPEN)
        return NULL;
    client_set_pending(client);
    if (client != engine->caller)
        return &client->output;
    engine->caller_pushes.resp3 = client->output.resp3;
    return &engine->caller_pushes;
}
