#include "engine/clients/idle.h"

#include "base/memory.h"
#include "base/number.h"
#include "engine/engine.h"

#include <inttypes.h>

enum { CLIENTS_A_STEP = 32, HANDSHAKE_MS = 30 * 1000 };

static const EBucketsType timer_type = {.metaOffset = offsetof(struct client, idle_word)};

void idle_init(struct idle *idle)
{
    idle->timers = mem_require(ebCreate(&timer_type));
}

static bool has_cause_for_silence(const struct client *client)
{
    return client->is_runnable || client->holds & ~(unsigned)HELD_CONGESTED ||
           (client->state == CLIENT_OPEN &&
            (client_is_listener(client) || client_is_replica(client) || client->is_replaying));
}

static uint64_t deadline_of(const struct client *client)
{
    const struct engine *engine = client->engine;
    uint64_t deadline = NO_DEADLINE;
    if (engine->idle.timeout) {
        uint64_t since_us = has_cause_for_silence(client) ? engine->now_us : client->last_active_us;
        deadline = since_us / US_PER_MS + (uint64_t)engine->idle.timeout * 1000;
    }
    return client->is_shaking_hands
               ? min_u64(deadline, client->created_us / US_PER_MS + HANDSHAKE_MS)
               : deadline;
}

void idle_watch(struct client *client)
{
    ebuckets *timers = client->engine->idle.timers;
    uint64_t deadline = deadline_of(client);
    if (deadline > EB_MAX_EXPIRE)
        ebRemove(timers, client);
    else if (ebAdd(timers, client, deadline) != EB_OK)
        mem_exhausted();
}

void idle_configure(struct engine *engine)
{
    if (engine->idle.timeout == engine->settings.timeout)
        return;
    engine->idle.timeout = engine->settings.timeout;
    struct client *client;
    TAILQ_FOREACH (client, &engine->clients, link)
        idle_watch(client);
}

bool idle_step(struct engine *engine)
{
    uint64_t now = engine->store.now;
    eItem clients[CLIENTS_A_STEP];
    size_t count = ebPopDue(engine->idle.timers, now - 1, clients, CLIENTS_A_STEP);
    for (size_t i = 0; i < count; i++) {
        struct client *client = clients[i];
        if (now <= deadline_of(client)) {
            idle_watch(client);
            continue;
        }
        engine_log(engine, LOG_VERBOSE, "Closing client %" PRIu64 " at %s: %s", client->id,
                   client->peer.address,
                   client->is_shaking_hands ? "its TLS handshake is unfinished" : "it is idle");
        client_close(client, CLIENT_DROPPED);
    }
    return count;
}
