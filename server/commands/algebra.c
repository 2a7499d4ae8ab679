/* SUNION, ZINTERSTORE and their kin. */
#include "store/algebra.h"
#include "base/double.h"
#include "base/memory.h"
#include "commands/arguments.h"
#include "commands/collection.h"
#include "commands/families.h"
#include "commands/sequence_arguments.h"

/* A row's variant is its operation, and any of these. */
enum { OPERATION = 3, STORES = 4, COUNTS = 8 };
enum { FEW_OPERANDS = 8 };

struct request {
    enum type type;
    unsigned variant;
    struct formula formula;
    bool with_scores;
    size_t limit; /* 0 for none */
};

static enum status parse_limit(struct call *call, struct bytes text, struct request *request)
{
    return parse_at_least(call, text, 0, "LIMIT can't be negative", &request->limit);
}

static enum status parse_aggregate(struct bytes word, enum aggregate *aggregate)
{
    static const char *const names[] = {"sum", "min", "max", "count"};
    for (*aggregate = AGGREGATE_SUM; *aggregate < COUNT_OF(names); ++*aggregate)
        if (bytes_is(word, names[*aggregate]))
            return OK;
    return ERR_SYNTAX;
}

static enum status parse_options(struct call *call, struct request *request)
{
    struct formula *formula = &request->formula;
    bool counts = request->variant & COUNTS, weighs = !counts && formula->operation != DIFFERENCE;
    for (size_t i = key_word(&call->keys, call->keys.count); i < call->argc; i++) {
        struct bytes word = call->argv[i];
        size_t after = call->argc - i - 1;
        if (weighs && after >= formula->count && bytes_is(word, "weights")) {
            for (size_t k = 0; k < formula->count; k++)
                if (!bytes_to_double(call->argv[++i], &formula->operands[k].weight))
                    return fail(call, "ERR weight value is not a float");
        } else if (weighs && after && bytes_is(word, "aggregate")) {
            TRY(parse_aggregate(call->argv[++i], &formula->aggregate));
        } else if (counts && after && bytes_is(word, "limit")) {
            TRY(parse_limit(call, call->argv[++i], request));
        } else if (!(request->variant & (COUNTS | STORES)) && bytes_is(word, "withscores")) {
            request->with_scores = true;
        } else {
            return ERR_SYNTAX;
        }
    }
    return OK;
}

/* A command on sorted sets takes plain sets too. */
static enum status open_operands(struct call *call, const struct request *request)
{
    size_t first = call->keys.count - request->formula.count;
    for (size_t i = 0; i < request->formula.count; i++) {
        struct operand *operand = &request->formula.operands[i];
        operand->weight = 1;
        if (open_source(call, first + i, request->type, &operand->key) != OK)
            TRY(require_type(&operand->key, TYPE_SET));
    }
    return OK;
}

static void write_result(struct writer *out, const struct request *request,
                         const struct roster *result)
{
    bool nests = false;
    if (request->type == TYPE_SET)
        write_set(out, result->count);
    else
        nests = start_listing(out, result->count, request->with_scores ? SCORES : 0).parts & NESTED;
    for (size_t i = 0; i < result->count; i++) {
        roster_prefetch_ahead(result, i);
        if (nests)
            write_array(out, 2);
        write_bulk(out, result->items[i].name);
        if (request->with_scores)
            write_score(out, result->items[i].score);
    }
}

static enum status answer(struct call *call, struct request *request)
{
    TRY(open_operands(call, request));
    if (request->type == TYPE_ZSET)
        TRY(parse_options(call, request));
    if (request->variant & COUNTS)
        return reply_integer(
            call,
            (int64_t)algebra_count(&request->formula, request->limit ? request->limit : SIZE_MAX));
    struct roster result = {0};
    algebra_evaluate(&request->formula, &result);
    roster_sort(&result, request->type);
    if (request->variant & STORES) {
        struct key destination;
        call_open(call, 0, &destination);
        roster_store(&result, &destination, request->type);
        write_integer(call->out, (int64_t)result.count);
    } else {
        write_result(call->out, request, &result);
    }
    roster_free(&result);
    return REPLIED;
}

static struct request request_for(const struct call *call, enum type type)
{
    unsigned variant = (unsigned)call->command->variant;
    size_t count = call->keys.count - (variant & STORES ? 1 : 0);
    return (struct request){type, variant, {variant & OPERATION, .count = count}};
}

static enum status run(struct call *call, struct request request)
{
    struct operand few[FEW_OPERANDS];
    size_t count = request.formula.count;
    struct operand *many = count > FEW_OPERANDS ? mem_alloc(count * sizeof *many) : NULL;
    request.formula.operands = many ? many : few;
    enum status status = answer(call, &request);
    mem_free(many);
    return status;
}

