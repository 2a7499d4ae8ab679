/* The server's clock and its end. */
#include "base/number.h"
#include "commands/families.h"

static enum status time_now(struct call *call)
{
    char space[I64_TEXT_MAX];
    int64_t now_us = (int64_t)call->engine->now_us;
    write_array(call->out, 2);
    write_bulk(call->out, format_i64(space, now_us / US_PER_SECOND));
    return reply_bulk(call, format_i64(space, now_us % US_PER_SECOND));
}

static enum status shutdown_server(struct call *call)
{
    bool save = false, no_save = false, force = false, now = false, abort = false;
    for (size_t i = 1; i < call->argc; i++) {
        bool *option = bytes_is(call->argv[i], "save")     ? &save
                       : bytes_is(call->argv[i], "nosave") ? &no_save
                       : bytes_is(call->argv[i], "force")  ? &force
                       : bytes_is(call->argv[i], "now")    ? &now
                       : bytes_is(call->argv[i], "abort")  ? &abort
                                                           : NULL;
        if (!option)
            return ERR_SYNTAX;
        *option = true;
    }
    if ((save && no_save) || (abort && (save || no_save || force || now)))
        return ERR_SYNTAX;
    if (abort)
        return fail(call, "ERR No shutdown in progress.");
    if (call->engine->busy_client && !no_save)
        return ERR_BUSY;
    if (!saving_shut_down(call->engine, save || (!no_save && call->engine->settings.save.count),
                          force || no_save))
        return fail(call, "ERR Errors trying to SHUTDOWN. Check logs.");
    call->engine->replication.primary.leaves_at_once = now;
    return REPLIED;
}

static const struct command rows[] = {
    {"time", time_now, 1, CMD_NO_DATA | CMD_FAST, DOC("", "Show the server's clock")},
    {"shutdown", shutdown_server, -1,
     CMD_ADMIN | CMD_NO_SCRIPT | CMD_NO_DATA | CMD_NO_MULTI | CMD_ALLOW_BUSY,
     DOC("save-selector=[NOSAVE|SAVE] [NOW] [FORCE] [ABORT]", "Stop the server")},
    {0},
};

const struct family server_family = {NULL, rows};
