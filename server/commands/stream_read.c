/* XREAD and XREADGROUP, which read several streams and may wait for them. */
#include "base/memory.h"
#include "base/number.h"
#include "commands/families.h"
#include "commands/sequence_arguments.h"
#include "commands/stream_effects.h"
#include "commands/stream_words.h"

struct read_request {
    bool is_grouped, blocks, no_ack, claims;
    size_t most; /* from each stream */
    uint64_t deadline, min_idle;
    const struct bytes *group, *consumer;
    size_t first_id; /* among the words */
};

struct source {
    struct key key;
    struct group *group;
    bool is_history; /* reads the consumer's pending entries */
    stream_id after;
};

static enum status only_grouped(struct call *call, const struct read_request *request,
                                const char *name)
{
    return request->is_grouped ? OK
                               : fail(call,
                                      "ERR The %s option is only supported by XREADGROUP. You "
                                      "called XREAD instead.",
                                      name);
}

static enum status parse_claim(struct call *call, struct bytes text, struct read_request *request)
{
    int64_t ms;
    TRY(only_grouped(call, request, "CLAIM"));
    if (!bytes_to_i64(text, &ms))
        return fail(call, "ERR min-idle-time is not an integer or out of range");
    request->claims = true;
    request->min_idle = (uint64_t)ms;
    return ms < 0 ? fail(call, "ERR min-idle-time must be a positive integer") : OK;
}

/* Leaves `*at` on the option's last word. */
static enum status parse_option(struct call *call, size_t *at, struct read_request *request)
{
    struct bytes word = call->argv[*at];
    size_t left = call->argc - *at - 1;
    if (left && bytes_is(word, "count"))
        return parse_stream_count(call->argv[++*at], &request->most);
    if (left && bytes_is(word, "claim"))
        return parse_claim(call, call->argv[++*at], request);
    if (left && bytes_is(word, "block")) {
        request->blocks = true;
        return parse_timeout_ms(call, call->argv[++*at], &request->deadline);
    }
    if (left >= 2 && bytes_is(word, "group")) {
        request->group = &call->argv[++*at];
        request->consumer = &call->argv[++*at];
        return only_grouped(call, request, "GROUP");
    }
    if (!bytes_is(word, "noack"))
        return ERR_SYNTAX;
    request->no_ack = true;
    return only_grouped(call, request, "NOACK");
}

static enum status parse_read(struct call *call, struct read_request *request)
{
    *request = (struct read_request){.is_grouped = call->command->flags & CMD_WRITE};
    size_t at = 1;
    for (; at < call->argc && !(bytes_is(call->argv[at], "streams") && at + 1 < call->argc); at++)
        TRY(parse_option(call, &at, request));
    if (at == call->argc)
        return ERR_SYNTAX;
    if (!call->keys.count)
        return fail(call,
                    "ERR Unbalanced '%s' list of streams: for each stream key an ID%s must be "
                    "specified.",
                    call->command->name, request->is_grouped ? " or '>'" : ", '+', or '$'");
    if (request->is_grouped && !request->group)
        return fail(call, "ERR Missing GROUP option for XREADGROUP");
    request->first_id = call->argc - call->keys.count;
    request->most = request->most ? request->most : SIZE_MAX;
    return OK;
}

static enum status locate_alone(struct call *call, struct bytes id, struct source *source)
{
    const struct stream *stream = stream_of(&source->key);
    if (bytes_is(id, ">"))
        return fail(call, "ERR The > ID can be specified only when calling XREADGROUP using the "
                          "GROUP <group> <consumer> option.");
    if (bytes_is(id, "$"))
        source->after = stream->last_id;
    else if (bytes_is(id, "+"))
        source->after = stream->length ? stream_end_id(stream, BACK) - 1 : 0;
    else
        return parse_stream_id(id, &source->after);
    return OK;
}

static enum status locate_in_group(struct call *call, struct bytes name, struct bytes id,
                                   struct source *source)
{
    source->group = group_find(stream_of(&source->key), name);
    if (!source->group)
        return fail(call,
                    "NOGROUP No such key '%.*s' or consumer group '%.*s' in XREADGROUP with GROUP "
                    "option",
                    BYTES_SHOWN(source->key.name, ECHO_MAX), BYTES_SHOWN(name, ECHO_MAX));
    if (bytes_is(id, "$") || bytes_is(id, "+"))
        return fail(call,
                    "ERR The %c ID is meaningless in the context of XREADGROUP: you want to read "
                    "the history of this consumer by specifying a proper ID, or use the > ID to "
                    "get new messages. The %c ID would just return an empty result set.",
                    id.data[0], id.data[0]);
    source->is_history = !bytes_is(id, ">");
    return source->is_history ? parse_stream_id(id, &source->after) : OK;
}

