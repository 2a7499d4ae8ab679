#include "ontime/audit.h"

#include "ontime/alarm.h"
#include "ontime/inbox.h"
#include "ontime/look.h"
#include "ontime/slots.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A few stale keys among many are dear to find, so they are looked for at a trickle. */
enum { PERIOD_MS = 100, TRICKLE_KEYS = 2048, FULL_PASS_AT_ONE_IN = 4 };

static uint64_t planned_in_period;
static int current; /* no database before it has a quota */

static size_t number_after(const char *label, const char *line)
{
    const char *found = line ? strstr(line, label) : NULL;
    return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

static size_t count_stale(const struct database *database, struct host_figures *keyspace)
{
    char field[16];
    snprintf(field, sizeof field, "db%d", database->id);
    const char *line = host.ServerInfoGetFieldC(keyspace, field);
    size_t timed = number_after(",expires=", line) + number_after(",subexpiry=", line);
    return database->table.count > timed ? database->table.count - timed : 0;
}

/* Returns the sum of what `judge` makes of each database that has tracked keys. */
static size_t compare_counts(size_t (*judge)(struct database *, size_t stale))
{
    size_t sum = 0;
    struct host_figures *keyspace = host.GetServerInfo(host.context, "keyspace");
    for (int id = 0; id < tracker_database_limit(); id++) {
        struct database *database = tracker_known_database(id);
        if (database && database->table.count)
            sum += judge(database, count_stale(database, keyspace));
    }
    host.FreeServerInfo(host.context, keyspace);
    return sum;
}

static size_t count_live(struct database *database, size_t stale)
{
    return database->table.count - stale;
}

size_t audit_count_keys(void)
{
    return compare_counts(count_live);
}

static size_t set_quota(struct database *database, size_t stale)
{
    size_t count = database->table.count;
    if (!stale)
        database->audit_quota = 0;
    else if (count < TRICKLE_KEYS || stale >= count / FULL_PASS_AT_ONE_IN)
        database->audit_quota = count;
    else if (!database->audit_quota)
        database->audit_quota = TRICKLE_KEYS;
    return database->audit_quota;
}

void audit_plan(void)
{
    uint64_t period = clock_passed_ms() / PERIOD_MS;
    if (period == planned_in_period || tracker_next_deadline() == EB_NONE)
        return;
    planned_in_period = period;
    if (!slots_hide_keys() && compare_counts(set_quota))
        current = 0;
}

static void check(struct entry *entry, void *database)
{
    uint64_t believed = deadline_of_entry(entry), found = look_up(database, entry_name(entry));
    /* A hidden key seems to be just due, which says nothing new of one that is known to be. */
    if (found != believed && (believed > found || found > clock_passed_ms()))
        inbox_note(database, entry_name(entry), found);
}

bool audit_some(void)
{
    for (; current < tracker_database_limit(); current++) {
        struct database *database = tracker_known_database(current);
        if (!database || !database->audit_quota || !database->table.count)
            continue;
        size_t checked =
            table_visit_some(&database->table, &database->audit_place, check, database);
        database->audit_quota -= checked < database->audit_quota ? checked : database->audit_quota;
        inbox_drain();
        return true;
    }
    return false;
}
