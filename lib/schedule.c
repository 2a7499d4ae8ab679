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

/* These three return the word for the item, or 0 if its bucket is missing, sorted or full. */

static ALWAYS_INLINE uint64_t store_in(struct ref *bucket, eItem item, uint64_t deadline)
{
    if (!is_ordered(bucket))
        return leaf_has_room(bucket) ? leaf_put(bucket, item, deadline) : 0;
    if (bucket->kind == CROWD && crowd_has_room(bucket) && bucket->top->deadline == deadline)
        return crowd_push(bucket, item);
    return 0;
}

static ALWAYS_INLINE uint64_t store_by_shortcut(ebuckets *eb, eItem item, uint64_t deadline)
{
    const struct shortcut *shortcut = &annex_of(eb)->shortcut;
    uint64_t word = store_in(shortcut->path[shortcut->last], item, deadline);
    if (LIKELY(word)) {
        eb->root.count++;
        for (size_t i = shortcut->last; i--;)
            shortcut->path[i]->count++;
    }
    return word;
}

static ALWAYS_INLINE uint64_t store_by_descent(ebuckets *eb, eItem item, uint64_t deadline)
{
    struct place place = descend(&eb->root, deadline, +1);
    /* If the last node covers the deadline then so do all those above it. */
    bool belongs = !place.parent || node_covers(place.parent, deadline);
    uint64_t word = LIKELY(belongs) ? store_in(place.bucket, item, deadline) : 0;
    if (UNLIKELY(!word))
        descend(&eb->root, deadline, -1);
    return word;
}

static inline bool has_shortcut(const ebuckets *eb, uint64_t deadline)
{
    return has_annex(eb) && deadline - annex_of(eb)->shortcut.first < annex_of(eb)->shortcut.span;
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
    if (is_walking(eb))
        return EB_BUSY;
    if (UNLIKELY(expire > EB_MAX_EXPIRE))
        return EB_RANGE;
    if (UNLIKELY(!slot_can_hold(item)))
        return EB_ADDRESS;
    if (UNLIKELY(eb->root.count == UINT32_MAX))
        return EB_FULL;
    uint64_t deadline = expire | ((UINT64_C(1) << EB_BUCKET_KEY_PRECISION) - 1);

    /* The new slot comes first, so that a failure leaves the item its old one. */
    uint64_t word = has_shortcut(eb, deadline) ? store_by_shortcut(eb, item, deadline)
                                               : store_by_descent(eb, item, deadline);
    if (UNLIKELY(!word))
        return make_room_and_add(eb, item, deadline);
    if (deadline < eb->earliest)
        eb->earliest = deadline;
    replace_word(eb, item, word);
    return EB_OK;
}

/* Out of line, so that removing by offset saves no registers for the accessors' calls. */
static NOINLINE int remove_by_accessors(ebuckets *eb, eItem item)
{
    return replace_word(eb, item, 0);
}

int ebRemove(ebuckets *eb, const eItem item)
{
    if (is_walking(eb))
        return EB_BUSY;
    if (UNLIKELY(is_null(item)))
        return 0;
    return type_of(eb)->getExpireMeta ? remove_by_accessors(eb, item) : replace_word(eb, item, 0);
}

int ebMoved(ebuckets *eb, eItem item)
{
    if (!slot_can_hold(item))
        return ebRemove(eb, item) == EB_BUSY ? EB_BUSY : EB_ADDRESS;
    uint64_t word = word_get(type_of(eb), item);
    if (word)
        slot_set(slot_named_by(&eb->root, word), (uintptr_t)item);
    return EB_OK;
}

void ebPrefetch(const ebuckets *eb, const eItem item)
{
    uint64_t word = is_null(item) ? 0 : word_get(type_of(eb), item);
    if (word & IN_CROWD)
        __builtin_prefetch(crowd_word_chunk(word));
    if (word)
        __builtin_prefetch(slot_named_by(&eb->root, word), 1);
}

void ebPrefetchAdd(const ebuckets *eb, uint64_t expire)
{
    const struct ref *ref = &eb->root;
    while (ref->kind == NODE)
        ref = child_for(ref, expire);
    if (!is_ordered(ref) && ref->count)
        __builtin_prefetch(&ref->slots[ref->first_hole ? ref->first_hole - 1U : ref->count], 1);
}
