/* DEBUG: the little of it that test suites need. */
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/snapshot.h"
#include "engine/requests/refusal.h"

enum { SLEEP_SECONDS_MAX = 24 * 60 * 60 };

static enum status sleep_for(struct call *call, struct bytes text)
{
    long double seconds;
    if (!bytes_to_float(text, &seconds) || seconds < 0 || seconds > SLEEP_SECONDS_MAX)
        return fail(call, "ERR DEBUG SLEEP takes from 0 to %d seconds", SLEEP_SECONDS_MAX);
    struct host *host = call->engine->host;
    host->sleep(host, (uint64_t)(seconds * US_PER_SECOND + 0.5L));
    return reply_ok(call);
}

static enum status set_active_expire(struct call *call, struct bytes text)
{
    int64_t on;
    TRY(parse_integer(text, &on));
    call->engine->expires_on_access_only = !on;
    return reply_ok(call);
}

/* To COMMAND, as in Redis, these are arguments and not subcommands. */
static enum status debug(struct call *call)
{
    if (call->argc == 3 && bytes_is(call->argv[1], "sleep"))
        return sleep_for(call, call->argv[2]);
    if (call->argc == 3 && bytes_is(call->argv[1], "set-active-expire"))
        return set_active_expire(call, call->argv[2]);
    if (call->argc == 2 && bytes_is(call->argv[1], "reload"))
        return snapshot_reload(call, SNAPSHOT_FILE);
    if (call->argc == 2 && bytes_is(call->argv[1], "loadaof"))
        return snapshot_reload(call, LOG_FILE);
    if (call->argc != 2 || !bytes_is(call->argv[1], "help"))
        return refuse_subcommand_use(call);
    write_array(call->out, 4);
    write_status(call->out, "DEBUG LOADAOF: Load the log in place of all the data");
    write_status(call->out, "DEBUG RELOAD: Save a snapshot, and load it in place of all the data");
    write_status(call->out, "DEBUG SLEEP seconds: Stop the whole server for a while");
    return reply_status(call, "DEBUG SET-ACTIVE-EXPIRE 0|1: With 0, remove what is dead only when "
                              "a command meets it");
}

static const struct command rows[] = {
    {"debug", debug, -2, CMD_ADMIN | CMD_NO_SCRIPT | CMD_NO_DATA | CMD_DEBUG,
     DOC("", "Stall the server or its expiry, or reload its data, for tests")},
    {0},
};

const struct family debug_family = {NULL, rows};
