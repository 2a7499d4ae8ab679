#include "ontime/foresight.h"

#include "ontime/alarm.h"

#include <ebuckets.h>

enum { LOWER_CASE = 'a' - 'A' };

static const struct host_string *foreseen_key;
static uint64_t foreseen_ttl_ms, filtered_at_ms;

static bool word_is(struct host_filter *filter, int position, const char *word, size_t size)
{
    size_t actual_size;
    const char *actual =
        host.StringPtrLen(host.CommandFilterArgGet(filter, position), &actual_size);
    if (actual_size != size)
        return false;
    for (size_t i = 0; i < size; i++)
        if ((actual[i] | LOWER_CASE) != word[i])
            return false;
    return true;
}

static void foresee(struct host_filter *filter)
{
    foreseen_key = NULL;
    if (host.CommandFilterArgsCount(filter) != 5 || !word_is(filter, 0, "set", 3))
        return;
    uint64_t unit = word_is(filter, 3, "ex", 2) ? 1000 : word_is(filter, 3, "px", 2);
    long long ttl;
    if (!unit || host.StringToLongLong(host.CommandFilterArgGet(filter, 4), &ttl) != HOST_OK ||
        ttl < 0 || ttl > UINT32_MAX)
        return;
    foreseen_key = host.CommandFilterArgGet(filter, 1);
    foreseen_ttl_ms = (uint64_t)ttl * unit;
    if (!host.CachedMicroseconds)
        filtered_at_ms = clock_us() / 1000;
}

/* A filter makes Redis 8 look up every command and its keys twice. */
void foresight_start(void)
{
    if (host.is_valkey || !(host.open_modes & OPEN_NO_EXPIRY))
        host.RegisterCommandFilter(host.context, foresee, 0);
}

uint64_t foresight_take(const struct host_string *key)
{
    if (key != foreseen_key)
        return EB_NONE;
    foreseen_key = NULL;
    return (host.CachedMicroseconds ? host.CachedMicroseconds() / 1000 : filtered_at_ms) +
           foreseen_ttl_ms;
}

void foresight_drop(void)
{
    foreseen_key = NULL;
}
