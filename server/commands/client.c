/* CLIENT: naming, listing and closing connections. */
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/labels.h"

#include <inttypes.h>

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

static uint64_t seconds_since(const struct engine *engine, uint64_t then_us)
{
    return engine_elapsed_us(engine, then_us) / US_PER_SECOND;
}

static void describe(struct buffer *text, const struct client *client)
{
    const struct interests *subscribed = client->subscriber.kinds;
    size_t waiting = client->input.len - client->consumed;
    size_t unsent = client->output.buffer.len + client->in_flight;
    buffer_printf(text, "id=%" PRIu64 " addr=%s laddr=%s fd=%d name=", client->id,
                  client->peer.address, client->peer.local_address, client->peer.descriptor);
    buffer_append(text, buffer_bytes(&client->name));
    buffer_printf(text, " age=%" PRIu64 " idle=%" PRIu64 " flags=%s db=%" PRIu32,
                  seconds_since(client->engine, client->created_us),
                  seconds_since(client->engine, client->last_active_us),
                  client->subscriber.total ? "P" : "N", client->db->number);
    buffer_printf(text, " sub=%zu psub=%zu ssub=%zu multi=-1 watch=0",
                  subscribed[TOPIC_CHANNEL].count, subscribed[TOPIC_PATTERN].count,
                  subscribed[TOPIC_SHARD].count);
    /* Clients parse all of these. Requests take no memory beside the input, and there is one
     * output buffer, which omem measures. */
    buffer_printf(text,
                  " qbuf=%zu qbuf-free=%zu argv-mem=0 multi-mem=0 obl=0 oll=0 omem=%zu tot-mem=%zu",
                  waiting, client->input.capacity - client->input.len, unsent,
                  sizeof *client + client->input.capacity + client->output.buffer.capacity +
                      client->in_flight);
    buffer_printf(
        text,
        " events=%s cmd=%s user=default redir=-1 resp=%d lib-name=", client->in_flight ? "rw" : "r",
        client->last_command ? client->last_command->name : "NULL", client->output.resp3 ? 3 : 2);
    buffer_append(text, buffer_bytes(&client->library_name));
    buffer_append(text, BYTES(" lib-ver="));
    buffer_append(text, buffer_bytes(&client->library_version));
    buffer_printf(text, " tot-cmds=%" PRIu64 "\n", client->command_count);
}

static enum status info(struct call *call)
{
    struct buffer text = {0};
    describe(&text, call->client);
    return reply_verbatim(call, &text);
}

enum client_type { ANY_TYPE, NORMAL, PUBSUB, PRIMARY, REPLICA };

static enum status parse_type(struct call *call, struct bytes word, enum client_type *type)
{
    *type = bytes_is(word, "normal")                               ? NORMAL
            : bytes_is(word, "pubsub")                             ? PUBSUB
            : bytes_is(word, "master")                             ? PRIMARY
            : bytes_is(word, "replica") || bytes_is(word, "slave") ? REPLICA
                                                                   : ANY_TYPE;
    return *type ? OK : fail(call, "ERR Unknown client type '%.*s'", BYTES_SHOWN(word, ECHO_MAX));
}

struct filter {
    enum client_type type;
    int64_t id, min_age;
    const struct bytes *address, *local_address;
    const struct client *spared;
};

static bool passes(const struct filter *filter, const struct client *client)
{
    const struct peer *peer = &client->peer;
    return client->state != CLIENT_DROPPED && client != filter->spared &&
           (!filter->type || filter->type == (client->subscriber.total ? PUBSUB : NORMAL)) &&
           (!filter->id || (uint64_t)filter->id == client->id) &&
           (int64_t)seconds_since(client->engine, client->created_us) >= filter->min_age &&
           (!filter->address || bytes_equal(*filter->address, bytes_of(peer->address))) &&
           (!filter->local_address ||
            bytes_equal(*filter->local_address, bytes_of(peer->local_address)));
}

static void describe_passing(struct buffer *text, const struct engine *engine,
                             const struct filter *filter)
{
    const struct client *client;
    TAILQ_FOREACH (client, &engine->clients, link)
        if (passes(filter, client))
            describe(text, client);
}

