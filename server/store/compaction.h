/* A pass over all the data that moves blocks out of the heap's sparse pages, in steps. No client
 * can tell. Between steps anything may happen to the store. */
#pragma once

#include "base/buffer.h"
#include "store/store.h"

/* All zeroes is the start of a pass. */
struct compaction {
    /* It leaves out the keys and their values. Tables and indexes leave holes as they grow, and
     * moving only those spares a cache miss for each key. The owner sets it before a pass. */
    bool is_shallow;
    size_t db;
    struct bookmark in_db, in_value;
    /* The keys whose large values are next, each name followed by its length. */
    struct buffer waiting;
};

/* Works for some microseconds, while no key is open. Returns false if the pass is over, and
 * is at the start of another then. */
bool compaction_step(struct compaction *compaction, struct store *store);
void compaction_free(struct compaction *compaction);
