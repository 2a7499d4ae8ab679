/* Taking items from the front. A leaf is sorted only when it gets there. */
#include "crowd.h"
#include "outbox.h"
#include "reshape.h"

#include <limits.h>

enum {
    RESORT_MAX = 64,     /* a larger leaf that adds keep stirring is burst, not sorted again */
    CLOCK_INTERVAL = 16, /* items between two readings of the budget's clock */
    CACHE_LINE = 64,
    PREFETCH_BYTES_MAX = 1024, /* beyond these, the hardware keeps ahead of a scan by itself */
};

/* Starts to fetch the block that comes to the front next, so that its turn begins with no wait. */
static ALWAYS_INLINE void prefetch_second_child(const struct ref *parent)
{
    uint32_t occupied = parent->node->occupied;
    const struct ref *next = first_child(parent, occupied & (occupied - 1));
    size_t bytes = is_leaf(next) ? leaf_bytes(next) : sizeof(struct node);
    for (size_t at = 0; at < bytes && at < PREFETCH_BYTES_MAX; at += CACHE_LINE)
        __builtin_prefetch((const char *)next->block + at);
}

/* Turns a leaf into an ordered bucket or a node. */
static void refine(ebuckets *eb, const struct ref *parent, struct ref *leaf)
{
    if (parent)
        prefetch_second_child(parent);
    if (leaf->kind != STIRRED || leaf->count <= RESORT_MAX || !eb_burst(eb, leaf))
        eb_leaf_sort(type_of(eb), leaf);
}

static inline uint64_t first_deadline(const ebuckets *eb, const struct ref *bucket)
{
    if (bucket->kind == CROWD)
        return bucket->top->deadline;
    return leaf_word_deadline(word_get(type_of(eb), slot_item(&bucket->slots[bucket->end - 1])));
}

/* Finds and orders the earliest bucket, adding `delta` to the count of each node above it. */
static ALWAYS_INLINE struct ref *front(ebuckets *eb, int delta)
{
    for (struct ref *parent = NULL, *ref = &eb->root;; refine(eb, parent, ref)) {
        for (; ref->kind == NODE; parent = ref, ref = first_child(ref, ref->node->occupied))
            ref->count += (uint32_t)delta;
        if (LIKELY(is_ordered(ref)))
            return ref;
    }
}

static inline uint64_t earliest(ebuckets *eb)
{
    outbox_flush(eb);
    if (UNLIKELY(eb->earliest == EARLIEST_UNKNOWN))
        eb->earliest = eb->root.count ? first_deadline(eb, front(eb, 0)) : EB_NONE;
    return eb->earliest;
}

uint64_t ebNextExpire(ebuckets *eb)
{
    return earliest(eb);
}

/* Unschedules the earliest item if it is due. The index is whole again on return. */
static ALWAYS_INLINE eItem pop_due(ebuckets *eb, uint64_t now)
{
    uint64_t deadline = earliest(eb);
    if (deadline > now || deadline == EB_NONE)
        return NULL;
    struct ref *bucket = front(eb, -1);
    eItem item;
    if (bucket->kind == CROWD) {
        crowd_prefetch(eb, bucket);
        item = crowd_pop(eb, bucket);
    } else {
        item = leaf_pop(bucket);
    }
    word_set(type_of(eb), item, 0);

    /* A bucket at the front is about to go, so it is not worth shrinking unless it is all. */
    eb->earliest = bucket->count ? first_deadline(eb, bucket) : EARLIEST_UNKNOWN;
    if (UNLIKELY(!bucket->count || (bucket == &eb->root && is_wasteful(bucket))))
        eb_tidy(eb, deadline);
    return item;
}

size_t ebPopDue(ebuckets *eb, uint64_t now, eItem *items, size_t max)
{
    if (!items || is_walking(eb))
        return 0;
    size_t count = 0;
    for (eItem item; count < max && (item = pop_due(eb, now));)
        items[count++] = item;
    return count;
}

size_t ebExpireSome(ebuckets *eb, uint64_t now, size_t max, ebExpireCallback cb, void *ctx)
{
    if (now < eb->earliest || !cb || is_walking(eb))
        return 0;
    uint64_t (*clock)(void *) = has_annex(eb) ? annex_of(eb)->clock : NULL;
    uint64_t budget = clock ? annex_of(eb)->budget : 0;
    uint64_t start = clock ? clock(ctx) : 0;

    size_t count = 0;
    for (eItem item; count < max && (item = pop_due(eb, now));) {
        count++;
        if (cb(item, ctx) == EB_STOP)
            break;
        if (clock && count % CLOCK_INTERVAL == 0 && clock(ctx) - start >= budget)
            break;
    }
    return count;
}

int ebExpire(ebuckets *eb, uint64_t now, ebExpireCallback cb, void *ctx)
{
    if (is_walking(eb))
        return EB_BUSY;
    if (!cb)
        return EB_ADDRESS;
    return (int)ebExpireSome(eb, now, INT_MAX, cb, ctx);
}

int ebSetTimeBudget(ebuckets *eb, uint64_t (*clock)(void *ctx), uint64_t budget)
{
    if (is_walking(eb))
        return EB_BUSY;
    if (clock && !eb_need_annex(eb))
        return EB_NOMEM;
    if (has_annex(eb)) {
        annex_of(eb)->clock = clock;
        annex_of(eb)->budget = budget;
        eb_drop_idle_annex(eb);
    }
    return EB_OK;
}