static enum status on_sets(struct call *call)
{
    return run(call, request_for(call, TYPE_SET));
}

static enum status sintercard(struct call *call)
{
    size_t count;
    TRY(parse_numkeys(call, call->argv[1], &count));
    if (count > call->argc - 2)
        return fail(call, "ERR Number of keys can't be greater than number of args");
    struct request request = request_for(call, TYPE_SET);
    TRY(parse_options(call, &request));
    return run(call, request);
}

static enum status on_sorted_sets(struct call *call)
{
    size_t first = call->command->keys.first;
    int64_t count;
    TRY(parse_integer(call->argv[first - 1], &count));
    if (count < 1)
        return fail(call, "ERR at least 1 input key is needed for '%s' command",
                    call->command->name);
    return (size_t)count > call->argc - first ? ERR_SYNTAX
                                              : run(call, request_for(call, TYPE_ZSET));
}

#define ALL_KEYS KEYS(1, -1, 1)
#define SOURCES COUNTED_KEYS(2, 1)
// clang-format off
#define SET_STORE(name, operation, ...) \
    {name, on_sets, -3, CMD_WRITE | CMD_GROWS, ALL_KEYS, \
     .variant = (operation) | STORES, .event = (name), __VA_ARGS__}
#define ZSET_STORE(name, operation, ...) \
    {name, on_sorted_sets, -4, CMD_WRITE | CMD_GROWS, DESTINATION_AND_COUNTED_KEYS, \
     .variant = (operation) | STORES, .event = (name), __VA_ARGS__}
// clang-format on

static const struct command set_rows[] = {
    {"sunion", on_sets, -2, CMD_READ, ALL_KEYS, .variant = UNION,
     DOC("key...", "List the members that any of the sets has")},
    {"sinter", on_sets, -2, CMD_READ, ALL_KEYS, .variant = INTERSECTION,
     DOC("key...", "List the members that all the sets have")},
    {"sdiff", on_sets, -2, CMD_READ, ALL_KEYS, .variant = DIFFERENCE,
     DOC("key...", "List the members that only the first set has")},
    {"sintercard", sintercard, -3, CMD_READ, SOURCES, .variant = INTERSECTION | COUNTS,
     DOC("numkeys:int key... [LIMIT limit:int]", "Count the members that all the sets have")},
    SET_STORE("sunionstore", UNION,
              DOC("destination:key key...", "Store the members that any of the sets has")),
    SET_STORE("sinterstore", INTERSECTION,
              DOC("destination:key key...", "Store the members that all the sets have")),
    SET_STORE("sdiffstore", DIFFERENCE,
              DOC("destination:key key...", "Store the members that only the first set has")),
    {0},
};

static const struct command zset_rows[] = {
    {"zunion", on_sorted_sets, -3, CMD_READ, SOURCES, .variant = UNION,
     DOC("numkeys:int key... [WEIGHTS weight:int...] aggregate=[AGGREGATE <SUM|MIN|MAX|COUNT>] "
         "[WITHSCORES]",
         "List the members that any of the sorted sets has")},
    {"zinter", on_sorted_sets, -3, CMD_READ, SOURCES, .variant = INTERSECTION,
     DOC("numkeys:int key... [WEIGHTS weight:int...] aggregate=[AGGREGATE <SUM|MIN|MAX|COUNT>] "
         "[WITHSCORES]",
         "List the members that all the sorted sets have")},
    {"zdiff", on_sorted_sets, -3, CMD_READ, SOURCES, .variant = DIFFERENCE,
     DOC("numkeys:int key... [WITHSCORES]", "List the members that only the first sorted set has")},
    {"zintercard", on_sorted_sets, -3, CMD_READ, SOURCES, .variant = INTERSECTION | COUNTS,
     DOC("numkeys:int key... [LIMIT limit:int]",
         "Count the members that all the sorted sets have")},
    ZSET_STORE("zunionstore", UNION,
               DOC("destination:key numkeys:int key... [WEIGHTS weight:int...] "
                   "aggregate=[AGGREGATE <SUM|MIN|MAX|COUNT>]",
                   "Store the members that any of the sorted sets has")),
    ZSET_STORE("zinterstore", INTERSECTION,
               DOC("destination:key numkeys:int key... [WEIGHTS weight:int...] "
                   "aggregate=[AGGREGATE <SUM|MIN|MAX|COUNT>]",
                   "Store the members that all the sorted sets have")),
    ZSET_STORE("zdiffstore", DIFFERENCE,
               DOC("destination:key numkeys:int key...",
                   "Store the members that only the first sorted set has")),
    {0},
};

const struct family set_algebra_family = {"set", set_rows};
const struct family zset_algebra_family = {"sortedset", zset_rows};
