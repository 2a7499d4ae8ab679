#include "engine/requests/refusal.h"

#include "base/hints.h"
#include "engine/clients/access.h"
#include "engine/requests/unsupported.h"

#include <ctype.h>

enum { QUOTED_MAX = 128 };

/* The first word is a command's name. */
static enum status refuse_subcommand(struct call *call, const char *complaint)
{
    char name[32] = {0};
    for (size_t i = 0; i < call->argv[0].len && i < sizeof name - 1; i++)
        name[i] = (char)toupper((unsigned char)call->argv[0].data[i]);
    return fail(call, "ERR %s '%.*s'. Try %s HELP.", complaint,
                BYTES_SHOWN(call->argv[1], QUOTED_MAX), name);
}

enum status refuse_subcommand_use(struct call *call)
{
    return refuse_subcommand(call, "unknown subcommand or wrong number of arguments for");
}

static bool may_debug(const struct call *call)
{
    int64_t who = call->engine->settings.debug_access;
    return who == DEBUG_FOR_ALL || (who == DEBUG_FOR_LOCAL && call->client->peer.is_local);
}

static RARE enum status refuse_unknown(struct call *call)
{
    if (access_drop_http(call))
        return FAILED;
    if (command_find(&call->engine->commands, call->argv[0]))
        return refuse_subcommand(call, "unknown subcommand");
    TRY(unsupported_check(call));

    struct buffer words = {0};
    for (size_t i = 1; i < call->argc && words.len < QUOTED_MAX; i++)
        buffer_printf(&words, "'%.*s' ", BYTES_SHOWN(call->argv[i], QUOTED_MAX - words.len));
    client_error(
        call->client, "ERR unknown command '%.*s'%s%.*s", BYTES_SHOWN(call->argv[0], QUOTED_MAX),
        words.len ? ", with args beginning with: " : "", (int)words.len, buffer_bytes(&words).data);
    buffer_free(&words);
    return FAILED;
}

/* PING too, so that a health check notices. */
static RARE enum status check_unsaved_write(struct call *call)
{
    unsigned flags = call_flags(call);
    if (!saving_stops_writes(call->engine) ||
        !(flags & CMD_WRITE || bytes_is(call->argv[0], "ping")))
        return OK;
    return fail(call, "MISCONF Writes are refused because the latest snapshot could not be saved "
                      "(stop-writes-on-bgsave-error). The server's log has the cause.");
}

/* A transaction that has been admitted runs whole, and so does a script that has written. */
enum status refusal_check_log(struct call *call)
{
    struct engine *engine = call->engine;
    size_t size = call->size + call->client->transaction.queue.buffer.len;
    if (!call->may_block) {
        if (call->client == engine->caller || engine->journal.unit.has_request)
            return OK;
        for (size_t i = 0; i < call->argc; i++)
            size += call->argv[i].len;
    }
    const char *fault = size < engine->log.room ? NULL : log_admit(engine, size);
    return fault ? fail(call, "MISCONF Writes are refused until the log can be written again: %s",
                        fault)
                 : OK;
}

enum status refusal_check(struct call *call)
{
    const struct command *command = call->command;
    struct client *client = call->client;
    if (!command)
        return refuse_unknown(call);
    client->last_command = command;
    if (!command_takes(command, call->argc))
        return access_drop_http(call) ? FAILED : ERR_ARITY;
    if (client->is_stranger)
        TRY(access_check(call));
    if (command->flags & CMD_DEBUG && !may_debug(call))
        return fail(call,
                    "ERR DEBUG command not allowed. If the enable-debug-command option is set to "
                    "\"local\", you can run it from a local connection, otherwise you need to set "
                    "this option in the configuration file, and then restart the server.");
    if (client->is_monitor && command->flags & (CMD_READ | CMD_WRITE | CMD_MAY_WRITE))
        return fail(call, "ERR Replica can't interact with the keyspace");
    if (client->transaction.is_open && command->flags & CMD_NO_MULTI)
        return fail(call, "ERR Command not allowed inside a transaction");
    if (call->engine->cap.is_full && call->may_block && !call->engine->busy_client &&
        call_flags(call) & CMD_GROWS)
        return memory_cap_refuse(call);
    if (client->subscriber.total && !call->out->resp3 && !(command->flags & CMD_SUBSCRIBED) &&
        call->may_block)
        return fail(call,
                    "ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT "
                    "/ RESET are allowed in this context",
                    command->name);
    if (call->engine->busy_client && !(command->flags & CMD_ALLOW_BUSY))
        return ERR_BUSY;
    if (call->engine->caller->is_replaying)
        return OK;
    if (call->engine->loading.in_progress && !(command->flags & CMD_LOADING))
        return ERR_LOADING;
    if (engine_is_replica(call->engine) || call->engine->settings.min_replicas)
        TRY(replication_check(call));
    if (call->engine->log.state && call_flags(call) & CMD_WRITE)
        TRY(refusal_check_log(call));
    return call->engine->saving.failed ? check_unsaved_write(call) : OK;
}