static enum status list(struct call *call)
{
    struct filter filter = {0};
    struct buffer text = {0};
    bool by_id = call->argc > 3 && bytes_is(call->argv[2], "id");
    if (call->argc == 4 && bytes_is(call->argv[2], "type"))
        TRY(parse_type(call, call->argv[3], &filter.type));
    else if (call->argc > 2 && !by_id)
        return ERR_SYNTAX;

    if (!by_id)
        describe_passing(&text, call->engine, &filter);
    for (size_t i = 3; by_id && i < call->argc; i++) {
        if (!bytes_to_i64(call->argv[i], &filter.id)) {
            buffer_free(&text);
            return fail(call, "ERR Invalid client ID");
        }
        if (filter.id)
            describe_passing(&text, call->engine, &filter);
    }
    return reply_verbatim(call, &text);
}

static enum status parse_filter(struct call *call, const struct bytes *pair, struct filter *filter)
{
    if (bytes_is(pair[0], "id")) {
        if (!bytes_to_i64(pair[1], &filter->id) || filter->id < 1)
            return fail(call, "ERR client-id should be greater than 0");
    } else if (bytes_is(pair[0], "maxage")) {
        if (!bytes_to_i64(pair[1], &filter->min_age))
            return fail(call, "ERR maxage is not an integer or out of range");
        if (filter->min_age < 1)
            return fail(call, "ERR maxage should be greater than 0");
    } else if (bytes_is(pair[0], "type")) {
        return parse_type(call, pair[1], &filter->type);
    } else if (bytes_is(pair[0], "addr")) {
        filter->address = &pair[1];
    } else if (bytes_is(pair[0], "laddr")) {
        filter->local_address = &pair[1];
    } else if (bytes_is(pair[0], "user")) {
        if (!bytes_equal(pair[1], BYTES("default")))
            return fail(call, "ERR No such user '%.*s'", BYTES_SHOWN(pair[1], ECHO_MAX));
    } else if (bytes_is(pair[0], "skipme") &&
               (bytes_is(pair[1], "yes") || bytes_is(pair[1], "no"))) {
        filter->spared = bytes_is(pair[1], "yes") ? call->client : NULL;
    } else {
        return ERR_SYNTAX;
    }
    return OK;
}

static int64_t kill_passing(struct call *call, const struct filter *filter)
{
    int64_t killed = 0;
    struct client *client;
    TAILQ_FOREACH (client, &call->engine->clients, link) {
        if (passes(filter, client)) {
            client_close(client, client == call->client ? CLIENT_CLOSING : CLIENT_DROPPED);
            killed++;
        }
    }
    return killed;
}

static enum status kill_clients(struct call *call)
{
    if (call->argc == 3)
        return kill_passing(call, &(struct filter){.address = &call->argv[2]})
                   ? reply_ok(call)
                   : fail(call, "ERR No such client");
    struct filter filter = {.spared = call->client};
    for (size_t i = 2; i < call->argc; i += 2)
        TRY(i + 1 < call->argc ? parse_filter(call, &call->argv[i], &filter) : ERR_SYNTAX);
    return reply_integer(call, kill_passing(call, &filter));
}

enum { OWN = CMD_NO_SCRIPT | CMD_NO_DATA, OTHERS = OWN | CMD_ADMIN };

static const struct command client_rows[] = {
    {"client|id", id, 2, OWN, .summary = ": show this connection's number"},
    {"client|getname", getname, 2, OWN, .summary = ": show this connection's name"},
    {"client|setname", setname, 3, OWN, .summary = "name: name this connection"},
    {"client|setinfo", setinfo, 4, OWN,
     .summary = "LIB-NAME|LIB-VER text: say which library this connection uses"},
    {"client|info", info, 2, OWN, .summary = ": describe this connection"},
    {"client|list", list, -2, OTHERS, .summary = "[TYPE type | ID id ...]: describe connections"},
    {"client|kill", kill_clients, -3, OTHERS,
     .summary = "address | (ID|TYPE|ADDR|LADDR|USER|MAXAGE|SKIPME value) ...: close connections"},
    HELP_ROW("client"),
    {0},
};

static const struct command rows[] = {
    {"client", NULL, -2, .subcommands = client_rows},
    {0},
};

const struct family client_family = {"connection", rows};
