#include "ontime/inbox.h"

#include "ontime/look.h"
#include "ontime/report.h"

#include <stdalign.h>
#include <string.h>

enum { BATCH = 256, SMALLEST_QUEUE = 1024, LARGEST_KEPT_QUEUE = 32 * 1024 };

struct note {
    struct database *database;
    uint64_t deadline;
    size_t size;
    char name[];
};

struct queue {
    char *bytes;
    size_t used, capacity, count;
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

static void append(struct queue *queue, struct database *database, struct name name,
                   uint64_t deadline)
{
    size_t start = queue->used;
    queue->count++;
    queue->needs_host |= deadline == INBOX_LOOK_LATER;
    queue->used += note_bytes(name.size);
    if (queue->used > queue->capacity) {
        queue->capacity = queue->used + queue->used / 2 + SMALLEST_QUEUE;
        queue->bytes = host_resize(queue->bytes, queue->capacity);
    }
    struct note *note = note_at(queue, start);
    *note = (struct note){database, deadline, name.size};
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

static void apply(const struct note *note, uint64_t hash)
{
    struct database *database = note->database;
    struct name name = name_in(note);
    struct entry *entry = table_find(&database->table, name, hash);
    uint64_t deadline = note->deadline;
    if (deadline == INBOX_LOOK_LATER) {
        deadline = look_up(database, name);
    } else if (deadline == INBOX_EXPIRED) {
        if (entry)
            report_removals(deadline_of_entry(entry), 1);
        deadline = EB_NONE;
    }
    deadlines_set += deadline != EB_NONE;
    database_set(database, entry, name, hash, deadline);
}

/* Each loop starts one cache miss for every note. They are kept this short so that the processor
 * walks several page tables at once: a lone prefetch waits for its own walk. */
static void apply_group(struct database *database, const struct note *const *notes, size_t count)
{
    uint64_t hashes[TABLE_GROUP];
    struct entry *likely[TABLE_GROUP];
    for (size_t i = 0; i < count; i++)
        hashes[i] = name_hash(name_in(notes[i]));
    table_prefetch(&database->table, hashes, count, likely);
    for (size_t i = 0; i < count; i++)
        if (likely[i])
            ebPrefetch(database->deadlines, likely[i]);
    for (size_t i = 0; i < count; i++)
        if (notes[i]->deadline <= EB_MAX_EXPIRE)
            ebPrefetchAdd(database->deadlines, notes[i]->deadline);
    for (size_t i = 0; i < count; i++)
        apply(notes[i], hashes[i]);
    database_reschedule(database);
    tracker_free_some(); /* a shard for a group, so that writers cannot outrun what they flush */
}

static void apply_all(const struct queue *queue)
{
    for (size_t at = 0; at < queue->used;) {
        struct database *database = note_at(queue, at)->database;
        const struct note *notes[TABLE_GROUP];
        size_t count = 0;
        while (count < TABLE_GROUP && at < queue->used &&
               note_at(queue, at)->database == database) {
            notes[count] = note_at(queue, at);
            at += note_bytes(notes[count++]->size);
        }
        apply_group(database, notes, count);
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
