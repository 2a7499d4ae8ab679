/* Brings the data of many keys into cache together, so that their misses overlap. */
#pragma once

#include "store/store.h"

enum ranking {
    UNRANKED,
    RANKED,   /* the command finds its member's place in a sorted set */
    RESCORED, /* and also the place of the score that is the word before the member */
};

/* A guess at what a command will touch. A wrong one costs only time. */
struct probe {
    const struct db *db;
    struct bytes name;
    const struct bytes *member; /* or NULL */
    uint64_t new_deadline;      /* or 0 */
    bool reads_value, uses_deadline;
    uint8_t ranking;

    uint64_t hash; /* of the name: set by prefetch_keys */

    /* Where the next step looks. */
    struct entry *entry;
    const struct large_members *large;
    uint64_t member_hash;
};

/* Whether the index of keys is so far out of cache that `new_deadline` is worth working out. */
static inline bool prefetch_wants_deadline(const struct db *db)
{
    return db->keyspace.timed_keys > 500000;
}

void prefetch_keys(struct probe *probes, size_t count);
