/* Ranges of a sorted set, by rank, score or name: to list, store, count or remove. */
#include "base/double.h"
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/collection.h"
#include "commands/families.h"
#include "commands/sequence_arguments.h"
#include "store/ranks.h"
#include "store/roster.h"
#include "store/score.h"

/* A row's variant is its first form. Options may add to that only if it is OPEN. */
enum form { OF_SCORES = 1, OF_NAMES = 2, REVERSED = 4, OPEN = 8, STORED = 16 };

struct end {
    enum { AT_BOUND, BEFORE_ALL, AFTER_ALL } kind;
    struct order_bound bound;
};

struct range {
    unsigned form;
    struct index_range indexes;
    struct end low, high;
    int64_t offset, limit; /* a negative limit is none */
    bool with_scores;
};

static bool has_bounds(const struct range *range)
{
    return range->form & (OF_SCORES | OF_NAMES);
}

static bool parse_score_end(struct bytes text, bool is_high, struct end *end)
{
    bool excluded = text.len && text.data[0] == '(';
    *end = (struct end){AT_BOUND, {.by = BY_SCORE, .after = is_high != excluded}};
    return bytes_to_double_loosely(bytes_from(text, excluded), &end->bound.score);
}

static bool parse_name_end(struct bytes text, bool is_high, struct end *end)
{
    if (!text.len)
        return false;
    char mark = text.data[0];
    *end = (struct end){
        AT_BOUND, {.name = bytes_from(text, 1), .by = BY_NAME, .after = is_high != (mark == '(')}};
    if (text.len == 1 && (mark == '-' || mark == '+'))
        end->kind = mark == '-' ? BEFORE_ALL : AFTER_ALL;
    return end->kind != AT_BOUND || mark == '(' || mark == '[';
}

/* Takes two words. */
static enum status parse_ends(struct call *call, const struct bytes *words, struct range *range)
{
    if (!has_bounds(range))
        return parse_index_range(words, &range->indexes);
    bool reversed = range->form & REVERSED, of_scores = range->form & OF_SCORES;
    bool (*parse)(struct bytes, bool, struct end *) = of_scores ? parse_score_end : parse_name_end;
    if (parse(words[reversed], false, &range->low) && parse(words[!reversed], true, &range->high))
        return OK;
    return fail(call, "ERR min or max %s",
                of_scores ? "is not a float" : "not valid string range item");
}

static enum status parse_options(struct call *call, size_t first, struct range *range)
{
    for (size_t i = first; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        bool takes_kind = range->form & OPEN && !has_bounds(range);
        if (!(range->form & STORED) && bytes_is(word, "withscores")) {
            range->with_scores = true;
        } else if (i + 2 < call->argc && bytes_is(word, "limit")) {
            TRY(parse_integer(call->argv[++i], &range->offset));
            TRY(parse_integer(call->argv[++i], &range->limit));
        } else if ((range->form & (OPEN | REVERSED)) == OPEN && bytes_is(word, "rev")) {
            range->form |= REVERSED;
        } else if (takes_kind && bytes_is(word, "byscore")) {
            range->form |= OF_SCORES;
        } else if (takes_kind && bytes_is(word, "bylex")) {
            range->form |= OF_NAMES;
        } else {
            return ERR_SYNTAX;
        }
    }
    if (range->limit != -1 && !has_bounds(range))
        return fail(call, "ERR syntax error, LIMIT is only supported in combination with either "
                          "BYSCORE or BYLEX");
    if (range->with_scores && range->form & OF_NAMES)
        return fail(call, "ERR syntax error, WITHSCORES not supported in combination with BYLEX");
    return OK;
}

/* The two ends are at word `first`, and options follow. */
static enum status parse_range(struct call *call, size_t first, struct range *range)
{
    range->form = (unsigned)call->command->variant;
    range->offset = 0;
    range->limit = -1;
    range->with_scores = false;
    TRY(parse_options(call, first + 2, range));
    return parse_ends(call, call->argv + first, range);
}

static size_t rank_at(const struct key *key, const struct end *end)
{
    if (end->kind == AT_BOUND)
        return ranks_before(key, &end->bound);
    return end->kind == AFTER_ALL ? members_count(key) : 0;
}

static struct rank_range resolve(const struct key *key, const struct range *range)
{
    size_t low = 0, high;
    struct span span;
    if (has_bounds(range)) {
        low = rank_at(key, &range->low);
        high = max_u64(low, rank_at(key, &range->high));
        span.first = min_u64((uint64_t)range->offset, high - low);
        span.count = min_u64((uint64_t)range->limit, high - low - span.first);
    } else {
        high = members_count(key);
        span = index_range_within(range->indexes, high);
    }
    return (struct rank_range){
        range->form & REVERSED ? high - span.first - span.count : low + span.first, span.count};
}

