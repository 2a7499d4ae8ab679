/* Adding, moving and removing. */
#include "crowd.h"
#include "outbox.h"
#include "reshape.h"

enum { OUTBOX_MIN_ITEMS = 16384 }; /* a smaller index stays in cache */

/* ---- Freeing the slot that a word names ---- */

/* Returns whether the path needs tidying. */
static inline bool erase_from_leaf(ebuckets *eb, uint64_t word)
{
    struct place place = descend(&eb->root, leaf_word_deadline(word), -1);
    leaf_erase(place.bucket, leaf_word_index(word));
    return needs_tidying(place);
}

void eb_outbox_apply(ebuckets *eb)
{
    /* Tidying reads items and moves slots, so it waits until every hole is made. */
    struct annex *annex = annex_of(eb);
    uint64_t untidy[OUTBOX_SIZE];
    size_t count = 0;
    for (size_t i = 0; i < annex->queued; i++) {
        if (erase_from_leaf(eb, annex->outbox[i]))
            untidy[count++] = leaf_word_deadline(annex->outbox[i]);
    }
    annex->queued = 0;
    while (count)
        eb_tidy(eb, untidy[--count]);
}

static void release_from_crowd(ebuckets *eb, uint64_t word, uint64_t deadline)
{
    struct place place = descend(&eb->root, deadline, -1);
    bool is_top = word == crowd_word(place.bucket->top, place.bucket->end - 1);
    eItem top = crowd_pop(eb, place.bucket);
    if (!is_top) {
        slot_set(crowd_word_slot(word), (uintptr_t)top);
        word_set(type_of(eb), top, word);
    }
    if (needs_tidying(place)) {
        outbox_flush(eb);
        eb_tidy(eb, deadline);
    }
}

static void release_from_leaf(ebuckets *eb, uint64_t word)
{
    if (erase_from_leaf(eb, word))
        eb_tidy(eb, leaf_word_deadline(word));
}

static ALWAYS_INLINE void release(ebuckets *eb, uint64_t word)
{
    uint64_t deadline = word_deadline(word);
    if (UNLIKELY(deadline == eb->earliest))
        eb->earliest = EARLIEST_UNKNOWN;

    if (word & IN_CROWD) {
        release_from_crowd(eb, word, deadline);
    } else if (eb->root.count >= OUTBOX_MIN_ITEMS || outbox_length(eb)) {
        struct annex *annex = annex_of(eb);
        annex->outbox[annex->queued++] = word;
        if (annex->queued == OUTBOX_SIZE)
            eb_outbox_apply(eb);
    } else {
        release_from_leaf(eb, word);
    }
}

/* ---- Filling a slot ---- */

/* Returns the word for the item, or 0 if its bucket is missing, sorted or full. */
static ALWAYS_INLINE uint64_t try_to_store(ebuckets *eb, eItem item, uint64_t deadline)
{
    struct place place = descend(&eb->root, deadline, +1);
    struct ref *bucket = place.bucket;
    if (!is_ordered(bucket)) {
        /* If the last node covers the deadline then so do all those above it. */
        if (LIKELY(leaf_has_room(bucket) && (!place.parent || node_covers(place.parent, deadline))))
            return leaf_put(bucket, item, deadline);
    } else if (bucket->kind == CROWD && crowd_has_room(bucket) &&
               bucket->top->deadline == deadline) {
        return crowd_push(bucket, item);
    }
    descend(&eb->root, deadline, -1);
    return 0;
}

int ebAdd(ebuckets *eb, const eItem item, uint64_t expire)
{
    if (UNLIKELY(expire > EB_MAX_EXPIRE))
        return EB_RANGE;
    if (UNLIKELY(!slot_can_hold(item)))
        return EB_ADDRESS;
    if (UNLIKELY(eb->root.count == UINT32_MAX))
        return EB_FULL;
    uint64_t deadline = expire | ((UINT64_C(1) << EB_BUCKET_KEY_PRECISION) - 1);

    /* The new slot comes first, so that a failure leaves the item its old one. */
    uint64_t word;
    while (UNLIKELY(!(word = try_to_store(eb, item, deadline)))) {
        if (!outbox_flush(eb) && !eb_make_room(eb, deadline)) {
            eb_tidy(eb, deadline);
            return EB_NOMEM;
        }
    }
    if (deadline < eb->earliest)
        eb->earliest = deadline;

    const EBucketsType *type = type_of(eb);
    uint64_t old_word = word_get(type, item);
    word_set(type, item, word);
    if (old_word)
        release(eb, old_word);
    return EB_OK;
}

int ebRemove(ebuckets *eb, const eItem item)
{
    const EBucketsType *type = type_of(eb);
    uint64_t word = item ? word_get(type, item) : 0;
    if (!word)
        return 0;
    word_set(type, item, 0);
    release(eb, word);
    return 1;
}

static struct slot *slot_named_by(const ebuckets *eb, uint64_t word)
{
    if (word & IN_CROWD)
        return crowd_word_slot(word);
    const struct ref *ref = &eb->root;
    while (ref->kind == NODE)
        ref = child_for(ref, leaf_word_deadline(word));
    return &ref->slots[leaf_word_index(word)];
}

int ebMoved(ebuckets *eb, eItem item)
{
    if (!slot_can_hold(item)) {
        ebRemove(eb, item);
        return EB_ADDRESS;
    }
    uint64_t word = word_get(type_of(eb), item);
    if (word)
        slot_set(slot_named_by(eb, word), (uintptr_t)item);
    return EB_OK;
}

void ebPrefetch(const ebuckets *eb, const eItem item)
{
    uint64_t word = word_get(type_of(eb), item);
    if (word & IN_CROWD)
        __builtin_prefetch(crowd_word_chunk(word));
    if (word)
        __builtin_prefetch(slot_named_by(eb, word), 1);
}
