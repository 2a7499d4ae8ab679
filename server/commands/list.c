/* Lists: pushing, reading and editing. */
#include "store/list.h"
#include "base/hints.h"
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/sequence_arguments.h"

static FLATTEN enum status push(struct call *call)
{
    list_push(call->key, (enum end)call->command->variant, call->argv + 2, call->argc - 2);
    return reply_integer(call, (int64_t)list_length(call->key));
}

static enum status push_if_present(struct call *call)
{
    return call->key->entry ? push(call) : reply_integer(call, 0);
}

static enum status llen(struct call *call)
{
    return reply_integer(call, (int64_t)list_length(call->key));
}

/* Past the end if it is outside the list. */
static enum status parse_index(struct call *call, size_t *index)
{
    int64_t number;
    TRY(parse_integer(call->argv[2], &number));
    *index = (size_t)number + (number < 0 ? list_length(call->key) : 0);
    return OK;
}

static enum status lindex(struct call *call)
{
    size_t index = 0;
    if (call->key->entry)
        TRY(parse_index(call, &index));
    if (index >= list_length(call->key))
        return reply_null(call);
    struct deque_cursor cursor = list_seek(call->key, index);
    return reply_bulk(call, deque_step(&cursor, BACK));
}

static enum status lset(struct call *call)
{
    if (!call->key->entry)
        return ERR_NO_SUCH_KEY;
    size_t index;
    TRY(parse_index(call, &index));
    if (index >= list_length(call->key))
        return fail(call, "ERR index out of range");
    list_put(call->key, index, true, call->argv[3]);
    return reply_ok(call);
}

static enum status check_type(const struct call *call)
{
    return key_admits(call->key, TYPE_LIST) ? OK : ERR_WRONG_TYPE;
}

static enum status parse_span(struct call *call, struct span *span)
{
    struct index_range range;
    TRY(parse_index_range(call->argv + 2, &range));
    TRY(check_type(call));
    *span = index_range_within(range, list_length(call->key));
    return OK;
}

static enum status lrange(struct call *call)
{
    struct span span;
    TRY(parse_span(call, &span));
    write_array(call->out, span.count);
    if (!span.count)
        return REPLIED;
    struct deque_cursor cursor = list_seek(call->key, span.first);
    for (size_t i = 0; i < span.count; i++)
        write_bulk(call->out, deque_step(&cursor, BACK));
    return REPLIED;
}

static enum status ltrim(struct call *call)
{
    struct span span;
    TRY(parse_span(call, &span));
    if (call->key->entry)
        list_trim(call->key, span.first, list_length(call->key) - span.first - span.count);
    return reply_ok(call);
}

/* A number whose sign says which end to start from. */
static enum status parse_directed(struct call *call, struct bytes text, enum end *from,
                                  size_t *magnitude)
{
    int64_t number;
    TRY(parse_in_range(call, text, -INT64_MAX, INT64_MAX, &number));
    *from = number < 0 ? BACK : FRONT;
    *magnitude = (size_t)(number < 0 ? -number : number);
    return OK;
}

static size_t unless_zero(size_t limit)
{
    return limit ? limit : SIZE_MAX;
}

static enum status lrem(struct call *call)
{
    enum end from;
    size_t most;
    TRY(parse_directed(call, call->argv[2], &from, &most));
    TRY(check_type(call));
    return reply_integer(
        call, (int64_t)list_remove_equal(call->key, call->argv[3], from, unless_zero(most)));
}

/* How many steps, of at most `most`, come before the one over `wanted`; `most` if none does. */
static size_t distance_to(struct deque_cursor *cursor, enum end towards, struct bytes wanted,
                          size_t most)
{
    struct deque_cursor at = *cursor;
    size_t steps = 0;
    if (towards == BACK)
        while (steps < most && !bytes_equal(deque_step(&at, BACK), wanted))
            steps++;
    else
        while (steps < most && !bytes_equal(deque_step(&at, FRONT), wanted))
            steps++;
    *cursor = at;
    return steps;
}

static enum status linsert(struct call *call)
{
    bool after = bytes_is(call->argv[2], "after");
    if (!after && !bytes_is(call->argv[2], "before"))
        return ERR_SYNTAX;
    TRY(check_type(call));
    size_t length = list_length(call->key);
    if (!length)
        return reply_integer(call, 0);
    struct deque_cursor cursor = list_end(call->key, FRONT);
    size_t pivot = distance_to(&cursor, BACK, call->argv[3], length);
    if (pivot == length)
        return reply_integer(call, -1);
    list_put(call->key, pivot + after, false, call->argv[4]);
    return reply_integer(call, (int64_t)length + 1);
}

