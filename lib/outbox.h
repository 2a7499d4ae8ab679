/* In a large instance, removing an item misses the cache on the item and then on its leaf. The
 * outbox puts off the second half, so that the misses of successive removals overlap.
 *
 * A queued item may be freed already, yet it is still counted and still fills its slot. So
 * whatever reads counts or items, or moves slots, flushes first. */
#ifndef EB_OUTBOX_H
#define EB_OUTBOX_H

#include "instance.h"

void eb_outbox_apply(ebuckets *eb);

/* Returns whether there was anything to flush. */
static inline bool outbox_flush(ebuckets *eb)
{
    if (LIKELY(!outbox_length(eb)))
        return false;
    eb_outbox_apply(eb);
    return true;
}

#endif
