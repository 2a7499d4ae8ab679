/* All the data: the databases, and what they share. */
#pragma once

#include "common/lag.h"
#include "ds/table.h"
#include "store/changes.h"
#include "store/deadline.h"
#include "store/graveyard.h"
#include "store/position.h"
#include "store/types.h"
#include "store/usage.h"

/* How many keys had a deadline at some time, and how many had none: see outlook.h. */
struct key_mix {
    uint64_t time;
    size_t timed, untimed;
};

enum { MIX_PERIODS = 4 };

/* The contents of a database: what SWAPDB exchanges and, but for the routes, FLUSHDB discards. */
struct keyspace {
    struct table table;
    /* By their own deadline: those with no timed member, and those with one. Apart, so that the
     * live ones of the second kind can be counted without a look at them. */
    ebuckets *keys[2];
    ebuckets *collections; /* by their earliest member's deadline */
    size_t timed_keys;
    __uint128_t deadline_sum; /* of the timed keys, for their mean */
    struct route **routes;
    size_t route_count;
    struct key_mix mixes[MIX_PERIODS][2];
};

struct db {
    uint64_t schedule_word;
    /* No deadline here is earlier. While now <= calm_until, no read needs to look at one. */
    uint64_t calm_until;
    struct store *store;
    uint32_t number;
    struct keyspace keyspace;
    uint64_t eviction_cursor;
};

struct store_stats {
    uint64_t hits, misses;
    uint64_t expired_keys, expired_keys_active;
    uint64_t expired_members, expired_members_active;
    uint64_t evicted_keys;
    uint64_t dead_finds; /* openings of a key that was dead, or held dead members */
    struct recent_lag lag;
};

struct store {
    uint64_t clock; /* Unix ms; the engine moves it between commands, never during one */
    uint64_t now;   /* what deadlines are held against: the clock, unless they are ignored */
    /* Nothing may be written, so what is dead stays in place. Reads are exact all the same. */
    bool hides_dead;
    /* Goes up whenever a key's entry leaves its database or moves: until then, a pointer holds. */
    uint64_t departures;
    struct expiry_observer *observers; /* see observer.h */
    struct buffer route_outbox;        /* see routes.h */
    uint64_t clock_us;                 /* `clock`, more finely */
    struct changes changes;
    struct usage usage;
    struct chance *chance;
    struct db *dbs;
    size_t db_count;
    ebuckets *schedule; /* the databases, by calm_until */
    struct graveyard graveyard;
    struct db drafts;         /* see draft.h; never calm, so never in the schedule */
    struct position position; /* but for its count of changes, which store_position fills in */
    uint64_t loaded_at; /* what fell due before this did so while the server was not serving */
    uint64_t mixes_noted_at;
    struct expiry_observer *route_observer;
    struct store_stats stats;
};

void store_init(struct store *store, size_t db_count, struct chance *chance);
void store_free(struct store *store);
/* Frees it without a stall, by leaving the data to another store's graveyard. */
void store_abandon(struct store *store, struct graveyard *graveyard);
/* Replaces all the data and routes with those of a store that has as many databases, and that is
 * then only fit to be freed. */
void store_take_over(struct store *store, struct store *from);

static inline struct position store_position(const struct store *store)
{
    struct position position = store->position;
    /* Or an older file could win a tie, and a clock that has stepped back revive its keys. */
    position.changes = store->changes.made + store->changes.expiries;
    return position;
}

void store_flush(struct store *store);
void db_flush(struct db *db);
void db_swap(struct db *a, struct db *b);

static inline ebuckets *keyspace_index_of(const struct keyspace *keyspace,
                                          const struct entry *entry)
{
    return keyspace->keys[entry->has_timed_members];
}

/* For data that another server, or an earlier run, has judged: meanwhile nothing is dead and no
 * deadline has come. Returns the old state. */
static inline bool store_ignore_deadlines(struct store *store, bool ignores)
{
    bool ignored = store->now != store->clock;
    store->now = ignores ? 1 : store->clock;
    return ignored;
}

static inline bool db_is_calm(const struct db *db)
{
    return db->store->now <= db->calm_until;
}

/* Tells the schedule of a new deadline in the database. */
void db_expect(struct db *db, uint64_t deadline);
/* Makes calm_until exact. Removing a deadline leaves it early, which costs one idle step. */
void db_reschedule(struct db *db);