/* For the commands that take their key first. */
static enum status select_ranks(struct call *call, struct range *range, struct rank_range *ranks)
{
    TRY(parse_range(call, 2, range));
    TRY(require_type(call->key, TYPE_ZSET));
    if (ranks_should_wait(call->key))
        return RETRY;
    *ranks = resolve(call->key, range);
    return OK;
}

static enum status list(struct call *call)
{
    struct range range;
    struct rank_range ranks;
    TRY(select_ranks(call, &range, &ranks));
    struct listing listing = start_listing(call->out, ranks.count, range.with_scores ? SCORES : 0);
    ranks_walk(call->key, ranks, range.form & REVERSED, list_member, &listing);
    return REPLIED;
}

/* The rows that write also remove what they count. */
static enum status count(struct call *call)
{
    struct range range;
    struct rank_range ranks;
    TRY(select_ranks(call, &range, &ranks));
    if (call->command->flags & CMD_WRITE)
        members_remove_ranks(call->key, ranks);
    return reply_integer(call, (int64_t)ranks.count);
}

static void enroll(const struct member *member, void *roster)
{
    roster_add(roster, member->name, score_unpack(member->value));
}

static enum status zrangestore(struct call *call)
{
    struct range range;
    struct key source, destination;
    TRY(parse_range(call, 3, &range));
    TRY(open_source(call, 1, TYPE_ZSET, &source));
    struct rank_range ranks = resolve(&source, &range);
    struct roster result = {0};
    roster_reserve(&result, ranks.count);
    ranks_walk(&source, ranks, false, enroll, &result);
    call_open(call, 0, &destination);
    roster_store(&result, &destination, TYPE_ZSET);
    roster_free(&result);
    return reply_integer(call, (int64_t)ranks.count);
}

static const struct command rows[] = {
    {"zrange", list, -4, CMD_READ, ANY_KEY, .variant = OPEN,
     DOC("key start stop sortby=[BYSCORE|BYLEX] [REV] limit=[LIMIT <offset:int count:int>] "
         "[WITHSCORES]",
         "List the members between two ranks, scores or names")},
    {"zrevrange", list, -4, CMD_READ, ANY_KEY, .variant = REVERSED,
     DOC("key start:int stop:int [WITHSCORES]",
         "List the members between two ranks, highest first")},
    {"zrangebyscore", list, -4, CMD_READ, ANY_KEY, .variant = OF_SCORES,
     DOC("key min:double max:double [WITHSCORES] limit=[LIMIT <offset:int count:int>]",
         "List the members between two scores")},
    {"zrevrangebyscore", list, -4, CMD_READ, ANY_KEY, .variant = OF_SCORES | REVERSED,
     DOC("key max:double min:double [WITHSCORES] limit=[LIMIT <offset:int count:int>]",
         "List the members between two scores, highest first")},
    {"zrangebylex", list, -4, CMD_READ, ANY_KEY, .variant = OF_NAMES,
     DOC("key min max limit=[LIMIT <offset:int count:int>]", "List the members between two names")},
    {"zrevrangebylex", list, -4, CMD_READ, ANY_KEY, .variant = OF_NAMES | REVERSED,
     DOC("key max min limit=[LIMIT <offset:int count:int>]",
         "List the members between two names, last first")},
    {"zrangestore", zrangestore, -5, CMD_WRITE | CMD_GROWS, KEYS(1, 2, 1), .variant = OPEN | STORED,
     .event = "zrangestore",
     DOC("dst:key src:key min max sortby=[BYSCORE|BYLEX] [REV] limit=[LIMIT <offset:int "
         "count:int>]",
         "Store the members between two ranks, scores or names")},
    {"zcount", count, 4, MEMBER_LOOKUP, ANY_KEY, .variant = OF_SCORES,
     DOC("key min:double max:double", "Count the members between two scores")},
    {"zlexcount", count, 4, MEMBER_LOOKUP, ANY_KEY, .variant = OF_NAMES,
     DOC("key min max", "Count the members between two names")},
    {"zremrangebyrank", count, 4, CMD_WRITE, ANY_KEY, .event = "zremrangebyrank",
     DOC("key start:int stop:int", "Take out the members between two ranks")},
    {"zremrangebyscore", count, 4, CMD_WRITE, ANY_KEY, .variant = OF_SCORES,
     .event = "zremrangebyscore",
     DOC("key min:double max:double", "Take out the members between two scores")},
    {"zremrangebylex", count, 4, CMD_WRITE, ANY_KEY, .variant = OF_NAMES, .event = "zremrangebylex",
     DOC("key min max", "Take out the members between two names")},
    {0},
};

const struct family zset_range_family = {"sortedset", rows};
