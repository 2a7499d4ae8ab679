/* Adding, moving and removing. */
#include "crowd.h"
#include "outbox.h"
#include "reshape.h"

/* Gives the item a new word and frees the slot that its old one named, if any. */
static ALWAYS_INLINE bool replace_word(ebuckets *eb, eItem item, uint64_t word)
{
    const EBucketsType *type = type_of(eb);
    uint64_t old_word = word_get(type, item);
    word_set(type, item, word);
    if (old_word)
        outbox_post(eb, old_word);
    return old_word;
}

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

/* Out of line, so that the common case saves no registers for it. */
static NOINLINE int make_room_and_add(ebuckets *eb, eItem item, uint64_t deadline)
{
    if (outbox_flush(eb) || eb_make_room(eb, deadline))
        return ebAdd(eb, item, deadline);
    eb_tidy(eb, deadline);
    return EB_NOMEM;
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
    uint64_t word = try_to_store(eb, item, deadline);
    if (UNLIKELY(!word))
        return make_room_and_add(eb, item, deadline);
    if (deadline < eb->earliest)
        eb->earliest = deadline;
    replace_word(eb, item, word);
    return EB_OK;
}

int ebRemove(ebuckets *eb, const eItem item)
{
    return item && replace_word(eb, item, 0);
}

int ebMoved(ebuckets *eb, eItem item)
{
    if (!slot_can_hold(item)) {
        ebRemove(eb, item);
        return EB_ADDRESS;
    }
    uint64_t word = word_get(type_of(eb), item);
    if (word)
        slot_set(slot_named_by(&eb->root, word), (uintptr_t)item);
    return EB_OK;
}

void ebPrefetch(const ebuckets *eb, const eItem item)
{
    uint64_t word = word_get(type_of(eb), item);
    if (word & IN_CROWD)
        __builtin_prefetch(crowd_word_chunk(word));
    if (word)
        __builtin_prefetch(slot_named_by(&eb->root, word), 1);
}
