#include "store/eviction.h"

#include "base/number.h"
#include "store/placement.h"
#include "store/routes.h"
#include "store/timing.h"

enum {
    TURNS_A_SAMPLING = 8, /* keys are sampled for several evictions, so that cache misses overlap */
    SPARSE_ONE_IN = 8, /* from here on a draw from the index costs less than passing the others */
    /* Routes may protect nearly every key, and no request can afford to look at them all. */
    PROTECTED_LOOKS_MAX = 512,
};

/* The one place that says which keys are safe from eviction. */
static bool may_evict(const struct eviction *eviction, const struct db *db,
                      const struct entry *entry)
{
    return (!eviction->rules.only_timed || timing_get(entry, OWN_WORD) != NO_DEADLINE) &&
           !(routes_count(db) && routes_protect(db, entry));
}

static void evict(struct key *key)
{
    record(key, KEY_EVICTED);
    key->db->store->stats.evicted_keys++;
    place_discard(key);
}

/* ---- The pool ---- */

void eviction_free(struct eviction *eviction)
{
    for (size_t i = 0; i < EVICTION_POOL_SIZE; i++)
        buffer_free(&eviction->pool[i].name);
}

void eviction_set_rules(struct eviction *eviction, struct eviction_rules rules)
{
    eviction_free(eviction);
    *eviction = (struct eviction){rules};
}

static uint64_t rank_of(const struct eviction *eviction, const struct db *db,
                        const struct entry *entry)
{
    switch (eviction->rules.order) {
    case EVICT_BY_USAGE:
        return usage_rank(&db->store->usage, entry);
    case EVICT_BY_DEADLINE:
        return timing_get(entry, OWN_WORD);
    default:
        return chance_next(db->store->chance);
    }
}

struct sampling {
    struct eviction *eviction;
    struct db *db;
    size_t seen;
};

static void consider(struct entry *entry, void *context)
{
    struct sampling *sampling = context;
    struct eviction *eviction = sampling->eviction;
    struct candidate *pool = eviction->pool;
    sampling->seen++;
    uint64_t rank = rank_of(eviction, sampling->db, entry);
    bool is_full = eviction->pooled == EVICTION_POOL_SIZE;
    if ((is_full && rank >= pool[0].rank) || !may_evict(eviction, sampling->db, entry))
        return;
    size_t above = 0;
    for (; above < eviction->pooled && pool[above].rank >= rank; above++)
        if (pool[above].rank == rank && pool[above].db == sampling->db->number &&
            bytes_equal(buffer_bytes(&pool[above].name), entry_name(entry)))
            return;

    struct buffer name = pool[is_full ? 0 : eviction->pooled].name;
    if (is_full)
        memmove(pool, pool + 1, --above * sizeof *pool);
    else
        memmove(pool + above + 1, pool + above, (eviction->pooled++ - above) * sizeof *pool);
    buffer_clear(&name);
    buffer_append(&name, entry_name(entry));
    pool[above] = (struct candidate){rank, sampling->db->number, name};
}

static bool evict_from_pool(struct eviction *eviction, struct store *store)
{
    while (eviction->pooled) {
        struct candidate *candidate = &eviction->pool[--eviction->pooled];
        struct bytes name = buffer_bytes(&candidate->name);
        struct key key;
        key_open(&key, &store->dbs[candidate->db], name, key_hash(store, name));
        if (key.entry && may_evict(eviction, key.db, key.entry) &&
            (eviction->rules.order == EVICT_AT_RANDOM ||
             rank_of(eviction, key.db, key.entry) <= candidate->rank)) {
            evict(&key);
            return true;
        }
    }
    return false;
}

/* ---- Sampling ---- */

static size_t count_qualified(const struct eviction *eviction, const struct db *db)
{
    return eviction->rules.only_timed ? db->keyspace.timed_keys : db->keyspace.table.count;
}

static int consider_item(eItem entry, void *sampling)
{
    consider(entry, sampling);
    return EB_CONTINUE;
}

