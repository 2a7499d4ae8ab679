#include "store/expiry.h"

#include "base/hints.h"
#include "base/memory.h"
#include "base/number.h"
#include "store/members.h"
#include "store/placement.h"
#include "store/timing.h"

enum {
    MEMBERS_ON_ACCESS = 128,
    MEMBERS_A_STEP = 256,
    COLLECTIONS_A_STEP = 16,
};

static void reap(struct key *key)
{
    struct store *store = key->db->store;
    if (timing_get(key->entry, OWN_WORD) < store->now) {
        record(key, KEY_EXPIRED);
        place_discard(key);
        store->stats.expired_keys++;
    } else {
        members_expire(key, store->now - 1, MEMBERS_ON_ACCESS);
    }
}

static bool holds_dead(const struct key *key)
{
    return key->entry && timing_earliest(key->entry) < key->db->store->now;
}

NOINLINE void expiry_apply(struct key *key)
{
    if (!holds_dead(key))
        return;
    if (!key->db->store->hides_dead)
        reap(key);
    key->backlog = holds_dead(key);
    if (key->backlog && expiry_is_dead(key->db, key->entry))
        key->entry = NULL;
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

static bool expire_keys(struct db *db, uint64_t deadline)
{
    size_t count = place_discard_due(db, deadline, record_expired, db);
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
    for (size_t i = 0; i < count; i++) {
        struct key key = {db, entry_name(entries[i]), hashes[i], entries[i], false};
        db->store->stats.expired_members_active +=
            members_expire(&key, deadline, MEMBERS_A_STEP / count);
    }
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
