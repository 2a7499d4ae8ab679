#include "ontime/scan.h"

#include "ontime/look.h"

enum { BUCKETS_A_STEP = 16 };

static size_t unfinished; /* databases that have a cursor */
static int current;

static void finish(struct database *database)
{
    if (!database->scan)
        return;
    host.ScanCursorDestroy(database->scan);
    database->scan = NULL;
    unfinished--;
}

void scan_stop(void)
{
    for (int id = 0; unfinished; id++)
        finish(tracker_database(id));
}

void scan_start(void)
{
    scan_stop();
    for (int id = 0; host.SelectDb(host.context, id) == HOST_OK; id++) {
        if (host.DbSize(host.context)) {
            tracker_database(id)->scan = host.ScanCursorCreate();
            unfinished++;
        }
    }
}

static void visit(struct host_context *context, struct host_string *string, struct host_key *key,
                  void *argument)
{
    (void)context;
    struct database *database = argument;
    uint64_t deadline = look_at(key);
    if (deadline == EB_NONE)
        return;
    struct name name;
    name.bytes = host.StringPtrLen(string, &name.size);
    uint64_t hash = name_hash(name);
    database_set(database, table_find(&database->table, name, hash), name, hash, deadline);
}

bool scan_some(void)
{
    if (!unfinished)
        return false;
    /* It goes round, as SWAPDB may have put an unfinished database behind it. */
    while (!tracker_database(current)->scan)
        current = (current + 1) % tracker_database_limit();
    struct database *database = tracker_database(current);
    host.SelectDb(host.context, current);
    for (int i = 0; i < BUCKETS_A_STEP && database->scan; i++)
        if (!host.Scan(host.context, database->scan, visit, database))
            finish(database);
    database_reschedule(database);
    return true;
}
