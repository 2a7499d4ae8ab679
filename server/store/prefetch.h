/* Brings the data of many keys into cache together, so that their misses overlap. */
#pragma once

#include "store/store.h"

/* A guess at what a command will touch. A wrong one costs only time. */
struct probe {
    const struct db *db;
    struct bytes name;
    const struct bytes *member; /* or NULL */
    bool reads_value, uses_deadline;

    uint64_t hash; /* of the name: set by prefetch_keys */

    /* Where the next step looks. */
    struct entry *entry;
    const struct large_members *large;
    uint64_t member_hash;
};

void prefetch_keys(struct probe *probes, size_t count);
