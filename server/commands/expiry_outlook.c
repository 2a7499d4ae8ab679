/* EXPIRY NEXT and EXPIRY FORECAST. */
#include "base/memory.h"
#include "commands/arguments.h"
#include "commands/expiry.h"
#include "store/outlook.h"
#include "store/upcoming.h"

enum {
    NEXT_COUNT_DEFAULT = 10,
    NEXT_COUNT_MAX = 1000,
    FORECAST_BUCKETS_MAX = 1000,
    FORECAST_SECONDS_MAX = INT32_MAX,
};

static void write_bulk_or_null(struct writer *out, struct bytes text)
{
    if (text.data)
        write_bulk(out, text);
    else
        write_null(out);
}

static void write_upcoming(struct writer *out, const struct upcoming *item)
{
    write_array(out, 3);
    write_bulk_or_null(out, item->key ? entry_name(item->key) : (struct bytes){0});
    write_bulk_or_null(out, item->member);
    write_integer(out, (int64_t)item->deadline);
}

enum status expiry_next_command(struct call *call)
{
    int64_t count = NEXT_COUNT_DEFAULT;
    const struct bytes *pattern = NULL;
    for (size_t i = 2; i < call->argc; i += 2) {
        bool has_value = i + 1 < call->argc;
        if (has_value && bytes_is(call->argv[i], "count"))
            TRY(parse_in_range(call, call->argv[i + 1], 1, NEXT_COUNT_MAX, &count));
        else if (has_value && bytes_is(call->argv[i], "match"))
            pattern = &call->argv[i + 1];
        else
            return ERR_SYNTAX;
    }
    if (pattern)
        TRY(check_pattern(call, *pattern));
    struct upcoming_list list = upcoming_find(call->client->db, (size_t)count, pattern);
    bool stopped = list.stopped_at != NO_DEADLINE;
    write_array(call->out, list.count + stopped);
    for (size_t i = 0; i < list.count; i++)
        write_upcoming(call->out, &list.items[i]);
    if (stopped)
        write_upcoming(call->out, &(struct upcoming){list.stopped_at});
    mem_free(list.items);
    return REPLIED;
}

enum status expiry_forecast_command(struct call *call)
{
    int64_t seconds, buckets;
    TRY(parse_in_range(call, call->argv[2], 1, FORECAST_SECONDS_MAX, &seconds));
    TRY(parse_in_range(call, call->argv[3], 1, FORECAST_BUCKETS_MAX, &buckets));
    size_t counts[FORECAST_BUCKETS_MAX];
    outlook_forecast(call->client->db, (uint64_t)seconds * MS_PER_SECOND, counts, (size_t)buckets);
    write_array(call->out, (size_t)buckets);
    for (int64_t i = 0; i < buckets; i++)
        write_integer(call->out, (int64_t)counts[i]);
    return REPLIED;
}
