/* The deadlines of members. The handlers serve any collection; the row says which. */
#include "base/double.h"
#include "commands/collection.h"
#include "commands/families.h"
#include "commands/member_arguments.h"
#include "store/score.h"

enum { REFUSED = 0, APPLIED = 1, DELETED = 2 };

struct request {
    struct member_list members;
    uint64_t deadline;
    unsigned condition;
};

typedef int64_t member_action(struct call *call, const struct member *member,
                              const struct request *request);

static inline enum status reply_for_each(struct call *call, const struct request *request,
                                         member_action *act)
{
    write_array(call->out, request->members.count);
    for (size_t i = 0; i < request->members.count; i++) {
        struct member member;
        bool found = members_get(call->key, request->members.words[i], &member);
        write_integer(call->out, found ? act(call, &member, request) : TTL_ABSENT);
    }
    return REPLIED;
}

static int64_t expire_one(struct call *call, const struct member *member,
                          const struct request *request)
{
    if (request->condition &&
        !conditions_hold(request->condition, members_deadline(call->key, member),
                         request->deadline))
        return REFUSED;
    members_set_deadline(call->key, member, request->deadline);
    return request->deadline > call->engine->store.now ? APPLIED : DELETED;
}

static enum status expire(struct call *call)
{
    struct request request;
    TRY(parse_member_time(call, call->argv[2], call->command->variant, &request.deadline));
    TRY(parse_member_condition(call, &request.members, &request.condition));
    return reply_for_each(call, &request, expire_one);
}

static int64_t show_one(struct call *call, const struct member *member,
                        const struct request *request)
{
    (void)request;
    return show_deadline(call, members_deadline(call->key, member), call->command->variant,
                         ROUND_UP);
}

static enum status ttl(struct call *call)
{
    struct request request;
    TRY(parse_member_list(call, &request.members));
    return reply_for_each(call, &request, show_one);
}

static int64_t persist_one(struct call *call, const struct member *member,
                           const struct request *request)
{
    (void)request;
    if (members_deadline(call->key, member) == NO_DEADLINE)
        return TTL_NONE;
    members_set_deadline(call->key, member, NO_DEADLINE);
    return APPLIED;
}

static enum status persist(struct call *call)
{
    struct request request;
    TRY(parse_member_list(call, &request.members));
    return reply_for_each(call, &request, persist_one);
}

/* A field's name comes before its value, and a sorted set's member after its score. */
static struct bytes name_at(enum type type, const struct member_list *members, size_t index)
{
    return members->words[index * member_width(type) + (type == TYPE_ZSET)];
}

/* `space` holds SCORE_SIZE_MAX bytes. Returns false for a score that is not a number. */
static bool value_at(enum type type, const struct member_list *members, size_t index, char *space,
                     struct bytes *value)
{
    double score;
    if (type != TYPE_ZSET)
        *value = type == TYPE_HASH ? members->words[2 * index + 1] : BYTES("");
    else if (bytes_to_double(members->words[2 * index], &score))
        *value = score_pack(space, score);
    else
        return false;
    return true;
}

static bool existence_suits(const struct key *key, enum type type,
                            const struct member_options *options)
{
    struct member member;
    if (options->if_all_exist || options->if_none_exist)
        for (size_t i = 0; i < options->members.count; i++)
            if (members_get(key, name_at(type, &options->members, i), &member) !=
                options->if_all_exist)
                return false;
    return true;
}

/* HSETEX, SADDEX and ZADDEX. */
static enum status put_with_deadline(struct call *call)
{
    enum type type = row_type(call);
    struct member_options options;
    const struct member_list *members = &options.members;
    char space[SCORE_SIZE_MAX];
    struct bytes value;
    TRY(parse_member_options(call, MEMBERS_TO_WRITE, &options));
    for (size_t i = 0; type == TYPE_ZSET && i < members->count; i++)
        if (!value_at(type, members, i, space, &value))
            return ERR_NOT_FLOAT;
    TRY(require_type(call->key, type));
    if (!existence_suits(call->key, type, &options))
        return reply_integer(call, 0);

    /* With a deadline that has come, all are written and then all are deleted. */
    bool is_past = options.deadline <= call->engine->store.now;
    for (size_t i = 0; i < members->count && value_at(type, members, i, space, &value); i++)
        members_put(call->key, type, name_at(type, members, i), value,
                    is_past ? NO_DEADLINE : options.deadline);
    struct member member;
    for (size_t i = 0; is_past && i < members->count; i++)
        if (members_get(call->key, name_at(type, members, i), &member))
            members_set_deadline(call->key, &member, options.deadline);
    return reply_integer(call, 1);
}