static enum status open_source(struct call *call, const struct read_request *request, size_t index,
                               struct source *source)
{
    *source = (struct source){0};
    call_open(call, index, &source->key);
    key_note_read(&source->key);
    if (!key_admits(&source->key, TYPE_STREAM))
        return ERR_WRONG_TYPE;
    struct bytes id = call->argv[request->first_id + index];
    return request->group ? locate_in_group(call, *request->group, id, source)
                          : locate_alone(call, id, source);
}

static struct stream_cursor entry_after(const struct source *source, stream_id id)
{
    const struct stream *stream = stream_of(&source->key);
    return id < stream->last_id ? stream_seek(stream, id + 1, BACK) : (struct stream_cursor){0};
}

/* A consumer's reading of one stream. */
struct reading {
    const struct read_request *request;
    struct source *source;
    struct consumer *consumer;
    uint64_t now;
    struct open_array entries;
    struct engine *engine;
};

static void redeliver(struct reading *reading, struct pending *pending)
{
    struct source *source = reading->source;
    struct delivery delivery = {reading->consumer, reading->now, pending->deliveries + 1};
    pending_update(&source->key, source->group, pending, delivery);
    journal_delivery(reading->engine, &source->key, source->group, pending->id, delivery);
}

static void read_history(struct reading *reading)
{
    const struct source *source = reading->source;
    struct writer *out = reading->entries.writer;
    if (source->after == STREAM_ID_MAX)
        return;
    for (struct pending *pending =
             pending_seek(source->group, reading->consumer, source->after + 1);
         pending && reading->entries.count < reading->request->most;
         pending = pending_after(pending, reading->consumer), reading->entries.count++) {
        struct stream_cursor entry = stream_find(stream_of(&source->key), pending->id);
        if (entry.block) {
            write_stream_entry(out, &entry, 0);
            redeliver(reading, pending);
        } else {
            write_array(out, 2);
            write_stream_id(out, pending->id);
            write_null_array(out);
        }
    }
}

static void write_delivery(struct reading *reading, const struct stream_cursor *entry,
                           uint64_t idle, uint64_t deliveries)
{
    struct writer *out = reading->entries.writer;
    write_stream_entry(out, entry, reading->request->claims ? 2 : 0);
    if (reading->request->claims) {
        write_integer(out, (int64_t)idle);
        write_integer(out, (int64_t)deliveries);
    }
    reading->entries.count++;
}

/* The longest idle after `previous` whose entry the stream still has. */
static struct pending *next_claimable(const struct source *source, const struct pending *previous)
{
    struct pending *pending = pending_younger(source->group, previous);
    while (pending && !stream_find(stream_of(&source->key), pending->id).block)
        pending = pending_younger(source->group, pending);
    return pending;
}

static bool is_ripe(const struct reading *reading, const struct pending *pending)
{
    return pending && ms_since(pending->delivered_at, reading->now) >= reading->request->min_idle;
}

/* Claiming reorders the entries by age, so they are all chosen first. */
static void read_idle(struct reading *reading, struct pending *pending)
{
    struct source *source = reading->source;
    struct buffer chosen = {0};
    for (; is_ripe(reading, pending) && reading->entries.count < reading->request->most;
         pending = next_claimable(source, pending)) {
        struct stream_cursor entry = stream_find(stream_of(&source->key), pending->id);
        write_delivery(reading, &entry, ms_since(pending->delivered_at, reading->now),
                       pending->deliveries);
        *(struct pending **)buffer_extend(&chosen, sizeof(void *)) = pending;
        consumer_note_active(&source->key, reading->consumer);
    }
    for (size_t at = 0; at < chosen.len; at += sizeof(void *))
        redeliver(reading, *(struct pending **)(chosen.data + at));
    buffer_free(&chosen);
}

static void read_new(struct reading *reading, struct stream_cursor entry)
{
    struct key *key = &reading->source->key;
    struct group *group = reading->source->group;
    struct delivery delivery = {reading->consumer, reading->now, 1};
    stream_id old_position = group->last_id;
    for (; entry.block && reading->entries.count < reading->request->most;
         stream_advance(&entry, BACK)) {
        write_delivery(reading, &entry, 0, 0);
        group_advance(key, group, entry.id);
        if (reading->request->no_ack)
            continue;
        /* After XGROUP SETID, an entry can be new to the group a second time. */
        struct pending *pending = pending_find(group, entry.id);
        if (pending)
            pending_update(key, group, pending, delivery);
        else
            pending_add(key, group, entry.id, delivery);
        journal_delivery(reading->engine, key, group, entry.id, delivery);
        consumer_note_active(key, reading->consumer);
    }
    if (group->last_id != old_position)
        journal_group_position(reading->engine, key, group);
}

