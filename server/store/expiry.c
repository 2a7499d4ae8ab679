#include "store/expiry.h"

#include "base/hints.h"
#include "base/memory.h"
#include "base/number.h"
#include "store/members.h"
#include "store/observer.h"
#include "store/placement.h"
#include "store/timing.h"

enum {
    MEMBERS_ON_ACCESS = 128,
    MEMBERS_A_STEP = 256,
    COLLECTIONS_A_STEP = 16,
    /* Each may be matched against many routes, and have its value copied. */
    OBSERVED_KEYS_A_STEP = 16,
    OBSERVED_MEMBERS_A_STEP = 2 * COLLECTIONS_A_STEP,
};

/* What fell due before the data was loaded is left out: it was not this server that was late. */
static void note_lag(struct store *store, uint64_t deadline, size_t count)
{
    if (deadline >= store->loaded_at)
        recent_lag_record(&store->stats.lag, store->clock_us, deadline, count);
}

size_t expiry_reap_members(struct key *key, uint64_t end, size_t most)
{
    if (!key->db->store->observers)
        return members_expire(key, end - 1, most);
    size_t count = 0;
    for (uint64_t first;
         count < most && key->entry && (first = timing_get(key->entry, MEMBERS_WORD)) < end;)
        count += members_expire(key, first, most - count);
    return count;
}

/* Observers hear of the members that died before their key, as they would from the timer. */
static void reap(struct key *key)
{
    struct store *store = key->db->store;
    uint64_t own = timing_get(key->entry, OWN_WORD), first = timing_get(key->entry, MEMBERS_WORD);
    if (own >= store->now || (store->observers && first < own)) {
        size_t count = expiry_reap_members(key, min_u64(own, store->now), MEMBERS_ON_ACCESS);
        note_lag(store, first, count);
        if (own >= store->now || !key->entry || timing_get(key->entry, MEMBERS_WORD) < own)
            return;
    }
    observe_key(key, own);
    record(key, KEY_EXPIRED);
    place_discard(key);
    store->stats.expired_keys++;
    note_lag(store, own, 1);
}

static bool holds_dead(const struct key *key)
{
    return key->entry && timing_earliest(key->entry) < key->db->store->now;
}

/* So that observers hear in deadline order of all that fell due while the server was down. */
static bool must_take_turns(const struct store *store)
{
    return store->observers && ebNextExpire(store->schedule) < store->loaded_at;
}

NOINLINE void expiry_apply(struct key *key)
{
    if (!holds_dead(key))
        return;
    struct store *store = key->db->store;
    store->stats.dead_finds++;
    if (!store->hides_dead && !must_take_turns(store))
        reap(key);
    key->backlog = holds_dead(key);
    if (key->backlog && expiry_is_dead(key->db, key->entry))
        key->entry = NULL;
}

void expiry_settle(struct key *key)
{
    key->backlog = false;
    key->entry = table_find(&key->db->keyspace.table, key->hash, key->name);
    while (holds_dead(key))
        reap(key);
}

bool expiry_is_dead(const struct db *db, const struct entry *entry)
{
    uint64_t now = db->store->now;
    return !db_is_calm(db) &&
           (timing_get(entry, OWN_WORD) < now ||
            (timing_get(entry, MEMBERS_WORD) < now && !members_count_live(entry, now)));
}

static void record_expired(struct entry *entry, void *db)
{
    record(&(struct key){.db = db, .name = entry_name(entry), .entry = entry}, KEY_EXPIRED);
}

static void observe_expired(struct entry *entry, void *context)
{
    struct db *db = context;
    observe_key(&(struct key){.db = db, .name = entry_name(entry), .entry = entry}, db->calm_until);
    record_expired(entry, db);
}

static bool expire_keys(struct db *db, uint64_t deadline)
{
    size_t count = db->store->observers
                       ? place_discard_due(db, deadline, OBSERVED_KEYS_A_STEP, observe_expired, db)
                       : place_discard_due(db, deadline, TABLE_BATCH, record_expired, db);
    note_lag(db->store, deadline, count);
    db->store->stats.expired_keys += count;
    db->store->stats.expired_keys_active += count;
    return count;
}

static void expire_members(struct db *db, uint64_t deadline)
{
    struct entry *entries[COLLECTIONS_A_STEP];
    uint64_t hashes[COLLECTIONS_A_STEP];
    size_t count = timing_pop(db->keyspace.collections, deadline, entries, COLLECTIONS_A_STEP);
    for (size_t i = 0; i < count; i++) {
        mem_prefetch(entry_data(entries[i]),
                     min_u64(entry_value_len(entries[i]), ENTRY_INLINE_MAX));
        hashes[i] = key_hash(db->store, entry_name(entries[i]));
        table_prefetch_bucket(&db->keyspace.table, hashes[i]);
    }
    size_t expired = 0, most = db->store->observers ? OBSERVED_MEMBERS_A_STEP : MEMBERS_A_STEP;
    for (size_t i = 0; i < count; i++) {
        struct key key = {db, entry_name(entries[i]), hashes[i], entries[i], false};
        expired += members_expire(&key, deadline, most / count);
    }
    db->store->stats.expired_members_active += expired;
    note_lag(db->store, deadline, expired);
}

uint64_t expiry_next(const struct store *store)
{
    return store->hides_dead ? NO_DEADLINE : ebNextExpire(store->schedule);
}

/* A step takes from one millisecond of one database, so everything goes in deadline order. */
NOINLINE bool expiry_step(struct store *store)
{
    eItem earliest;
    if (store->hides_dead || !ebPopDue(store->schedule, store->now - 1, &earliest, 1))
        return false;
    struct db *db = earliest;
    if (!expire_keys(db, db->calm_until))
        expire_members(db, db->calm_until);
    db_reschedule(db);
    return true;
}
