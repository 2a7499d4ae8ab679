/* The parts of CLIENT that describe and close connections. */
#include "base/memory.h"
#include "base/number.h"
#include "commands/client.h"
#include "commands/fields.h"

enum { USUAL_LINE = 400 };

static uint64_t seconds_since(const struct engine *engine, uint64_t then_us)
{
    return engine_elapsed_us(engine, then_us) / US_PER_SECOND;
}

static void describe_flags(struct buffer *text, const struct client *client)
{
    unsigned tracking = client->tracker.mode;
    const struct {
        char letter;
        bool holds;
    } flags[] = {
        {'O', client->is_monitor},
        {'S', client_is_replica(client)},
        {'M', client->is_uplink},
        {'P', client->subscriber.total},
        {'x', client->transaction.is_open},
        {'b', client_is_waiting(client)},
        {'t', tracking},
        {'R', tracking & TRACK_BROKEN},
        {'B', tracking & TRACK_BROADCAST},
        {'d', watch_is_spoiled(client)},
        {'c', client->state == CLIENT_CLOSING},
        {'U', client->peer.is_unix},
        {'e', client->no_evict},
        {'T', client->no_touch},
    };
    size_t start = text->len;
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (flags[i].holds)
            buffer_append(text, (struct bytes){&flags[i].letter, 1});
    if (text->len == start)
        buffer_append(text, BYTES("N"));
}

/* Clients parse all of these. Requests take no memory beside the input, and there is one output
 * buffer, which omem measures. */
static void describe_memory(struct buffer *text, const struct client *client)
{
    const struct buffer *queue = &client->transaction.queue.buffer;
    append_count(text, " qbuf=", client->input.len - client->consumed);
    append_count(text, " qbuf-free=", client->input.capacity - client->input.len);
    append_count(text, " argv-mem=0 multi-mem=", queue->len);
    append_count(text, " obl=0 oll=0 omem=", client_unsent(client));
    append_count(text, " tot-mem=",
                 sizeof *client + client->input.capacity + client->output.buffer.capacity +
                     client->loans.bytes + client->in_flight + queue->capacity);
}

static void describe(struct buffer *text, const struct client *client)
{
    const struct interests *subscribed = client->subscriber.kinds;
    const struct transaction *transaction = &client->transaction;
    buffer_reserve(text, USUAL_LINE);
    append_count(text, "id=", client->id);
    append_text(text, " addr=", bytes_of(client->peer.address));
    append_text(text, " laddr=", bytes_of(client->peer.local_address));
    append_signed(text, " fd=", client->peer.descriptor);
    append_text(text, " name=", buffer_bytes(&client->name));
    append_count(text, " age=", seconds_since(client->engine, client->created_us));
    append_count(text, " idle=", seconds_since(client->engine, client->last_active_us));
    buffer_append(text, BYTES(" flags="));
    describe_flags(text, client);
    append_count(text, " db=", client->db->number);
    append_count(text, " sub=", subscribed[TOPIC_CHANNEL].count);
    append_count(text, " psub=", subscribed[TOPIC_PATTERN].count);
    append_count(text, " ssub=", subscribed[TOPIC_SHARD].count);
    append_signed(text, " multi=", transaction->is_open ? (int64_t)transaction->count : -1);
    append_count(text, " watch=", transaction->watched.count);
    describe_memory(text, client);
    append_text(text, " events=", client->in_flight ? BYTES("rw") : BYTES("r"));
    append_text(text,
                " cmd=", bytes_of(client->last_command ? client->last_command->name : "NULL"));
    append_signed(text, " user=default redir=", tracker_redirect(&client->tracker));
    append_count(text, " resp=", client->output.resp3 ? 3 : 2);
    append_text(text, " lib-name=", buffer_bytes(&client->library_name));
    append_text(text, " lib-ver=", buffer_bytes(&client->library_version));
    append_count(text, " tot-cmds=", client->command_count);
    buffer_append(text, BYTES("\n"));
}

enum status client_info_command(struct call *call)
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

static enum client_type type_of(const struct client *client)
{
    return client->is_uplink           ? PRIMARY
           : client_is_replica(client) ? REPLICA
           : client->subscriber.total  ? PUBSUB
                                       : NORMAL;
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
           (!filter->type || filter->type == type_of(client)) &&
           (int64_t)seconds_since(client->engine, client->created_us) >= filter->min_age &&
           (!filter->address || bytes_equal(*filter->address, bytes_of(peer->address))) &&
           (!filter->local_address ||
            bytes_equal(*filter->local_address, bytes_of(peer->local_address)));
}

/* Steps through the clients that pass, from NULL to NULL. */
static struct client *next_passing(const struct engine *engine, const struct filter *filter,
                                   struct client *client)
{
    if (filter->id) {
        client = client ? NULL : client_by_id(engine, (uint64_t)filter->id);
        return client && passes(filter, client) ? client : NULL;
    }
    do
        client = client ? TAILQ_NEXT(client, link) : TAILQ_FIRST(&engine->clients);
    while (client && !passes(filter, client));
    return client;
}

static void describe_passing(struct buffer *text, const struct engine *engine,
                             const struct filter *filter)
{
    for (struct client *client = NULL; (client = next_passing(engine, filter, client));)
        describe(text, client);
}

enum status client_list_command(struct call *call)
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
    for (struct client *client = NULL; (client = next_passing(call->engine, filter, client));
         killed++)
        client_close(client, client == call->client ? CLIENT_CLOSING : CLIENT_DROPPED);
    return killed;
}

enum status client_kill_command(struct call *call)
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