static void draw_from_index(struct sampling *sampling, ebuckets *index, size_t count)
{
    if (ebSize(index) <= count) {
        ebWalk(index, EB_MAX_EXPIRE, consider_item, sampling);
        return;
    }
    struct entry *drawn[TABLE_BATCH];
    for (size_t batch; (batch = min_u64(count, TABLE_BATCH)); count -= batch) {
        for (size_t i = 0; i < batch; i++) {
            drawn[i] = ebRandom(index, chance_next(sampling->db->store->chance));
            __builtin_prefetch(drawn[i]);
        }
        for (size_t i = 0; i < batch; i++)
            consider(drawn[i], sampling);
    }
}

/* Returns how many keys it draws on. */
static size_t sample_db(struct sampling *sampling, size_t count)
{
    struct db *db = sampling->db;
    const struct keyspace *keyspace = &db->keyspace;
    size_t keys = keyspace->table.count, qualified = count_qualified(sampling->eviction, db);
    size_t indexed = ebSize(keyspace->keys[0]) + ebSize(keyspace->keys[1]);
    /* Only the table has the keys whose deadlines are past the range of the index. */
    if (qualified <= keys / SPARSE_ONE_IN && indexed) {
        for (size_t i = 0; i < 2; i++)
            draw_from_index(sampling, keyspace->keys[i],
                            count * ebSize(keyspace->keys[i]) / indexed + 1);
        return indexed;
    }
    db->eviction_cursor =
        table_scan(&keyspace->table, db->eviction_cursor,
                   count * min_u64(keys / qualified, SPARSE_ONE_IN), consider, sampling);
    return keys;
}

/* Returns false once it is clear that no key may go. */
static bool sample(struct eviction *eviction, struct store *store)
{
    size_t qualified = 0, population = 0, samples = eviction->rules.samples;
    for (size_t i = 0; i < store->db_count; i++)
        qualified += count_qualified(eviction, &store->dbs[i]);
    struct sampling sampling = {eviction};
    for (size_t i = 0; qualified && i < store->db_count; i++) {
        sampling.db = &store->dbs[i];
        size_t here = count_qualified(eviction, sampling.db);
        /* A small database may hold the oldest keys, so each gets a look. */
        if (here)
            population += sample_db(
                &sampling, max_u64(samples * TURNS_A_SAMPLING * here / qualified, samples));
    }
    eviction->turns_left = TURNS_A_SAMPLING;
    eviction->seen_in_vain = eviction->pooled ? 0 : eviction->seen_in_vain + sampling.seen;
    if (eviction->seen_in_vain < 2 * population &&
        !(store->route_observer && eviction->seen_in_vain >= PROTECTED_LOOKS_MAX))
        return true;
    eviction->seen_in_vain = 0;
    return false;
}

/* ---- The earliest deadline ---- */

struct earliest {
    const struct eviction *eviction;
    struct db *searched;
    struct key key;
    uint64_t deadline;
    size_t passed;
};

static int take_first(eItem entry, void *context)
{
    struct earliest *earliest = context;
    if (!may_evict(earliest->eviction, earliest->searched, entry))
        return ++earliest->passed < PROTECTED_LOOKS_MAX ? EB_CONTINUE : EB_STOP;
    earliest->key = (struct key){.db = earliest->searched, .entry = entry};
    earliest->deadline = timing_get(entry, OWN_WORD);
    return EB_STOP;
}

static bool evict_earliest(const struct eviction *eviction, struct store *store)
{
    struct earliest earliest = {eviction, .deadline = EB_MAX_EXPIRE};
    for (struct db *db = store->dbs; db < store->dbs + store->db_count; db++) {
        earliest.searched = db;
        for (size_t i = 0; i < 2 && db->keyspace.timed_keys; i++)
            ebWalk(db->keyspace.keys[i], earliest.deadline, take_first, &earliest);
    }
    struct key *key = &earliest.key;
    if (!key->entry || earliest.passed >= PROTECTED_LOOKS_MAX)
        return false;
    key->name = entry_name(key->entry);
    key->hash = key_hash(store, key->name);
    evict(key);
    return true;
}

bool eviction_step(struct eviction *eviction, struct store *store)
{
    if (eviction->rules.order == EVICT_NOTHING)
        return false;
    if (eviction->rules.order == EVICT_BY_DEADLINE && evict_earliest(eviction, store))
        return true;
    if ((!eviction->turns_left || !eviction->pooled) && !sample(eviction, store))
        return false;
    eviction->turns_left -= evict_from_pool(eviction, store);
    return true;
}
