/* Brings the data of many keys into cache together, so that their misses overlap. */
#pragma once

#include "store/key.h"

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

    /* Set by prefetch_keys. */
    uint64_t hash;        /* of the name */
    struct entry *likely; /* or NULL; it may have another name */
    uint64_t departures;  /* the store's count, which says whether `likely` is still there */

    /* Where the next step looks. */
    struct home home;
    struct entry *entry;
    const struct large_members *large;
};

/* Whether the index of keys is so far out of cache that `new_deadline` is worth working out. */
static inline bool prefetch_wants_deadline(const struct db *db)
{
    return db->keyspace.timed_keys > 500000;
}

void prefetch_keys(struct probe *probes, size_t count);

/* As key_open, for the probe's name. */
static inline void probe_open(const struct probe *probe, struct db *db, struct key *key)
{
    bool holds = probe->likely && db == probe->db && probe->departures == db->store->departures &&
                 bytes_equal(entry_name(probe->likely), probe->name);
    if (holds)
        key_open_entry(key, db, probe->name, probe->hash, probe->likely);
    else
        key_open(key, db, probe->name, probe->hash);
}
