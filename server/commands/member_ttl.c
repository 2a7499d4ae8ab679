/* The deadlines of members. The handlers serve any collection; the row says which. */
#include "commands/families.h"
#include "commands/member_arguments.h"
#include "store/members.h"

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
    return request->deadline > call_now(call) ? APPLIED : DELETED;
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

static bool existence_suits(const struct key *key, const struct member_options *options)
{
    struct member member;
    if (options->if_all_exist || options->if_none_exist)
        for (size_t i = 0; i < options->members.count; i++)
            if (members_get(key, options->members.words[2 * i], &member) != options->if_all_exist)
                return false;
    return true;
}

static enum status hsetex(struct call *call)
{
    struct member_options options;
    TRY(parse_member_options(call, MEMBERS_TO_WRITE, &options));
    if (!key_admits(call->key, TYPE_HASH))
        return ERR_WRONG_TYPE;
    if (!existence_suits(call->key, &options))
        return reply_integer(call, 0);

    /* With a deadline that has come, all are written and then all are deleted. */
    bool is_past = options.deadline <= call_now(call);
    const struct bytes *words = options.members.words, *end = words + 2 * options.members.count;
    for (const struct bytes *word = words; word < end; word += 2)
        members_put(call->key, TYPE_HASH, word[0], word[1],
                    is_past ? NO_DEADLINE : options.deadline);
    struct member member;
    for (const struct bytes *word = words; is_past && word < end; word += 2)
        if (members_get(call->key, *word, &member))
            members_set_deadline(call->key, &member, options.deadline);
    return reply_integer(call, 1);
}

#define HASH_KEY ONE_KEY(TYPE_HASH)
enum { SETS = CMD_WRITE | CMD_FAST | CMD_TIMING, SHOWS = CMD_READ | CMD_FAST | CMD_TIMING };

static const struct command hash_rows[] = {
    {"hexpire", expire, -6, SETS, HASH_KEY, .member = -1, .variant = IN_SECONDS},
    {"hpexpire", expire, -6, SETS, HASH_KEY, .member = -1, .variant = IN_MS},
    {"hexpireat", expire, -6, SETS, HASH_KEY, .member = -1, .variant = AT_SECONDS},
    {"hpexpireat", expire, -6, SETS, HASH_KEY, .member = -1, .variant = AT_MS},
    {"httl", ttl, -5, SHOWS, HASH_KEY, .member = -1, .variant = IN_SECONDS},
    {"hpttl", ttl, -5, SHOWS, HASH_KEY, .member = -1, .variant = IN_MS},
    {"hexpiretime", ttl, -5, SHOWS, HASH_KEY, .member = -1, .variant = AT_SECONDS},
    {"hpexpiretime", ttl, -5, SHOWS, HASH_KEY, .member = -1, .variant = AT_MS},
    {"hpersist", persist, -5, SETS, HASH_KEY, .member = -1},
    {"hsetex", hsetex, -6, SETS | CMD_GROWS, ANY_KEY, .member = -2, .event = "hset"},
    {0},
};

const struct family hash_ttl_family = {"hash", hash_rows};
