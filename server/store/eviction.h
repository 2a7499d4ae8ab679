/* Choosing and removing the key that is worth least.
 *
 * The earliest deadline comes straight from the index. For the other orders a cursor goes round
 * each table, and the lowest of the keys that it passes wait in a pool. Unlike random samples, a
 * cursor overlooks no key. Where few keys qualify, they are drawn from the index instead. */
#pragma once

#include "store/store.h"

enum eviction_order { EVICT_NOTHING, EVICT_BY_USAGE, EVICT_BY_DEADLINE, EVICT_AT_RANDOM };

struct eviction_rules {
    enum eviction_order order;
    bool only_timed; /* only keys with a deadline of their own */
    size_t samples;  /* how many keys are compared for each that goes */
};

enum { EVICTION_POOL_SIZE = 32 };

struct eviction {
    struct eviction_rules rules;
    /* The lowest rank is last. A key may have been used or deleted since it got here. */
    struct candidate {
        uint64_t rank;
        uint32_t db;
        struct buffer name;
    } pool[EVICTION_POOL_SIZE];
    size_t pooled;
    size_t turns_left;   /* evictions until the next sampling */
    size_t seen_in_vain; /* keys sampled since the pool last had one */
};

void eviction_set_rules(struct eviction *eviction, struct eviction_rules rules);
void eviction_free(struct eviction *eviction);

/* Evicts a key, or searches for some microseconds. Returns false if there is none to evict.
 * Nothing in the store may be dead. */
bool eviction_step(struct eviction *eviction, struct store *store);
