/* Greeting, steering and ending a connection. */
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/labels.h"
#include "commands/module.h"
#include "engine/clients/access.h"
#include "engine/requests/unsupported.h"

static enum status ping(struct call *call)
{
    if (call->argc > 2)
        return ERR_ARITY;
    if (call->client->subscriber.total && !call->out->resp3) {
        write_array(call->out, 2);
        write_text(call->out, "pong");
        return reply_bulk(call, call->argc == 2 ? call->argv[1] : BYTES(""));
    }
    return call->argc == 2 ? reply_bulk(call, call->argv[1]) : reply_status(call, "PONG");
}

static enum status echo(struct call *call)
{
    return reply_bulk(call, call->argv[1]);
}

static enum status select_db(struct call *call)
{
    struct db *db;
    TRY(parse_db(call, call->argv[1], &db));
    call->client->db = db;
    return reply_ok(call);
}

static enum status auth(struct call *call)
{
    if (call->argc > 3)
        return ERR_SYNTAX;
    if (call->argc == 2 && !passwords_in_force(&call->engine->settings)->count)
        return fail(call, "ERR AUTH <password> called without any password configured for the "
                          "default user. Are you sure your configuration is correct?");
    TRY(access_log_in(call, call->argc == 3 ? call->argv[1] : BYTES("default"),
                      call->argv[call->argc - 1]));
    return reply_ok(call);
}

static enum status reply_identity(struct call *call)
{
    struct writer *out = call->out;
    write_map(out, 7);
    write_text(out, "server");
    write_text(out, "redis");
    write_text(out, "version");
    write_text(out, REDIS_VERSION);
    write_text(out, "proto");
    write_integer(out, out->resp3 ? 3 : 2);
    write_text(out, "id");
    write_integer(out, (int64_t)call->client->id);
    write_text(out, "mode");
    write_text(out, "standalone");
    write_text(out, "role");
    write_text(out, engine_is_replica(call->engine) ? "replica" : "master");
    write_text(out, "modules");
    return reply_modules(call);
}

static enum status hello(struct call *call)
{
    int64_t protocol = call->out->resp3 ? 3 : 2;
    if (call->argc > 1 && !bytes_to_i64(call->argv[1], &protocol))
        return fail(call, "ERR Protocol version is not an integer or out of range");
    if (protocol != 2 && protocol != 3)
        return fail(call, "NOPROTO unsupported protocol version");

    const struct bytes *user = NULL, *name = NULL;
    for (size_t i = 2; i < call->argc; i++) {
        if (bytes_is(call->argv[i], "auth") && i + 2 < call->argc) {
            user = &call->argv[i + 1];
            i += 2;
        } else if (bytes_is(call->argv[i], "setname") && i + 1 < call->argc) {
            name = &call->argv[++i];
            TRY(label_check(call, *name, BYTES("Client names")));
        } else {
            return fail(call, "ERR Syntax error in HELLO option '%.*s'",
                        BYTES_SHOWN(call->argv[i], ECHO_MAX));
        }
    }
    if (user)
        TRY(access_log_in(call, user[0], user[1]));
    if (call->client->is_stranger)
        return fail(call, "NOAUTH HELLO must be called with the client already authenticated, "
                          "otherwise the HELLO <proto> AUTH <user> <pass> option can be used to "
                          "authenticate the client and select the RESP protocol version at the "
                          "same time");
    if (name)
        label_set(&call->client->name, *name);
    call->out->resp3 = protocol == 3;
    return reply_identity(call);
}

static enum status reset(struct call *call)
{
    client_reset(call->client);
    access_log_out(call->client);
    return reply_status(call, "RESET");
}

static enum status quit(struct call *call)
{
    client_close(call->client, CLIENT_CLOSING);
    return reply_ok(call);
}

static enum status steer_cluster_reads(struct call *call)
{
    return fail(call, NO_CLUSTER_ERROR);
}

enum { GREETS = CMD_NO_SCRIPT | CMD_NO_DATA | CMD_FAST | CMD_NO_AUTH | CMD_ALLOW_BUSY };

static const struct command rows[] = {
    {"ping", ping, -1, CMD_FAST | CMD_SUBSCRIBED, DOC("[message]", "Ask for a sign of life")},
    {"echo", echo, 2, CMD_NO_DATA | CMD_FAST, DOC("message", "Send a message back")},
    {"select", select_db, 2, CMD_NO_DATA | CMD_FAST,
     DOC("index:int", "Switch this connection to another database")},
    {"auth", auth, -2, GREETS | CMD_SECRET,
     DOC("[username] password", "Log in as the default user")},
    {"hello", hello, -1, GREETS | CMD_SECRET,
     DOC("arguments=[protover:int auth=[AUTH <username password>] [SETNAME clientname]]",
         "Choose the protocol version and identify the server")},
    {"reset", reset, 1, GREETS | CMD_SUBSCRIBED | CMD_UNQUEUED,
     DOC("", "Put this connection back as it began")},
    {"quit", quit, -1, GREETS | CMD_SUBSCRIBED | CMD_UNQUEUED, DOC("", "Close this connection")},
    {"readonly", steer_cluster_reads, 1, CMD_NO_DATA | CMD_FAST,
     DOC("", "Fail, as there is no cluster to read from")},
    {"readwrite", steer_cluster_reads, 1, CMD_NO_DATA | CMD_FAST,
     DOC("", "Fail, as there is no cluster to write to")},
    {0},
};

const struct family connection_family = {"connection", rows};