struct search {
    enum end from;
    size_t rank, count, reach;
    bool has_count;
};

static enum status parse_search(struct call *call, struct search *search)
{
    *search = (struct search){FRONT, .rank = 1, .count = 1};
    for (size_t i = 3; i < call->argc; i += 2) {
        if (i + 1 == call->argc)
            return ERR_SYNTAX;
        struct bytes option = call->argv[i], value = call->argv[i + 1];
        if (bytes_is(option, "rank")) {
            TRY(parse_directed(call, value, &search->from, &search->rank));
            if (!search->rank)
                return fail(call, "ERR RANK can't be zero: use 1 to start from the first match, 2 "
                                  "from the second ... or use negative to start from the end of "
                                  "the list");
        } else if (bytes_is(option, "count")) {
            TRY(parse_at_least(call, value, 0, "COUNT can't be negative", &search->count));
            search->has_count = true;
        } else if (bytes_is(option, "maxlen")) {
            TRY(parse_at_least(call, value, 0, "MAXLEN can't be negative", &search->reach));
        } else {
            return ERR_SYNTAX;
        }
    }
    return OK;
}

/* Returns how many it wrote. */
static size_t write_positions(struct call *call, const struct search *search)
{
    size_t length = list_length(call->key), reach = min_u64(length, unless_zero(search->reach));
    struct deque_cursor cursor = list_end(call->key, search->from);
    size_t written = 0;
    for (size_t at = 0, rank = 1; written < unless_zero(search->count); at++, rank++) {
        at += distance_to(&cursor, other_end(search->from), call->argv[2], reach - at);
        if (at == reach)
            break;
        if (rank < search->rank)
            continue;
        write_integer(call->out, (int64_t)(search->from == FRONT ? at : length - 1 - at));
        written++;
    }
    return written;
}

static enum status lpos(struct call *call)
{
    struct search search;
    TRY(parse_search(call, &search));
    TRY(check_type(call));
    struct open_array positions = write_array_start(call->out);
    positions.count = call->key->entry ? write_positions(call, &search) : 0;
    if (search.has_count)
        write_array_end(&positions);
    else if (!positions.count)
        write_null(call->out);
    return REPLIED;
}

#define LIST_KEY ONE_KEY(TYPE_LIST)
enum { STORES = CMD_WRITE | CMD_GROWS, PUSHES = STORES | CMD_FAST };

static const struct command rows[] = {
    {"lpush", push, -3, PUSHES, LIST_KEY, .variant = FRONT, .event = "lpush",
     DOC("key element...", "Add items at the head of a list")},
    {"rpush", push, -3, PUSHES, LIST_KEY, .variant = BACK, .event = "rpush",
     DOC("key element...", "Add items at the tail of a list")},
    {"lpushx", push_if_present, -3, PUSHES, LIST_KEY, .variant = FRONT, .event = "lpush",
     DOC("key element...", "Add items at the head of a list that exists")},
    {"rpushx", push_if_present, -3, PUSHES, LIST_KEY, .variant = BACK, .event = "rpush",
     DOC("key element...", "Add items at the tail of a list that exists")},
    {"llen", llen, 2, CMD_READ | CMD_FAST, LIST_KEY, DOC("key", "Count the items of a list")},
    {"lindex", lindex, 3, CMD_READ | CMD_BRIEF, LIST_KEY,
     DOC("key index:int", "Read the item at a position")},
    {"lrange", lrange, 4, CMD_READ | CMD_BRIEF, ANY_KEY,
     DOC("key start:int stop:int", "List the items between two positions")},
    {"lpos", lpos, -3, CMD_READ, ANY_KEY,
     DOC("key element [RANK rank:int] [COUNT num-matches:int] [MAXLEN len:int]",
         "Find where a value stands in a list")},
    {"lset", lset, 4, STORES | CMD_BRIEF, LIST_KEY, .event = "lset",
     DOC("key index:int element", "Replace the item at a position")},
    {"linsert", linsert, 5, STORES, ANY_KEY, .event = "linsert",
     DOC("key where=<BEFORE|AFTER> pivot element",
         "Add an item beside the first that equals the pivot")},
    {"lrem", lrem, 4, CMD_WRITE, ANY_KEY, .event = "lrem",
     DOC("key count:int element", "Take out items that equal a value")},
    {"ltrim", ltrim, 4, CMD_WRITE | CMD_BRIEF, ANY_KEY, .event = "ltrim",
     DOC("key start:int stop:int", "Keep only the items between two positions")},
    {0},
};

const struct family list_family = {"list", rows};
