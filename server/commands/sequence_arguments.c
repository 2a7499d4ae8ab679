#include "commands/sequence_arguments.h"

#include "base/number.h"
#include "commands/arguments.h"

#include <math.h>

enum status parse_at_least(struct call *call, struct bytes text, int64_t min, const char *complaint,
                           size_t *value)
{
    int64_t number;
    if (!bytes_to_i64(text, &number) || number < min)
        return fail(call, "ERR %s", complaint);
    *value = (size_t)number;
    return OK;
}

enum status parse_pop_count(struct call *call, struct bytes text, size_t *count)
{
    return parse_at_least(call, text, 0, "value is out of range, must be positive", count);
}

enum status parse_numkeys(struct call *call, struct bytes text, size_t *count)
{
    return parse_at_least(call, text, 1, "numkeys should be greater than 0", count);
}

/* A wait ends only once the clock has passed its deadline, so none is cut short. */
static enum status deadline_after(struct call *call, long double ms, uint64_t *deadline)
{
    if (ms < 0)
        return fail(call, "ERR timeout is negative");
    if (ms > (long double)(INT64_MAX - call_now(call)))
        return fail(call, "ERR timeout is out of range");
    *deadline = ms > 0 ? call_now(call) + (uint64_t)ms : NO_DEADLINE;
    return OK;
}

enum status parse_timeout(struct call *call, struct bytes text, uint64_t *deadline)
{
    int64_t whole;
    long double seconds;
    if (bytes_to_i64(text, &whole))
        return deadline_after(call, (long double)whole * MS_PER_SECOND, deadline);
    if (!bytes_to_float(text, &seconds))
        return fail(call, "ERR timeout is not a float or out of range");
    return deadline_after(call, ceill(seconds * MS_PER_SECOND), deadline);
}

enum status parse_timeout_ms(struct call *call, struct bytes text, uint64_t *deadline)
{
    int64_t ms;
    if (!bytes_to_i64(text, &ms))
        return fail(call, "ERR timeout is not an integer or out of range");
    return deadline_after(call, (long double)ms, deadline);
}

enum status parse_index_range(const struct bytes *words, struct index_range *range)
{
    TRY(parse_integer(words[0], &range->start));
    return parse_integer(words[1], &range->stop);
}

struct span index_range_within(struct index_range range, size_t length)
{
    int64_t end = (int64_t)length;
    int64_t first = range.start + (range.start < 0 ? end : 0);
    int64_t last = range.stop + (range.stop < 0 ? end : 0);
    first = first < 0 ? 0 : first;
    last = last < end ? last : end - 1;
    return first > last ? (struct span){0, 0}
                        : (struct span){(size_t)first, (size_t)(last - first + 1)};
}

enum status parse_multi_pop(struct call *call, const char *front, const char *back,
                            struct multi_pop *pop)
{
    size_t first_key = call->command->keys.first, key_count;
    TRY(parse_numkeys(call, call->argv[first_key - 1], &key_count));
    size_t at = first_key + key_count;
    if (at >= call->argc)
        return ERR_SYNTAX;
    *pop = (struct multi_pop){.at_back = bytes_is(call->argv[at], back), .count = 1};
    if (!pop->at_back && !bytes_is(call->argv[at], front))
        return ERR_SYNTAX;
    if (at + 2 < call->argc && bytes_is(call->argv[at + 1], "count")) {
        at += 2;
        TRY(parse_at_least(call, call->argv[at], 1, "count should be greater than 0", &pop->count));
    }
    if (at + 1 < call->argc)
        return ERR_SYNTAX;
    return first_key > 2 ? parse_timeout(call, call->argv[1], &pop->deadline) : OK;
}
