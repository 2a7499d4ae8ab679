#include "engine/blocking.h"

#include "base/hints.h"
#include "base/memory.h"
#include "engine/dispatch.h"

enum { TIMEOUTS_A_STEP = 32 };

static const EBucketsType timer_type = {.metaOffset = offsetof(struct client, waiter.timer_word)};

void blocking_init(struct blocking *blocking, struct chance *chance)
{
    registry_init(&blocking->keys, chance);
    blocking->timers = mem_require(ebCreate(&timer_type));
}

void blocking_free(struct blocking *blocking)
{
    registry_free(&blocking->keys);
    ebDestroy(blocking->timers);
    buffer_free(&blocking->ready.buffer);
}

enum status block(struct call *call, struct block how)
{
    struct client *client = call->client;
    struct waiter *waiter = &client->waiter;
    struct blocking *blocking = &call->engine->blocking;
    if (waiter->keys.count)
        return BLOCKED;

    for (size_t i = 0; i < (how.key_count ? how.key_count : call->keys.count); i++)
        registry_join(&blocking->keys, client, &waiter->keys,
                      registry_key_name(&blocking->keys, client->db->number,
                                        call->argv[key_word(&call->keys, i)]));
    write_words(&waiter->request, how.argv ? how.argv : call->argv, call->argc);
    waiter->type = how.type;
    waiter->or_when_gone = how.or_when_gone;
    if (how.deadline <= EB_MAX_EXPIRE && ebAdd(blocking->timers, client, how.deadline) != EB_OK)
        mem_exhausted();
    blocking->client_count++;
    client_hold(client, HELD_BLOCKED);
    return BLOCKED;
}

void blocking_leave(struct client *client)
{
    struct blocking *blocking = &client->engine->blocking;
    if (!client->waiter.keys.count)
        return;
    registry_leave_all(&blocking->keys, &client->waiter.keys);
    ebRemove(blocking->timers, client);
    buffer_free(&client->waiter.request.buffer);
    blocking->client_count--;
    client_end_command(client, NULL);
    client_release(client, HELD_BLOCKED);
}

bool blocking_abort(struct client *client, const char *error)
{
    if (!client->waiter.keys.count)
        return false;
    if (error && client->replies == REPLIES_ON)
        client_error(client, "%s", error);
    else if (client->replies == REPLIES_ON)
        write_null_array(&client->output);
    blocking_leave(client);
    return true;
}

bool blocking_time_out(struct engine *engine)
{
    eItem clients[TIMEOUTS_A_STEP];
    size_t count =
        ebPopDue(engine->blocking.timers, engine->store.now - 1, clients, TIMEOUTS_A_STEP);
    for (size_t i = 0; i < count; i++)
        blocking_abort(clients[i], NULL);
    return count;
}

void blocking_follow(struct engine *engine, const struct change *change)
{
    struct blocking *blocking = &engine->blocking;
    struct registry *keys = &blocking->keys;
    const struct topic *topic;
    if (change->kind != DB_REPLACED) {
        topic = registry_topic(keys, registry_key_name(keys, change->db, change_key(change)));
        if (topic)
            write_words(&blocking->ready, &topic->name, 1);
        return;
    }
    TAILQ_FOREACH (topic, &keys->topics, link) {
        uint32_t db;
        registry_split_key_name(topic->name, &db);
        if (db == change->db)
            write_words(&blocking->ready, &topic->name, 1);
    }
}

static void run_again(const struct bytes *argv, size_t argc, void *context)
{
    struct client *client = context;
    if (dispatch_again(client, argv, argc) != BLOCKED)
        blocking_leave(client);
}

static void serve_key(const struct bytes *name, size_t count, void *context)
{
    (void)count;
    struct engine *engine = context;
    const struct topic *topic = registry_topic(&engine->blocking.keys, *name);
    if (!topic)
        return;
    uint32_t db;
    struct bytes key = registry_split_key_name(*name, &db);
    enum type type = key_peek_type(&engine->store.dbs[db], key);
    bool served = false;
    /* Running a command ends no wait but its own client's. */
    for (const struct interest *at = TAILQ_FIRST(&topic->interests), *next; at; at = next) {
        next = TAILQ_NEXT(at, topic_link);
        struct client *client = at->client;
        const struct waiter *waiter = &client->waiter;
        if (client->state != CLIENT_OPEN || (type != waiter->type && !waiter->or_when_gone))
            continue;
        parse_saved(buffer_bytes(&waiter->request.buffer), run_again, client);
        type = key_peek_type(&engine->store.dbs[db], key);
        /* A queue that has run dry is of no use to the thousands who may wait behind. */
        served |= !waiter->or_when_gone;
        if (served && type == TYPE_NONE)
            break;
    }
}

NOINLINE void blocking_serve(struct engine *engine)
{
    /* Serving one client can make another key ready. */
    while (engine->blocking.ready.buffer.len) {
        struct buffer ready = engine->blocking.ready.buffer;
        engine->blocking.ready.buffer = (struct buffer){0};
        parse_saved(buffer_bytes(&ready), serve_key, engine);
        buffer_free(&ready);
    }
}
