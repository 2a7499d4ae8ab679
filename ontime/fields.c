#include "ontime/fields.h"

enum { MOST_DUE_AT_ONCE = 1024, SAMPLED_BUCKETS = 128 };

static void count_field(struct host_key *key, struct host_string *field, struct host_string *value,
                        void *count)
{
    (void)key, (void)field, (void)value;
    ++*(size_t *)count;
}

static size_t count_in_sample(struct host_key *key)
{
    size_t count = 0;
    struct host_cursor *cursor = host.ScanCursorCreate();
    for (int i = 0; i < SAMPLED_BUCKETS && host.ScanKey(key, cursor, count_field, &count); i++)
        continue;
    host.ScanCursorDestroy(cursor);
    return count;
}

/* No call counts the due fields, so this scans the same few buckets with and without them. */
static bool too_many_are_due(struct host_string *name)
{
    struct host_key *whole = host.OpenKey(host.context, name, OPEN_TO_LOOK);
    size_t length = host.ValueLength(whole), seen = 0, alive = 0;
    if (length > MOST_DUE_AT_ONCE) {
        struct host_key *living = host.OpenKey(host.context, name, OPEN_QUIETLY);
        seen = count_in_sample(whole);
        alive = count_in_sample(living);
        host.CloseKey(living);
    }
    host.CloseKey(whole);
    return (seen - alive) * length > MOST_DUE_AT_ONCE * seen;
}

/* HRANDFIELD only reads, but first has every due field expired, and needs no field's name. */
void fields_nudge(struct host_string *name)
{
    if (too_many_are_due(name))
        return;
    struct host_reply *reply = host.Call(host.context, "HRANDFIELD", "s", name);
    if (reply)
        host.FreeCallReply(reply);
}
