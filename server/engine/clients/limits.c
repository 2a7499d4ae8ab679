#include "engine/clients/limits.h"

#include "base/hints.h"
#include "base/number.h"
#include "engine/engine.h"

#include <inttypes.h>

enum { TOTAL_MIN = 128 * 1024, AUTO_DIVISOR = 4, LAGGARD_DIVISOR = 4, LAGGARD_MIN = 32 << 20 };
#define AUTO_TOTAL_MAX ((uint64_t)4 << 30)

static size_t total_max_of(struct engine *engine)
{
    struct memory_share share = engine->settings.maxmemory_clients;
    if (share.unit == SHARE_AUTO) {
        struct host_usage usage;
        engine->host->measure(engine->host, &usage);
        return usage.allowed_bytes ? min_u64(usage.allowed_bytes / AUTO_DIVISOR, AUTO_TOTAL_MAX)
                                   : AUTO_TOTAL_MAX;
    }
    int64_t bytes =
        share.unit == SHARE_PERCENT ? engine->settings.maxmemory / 100 * share.count : share.count;
    /* With less, nobody could connect to set it right. */
    return bytes ? max_u64((uint64_t)bytes, TOTAL_MIN) : INT64_MAX;
}

static void log_closing(struct client *client, const char *cause, uint64_t *counter)
{
    engine_log(client->engine, LOG_WARNING, "Closing client %" PRIu64 " at %s: %s", client->id,
               client->peer.address, cause);
    ++*counter;
}

static void set_buffered(struct client *client, size_t bytes)
{
    client->engine->limits.buffered += bytes - client->buffered;
    client->buffered = bytes;
}

RARE void limits_drop(struct client *client, const char *cause, uint64_t *counter)
{
    log_closing(client, cause, counter);
    client_close(client, CLIENT_DROPPED);
    set_buffered(client, 0);
    /* One command can fill many buffers before the host closes any. */
    if (client != client->engine->caller && client != client->engine->busy_client)
        output_free(client);
}

RARE void limits_refuse_reply(struct client *client, size_t reply_start)
{
    client->output.has_overflowed = false;
    output_cut(client, reply_start);
    if (client->state != CLIENT_OPEN)
        return;
    log_closing(client, "a reply is past client-output-buffer-limit or maxmemory-clients",
                &client->engine->stats.output_limit_drops);
    client_error(client,
                 "ERR The command has run, but its reply is longer than the %zu bytes that "
                 "client-output-buffer-limit and maxmemory-clients allow",
                 client->engine->limits.reply_max);
    client_close(client, CLIENT_CLOSING);
}

static RARE void evict_largest(struct engine *engine)
{
    while (engine->limits.buffered > engine->limits.total_max) {
        struct client *largest = TAILQ_FIRST(&engine->clients), *client;
        TAILQ_FOREACH (client, &engine->clients, link)
            if (client->buffered > largest->buffered)
                largest = client;
        limits_drop(largest, "all clients are past maxmemory-clients, and it holds the most",
                    &engine->stats.evicted_clients);
    }
}

static void count(struct client *client)
{
    struct limits *limits = &client->engine->limits;
    bool is_exempt = client->no_evict || client_is_replica(client) || client->is_replaying ||
                     client->state == CLIENT_DROPPED;
    set_buffered(client, is_exempt ? 0
                                   : client->input.len + client->transaction.queue.buffer.len +
                                         client_unsent(client));
    if (limits->buffered > limits->total_max)
        evict_largest(client->engine);
}

static bool is_laggard(const struct client *client)
{
    uint64_t share = (uint64_t)client->engine->settings.maxmemory / LAGGARD_DIVISOR;
    return client->state == CLIENT_OPEN && !client->no_evict &&
           client_unsent(client) > max_u64(share, LAGGARD_MIN);
}

bool limits_drop_laggard(struct engine *engine)
{
    struct client *client = engine->limits.laggard;
    if (!client || !is_laggard(client))
        return false;
    limits_drop(client, "maxmemory is reached, and its unread messages take much of it",
                &engine->stats.evicted_clients);
    return true;
}

static NOINLINE void check_output(struct client *client, enum client_class class)
{
    struct engine *engine = client->engine;
    const struct output_limit *limit =
        &engine->settings.output_limits[client_is_replica(client) ? CLASS_REPLICA : class];
    int64_t unsent = (int64_t)(client_unsent(client) + replica_debt(client));
    if (class == CLASS_PUBSUB && is_laggard(client))
        engine->limits.laggard = client;
    if (!limit->soft || unsent <= limit->soft)
        client->behind_since_us = 0;
    else if (!client->behind_since_us)
        client->behind_since_us = engine->now_us;
    bool is_past_soft =
        client->behind_since_us && engine_elapsed_us(engine, client->behind_since_us) >
                                       (uint64_t)limit->soft_seconds * US_PER_SECOND;
    if (client->state == CLIENT_OPEN && (is_past_soft || (limit->hard && unsent > limit->hard)))
        limits_drop(client, "its unread output is past client-output-buffer-limit",
                    &engine->stats.output_limit_drops);
}

void limits_review(struct client *client)
{
    if (client_unsent(client) || client->behind_since_us || client->replica)
        check_output(client, client_is_listener(client) ? CLASS_PUBSUB : CLASS_NORMAL);
    count(client);
}

void limits_review_listener(struct client *client)
{
    struct limits *limits = &client->engine->limits;
    if (limits->last_pushed && limits->last_pushed != client)
        count(limits->last_pushed);
    limits->last_pushed = client;
    check_output(client, CLASS_PUBSUB);
    count(client);
}

void limits_write_off(struct client *client)
{
    client->engine->limits.written_off += client->in_flight_memory;
}

void limits_forget(struct client *client)
{
    struct limits *limits = &client->engine->limits;
    set_buffered(client, 0);
    if (client->state == CLIENT_DROPPED)
        limits->written_off -= client->in_flight_memory;
    if (limits->last_pushed == client)
        limits->last_pushed = NULL;
    if (limits->laggard == client)
        limits->laggard = NULL;
}

void limits_configure(struct engine *engine)
{
    struct limits *limits = &engine->limits;
    size_t hard = (size_t)engine->settings.output_limits[CLASS_NORMAL].hard;
    limits->total_max = total_max_of(engine);
    limits->reply_max = hard ? min_u64(hard, limits->total_max) : limits->total_max;
    evict_largest(engine);
}
