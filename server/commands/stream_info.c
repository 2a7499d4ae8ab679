/* XINFO: a stream, its groups and their consumers, described. */
#include "base/memory.h"
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/stream_words.h"
#include "engine/requests/refusal.h"

enum { FULL_COUNT = 10 };

static void put_number(struct writer *out, const char *name, uint64_t value)
{
    write_text(out, name);
    write_integer(out, (int64_t)value);
}

static void put_id(struct writer *out, const char *name, stream_id id)
{
    write_text(out, name);
    write_stream_id(out, id);
}

static void put_if_known(struct writer *out, const char *name, int64_t count)
{
    write_text(out, name);
    if (count == UNKNOWN_COUNT)
        write_null(out);
    else
        write_integer(out, count);
}

static void start_named(struct writer *out, const struct named *named, size_t pairs)
{
    write_map(out, pairs);
    write_text(out, "name");
    write_bulk(out, named->name);
}

static void put_position(struct writer *out, const struct stream *stream, const struct group *group)
{
    put_id(out, "last-delivered-id", group->last_id);
    put_if_known(out, "entries-read", group->entries_read);
    put_if_known(out, "lag", group_lag(stream, group));
}

/* Those of `owner`, or all the group's with their owners. */
static void put_pending(struct writer *out, const struct group *group, const struct consumer *owner,
                        size_t most)
{
    size_t count = min_u64(most, owner ? owner->pending.count : group_pending_count(group));
    write_text(out, "pending");
    write_array(out, count);
    for (const struct pending *pending = pending_seek(group, owner, 0); count--;
         pending = pending_after(pending, owner)) {
        write_array(out, owner ? 3 : 4);
        write_stream_id(out, pending->id);
        if (!owner)
            write_bulk(out, pending->consumer->named.name);
        write_integer(out, (int64_t)pending->delivered_at);
        write_integer(out, (int64_t)pending->deliveries);
    }
}

static void write_whole_group(struct writer *out, const struct stream *stream,
                              const struct group *group, size_t most)
{
    start_named(out, &group->named, 8);
    put_position(out, stream, group);
    put_number(out, "pel-count", group_pending_count(group));
    put_number(out, "nacked-count", 0);
    put_pending(out, group, NULL, most);
    write_text(out, "consumers");
    write_array(out, group->consumers.count);
    for (const struct consumer *consumer = NULL; (consumer = consumer_after(group, consumer));) {
        start_named(out, &consumer->named, 5);
        put_number(out, "seen-time", consumer->seen_at);
        put_number(out, "active-time", consumer->active_at);
        put_number(out, "pel-count", consumer->pending.count);
        put_pending(out, group, consumer, most);
    }
}

/* Starts a map that has `more` pairs to come. */
static void start_stream(struct writer *out, const struct stream *stream, size_t more)
{
    /* There are no idempotent producers, and clients may count on these fields. */
    static const char *const absent[] = {"idmp-duration", "idmp-maxsize", "pids-tracked",
                                         "iids-tracked",  "iids-added",   "iids-duplicates"};
    write_map(out, 7 + COUNT_OF(absent) + more);
    put_number(out, "length", stream->length);
    put_number(out, "radix-tree-keys", stream->blocks.count);
    put_number(out, "radix-tree-nodes", stream->blocks.count);
    put_id(out, "last-generated-id", stream->last_id);
    put_id(out, "max-deleted-entry-id", stream->max_deleted_id);
    put_number(out, "entries-added", stream->entries_added);
    put_id(out, "recorded-first-entry-id", stream_end_id(stream, FRONT));
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        put_number(out, absent[i], 0);
}

static void put_entry(struct writer *out, const char *name, struct stream_cursor entry)
{
    write_text(out, name);
    if (entry.block)
        write_stream_entry(out, &entry, 0);
    else
        write_null(out);
}

static enum status reply_whole_stream(struct call *call, const struct stream *stream)
{
    int64_t count = FULL_COUNT;
    bool has_count = call->argc == 6 && bytes_is(call->argv[4], "count");
    if (!bytes_is(call->argv[3], "full") || (call->argc > 4 && !has_count))
        return refuse_subcommand_use(call);
    if (has_count)
        TRY(parse_integer(call->argv[5], &count));
    size_t most = count < 0 ? FULL_COUNT : count ? (size_t)count : SIZE_MAX;

    struct writer *out = call->out;
    start_stream(out, stream, 2);
    write_text(out, "entries");
    write_stream_entries(out, stream_seek(stream, 0, BACK), BACK, STREAM_ID_MAX, most);
    write_text(out, "groups");
    write_array(out, stream->groups.count);
    for (const struct group *group = NULL; (group = group_after(stream, group));)
        write_whole_group(out, stream, group, most);
    return REPLIED;
}

static enum status describe_stream(struct call *call)
{
    const struct stream *stream = stream_of(call->key);
    if (!call->key->entry)
        return ERR_NO_SUCH_KEY;
    if (call->argc > 3)
        return reply_whole_stream(call, stream);
    start_stream(call->out, stream, 3);
    put_number(call->out, "groups", stream->groups.count);
    put_entry(call->out, "first-entry", stream_seek(stream, 0, BACK));
    put_entry(call->out, "last-entry", stream_seek(stream, STREAM_ID_MAX, FRONT));
    return REPLIED;
}

static enum status describe_groups(struct call *call)
{
    const struct stream *stream = stream_of(call->key);
    if (!call->key->entry)
        return ERR_NO_SUCH_KEY;
    write_array(call->out, stream->groups.count);
    for (const struct group *group = NULL; (group = group_after(stream, group));) {
        start_named(call->out, &group->named, 6);
        put_number(call->out, "consumers", group->consumers.count);
        put_number(call->out, "pending", group_pending_count(group));
        put_position(call->out, stream, group);
    }
    return REPLIED;
}

static enum status describe_consumers(struct call *call)
{
    struct group *group;
    if (!call->key->entry)
        return ERR_NO_SUCH_KEY;
    TRY(require_group_of_subcommand(call, &group));
    write_array(call->out, group->consumers.count);
    for (const struct consumer *consumer = NULL; (consumer = consumer_after(group, consumer));) {
        uint64_t active_at = consumer->active_at;
        start_named(call->out, &consumer->named, 4);
        put_number(call->out, "pending", consumer->pending.count);
        put_number(call->out, "idle", ms_since(consumer->seen_at, call_now(call)));
        put_number(call->out, "inactive",
                   active_at == NEVER_ACTIVE ? NEVER_ACTIVE : ms_since(active_at, call_now(call)));
    }
    return REPLIED;
}

#define STREAM_KEY KEY_AT(2, TYPE_STREAM)

static const struct command subcommands[] = {
    {"xinfo|stream", describe_stream, -3, CMD_READ, STREAM_KEY,
     DOC("key full-block=[FULL [COUNT count:int]]", "Describe a stream")},
    {"xinfo|groups", describe_groups, 3, CMD_READ, STREAM_KEY,
     DOC("key", "Describe a stream's groups")},
    {"xinfo|consumers", describe_consumers, 4, CMD_READ, STREAM_KEY,
     DOC("key group", "Describe a group's consumers")},
    HELP_ROW("xinfo"),
    {0},
};

static const struct command rows[] = {
    {"xinfo", NULL, -2, .subcommands = subcommands, DOC("", "Look into streams")},
    {0},
};

const struct family stream_info_family = {"stream", rows};
