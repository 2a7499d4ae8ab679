/* Questions that leave the schedule as it is. */
#include "batch.h"
#include "crowd.h"
#include "leaf.h"
#include "outbox.h"

enum { SIZE_SAMPLES = 64 };

size_t ebSize(const ebuckets *eb)
{
    return eb->root.count - outbox_length(eb);
}

uint64_t ebGetExpire(const EBucketsType *type, const eItem item)
{
    uint64_t word = is_null(item) ? 0 : word_get(type, item);
    return word ? word_deadline(word) : EB_NONE;
}

/* ---- Counting ---- */

static NOINLINE size_t count_due(const EBucketsType *type, const struct ref *ref, uint64_t now)
{
    size_t due = 0;
    for (; ref->kind == NODE; ref = child_for(ref, now)) {
        if (!node_covers(ref, now))
            return now < ref->node->base ? due : due + ref->count;
        for (unsigned digit = digit_of(ref, now); digit--;)
            due += ref->node->children[digit].count;
    }
    if (ref->kind == CROWD)
        return now < ref->top->deadline ? due : due + ref->count;

    struct batch batch;
    eb_batch_read(&batch, type, ref);
    for (size_t i = 0; i < batch.count; i++)
        due += batch.deadlines[i] <= now;
    return due;
}

size_t ebCountDue(ebuckets *eb, uint64_t now)
{
    if (now < ebNextExpire(eb))
        return 0;
    return count_due(type_of(eb), &eb->root, now);
}

/* ---- Walking: each step returns whether to go on ---- */

struct walk {
    const EBucketsType *type;
    uint64_t from, until;
    ebExpireCallback callback;
    void *ctx;
    size_t visited;
};

static bool walk_slots(struct walk *walk, const struct slot *slots, size_t end)
{
    while (end--) {
        if (end >= PREFETCH_AHEAD)
            word_prefetch(walk->type, slot_item(&slots[end - PREFETCH_AHEAD]));
        if (slot_is_hole(&slots[end]))
            continue;
        eItem item = slot_item(&slots[end]);
        uint64_t deadline = word_deadline(word_get(walk->type, item));
        if (deadline > walk->until)
            return false;
        if (deadline < walk->from)
            continue;
        walk->visited++;
        if (walk->callback(item, walk->ctx) == EB_STOP)
            return false;
    }
    return true;
}

/* The children of a node that may hold something from the deadline `from` on. */
static uint32_t children_from(const struct ref *ref, uint64_t from)
{
    if (node_covers(ref, from))
        return ref->node->occupied & (UINT32_MAX << digit_of(ref, from));
    return from < ref->node->base ? ref->node->occupied : 0;
}

static bool walk_subtree(struct walk *walk, struct ref *ref)
{
    bool go_on = true;
    if (ref->kind == NODE) {
        for (uint32_t left = children_from(ref, walk->from); go_on && left; left &= left - 1)
            go_on = walk_subtree(walk, first_child(ref, left));
    } else if (ref->kind == CROWD) {
        if (ref->top->deadline < walk->from)
            return true;
        for (const struct chunk *chunk = ref->top; go_on && chunk; chunk = chunk->below)
            go_on = walk_slots(walk, chunk->slots, chunk == ref->top ? ref->end : CHUNK_SLOTS);
    } else {
        if (ref->kind != SORTED)
            eb_leaf_sort(walk->type, ref);
        go_on = walk_slots(walk, ref->slots, ref->end);
    }
    return go_on;
}

size_t ebWalkFrom(ebuckets *eb, uint64_t from, uint64_t until, ebExpireCallback cb, void *ctx)
{
    if (until < eb->earliest || !cb)
        return 0;
    /* Finding the front afresh splits it if it would otherwise be sorted on every walk. */
    eb->earliest = EARLIEST_UNKNOWN;
    if (ebNextExpire(eb) == EB_NONE)
        return 0;
    struct walk walk = {type_of(eb), from, until, cb, ctx, 0};
    uint64_t type_and_flags = eb->type; /* which has WALKING already if this walk is nested */
    eb->type |= WALKING;
    walk_subtree(&walk, &eb->root);
    eb->type = type_and_flags;
    return walk.visited;
}

size_t ebWalk(ebuckets *eb, uint64_t until, ebExpireCallback cb, void *ctx)
{
    return ebWalkFrom(eb, 0, until, cb, ctx);
}

/* ---- Sampling ---- */

/* Each rank below the count names a different item. */
static eItem item_at(const struct ref *ref, size_t rank)
{
    while (ref->kind == NODE) {
        for (ref = ref->node->children; rank >= ref->count; ref++)
            rank -= ref->count;
    }
    if (ref->kind == CROWD)
        return eb_crowd_at(ref, rank);
    if (!slot_is_hole(&ref->slots[rank]))
        return slot_item(&ref->slots[rank]);
    /* There are as many holes below the count as items beyond it: the nth stands for the nth. */
    size_t left = 1;
    for (size_t i = 0; i < rank; i++)
        left += slot_is_hole(&ref->slots[i]);
    const struct slot *slot = ref->slots + ref->count;
    for (; left; slot++)
        left -= !slot_is_hole(slot);
    return slot_item(slot - 1);
}

eItem ebRandom(ebuckets *eb, uint64_t random)
{
    outbox_flush(eb);
    return eb->root.count ? item_at(&eb->root, (size_t)(random % eb->root.count)) : NULL;
}

static size_t item_bytes(const ebuckets *eb)
{
    size_t (*item_size)(eItem) = type_of(eb)->itemSize;
    uint64_t count = eb->root.count, sum = 0;
    if (!item_size || !count)
        return 0;
    uint64_t samples = count < SIZE_SAMPLES ? count : SIZE_SAMPLES;
    for (uint64_t i = 0; i < samples; i++)
        sum += item_size(item_at(&eb->root, (size_t)(i * count / samples)));
    return (size_t)(sum * count / samples);
}

size_t ebMemoryUsage(ebuckets *eb)
{
    outbox_flush(eb);
    size_t instance = eb->type & EMBEDDED ? 0 : sizeof *eb;
    size_t trie =
        has_annex(eb) ? sizeof(struct annex) + annex_of(eb)->trie_bytes : leaf_bytes(&eb->root);
    return instance + trie + item_bytes(eb);
}
