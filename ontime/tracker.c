#include "ontime/tracker.h"

#include <assert.h>

enum { BLOCKS_FREED_A_STEP = 64 };

struct flushed {
    struct flushed *next;
    struct table table;
    ebuckets *deadlines;
};

static_assert(offsetof(struct entry, expiry_word) == 0, "word_first");
static_assert(offsetof(struct database, expiry_word) == 0, "word_first");
static const EBucketsType word_first = {.reallocFn = host_resize, .freeFn = host_free};

static struct database **databases; /* by id; NULL until asked for */
static int database_limit;
static ebuckets *schedule;
static struct flushed *flushed;

void tracker_start(void)
{
    name_seed();
    schedule = ebCreate(&word_first);
}

void tracker_stop(void)
{
    tracker_flush(-1);
    while (tracker_free_some())
        continue;
    ebDestroy(schedule);
    for (int id = 0; id < database_limit; id++) {
        if (databases[id])
            ebDestroy(databases[id]->deadlines);
        host_free(databases[id]);
    }
    host_free(databases);
    databases = NULL;
    database_limit = 0;
}

struct database *tracker_database(int id)
{
    if (id >= database_limit) {
        databases = host_resize(databases, ((size_t)id + 1) * sizeof(struct database *));
        while (database_limit <= id)
            databases[database_limit++] = NULL;
    }
    if (!databases[id]) {
        databases[id] = host_resize(NULL, sizeof **databases);
        *databases[id] = (struct database){.id = id, .deadlines = ebCreate(&word_first)};
    }
    return databases[id];
}

struct database *tracker_known_database(int id)
{
    return id < database_limit ? databases[id] : NULL;
}

int tracker_database_limit(void)
{
    return database_limit;
}

void tracker_swap(int first, int second)
{
    struct database *one = tracker_database(first), *other = tracker_database(second);
    one->id = second;
    other->id = first;
    databases[second] = one;
    databases[first] = other;
}

static void flush(struct database *database)
{
    if (!database || !database->table.shard_count)
        return;
    struct flushed *old = host_resize(NULL, sizeof *old);
    *old = (struct flushed){flushed, database->table, database->deadlines};
    flushed = old;
    database->table = (struct table){0};
    database->deadlines = ebCreate(&word_first);
    database_reschedule(database);
}

void tracker_flush(int id)
{
    if (id >= 0)
        flush(tracker_database(id));
    else
        for (id = 0; id < database_limit; id++)
            flush(databases[id]);
}

bool tracker_free_some(void)
{
    struct flushed *old = flushed;
    if (!old)
        return false;
    if (table_destroy_some(&old->table) && ebDestroySome(old->deadlines, BLOCKS_FREED_A_STEP)) {
        flushed = old->next;
        host_free(old);
    }
    return true;
}

struct database *tracker_due_database(uint64_t until)
{
    eItem database;
    if (!ebPopDue(schedule, until, &database, 1))
        return NULL;
    database_reschedule(database);
    return database;
}

uint64_t tracker_next_deadline(void)
{
    return ebNextExpire(schedule);
}

size_t tracker_count_due(uint64_t until)
{
    size_t count = 0;
    for (int id = 0; id < database_limit; id++)
        count += databases[id] ? ebCountDue(databases[id]->deadlines, until) : 0;
    return count;
}

uint64_t deadline_of_entry(struct entry *entry)
{
    return ebGetExpire(&word_first, entry);
}

void database_set(struct database *database, struct entry *entry, struct name name, uint64_t hash,
                  uint64_t deadline)
{
    if (deadline != EB_NONE) {
        if (!entry)
            entry = table_add(&database->table, name, hash);
        if (ebAdd(database->deadlines, entry, deadline) == EB_OK)
            return;
        /* The index is full, at 2^32 keys: this one is left to the host. */
    }
    if (entry) {
        ebRemove(database->deadlines, entry);
        table_remove(&database->table, entry, hash);
    }
}

void database_reschedule(struct database *database)
{
    uint64_t next = ebNextExpire(database->deadlines);
    if (next == EB_NONE)
        ebRemove(schedule, database);
    else
        ebAdd(schedule, database, next);
}
