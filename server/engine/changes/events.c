#include "engine/changes/events.h"

#include "engine/changes/event_flags.h"

struct event {
    struct pubsub *pubsub;
    const struct change *change;
    struct bytes name, key;
};

/* A change with no class here has its type's, and one with no name has its command's. */
static const struct {
    const char *name;
    char class;
} kinds[] = {
    [KEY_MISSED] = {"keymiss", 'm'},
    [KEY_CREATED] = {"new", 'n'},
    [KEY_OVERWRITTEN] = {"overwritten", 'o'},
    [KEY_RETYPED] = {"type_changed", 'c'},
    [KEY_DELETED] = {"del", 'g'},
    [KEY_EXPIRED] = {"expired", 'x'},
    [KEY_EVICTED] = {"evicted", 'e'},
    [KEY_TIMED] = {"expire", 'g'},
    [KEY_PERSISTED] = {"persist", 'g'},
    [KEY_RENAMED_FROM] = {"rename_from", 'g'},
    [KEY_RENAMED_TO] = {"rename_to", 'g'},
    [KEY_MOVED_FROM] = {"move_from", 'g'},
    [KEY_MOVED_TO] = {"move_to", 'g'},
    [KEY_COPIED_TO] = {"copy_to", 'g'},
    [KEY_RESTORED] = {"restore", 'g'},
    [MEMBERS_PERSISTED] = {0},
};

static const char *name_of(const struct change *change)
{
    const struct value_type *type = &value_types[change->type];
    switch (change->kind) {
    case MEMBERS_DELETED:
        return type->member_events.deleted;
    case MEMBERS_EXPIRED:
        return type->member_events.expired;
    case MEMBERS_TIMED:
        return type->member_events.timed;
    case MEMBERS_PERSISTED:
        return type->member_events.persisted;
    default:
        return kinds[change->kind].name ? kinds[change->kind].name : change->label;
    }
}

bool events_wanted(const struct engine *engine)
{
    return engine->settings.event_flags && (engine->pubsub.kinds[TOPIC_CHANNEL].by_name.count ||
                                            engine->pubsub.kinds[TOPIC_PATTERN].by_name.count);
}

/* Starts a message afresh, on the channel "__FAMILY@DB__:SUBJECT". */
static struct buffer *start(const struct event *event, struct bytes family, struct bytes subject)
{
    struct buffer *channel = &event->pubsub->channel;
    buffer_clear(channel);
    buffer_clear(&event->pubsub->message);
    buffer_append(channel, family);
    buffer_append_i64(channel, event->change->db);
    buffer_append(channel, BYTES("__:"));
    buffer_append(channel, subject);
    return channel;
}

static void publish(const struct event *event, struct bytes message)
{
    pubsub_publish(event->pubsub, TOPIC_CHANNEL, buffer_bytes(&event->pubsub->channel), message);
}

static void append_sized(struct buffer *buffer, struct bytes text)
{
    buffer_append_i64(buffer, (int64_t)text.len);
    buffer_append(buffer, BYTES(":"));
    buffer_append(buffer, text);
}

/* Ends the message with `lead` and a list such as "2:aa,1:b". */
static void publish_members(const struct event *event, struct bytes lead)
{
    struct buffer *message = &event->pubsub->message;
    struct bytes member;
    for (size_t offset = 0; change_next_member(event->change, &offset, &member);) {
        buffer_append(message, lead);
        append_sized(message, member);
        lead = BYTES(",");
    }
    publish(event, buffer_bytes(message));
}

static void announce_members(const struct event *event, int64_t flags)
{
    struct buffer *message = &event->pubsub->message;
    if (flags & event_flag('S')) {
        start(event, BYTES("__subkeyspace@"), event->key);
        buffer_append(message, event->name);
        publish_members(event, BYTES("|"));
    }
    if (flags & event_flag('T')) {
        start(event, BYTES("__subkeyevent@"), event->name);
        append_sized(message, event->key);
        publish_members(event, BYTES("|"));
    }
    /* A newline in the key would make the channel ambiguous. */
    if (flags & event_flag('I') && !memchr(event->key.data, '\n', event->key.len)) {
        struct bytes member;
        for (size_t offset = 0; change_next_member(event->change, &offset, &member);) {
            struct buffer *channel = start(event, BYTES("__subkeyspaceitem@"), event->key);
            buffer_append(channel, BYTES("\n"));
            buffer_append(channel, member);
            publish(event, event->name);
        }
    }
    if (flags & event_flag('V')) {
        struct buffer *channel = start(event, BYTES("__subkeyspaceevent@"), event->name);
        buffer_append(channel, BYTES("|"));
        buffer_append(channel, event->key);
        publish_members(event, BYTES(""));
    }
}

void events_announce(struct engine *engine, const struct change *change)
{
    int64_t flags = engine->settings.event_flags;
    const char *name = name_of(change);
    char class = kinds[change->kind].class;
    if (!name ||
        !(flags & event_flag((char)(class ? class : value_types[change->type].event_class))))
        return;

    struct event event = {&engine->pubsub, change, bytes_of(name), change_key(change)};
    if (flags & event_flag('K')) {
        start(&event, BYTES("__keyspace@"), event.key);
        publish(&event, event.name);
    }
    if (flags & event_flag('E')) {
        start(&event, BYTES("__keyevent@"), event.name);
        publish(&event, event.key);
    }
    /* As in Redis, a plain write names its members only in a hash. */
    if (change->kind >= (change->type == TYPE_HASH ? MEMBERS_WRITTEN : MEMBERS_DELETED))
        announce_members(&event, flags);
}
