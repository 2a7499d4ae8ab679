/* What the module believes: for each database, the keys that have a deadline. A belief is only a
 * reason to look at a key; the host alone decides what is due. */
#pragma once

#include "ontime/host.h"
#include "ontime/table.h"

#include <ebuckets.h>

/* It follows its keys through SWAPDB, and keeps its address until the module is unloaded. */
struct database {
    uint64_t expiry_word; /* databases are scheduled too, by their earliest key */
    int id;
    struct table table;
    ebuckets *deadlines;
    struct host_cursor *scan;        /* while scan.c is reading it */
    size_t audit_place, audit_quota; /* audit.c's next shard, and the entries it has yet to check */
};

void tracker_start(void);
void tracker_stop(void);

struct database *tracker_database(int id);

/* Or NULL, if it was never asked for. */
struct database *tracker_known_database(int id);

/* Every database that was ever asked for has a lower id. */
int tracker_database_limit(void);

void tracker_swap(int first, int second);

/* Forgets the keys of one database, or of all if `id` is negative. Frees nothing yet. */
void tracker_flush(int id);

/* Frees a little of what was flushed. Returns false if there was nothing. */
bool tracker_free_some(void);

/* The database with the earliest deadline, if that is at most `until`. */
struct database *tracker_due_database(uint64_t until);

/* Or EB_NONE. */
uint64_t tracker_next_deadline(void);

size_t tracker_count_due(uint64_t until);

uint64_t deadline_of_entry(struct entry *entry);

/* Tracks a key, or with EB_NONE forgets it. `entry` is what table_find gave. */
void database_set(struct database *database, struct entry *entry, struct name name, uint64_t hash,
                  uint64_t deadline);

/* Must follow changes to a database, before the next question about deadlines. */
void database_reschedule(struct database *database);
