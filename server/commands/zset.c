/* Sorted sets, a member at a time. */
#include "base/double.h"
#include "base/memory.h"
#include "commands/collection.h"
#include "commands/families.h"
#include "store/ranks.h"
#include "store/score.h"

#include <math.h>

enum add_option { NX = 1, XX = 2, GT = 4, LT = 8, CH = 16, INCR = 32 };
enum { ASCENDING, DESCENDING };

static unsigned option_named(struct bytes word)
{
    static const char *const names[] = {"nx", "xx", "gt", "lt", "ch", "incr"};
    if (word.len && word.data[0] <= '9')
        return 0;
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        if (bytes_is(word, names[i]))
            return 1U << i;
    return 0;
}

static enum status check_options(struct call *call, unsigned options, size_t words)
{
    unsigned exclusive = options & (NX | GT | LT);
    if (!words || words % 2)
        return ERR_SYNTAX;
    if (options & NX && options & XX)
        return fail(call, "ERR XX and NX options at the same time are not compatible");
    if (exclusive & (exclusive - 1))
        return fail(call, "ERR GT, LT, and/or NX options at the same time are not compatible");
    if (options & INCR && words > 2)
        return fail(call, "ERR INCR option supports a single increment-element pair");
    return OK;
}

enum outcome { REFUSED, NOT_A_NUMBER, UNCHANGED, CHANGED, ADDED };

/* With INCR, `*score` becomes the sum. */
static enum outcome add_one(struct key *key, struct bytes name, double *score, unsigned options)
{
    struct member old;
    bool exists = members_get(key, name, &old);
    if (options & (exists ? NX : XX))
        return REFUSED;
    if (exists) {
        double current = score_unpack(old.value);
        if (options & INCR && isnan(*score += current))
            return NOT_A_NUMBER;
        if ((options & GT && *score <= current) || (options & LT && *score >= current))
            return REFUSED;
        if (*score == current)
            return UNCHANGED;
    }
    char space[SCORE_SIZE_MAX];
    members_put_over(key, TYPE_ZSET, &old, name, score_pack(space, *score), KEEP_DEADLINE);
    return exists ? CHANGED : ADDED;
}

static enum status increment(struct call *call, struct bytes name, double score, unsigned options)
{
    call_label(call, "zincr");
    enum outcome outcome = add_one(call->key, name, &score, options);
    if (outcome == NOT_A_NUMBER)
        return fail(call, "ERR resulting score is not a number (NaN)");
    if (outcome == REFUSED)
        return reply_null(call);
    write_score(call->out, score);
    return REPLIED;
}

/* ZADD, and ZINCRBY, whose variant is INCR. */
static enum status zadd(struct call *call)
{
    unsigned options = (unsigned)call->command->variant;
    const struct bytes *first = call->argv + 2, *end = call->argv + call->argc;
    for (unsigned option; first < end && (option = option_named(*first)); first++)
        options |= option;
    TRY(check_options(call, options, (size_t)(end - first)));
    /* Backwards, so that the first score is the one left at hand. */
    double score = 0;
    for (const struct bytes *pair = end - 2; pair >= first; pair -= 2)
        if (!bytes_to_double(*pair, &score))
            return ERR_NOT_FLOAT;
    TRY(require_type(call->key, TYPE_ZSET));
    if (options & INCR)
        return increment(call, first[1], score, options);

    int64_t count = 0;
    for (const struct bytes *pair = first; pair < end; pair += 2) {
        if (pair > first)
            bytes_to_double(*pair, &score);
        count += add_one(call->key, pair[1], &score, options) >= (options & CH ? CHANGED : ADDED);
    }
    return reply_integer(call, count);
}

static enum status write_scores(struct call *call)
{
    for (size_t i = 2; i < call->argc; i++) {
        struct member member;
        if (members_get(call->key, call->argv[i], &member))
            write_score(call->out, score_unpack(member.value));
        else
            write_null(call->out);
    }
    return REPLIED;
}

static enum status zmscore(struct call *call)
{
    write_array(call->out, call->argc - 2);
    return write_scores(call);
}

static enum status zrank(struct call *call)
{
    bool with_score = call->argc == 4;
    if (call->argc > 4)
        return ERR_ARITY;
    if (with_score && !bytes_is(call->argv[3], "withscore"))
        return ERR_SYNTAX;
    TRY(require_type(call->key, TYPE_ZSET));
    if (ranks_should_wait(call->key))
        return RETRY;
    struct member member;
    if (!members_get(call->key, call->argv[2], &member))
        return with_score ? reply_null_array(call) : reply_null(call);
    size_t rank = ranks_of(call->key, &member);
    if (call->command->variant == DESCENDING)
        rank = members_count(call->key) - 1 - rank;
    if (with_score)
        write_array(call->out, 2);
    write_integer(call->out, (int64_t)rank);
    if (with_score)
        write_score(call->out, score_unpack(member.value));
    return REPLIED;
}

#define ZSET_KEY ONE_KEY(TYPE_ZSET)
enum { ADDS = CMD_WRITE | CMD_GROWS | CMD_FAST };

static const struct command rows[] = {
    {"zadd", zadd, -4, ADDS, ANY_KEY, .member = -1, .ranking = RESCORED, .event = "zadd",
     DOC("key condition=[NX|XX] comparison=[GT|LT] change=[CH] increment=[INCR] data=<score:double "
         "member>...",
         "Add members or change their scores, keeping any deadlines")},
    {"zincrby", zadd, 4, ADDS, ANY_KEY, .member = -1, .ranking = RANKED, .variant = INCR,
     DOC("key increment:int member", "Add to a member's score")},
    {"zrem", collection_remove, -3, MEMBER_EDIT, ZSET_KEY, .member = 2, .ranking = RANKED,
     .event = "zrem", DOC("key member...", "Take members out of a sorted set")},
    {"zcard", collection_length, 2, MEMBER_LOOKUP | CMD_NO_VALUE, ZSET_KEY,
     DOC("key", "Count the live members of a sorted set")},
    {"zscore", write_scores, 3, MEMBER_LOOKUP, ZSET_KEY, .member = 2,
     DOC("key member", "Show a member's score")},
    {"zmscore", zmscore, -3, MEMBER_LOOKUP, ZSET_KEY, .member = 2,
     DOC("key member...", "Show several members' scores")},
    {"zrank", zrank, -3, MEMBER_LOOKUP, ANY_KEY, .member = 2, .ranking = RANKED,
     .variant = ASCENDING,
     DOC("key member [WITHSCORE]", "Show a member's place, counting from the lowest score")},
    {"zrevrank", zrank, -3, MEMBER_LOOKUP, ANY_KEY, .member = 2, .ranking = RANKED,
     .variant = DESCENDING,
     DOC("key member [WITHSCORE]", "Show a member's place, counting from the highest score")},
    {"zrandmember", collection_random, -2, CMD_READ, ANY_KEY, .variant = TYPE_ZSET,
     DOC("key options=[count:int [WITHSCORES]]", "Pick members of a sorted set at random")},
    {"zscan", collection_scan, -3, CMD_READ, ANY_KEY, .variant = TYPE_ZSET,
     DOC("key cursor:int [MATCH pattern] [COUNT count:int]",
         "List a sorted set's members a page at a time")},
    {0},
};

const struct family zset_family = {"sortedset", rows};