enum { SHOWS = MEMBER_LOOKUP | CMD_TIMING };

// clang-format off
#define CONDITION " condition=[NX|XX|GT|LT] "
#define MEMBER_LIST "members=MEMBERS <nummembers:int member...>"
#define TTL_ROWS(letter, type, list, things) \
    {letter "expire", expire, -6, MEMBER_EDIT, ONE_KEY(type), .member = -1, .variant = IN_SECONDS, \
     .journal = AS_MEMBERS, \
     DOC("key seconds:int" CONDITION list, \
         "Make " things " expire in some seconds")}, \
    {letter "pexpire", expire, -6, MEMBER_EDIT, ONE_KEY(type), .member = -1, .variant = IN_MS, \
     .journal = AS_MEMBERS, \
     DOC("key milliseconds:int" CONDITION list, \
         "Make " things " expire in some milliseconds")}, \
    {letter "expireat", expire, -6, MEMBER_EDIT, ONE_KEY(type), .member = -1, .variant = AT_SECONDS, \
     .journal = AS_MEMBERS, \
     DOC("key unix-time-seconds:time" CONDITION list, \
         "Make " things " expire at a Unix second")}, \
    {letter "pexpireat", expire, -6, MEMBER_EDIT, ONE_KEY(type), .member = -1, .variant = AT_MS, \
     .journal = AS_MEMBERS, \
     DOC("key unix-time-milliseconds:time" CONDITION list, \
         "Make " things " expire at a Unix millisecond")}, \
    {letter "ttl", ttl, -5, SHOWS, ONE_KEY(type), .member = -1, .variant = IN_SECONDS, \
     DOC("key " list, "Show the seconds that " things " have left")}, \
    {letter "pttl", ttl, -5, SHOWS, ONE_KEY(type), .member = -1, .variant = IN_MS, \
     DOC("key " list, "Show the milliseconds that " things " have left")}, \
    {letter "expiretime", ttl, -5, SHOWS, ONE_KEY(type), .member = -1, .variant = AT_SECONDS, \
     DOC("key " list, "Show " things "' deadlines in Unix seconds")}, \
    {letter "pexpiretime", ttl, -5, SHOWS, ONE_KEY(type), .member = -1, .variant = AT_MS, \
     DOC("key " list, "Show " things "' deadlines in Unix milliseconds")}, \
    {letter "persist", persist, -5, MEMBER_EDIT, ONE_KEY(type), .member = -1, \
     .journal = AS_MEMBERS, \
     DOC("key " list, "Take away " things "' deadlines")}
// clang-format on

static const struct command hash_rows[] = {
    TTL_ROWS("h", TYPE_HASH, "fields=FIELDS <numfields:int field...>", "fields"),
    {"hsetex", put_with_deadline, -6, MEMBER_STORE, ANY_KEY, .member = -2, .variant = TYPE_HASH,
     .event = "hset", .journal = AS_MEMBERS,
     DOC("key condition=[FNX|FXX] expiration=[" EXPIRY_SYNTAX
         "|KEEPTTL] fields=FIELDS <numfields:int data=<field value>...>",
         "Store fields under one condition and deadline")},
    {0},
};

static const struct command set_rows[] = {
    TTL_ROWS("s", TYPE_SET, MEMBER_LIST, "members"),
    {"saddex", put_with_deadline, -5, MEMBER_STORE, ANY_KEY, .member = -1, .variant = TYPE_SET,
     .event = "sadd", .journal = AS_MEMBERS,
     DOC("key condition=[MNX|MXX] expiration=[" EXPIRY_SYNTAX
         "|KEEPTTL] members=MEMBERS <nummembers:int member...>",
         "Add members to a set under one condition and deadline")},
    {0},
};

static const struct command zset_rows[] = {
    TTL_ROWS("z", TYPE_ZSET, MEMBER_LIST, "members"),
    {"zaddex", put_with_deadline, -6, MEMBER_STORE, ANY_KEY, .member = -1, .ranking = RESCORED,
     .variant = TYPE_ZSET, .event = "zadd", .journal = AS_MEMBERS,
     DOC("key condition=[MNX|MXX] expiration=[" EXPIRY_SYNTAX
         "|KEEPTTL] members=MEMBERS <nummembers:int data=<score:double member>...>",
         "Add scored members under one condition and deadline")},
    {0},
};

const struct family hash_ttl_family = {"hash", hash_rows};
const struct family set_ttl_family = {"set", set_rows};
const struct family zset_ttl_family = {"sortedset", zset_rows};
