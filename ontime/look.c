#include "ontime/look.h"

#include "ontime/alarm.h"

static uint64_t within_range(long long deadline)
{
    if (deadline == HOST_NO_DEADLINE)
        return EB_NONE;
    if (deadline < 0)
        return 0;
    return (uint64_t)deadline < EB_MAX_EXPIRE ? (uint64_t)deadline : EB_MAX_EXPIRE;
}

uint64_t look_at(struct host_key *key)
{
    uint64_t own = within_range(host.GetAbsExpire(key));
    uint64_t field = host.HashFieldMinExpire ? within_range(host.HashFieldMinExpire(key)) : EB_NONE;
    return own < field ? own : field;
}

uint64_t look_up_string(const struct database *database, struct host_string *name)
{
    host.SelectDb(host.context, database->id);
    struct host_key *key = host.OpenKey(host.context, name, OPEN_TO_LOOK);
    if (!key)
        return host.open_modes & OPEN_SEE_DEAD ? EB_NONE : clock_passed_ms();
    uint64_t deadline = look_at(key);
    host.CloseKey(key);
    return deadline;
}

uint64_t look_up(const struct database *database, struct name name)
{
    struct host_string *string = host.CreateString(NULL, name.bytes, name.size);
    uint64_t deadline = look_up_string(database, string);
    host.FreeString(NULL, string);
    return deadline;
}
