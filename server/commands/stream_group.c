/* XGROUP: making and removing groups and consumers. */
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/stream_words.h"
#include "engine/requests/refusal.h"

enum { FIRST_OPTION = 5 };

struct options {
    bool makes_stream;
    int64_t entries_read;
};

static enum status parse_options(struct call *call, bool creates, struct options *options)
{
    *options = (struct options){.entries_read = UNKNOWN_COUNT};
    for (size_t at = FIRST_OPTION; at < call->argc; at++) {
        if (creates && bytes_is(call->argv[at], "mkstream")) {
            options->makes_stream = true;
        } else if (at + 1 < call->argc && bytes_is(call->argv[at], "entriesread")) {
            TRY(parse_integer(call->argv[++at], &options->entries_read));
            if (options->entries_read < UNKNOWN_COUNT)
                return fail(call, "ERR value for ENTRIESREAD must be positive or -1");
        } else {
            return refuse_subcommand_use(call);
        }
    }
    /* No group has read more than was ever added. */
    int64_t added =
        key_type(call->key) == TYPE_STREAM ? (int64_t)stream_of(call->key)->entries_added : 0;
    if (options->entries_read > added)
        options->entries_read = added;
    return OK;
}

static enum status check_key(struct call *call, bool may_be_absent)
{
    if (!key_admits(call->key, TYPE_STREAM))
        return ERR_WRONG_TYPE;
    if (call->key->entry || may_be_absent)
        return OK;
    return fail(call, "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE "
                      "you may want to use the MKSTREAM option to create an empty stream "
                      "automatically.");
}

static enum status open_group(struct call *call, struct group **group)
{
    TRY(check_key(call, false));
    return require_group_of_subcommand(call, group);
}

static enum status create(struct call *call)
{
    struct options options;
    TRY(parse_options(call, true, &options));
    TRY(check_key(call, options.makes_stream));
    if (call->argc > FIRST_OPTION + 3)
        return refuse_subcommand_use(call);
    stream_id id = stream_of(call->key)->last_id;
    if (!bytes_is(call->argv[4], "$"))
        TRY(parse_stream_id(call->argv[4], &id));
    if (group_find(stream_of(call->key), call->argv[3]))
        return fail(call, "BUSYGROUP Consumer Group name already exists");
    group_create(call->key, call->argv[3], id, options.entries_read);
    return reply_ok(call);
}

static enum status setid(struct call *call)
{
    struct options options;
    struct group *group;
    TRY(parse_options(call, false, &options));
    TRY(open_group(call, &group));
    if (call->argc > FIRST_OPTION + 2)
        return refuse_subcommand_use(call);
    stream_id id = stream_of(call->key)->last_id;
    if (!bytes_is(call->argv[4], "$"))
        TRY(parse_stream_position(call->argv[4], 0, &id));
    group_set_position(call->key, group, id, options.entries_read);
    return reply_ok(call);
}

static enum status destroy(struct call *call)
{
    TRY(check_key(call, false));
    struct group *group = group_find(stream_of(call->key), call->argv[3]);
    if (!group)
        return reply_integer(call, 0);
    group_destroy(call->key, group);
    return reply_integer(call, 1);
}

static enum status create_consumer(struct call *call)
{
    struct group *group;
    TRY(open_group(call, &group));
    return reply_integer(call, !consumer_find(group, call->argv[4]) &&
                                   consumer_greet(call->key, group, call->argv[4]));
}

static enum status delete_consumer(struct call *call)
{
    struct group *group;
    TRY(open_group(call, &group));
    size_t old_count = group_pending_count(group);
    struct consumer *consumer = consumer_find(group, call->argv[4]);
    if (consumer)
        consumer_delete(call->key, group, consumer);
    return reply_integer(call, (int64_t)(old_count - group_pending_count(group)));
}

#define SECOND_WORD KEY_AT(2, TYPE_NONE)

static const struct command subcommands[] = {
    {"xgroup|create", create, -5, CMD_WRITE | CMD_GROWS, SECOND_WORD, .event = "xgroup-create",
     DOC("key group id-selector=<id|new-id=$> [MKSTREAM] entriesread=[ENTRIESREAD "
         "entries-read:int]",
         "Add a group that reads on from an ID")},
    {"xgroup|setid", setid, -5, CMD_WRITE, SECOND_WORD, .event = "xgroup-setid",
     DOC("key group id-selector=<id|new-id=$> entriesread=[ENTRIESREAD entries-read:int]",
         "Make a group read on from an ID")},
    {"xgroup|destroy", destroy, 4, CMD_WRITE, SECOND_WORD, .event = "xgroup-destroy",
     DOC("key group", "Remove a group")},
    {"xgroup|createconsumer", create_consumer, 5, CMD_WRITE | CMD_GROWS, SECOND_WORD,
     DOC("key group consumer", "Add a consumer")},
    {"xgroup|delconsumer", delete_consumer, 5, CMD_WRITE, SECOND_WORD,
     .event = "xgroup-delconsumer",
     DOC("key group consumer", "Remove a consumer and its pending entries")},
    HELP_ROW("xgroup"),
    {0},
};

static const struct command rows[] = {
    {"xgroup", NULL, -2, .subcommands = subcommands, DOC("", "Manage consumer groups")},
    {0},
};

const struct family stream_group_family = {"stream", rows};
