#include "engine/dispatch.h"

#include "engine/commit.h"
#include "store/expiry.h"

#include <ctype.h>

enum { QUOTED_MAX = 128 };

static enum status refuse_subcommand(struct call *call, const struct command *parent)
{
    char name[32] = {0};
    for (size_t i = 0; parent->name[i] && i < sizeof name - 1; i++)
        name[i] = (char)toupper((unsigned char)parent->name[i]);
    return fail(call, "ERR unknown subcommand '%.*s'. Try %s HELP.",
                BYTES_SHOWN(call->argv[1], QUOTED_MAX), name);
}

static enum status refuse_unknown(struct call *call)
{
    /* A web page can make a browser send an HTTP request here, with commands in its body. */
    if (bytes_is(call->argv[0], "post") || bytes_is(call->argv[0], "host:")) {
        engine_log(call->engine, LOG_WARNING, "Closing the client at %s: it speaks HTTP",
                   call->client->peer.address);
        client_close(call->client, CLIENT_DROPPED);
        return FAILED;
    }
    const struct command *parent = command_find(&call->engine->commands, call->argv[0]);
    if (parent)
        return refuse_subcommand(call, parent);

    struct buffer words = {0};
    for (size_t i = 1; i < call->argc && words.len < QUOTED_MAX; i++)
        buffer_printf(&words, "'%.*s' ", BYTES_SHOWN(call->argv[i], QUOTED_MAX - words.len));
    client_error(
        call->client, "ERR unknown command '%.*s'%s%.*s", BYTES_SHOWN(call->argv[0], QUOTED_MAX),
        words.len ? ", with args beginning with: " : "", (int)words.len, buffer_bytes(&words).data);
    buffer_free(&words);
    return FAILED;
}

static enum status admit(struct call *call)
{
    const struct command *command = call->command;
    if (!command)
        return refuse_unknown(call);
    call->client->last_command = command;
    if (!command_takes(command, call->argc))
        return ERR_ARITY;
    if (call->client->subscriber.total && !call->out->resp3 && !(command->flags & CMD_SUBSCRIBED))
        return fail(call,
                    "ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT "
                    "/ RESET are allowed in this context",
                    command->name);
    return OK;
}

/* A write starts only when nothing in any of its keys is dead. */
static enum status settle_keys(struct call *call)
{
    for (size_t i = 0; i < call->keys.count; i++) {
        struct key key;
        call_open(call, i, &key);
        if (key.backlog)
            return RETRY;
    }
    return OK;
}

static enum status run_on_key(struct call *call)
{
    const struct command *command = call->command;
    struct key *key = call->key;
    call_open(call, 0, key);
    if (key->backlog && command->flags & CMD_WRITE)
        return RETRY;
    bool admitted = !command->keys.type || key_admits(key, command->keys.type);
    enum status status = admitted ? command->run(call) : ERR_WRONG_TYPE;
    if (command->flags & CMD_READ && (status == REPLIED || status == ERR_WRONG_TYPE))
        key_note_read(key);
    return status;
}

static enum status run(struct call *call)
{
    TRY(admit(call));
    const struct command *command = call->command;
    if (!command->keys.opens && command->flags & CMD_WRITE && !db_is_calm(call->client->db))
        TRY(settle_keys(call));
    return command->keys.opens ? run_on_key(call) : command->run(call);
}

static void release_pushes(struct engine *engine, struct client *client)
{
    struct buffer *pushes = &engine->caller_pushes.buffer;
    if (pushes->len) {
        buffer_append(&client->output.buffer, buffer_bytes(pushes));
        buffer_clear(pushes);
    }
}

bool dispatch(struct call *call)
{
    struct engine *engine = call->engine;
    struct client *client = call->client;
    struct key key;
    call->key = &key;
    engine->caller = client;

    enum status status = run(call);
    if (status > FAILED)
        status_report(client, status, call->command->name);
    /* A command that waits works on what it waits for, so it cannot starve. */
    if (status == RETRY)
        expiry_step(&engine->store);
    commit(engine, call->write_event);

    release_pushes(engine, client);
    engine->caller = NULL;
    call->key = NULL;
    if (status == RETRY)
        return false;
    engine->stats.commands++;
    client->command_count++;
    return true;
}
