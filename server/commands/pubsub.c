/* Publishing and subscribing. A row's variant is its kind of topic. */
#include "base/glob.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "engine/requests/refusal.h"

/* `name` may be NULL. `leaving` counts a subscription that is about to end as gone. */
static void confirm(struct call *call, const struct bytes *name, bool leaving)
{
    const struct subscriber *subscriber = &call->client->subscriber;
    size_t shards = subscriber->kinds[TOPIC_SHARD].count;
    size_t count = call->command->variant == TOPIC_SHARD ? shards : subscriber->total - shards;
    /* Like the messages, this reaches a client whose replies are off. */
    struct writer *out =
        call->client->replies == REPLIES_ON ? call->out : client_push(call->client);
    if (!out)
        return;
    write_push(out, 3);
    write_text(out, call->command->name);
    if (name)
        write_bulk(out, *name);
    else
        write_null(out);
    write_integer(out, (int64_t)(count - leaving));
}

static enum status subscribe(struct call *call)
{
    for (size_t i = 1; call->command->variant == TOPIC_PATTERN && i < call->argc; i++)
        TRY(check_pattern(call, call->argv[i]));
    for (size_t i = 1; i < call->argc; i++) {
        pubsub_join(call->client, call->command->variant, call->argv[i]);
        confirm(call, &call->argv[i], false);
    }
    return REPLIED;
}

static enum status unsubscribe(struct call *call)
{
    enum topic_kind kind = call->command->variant;
    struct interest_list *list = &call->client->subscriber.kinds[kind].list;
    if (call->argc == 1 && TAILQ_EMPTY(list))
        confirm(call, NULL, false);
    while (call->argc == 1 && !TAILQ_EMPTY(list)) {
        struct bytes name = TAILQ_FIRST(list)->topic->name;
        confirm(call, &name, true);
        pubsub_leave(call->client, kind, name);
    }
    for (size_t i = 1; i < call->argc; i++) {
        pubsub_leave(call->client, kind, call->argv[i]);
        confirm(call, &call->argv[i], false);
    }
    return REPLIED;
}

static enum status publish(struct call *call)
{
    /* The log has a message only because a write came with it, and its time is past. */
    if (call->engine->caller->is_replaying && call->engine->loading.in_progress)
        return reply_integer(call, 0);
    journal_message(call->engine, call->client->db->number, call->argv, call->argc);
    return reply_integer(call,
                         (int64_t)pubsub_publish(&call->engine->pubsub, call->command->variant,
                                                 call->argv[1], call->argv[2]));
}

static enum status channels(struct call *call)
{
    if (call->argc > 3)
        return refuse_subcommand_use(call);
    if (call->argc == 3)
        TRY(check_pattern(call, call->argv[2]));
    struct open_array names = write_array_start(call->out);
    const struct topic *topic;
    TAILQ_FOREACH (topic, &call->engine->pubsub.kinds[call->command->variant].topics, link) {
        if (call->argc == 2 || glob_match(call->argv[2], topic->name)) {
            write_bulk(call->out, topic->name);
            names.count++;
        }
    }
    write_array_end(&names);
    return REPLIED;
}

static enum status numsub(struct call *call)
{
    write_array(call->out, 2 * (call->argc - 2));
    for (size_t i = 2; i < call->argc; i++) {
        const struct topic *topic =
            registry_topic(&call->engine->pubsub.kinds[call->command->variant], call->argv[i]);
        write_bulk(call->out, call->argv[i]);
        write_integer(call->out, topic ? (int64_t)topic->count : 0);
    }
    return REPLIED;
}

static enum status numpat(struct call *call)
{
    return reply_integer(call, (int64_t)call->engine->pubsub.kinds[TOPIC_PATTERN].by_name.count);
}

enum {
    ASKS = CMD_PUBSUB | CMD_NO_DATA,
    LEAVES = ASKS | CMD_NO_SCRIPT | CMD_SUBSCRIBED,
    JOINS = LEAVES | CMD_GROWS,
};

static const struct command pubsub_rows[] = {
    {"pubsub|channels", channels, -2, ASKS, .variant = TOPIC_CHANNEL,
     DOC("[pattern]", "List the channels that have subscribers")},
    {"pubsub|numsub", numsub, -2, ASKS, .variant = TOPIC_CHANNEL,
     DOC("[channel...]", "Count each channel's subscribers")},
    {"pubsub|numpat", numpat, 2, ASKS, DOC("", "Count the patterns that have subscribers")},
    {"pubsub|shardchannels", channels, -2, ASKS, .variant = TOPIC_SHARD,
     DOC("[pattern]", "List the shard channels that have subscribers")},
    {"pubsub|shardnumsub", numsub, -2, ASKS, .variant = TOPIC_SHARD,
     DOC("[shardchannel...]", "Count each shard channel's subscribers")},
    HELP_ROW("pubsub"),
    {0},
};

/* Cluster clients route a shard channel as they do a key, so COMMAND shows it as one. */
static const struct command rows[] = {
    {"subscribe", subscribe, -2, JOINS, .variant = TOPIC_CHANNEL,
     DOC("channel...", "Start hearing channels")},
    {"psubscribe", subscribe, -2, JOINS, .variant = TOPIC_PATTERN,
     DOC("pattern...", "Start hearing every channel that matches a pattern")},
    {"ssubscribe", subscribe, -2, JOINS, KEYS(1, -1, 1), .variant = TOPIC_SHARD,
     DOC("shardchannel...", "Start hearing shard channels")},
    {"unsubscribe", unsubscribe, -1, LEAVES, .variant = TOPIC_CHANNEL,
     DOC("[channel...]", "Stop hearing these channels, or all")},
    {"punsubscribe", unsubscribe, -1, LEAVES, .variant = TOPIC_PATTERN,
     DOC("[pattern...]", "Stop hearing these patterns, or all")},
    {"sunsubscribe", unsubscribe, -1, LEAVES, KEYS(1, -1, 1), .variant = TOPIC_SHARD,
     DOC("[shardchannel...]", "Stop hearing these shard channels, or all")},
    {"publish", publish, 3, ASKS | CMD_FAST | CMD_MAY_WRITE, .variant = TOPIC_CHANNEL,
     DOC("channel message", "Send a message to a channel's subscribers")},
    {"spublish", publish, 3, ASKS | CMD_FAST | CMD_MAY_WRITE, KEYS(1, 1, 1), .variant = TOPIC_SHARD,
     DOC("shardchannel message", "Send a message to a shard channel's subscribers")},
    {"pubsub", NULL, -2, .subcommands = pubsub_rows, DOC("", "Ask who is subscribed to what")},
    {0},
};

const struct family pubsub_family = {NULL, rows};
