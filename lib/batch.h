/* A small subtree, read onto the stack. Reading many items at once overlaps their cache misses.
 * A function that holds a batch is NOINLINE, so that no two are ever on the stack together. */
#ifndef EB_BATCH_H
#define EB_BATCH_H

#include "layout.h"

struct batch {
    size_t count;
    uint64_t differing_bits; /* those on which the deadlines do not all agree */
    eItem items[LEAF_MAX];
    uint64_t deadlines[LEAF_MAX];
};

/* Reads a subtree of at most LEAF_MAX items. The outbox must be empty. */
void eb_batch_read(struct batch *batch, const EBucketsType *type, const struct ref *ref);

/* Fills `order` with the batch's indexes, latest deadline first. */
void eb_batch_order(const struct batch *batch, uint16_t *order);

#endif
