/* Sets, apart from their algebra and the deadlines of their members. */
#include "base/hints.h"
#include "base/number.h"
#include "commands/collection.h"
#include "commands/families.h"
#include "commands/sequence_arguments.h"
#include "store/sample.h"

static FLATTEN enum status sadd(struct call *call)
{
    int64_t added = 0;
    for (size_t i = 2; i < call->argc; i++) {
        struct member old;
        if (!members_get(call->key, call->argv[i], &old)) {
            members_put_over(call->key, TYPE_SET, &old, call->argv[i], BYTES(""), NO_DEADLINE);
            added++;
        }
    }
    return reply_integer(call, added);
}

static enum status smismember(struct call *call)
{
    write_array(call->out, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++) {
        struct member member;
        write_integer(call->out, members_get(call->key, call->argv[i], &member));
    }
    return REPLIED;
}

static enum status smembers(struct call *call)
{
    write_set(call->out, members_count(call->key));
    members_walk(call->key, list_member, &(struct listing){call->out, NAMES});
    return REPLIED;
}

static enum status spop(struct call *call)
{
    size_t count = 1;
    if (call->argc > 3)
        return ERR_SYNTAX;
    if (call->argc == 3)
        TRY(parse_pop_count(call, call->argv[2], &count));
    TRY(require_type(call->key, TYPE_SET));
    count = min_u64(count, members_count(call->key));
    if (call->argc == 3)
        write_set(call->out, count);
    else if (!count)
        write_null(call->out);
    if (count)
        sample_pop(call->key, count, list_member, &(struct listing){call->out, NAMES});
    return REPLIED;
}

static enum status smove(struct call *call)
{
    struct key from, to;
    call_open(call, 0, &from);
    call_open(call, 1, &to);
    if (!from.entry)
        return reply_integer(call, 0);
    TRY(require_type(&from, TYPE_SET));
    TRY(require_type(&to, TYPE_SET));
    struct bytes name = call->argv[3];
    struct member member;
    bool found = members_get(&from, name, &member);
    if (!found || from.entry == to.entry)
        return reply_integer(call, found);

    uint64_t deadline = members_deadline(&from, &member);
    members_remove(&from, &member);
    call_label(call, "sadd");
    if (!members_get(&to, name, &member) || members_deadline(&to, &member) != deadline)
        members_put_over(&to, TYPE_SET, &member, name, BYTES(""), deadline);
    return reply_integer(call, 1);
}

#define SET_KEY ONE_KEY(TYPE_SET)

static const struct command rows[] = {
    {"sadd", sadd, -3, CMD_WRITE | CMD_GROWS | CMD_FAST, SET_KEY, .member = 2, .event = "sadd",
     DOC("key member...", "Add members to a set, keeping any deadlines")},
    {"srem", collection_remove, -3, MEMBER_EDIT, SET_KEY, .member = 2, .event = "srem",
     DOC("key member...", "Take members out of a set")},
    {"sismember", collection_has, 3, MEMBER_LOOKUP, SET_KEY, .member = 2,
     DOC("key member", "Tell whether a set has a member")},
    {"smismember", smismember, -3, MEMBER_LOOKUP, SET_KEY, .member = 2,
     DOC("key member...", "Tell which of these members a set has")},
    {"scard", collection_length, 2, MEMBER_LOOKUP | CMD_NO_VALUE, SET_KEY,
     DOC("key", "Count the live members of a set")},
    {"smembers", smembers, 2, CMD_READ, SET_KEY, DOC("key", "List a set's members")},
    {"spop", spop, -2, MEMBER_EDIT, ANY_KEY, .event = "spop", .journal = AS_MEMBERS,
     DOC("key [count:int]", "Take members out of a set at random")},
    {"smove", smove, 4, MEMBER_EDIT, KEYS(1, 2, 1), .member = 3, .event = "srem",
     DOC("source:key destination:key member", "Move a member to another set, with its deadline")},
    {"srandmember", collection_random, -2, CMD_READ, ANY_KEY, .variant = TYPE_SET,
     DOC("key [count:int]", "Pick members of a set at random")},
    {"sscan", collection_scan, -3, CMD_READ, ANY_KEY, .variant = TYPE_SET,
     DOC("key cursor:int [MATCH pattern] [COUNT count:int]",
         "List a set's members a page at a time")},
    {0},
};

const struct family set_family = {"set", rows};
