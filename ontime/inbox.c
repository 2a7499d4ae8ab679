#include "ontime/inbox.h"

#include "ontime/look.h"
#include "ontime/report.h"

#include <stdalign.h>
#include <string.h>

enum { BATCH = 16, SMALLEST_QUEUE = 1024, LARGEST_KEPT_QUEUE = 16 * 1024 };

struct note {
    struct database *database;
    uint64_t deadline, hash;
    size_t size;
    char name[];
};

struct queue {
    char *bytes;
    size_t used, capacity, count;
    size_t last; /* where the newest note starts */
    bool needs_host;
};

static struct queue inbox, postponed;
static bool draining;
static size_t deadlines_set;

static size_t note_bytes(size_t name_size)
{
    return (offsetof(struct note, name) + name_size + alignof(struct note) - 1) &
           ~(alignof(struct note) - 1);
}

static struct name name_in(const struct note *note)
{
    return (struct name){note->name, note->size};
}

static struct note *note_at(const struct queue *queue, size_t offset)
{
    return (struct note *)(queue->bytes + offset);
}

/* Each note's cache misses are started here, one a note, to overlap with the host's own work. */
static void append(struct queue *queue, struct database *database, struct name name,
                   uint64_t deadline)
{
    if (queue->count++) {
        const struct note *previous = note_at(queue, queue->last);
        table_prefetch_entry(&previous->database->table, previous->hash);
    }
    uint64_t hash = name_hash(name);
    table_prefetch_slot(&database->table, hash);
    if (deadline <= EB_MAX_EXPIRE)
        ebPrefetchAdd(database->deadlines, deadline);

    queue->needs_host |= deadline == INBOX_LOOK_LATER;
    queue->last = queue->used;
    queue->used += note_bytes(name.size);
    if (queue->used > queue->capacity) {
        queue->capacity = queue->used + queue->used / 2 + SMALLEST_QUEUE;
        queue->bytes = host_resize(queue->bytes, queue->capacity);
    }
    struct note *note = note_at(queue, queue->last);
    *note = (struct note){database, deadline, hash, name.size};
    memcpy(note->name, name.bytes, name.size);
}

static void release(struct queue *queue)
{
    host_free(queue->bytes);
    *queue = (struct queue){0};
}

void inbox_note(struct database *database, struct name name, uint64_t deadline)
{
    if (deadline != EB_NONE || database->table.count || inbox.used)
        append(&inbox, database, name, deadline);
}

void inbox_postpone(struct database *database, struct name name)
{
    append(&postponed, database, name, INBOX_LOOK_LATER);
}

void inbox_resume(void)
{
    for (size_t at = 0; at < postponed.used;) {
        const struct note *note = note_at(&postponed, at);
        append(&inbox, note->database, name_in(note), INBOX_LOOK_LATER);
        at += note_bytes(note->size);
    }
    release(&postponed);
}

static void apply(const struct note *note)
{
    struct database *database = note->database;
    struct name name = name_in(note);
    struct entry *entry = table_find(&database->table, name, note->hash);
    uint64_t deadline = note->deadline;
    if (deadline == INBOX_LOOK_LATER) {
        deadline = look_up(database, name);
    } else if (deadline == INBOX_EXPIRED) {
        if (entry)
            report_removals(deadline_of_entry(entry), 1);
        deadline = EB_NONE;
    }
    deadlines_set += deadline != EB_NONE;
    database_set(database, entry, name, note->hash, deadline);
}

static void apply_all(const struct queue *queue)
{
    for (size_t at = 0; at < queue->used;) {
        const struct note *note = note_at(queue, at);
        apply(note);
        at += note_bytes(note->size);
        if (at == queue->used || note_at(queue, at)->database != note->database)
            database_reschedule(note->database);
    }
}

void inbox_drain(void)
{
    draining = true;
    while (inbox.count) {
        /* Looking at a key can cause events, which must not move the queue that is being read. */
        struct queue taken = inbox;
        inbox = (struct queue){0};
        apply_all(&taken);
        if (inbox.bytes || taken.capacity > LARGEST_KEPT_QUEUE)
            release(&taken);
        else
            inbox = (struct queue){.bytes = taken.bytes, .capacity = taken.capacity};
    }
    draining = false;
}

void inbox_drain_full_batch(bool may_look)
{
    if (inbox.count >= BATCH && !draining && (may_look || !inbox.needs_host))
        inbox_drain();
}

size_t inbox_take_count(void)
{
    size_t count = deadlines_set;
    deadlines_set = 0;
    return count;
}

void inbox_stop(void)
{
    release(&inbox);
    release(&postponed);
}
