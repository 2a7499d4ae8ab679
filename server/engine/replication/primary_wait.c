#include "base/number.h"
#include "engine/engine.h"

int64_t wait_count(const struct engine *engine, uint64_t offset)
{
    int64_t count = 0;
    EACH_REPLICA (replica, engine)
        count += replica_follows(replica) && replica->has_acked && replica->acked >= offset;
    return count;
}

static uint64_t due_us(const struct ack_wait *wait)
{
    return wait->deadline > EB_MAX_EXPIRE ? UINT64_MAX : (wait->deadline + 1) * US_PER_MS;
}

void wait_start(struct client *client, int64_t replicas, uint64_t offset, uint64_t deadline)
{
    struct primary *primary = &client->engine->replication.primary;
    client->ack_wait = (struct ack_wait){true, replicas, offset, deadline};
    TAILQ_INSERT_TAIL(&primary->waiters, client, ack_wait.link);
    primary->waiters_due_us = min_u64(primary->waiters_due_us, due_us(&client->ack_wait));
    primary->wants_acks = true;
    client_hold(client, HELD_BLOCKED);
}

void wait_leave(struct client *client)
{
    if (client->ack_wait.is_waiting)
        TAILQ_REMOVE(&client->engine->replication.primary.waiters, client, ack_wait.link);
    client->ack_wait.is_waiting = false;
}

bool wait_end(struct client *client, const char *error)
{
    if (!client->ack_wait.is_waiting)
        return false;
    if (client->replies == REPLIES_ON && error)
        client_error(client, "%s", error);
    else if (client->replies == REPLIES_ON)
        write_integer(&client->output, wait_count(client->engine, client->ack_wait.offset));
    wait_leave(client);
    client_end_command(client, NULL);
    client_release(client, HELD_BLOCKED);
    return true;
}

void wait_review(struct engine *engine)
{
    struct primary *primary = &engine->replication.primary;
    primary->waiters_due_us = UINT64_MAX;
    for (struct client *client = TAILQ_FIRST(&primary->waiters), *next; client; client = next) {
        const struct ack_wait *wait = &client->ack_wait;
        next = TAILQ_NEXT(client, ack_wait.link);
        if (due_us(wait) <= engine->now_us || wait_count(engine, wait->offset) >= wait->replicas)
            wait_end(client, NULL);
        else
            primary->waiters_due_us = min_u64(primary->waiters_due_us, due_us(wait));
    }
}
