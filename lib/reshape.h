/* Changes to the trie's shape. They read items, so the outbox must be empty. Each does bounded
 * work, and leaves a valid trie if an allocation fails. */
#ifndef EB_RESHAPE_H
#define EB_RESHAPE_H

#include "leaf.h"

/* Takes one step towards a free slot for `deadline`, which has none. False means no memory. */
bool eb_make_room(ebuckets *eb, uint64_t deadline);

/* Replaces a leaf with a node of smaller leaves, or with a crowd. False means no memory. */
bool eb_burst(ebuckets *eb, struct ref *leaf);

/* Gives back what removals have left unused along the path of `deadline`. */
void eb_tidy(ebuckets *eb, uint64_t deadline);

/* Whether a subtree would be much smaller as one leaf that just fits. */
static inline bool is_wasteful(const struct ref *ref)
{
    if (!is_leaf(ref))
        return ref->count <= MERGE_MAX;
    /* The margin keeps a tiny leaf from growing and shrinking on every reschedule. */
    return !ref->count || 2 * ref->count + 4 < leaf_capacity(ref);
}

static inline bool needs_tidying(struct place place)
{
    return is_wasteful(place.bucket) || (place.parent && place.parent->count <= MERGE_MAX);
}

#endif
