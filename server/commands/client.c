/* CLIENT: naming connections, and steering how they are served. */
#include "commands/client.h"

#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/labels.h"
#include "commands/sequence_arguments.h"
#include "engine/requests/refusal.h"

static enum status id(struct call *call)
{
    return reply_integer(call, (int64_t)call->client->id);
}

static enum status getname(struct call *call)
{
    struct bytes name = buffer_bytes(&call->client->name);
    return name.len ? reply_bulk(call, name) : reply_null(call);
}

static enum status setname(struct call *call)
{
    TRY(label_check(call, call->argv[2], BYTES("Client names")));
    label_set(&call->client->name, call->argv[2]);
    return reply_ok(call);
}

static enum status setinfo(struct call *call)
{
    bool is_name = bytes_is(call->argv[2], "lib-name");
    if (!is_name && !bytes_is(call->argv[2], "lib-ver"))
        return fail(call, "ERR Unrecognized option '%.*s'", BYTES_SHOWN(call->argv[2], ECHO_MAX));
    TRY(label_check(call, call->argv[3], call->argv[2]));
    label_set(is_name ? &call->client->library_name : &call->client->library_version,
              call->argv[3]);
    return reply_ok(call);
}

static enum status pause_clients(struct call *call)
{
    if (call->argc > 4)
        return refuse_subcommand_use(call);
    bool all = call->argc == 3 || bytes_is(call->argv[3], "all");
    if (!all && !bytes_is(call->argv[3], "write"))
        return fail(call, "ERR CLIENT PAUSE mode must be WRITE or ALL");
    uint64_t until;
    TRY(parse_timeout_ms(call, call->argv[2], &until));
    /* A timeout of 0, which to a blocking command is forever, is no pause at all. */
    if (until != NO_DEADLINE)
        pause_start(call->engine, all ? PAUSE_ALL : PAUSE_WRITES, until);
    return reply_ok(call);
}

static enum status unpause(struct call *call)
{
    pause_end(call->engine);
    return reply_ok(call);
}

static enum status unblock(struct call *call)
{
    if (call->argc > 4)
        return refuse_subcommand_use(call);
    bool as_error = call->argc == 4 && bytes_is(call->argv[3], "error");
    if (call->argc == 4 && !as_error && !bytes_is(call->argv[3], "timeout"))
        return fail(call, "ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
    int64_t number;
    TRY(parse_integer(call->argv[2], &number));
    struct client *client = client_by_id(call->engine, (uint64_t)number);
    const char *error = as_error ? "UNBLOCKED client unblocked via CLIENT UNBLOCK" : NULL;
    return reply_integer(call, client && blocking_abort(client, error));
}

/* Dispatch drops a reply as a whole, so EXEC's is never left with holes. */
static enum status reply_mode(struct call *call)
{
    enum reply_mode *mode = &call->client->replies;
    if (bytes_is(call->argv[2], "on"))
        *mode = REPLIES_ON;
    else if (bytes_is(call->argv[2], "off"))
        *mode = REPLIES_OFF;
    else if (!bytes_is(call->argv[2], "skip"))
        return ERR_SYNTAX;
    else if (*mode != REPLIES_OFF)
        *mode = REPLIES_SKIP_NEXT;
    return reply_ok(call);
}

static enum status no_touch(struct call *call)
{
    TRY(parse_switch(call->argv[2], &call->client->no_touch));
    return reply_ok(call);
}

static enum status no_evict(struct call *call)
{
    TRY(parse_switch(call->argv[2], &call->client->no_evict));
    return reply_ok(call);
}

enum { OWN = CMD_NO_SCRIPT | CMD_NO_DATA, OTHERS = OWN | CMD_ADMIN };

static const struct command client_rows[] = {
    {"client|id", id, 2, OWN, DOC("", "Show this connection's number")},
    {"client|getname", getname, 2, OWN, DOC("", "Show this connection's name")},
    {"client|setname", setname, 3, OWN, DOC("connection-name", "Name this connection")},
    {"client|setinfo", setinfo, 4, OWN,
     DOC("attr=<LIB-NAME libname|LIB-VER libver>", "Say which library this connection uses")},
    {"client|info", client_info_command, 2, OWN, DOC("", "Describe this connection")},
    {"client|list", client_list_command, -2, OTHERS,
     DOC("client-type=[TYPE <NORMAL|MASTER|REPLICA|PUBSUB>] [ID client-id:int...]",
         "Describe connections")},
    {"client|kill", client_kill_command, -3, OTHERS,
     DOC("filter=<old-format=ip:port|new-format=<[ID client-id:int]|client-type=[TYPE "
         "<NORMAL|MASTER|SLAVE|REPLICA|PUBSUB>]|[USER username]|addr=[ADDR ip:port]|laddr=[LADDR "
         "ip:port]|skipme=[SKIPME <YES|NO>]|[MAXAGE maxage:int]>...>",
         "Close connections")},
    {"client|pause", pause_clients, -3, OTHERS,
     DOC("timeout:int mode=[WRITE|ALL]",
         "Hold back writes, or all commands, for some milliseconds")},
    {"client|unpause", unpause, 2, OTHERS, DOC("", "End a pause")},
    {"client|unblock", unblock, -3, OTHERS,
     DOC("client-id:int unblock-type=[TIMEOUT|ERROR]",
         "End another connection's blocking command")},
    {"client|reply", reply_mode, 3, OWN,
     DOC("action=<ON|OFF|SKIP>", "Switch this connection's replies on or off, or skip one")},
    {"client|no-touch", no_touch, 3, OWN,
     DOC("enabled=<ON|OFF>", "Leave idle times alone when this connection uses keys")},
    {"client|no-evict", no_evict, 3, OTHERS,
     DOC("enabled=<ON|OFF>", "Set the flag e; no client is ever evicted")},
    {"client|tracking", client_tracking_command, -3, OWN,
     DOC("status=<ON|OFF> [REDIRECT client-id:int] [PREFIX prefix]... [BCAST] [OPTIN] [OPTOUT] "
         "[NOLOOP]",
         "Ask to be told when cached keys change or expire")},
    {"client|caching", client_caching_command, 3, OWN,
     DOC("mode=<YES|NO>", "Say whether the next command's keys will be cached")},
    {"client|getredir", client_getredir_command, 2, OWN,
     DOC("", "Show which connection gets this one's invalidations")},
    {"client|trackinginfo", client_trackinginfo_command, 2, OWN,
     DOC("", "Show how this connection is tracking keys")},
    HELP_ROW("client"),
    {0},
};

static const struct command rows[] = {
    {"client", NULL, -2, .subcommands = client_rows, DOC("", "Describe and steer connections")},
    {0},
};

const struct family client_family = {"connection", rows};
