#include "ontime/nudge.h"

#include "ontime/fields.h"
#include "ontime/inbox.h"
#include "ontime/look.h"
#include "ontime/report.h"
#include "ontime/slots.h"

enum { BATCH = 16, RETRY_MS = 100 };

static const struct host_string *awaited; /* the key being nudged, until its event comes */

bool nudge_claims(const struct host_string *name)
{
    if (name != awaited)
        return false;
    awaited = NULL;
    return true;
}

static uint64_t open_for_deadline(struct host_string *name)
{
    struct host_key *key = host.OpenKey(host.context, name, OPEN_QUIETLY);
    uint64_t deadline = key ? look_at(key) : EB_NONE;
    host.CloseKey(key);
    return deadline;
}

/* Returns when to look at the key again, or EB_NONE. Counts it in `removed` if anything went. */
static uint64_t nudge(struct name name, uint64_t passed, size_t *removed)
{
    struct host_string *string = host.CreateString(NULL, name.bytes, name.size);
    awaited = string;
    uint64_t deadline = open_for_deadline(string);
    *removed += !awaited;
    awaited = NULL;
    if (deadline <= passed && host.HashFieldMinExpire) {
        uint64_t first_field = deadline;
        fields_nudge(string);
        deadline = open_for_deadline(string);
        if (deadline != first_field)
            report_removals(first_field, 1);
    }
    host.FreeString(NULL, string);
    return deadline <= passed ? passed + RETRY_MS : deadline;
}

size_t nudge_some(uint64_t passed)
{
    struct database *database = tracker_due_database(passed);
    if (!database)
        return 0;
    /* One millisecond at a time, which keeps the order across databases. */
    uint64_t due = ebNextExpire(database->deadlines), hashes[BATCH];
    eItem entries[BATCH];
    size_t count = ebPopDue(database->deadlines, due, entries, BATCH), removed = 0;
    for (size_t i = 0; i < count; i++)
        hashes[i] = name_hash(entry_name(entries[i]));
    struct entry *likely[BATCH];
    table_prefetch(&database->table, hashes, count, likely);
    host.SelectDb(host.context, database->id);
    for (size_t i = 0; i < count; i++) {
        struct name name = entry_name(entries[i]);
        uint64_t next = EB_NONE;
        if (slots_are_ours(name))
            next = nudge(name, passed, &removed);
        else
            inbox_postpone(database, name);
        database_set(database, entries[i], name, hashes[i], next);
    }
    report_removals(due, removed);
    database_reschedule(database);
    return count;
}
