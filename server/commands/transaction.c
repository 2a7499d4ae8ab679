/* MULTI, EXEC and WATCH. */
#include "commands/families.h"
#include "engine/changes/commit.h"
#include "engine/requests/dispatch.h"

static enum status multi(struct call *call)
{
    struct transaction *transaction = &call->client->transaction;
    if (transaction->is_open)
        return fail(call, "ERR MULTI calls can not be nested");
    transaction->is_open = true;
    return reply_ok(call);
}

static enum status discard(struct call *call)
{
    if (!call->client->transaction.is_open)
        return fail(call, "ERR DISCARD without MULTI");
    transaction_discard(call->client);
    return reply_ok(call);
}

static void run_queued(const struct bytes *argv, size_t argc, void *client)
{
    dispatch_nested(client, argv, argc);
}

static enum status exec(struct call *call)
{
    struct client *client = call->client;
    struct transaction transaction = client->transaction;
    if (!transaction.is_open)
        return fail(call, "ERR EXEC without MULTI");
    bool spoiled = watch_is_spoiled(client);
    client->transaction.queue = (struct writer){0};
    transaction_discard(client);

    enum status status = REPLIED;
    if (transaction.is_broken) {
        status = fail(call, "EXECABORT Transaction discarded because of previous errors.");
    } else if (spoiled) {
        write_null_array(call->out);
    } else {
        write_array(call->out, transaction.count);
        parse_saved(buffer_bytes(&transaction.queue.buffer), run_queued, client);
        client->last_command = call->command;
    }
    buffer_free(&transaction.queue.buffer);
    return status;
}

static enum status watch(struct call *call)
{
    if (call->client->transaction.is_open)
        return fail(call, "ERR WATCH inside MULTI is not allowed");
    /* A script is running, and what it does next must not expire under it. */
    bool may_open = !call->engine->busy_client;
    call->client->transaction.is_spoiled |= !may_open;
    for (size_t i = 0; may_open && i < call->keys.count; i++) {
        struct key key;
        call_open(call, i, &key);
        if (key.backlog && !call->engine->store.hides_dead)
            return RETRY;
        commit(call->engine);
        watch_key(call->client, &key);
    }
    return reply_ok(call);
}

static enum status unwatch(struct call *call)
{
    watch_release(call->client);
    return reply_ok(call);
}

enum {
    ANY = CMD_NO_SCRIPT | CMD_NO_DATA,
    STEERS = ANY | CMD_FAST | CMD_ALLOW_BUSY,
};

static const struct command rows[] = {
    {"multi", multi, 1, STEERS | CMD_UNQUEUED,
     DOC("", "Queue the commands that follow, until EXEC")},
    {"exec", exec, 1, ANY | CMD_UNQUEUED | CMD_EXEC | CMD_NO_SLOWLOG,
     DOC("", "Run the queued commands at one instant")},
    {"discard", discard, 1, STEERS | CMD_UNQUEUED, DOC("", "Drop the queued commands")},
    {"watch", watch, -2, STEERS | CMD_UNQUEUED | CMD_NO_TOUCH | CMD_NO_VALUE, KEYS(1, -1, 1),
     DOC("key...", "Make the next EXEC abort if these keys change or anything in them expires")},
    {"unwatch", unwatch, 1, STEERS, DOC("", "Stop watching keys")},
    {0},
};

const struct family transaction_family = {"transaction", rows};
