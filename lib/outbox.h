/* In a large instance, removing an item misses the cache on the item and then on its bucket. The
 * outbox puts off the second half, so that the misses of successive removals overlap.
 *
 * A queued item may be freed already, yet it still fills its slot, is still counted and may still
 * be the earliest. So whatever reads those, or moves slots, flushes first. */
#ifndef EB_OUTBOX_H
#define EB_OUTBOX_H

#include "instance.h"

enum { OUTBOX_MIN_ITEMS = 16384 }; /* a smaller index stays in cache */

/* Frees the slot that `word` names, along with all that are queued. */
void eb_release(ebuckets *eb, uint64_t word);

/* Frees the slot that `word` names, now or with a later batch. */
static inline void outbox_post(ebuckets *eb, uint64_t word)
{
    if (eb->root.count >= OUTBOX_MIN_ITEMS && annex_of(eb)->queued < OUTBOX_SIZE - 1)
        annex_of(eb)->outbox[annex_of(eb)->queued++] = word;
    else
        eb_release(eb, word);
}

/* Returns whether there was anything to flush. */
static inline bool outbox_flush(ebuckets *eb)
{
    if (LIKELY(!outbox_length(eb)))
        return false;
    eb_release(eb, annex_of(eb)->outbox[--annex_of(eb)->queued]);
    return true;
}

#endif
