/* Taking from either end of a sorted set, with or without waiting for one. */
#include "base/number.h"
#include "commands/collection.h"
#include "commands/families.h"
#include "commands/sequence_arguments.h"
#include "store/ranks.h"

enum { LOWEST, HIGHEST };

/* `count` must not exceed the number of members. */
static enum status pop(struct call *call, struct key *key, bool highest, size_t count,
                       struct listing listing)
{
    struct rank_range ranks = {highest ? members_count(key) - count : 0, count};
    call_label(call, highest ? "zpopmax" : "zpopmin");
    char digits[I64_TEXT_MAX];
    if (call->command->journal == BY_HANDLER)
        JOURNAL(call->engine, key->db->number, highest ? BYTES("ZPOPMAX") : BYTES("ZPOPMIN"),
                key->name, format_u64(digits, count));
    ranks_walk(key, ranks, highest, list_member, &listing);
    members_remove_ranks(key, ranks);
    return REPLIED;
}

static enum status zpop(struct call *call)
{
    size_t count = 1;
    if (call->argc > 3)
        return ERR_SYNTAX;
    if (call->argc == 3)
        TRY(parse_pop_count(call, call->argv[2], &count));
    TRY(require_type(call->key, TYPE_ZSET));
    count = min_u64(count, members_count(call->key));
    struct listing listing = {call->out, NAMES | SCORES};
    if (call->argc == 3)
        listing = start_listing(call->out, count, SCORES);
    else
        write_array(call->out, 2 * count);
    return pop(call, call->key, call->command->variant, count, listing);
}

/* Leaves the key absent if they all are. */
static enum status open_first_present(struct call *call, struct key *key)
{
    key->entry = NULL;
    for (size_t i = 0; i < call->keys.count && !key->entry; i++)
        call_open(call, i, key);
    return require_type(key, TYPE_ZSET);
}

static enum status wait_if_allowed(struct call *call, uint64_t deadline)
{
    return call->may_block && call->command->flags & CMD_BLOCKING
               ? block(call, (struct block){deadline, TYPE_ZSET})
               : reply_null_array(call);
}

static enum status bzpop(struct call *call)
{
    uint64_t deadline;
    struct key key;
    TRY(parse_timeout(call, call->argv[call->argc - 1], &deadline));
    TRY(open_first_present(call, &key));
    if (!key.entry)
        return wait_if_allowed(call, deadline);
    write_array(call->out, 3);
    write_bulk(call->out, key.name);
    return pop(call, &key, call->command->variant, 1, (struct listing){call->out, NAMES | SCORES});
}

static enum status zmpop(struct call *call)
{
    struct multi_pop request = {0};
    struct key key;
    TRY(parse_multi_pop(call, "min", "max", &request));
    TRY(open_first_present(call, &key));
    if (!key.entry)
        return wait_if_allowed(call, request.deadline);
    size_t count = min_u64(request.count, members_count(&key));
    write_array(call->out, 2);
    write_bulk(call->out, key.name);
    write_array(call->out, count);
    return pop(call, &key, request.at_back, count,
               (struct listing){call->out, NAMES | SCORES | NESTED});
}

static const struct command rows[] = {
    {"zpopmin", zpop, -2, MEMBER_EDIT, ANY_KEY, .variant = LOWEST,
     DOC("key [count:int]", "Take out the members with the lowest scores")},
    {"zpopmax", zpop, -2, MEMBER_EDIT, ANY_KEY, .variant = HIGHEST,
     DOC("key [count:int]", "Take out the members with the highest scores")},
    {"bzpopmin", bzpop, -3, MEMBER_EDIT | CMD_BLOCKING, KEYS(1, -2, 1), .variant = LOWEST,
     .journal = BY_HANDLER,
     DOC("key... timeout:double", "Take out the member with the lowest score, waiting for one")},
    {"bzpopmax", bzpop, -3, MEMBER_EDIT | CMD_BLOCKING, KEYS(1, -2, 1), .variant = HIGHEST,
     .journal = BY_HANDLER,
     DOC("key... timeout:double", "Take out the member with the highest score, waiting for one")},
    {"zmpop", zmpop, -4, CMD_WRITE, COUNTED_KEYS(2, 1), .journal = BY_HANDLER,
     DOC("numkeys:int key... where=<MIN|MAX> [COUNT count:int]",
         "Take members from an end of the first sorted set that has any")},
    {"bzmpop", zmpop, -5, CMD_WRITE | CMD_BLOCKING, COUNTED_KEYS(3, 1), .journal = BY_HANDLER,
     DOC("timeout:double numkeys:int key... where=<MIN|MAX> [COUNT count:int]",
         "Take members as ZMPOP does, waiting for some")},
    {0},
};

const struct family zset_pop_family = {"sortedset", rows};