static void start_source(struct call *call, const struct source *source)
{
    if (!call->out->resp3)
        write_array(call->out, 2);
    write_bulk(call->out, source->key.name);
}

/* Returns whether it wrote. If not, brings `*look_again` forward to when a claim would succeed. */
static bool read_in_group(struct call *call, const struct read_request *request,
                          struct source *source, uint64_t *look_again)
{
    struct reading reading = {request, source, .now = call_now(call), .engine = call->engine};
    struct stream_cursor entry = entry_after(source, source->group->last_id);
    struct pending *oldest = request->claims ? next_claimable(source, NULL) : NULL;
    bool delivers = source->is_history || entry.block || is_ripe(&reading, oldest);
    /* A fruitless wake must not bring back a consumer that was deleted as it waited. */
    if (delivers || !call->client->waiter.keys.count)
        reading.consumer =
            greet_consumer(call->engine, &source->key, source->group, *request->consumer);
    if (!delivers) {
        if (oldest)
            *look_again = min_u64(*look_again, oldest->delivered_at + request->min_idle);
        return false;
    }
    start_source(call, source);
    reading.entries = write_array_start(call->out);
    if (source->is_history) {
        read_history(&reading);
    } else {
        read_idle(&reading, oldest);
        read_new(&reading, entry);
    }
    write_array_end(&reading.entries);
    return true;
}

static bool read_alone(struct call *call, const struct read_request *request,
                       const struct source *source)
{
    struct stream_cursor entry = entry_after(source, source->after);
    if (!entry.block)
        return false;
    start_source(call, source);
    write_stream_entries(call->out, entry, BACK, STREAM_ID_MAX, request->most);
    return true;
}

/* "$" must go on meaning the last ID at the start of the wait. */
static enum status wait_alone(struct call *call, const struct read_request *request,
                              const struct source *sources)
{
    size_t words_size = call->argc * sizeof *call->argv;
    struct bytes *words = mem_alloc(words_size + call->keys.count * STREAM_ID_TEXT_MAX);
    memcpy(words, call->argv, words_size);
    for (size_t i = 0; i < call->keys.count; i++)
        if (bytes_is(words[request->first_id + i], "$"))
            words[request->first_id + i] = format_stream_id(
                (char *)words + words_size + i * STREAM_ID_TEXT_MAX, sources[i].after);
    enum status status = block(call, (struct block){request->deadline, TYPE_STREAM, .argv = words});
    mem_free(words);
    return status;
}

static enum status read_sources(struct call *call, const struct read_request *request,
                                struct source *sources)
{
    for (size_t i = 0; i < call->keys.count; i++)
        TRY(open_source(call, request, i, &sources[i]));
    uint64_t look_again = NO_DEADLINE;
    struct open_array streams = write_array_start(call->out);
    for (size_t i = 0; i < call->keys.count; i++)
        streams.count += request->group ? read_in_group(call, request, &sources[i], &look_again)
                                        : read_alone(call, request, &sources[i]);
    if (streams.count) {
        write_pairs_end(&streams);
        return REPLIED;
    }
    if (!request->blocks || !call->may_block)
        return reply_null_array(call);
    if (!request->group)
        return wait_alone(call, request, sources);
    return block(call, (struct block){request->deadline, TYPE_STREAM, .or_when_gone = true,
                                      .look_again = look_again, .team = request->group,
                                      .always_runs = request->claims});
}

static enum status xread(struct call *call)
{
    struct read_request request;
    TRY(parse_read(call, &request));
    struct source *sources = mem_alloc(call->keys.count * sizeof *sources);
    enum status status = read_sources(call, &request, sources);
    mem_free(sources);
    return status;
}

static const struct command rows[] = {
    {"xread", xread, -4, CMD_READ | CMD_BLOCKING | CMD_BRIEF, STREAM_KEYS(1),
     DOC("[COUNT count:int] [BLOCK milliseconds:int] streams=STREAMS <key... id...>",
         "Read the entries after an ID, or wait for some")},
    {"xreadgroup", xread, -7, CMD_WRITE | CMD_BLOCKING | CMD_BRIEF, STREAM_KEYS(4),
     .journal = BY_HANDLER,
     DOC("group-block=GROUP <group consumer> [COUNT count:int] [BLOCK milliseconds:int] [CLAIM "
         "min-idle-time:int] [NOACK] streams=STREAMS <key... id...>",
         "Take a group's next entries, or wait for some")},
    {0},
};

const struct family stream_read_family = {"stream", rows};
