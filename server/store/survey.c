#include "store/survey.h"

#include "store/expiry.h"
#include "store/members.h"
#include "store/timing.h"

enum { MOST_TO_INSPECT = 1024, RANDOM_TRIES = 128 };

struct counting {
    uint64_t now;
    struct census *census;
};

static int discount_dead_members(eItem entry, void *context)
{
    struct counting *counting = context;
    struct census *census = counting->census;
    uint64_t deadline = timing_get(entry, OWN_WORD), now = counting->now;
    if (deadline < now) {
        census->timed_collections--;
        return EB_CONTINUE;
    }
    census->timed_collections -=
        members_count_due(entry, now - 1) == members_count_due(entry, MEMBER_DEADLINE_MAX);
    if (!members_count_live(entry, now)) {
        census->keys--;
        census->timed_keys -= deadline != NO_DEADLINE;
    }
    return EB_CONTINUE;
}

/* A dead key may hold timed members, none of them dead. */
static int discount_dead_key(eItem entry, void *context)
{
    struct counting *counting = context;
    uint64_t earliest = timing_get(entry, MEMBERS_WORD);
    counting->census->timed_collections -= earliest != NO_DEADLINE && earliest >= counting->now;
    return EB_CONTINUE;
}

static bool inspect_due(const struct db *db, ebuckets *index, ebExpireCallback discount,
                        struct census *census)
{
    uint64_t now = db->store->now;
    if (!db->store->hides_dead && ebCountDue(index, now - 1) > MOST_TO_INSPECT)
        return false;
    ebWalk(index, now - 1, discount, &(struct counting){now, census});
    return true;
}

/* Settles the counts of keys, but not yet that of collections. */
static bool count_keys(const struct db *db, struct census *census)
{
    const struct keyspace *keyspace = &db->keyspace;
    *census = (struct census){keyspace->table.count, keyspace->timed_keys,
                              ebSize(keyspace->collections), 0};
    if (db_is_calm(db))
        return true;
    size_t dead = ebCountDue(keyspace->keys, db->store->now - 1);
    census->keys -= dead;
    census->timed_keys -= dead;
    return inspect_due(db, keyspace->collections, discount_dead_members, census);
}

bool survey_size(const struct db *db, size_t *keys)
{
    struct census census;
    bool settled = count_keys(db, &census);
    *keys = census.keys;
    return settled;
}

bool survey_census(const struct db *db, struct census *census)
{
    const struct keyspace *keyspace = &db->keyspace;
    if (!count_keys(db, census))
        return false;
    if (census->timed_keys) {
        uint64_t mean = (uint64_t)(keyspace->deadline_sum / keyspace->timed_keys);
        census->mean_ttl = mean > db->store->now ? mean - db->store->now : 0;
    }
    return !census->timed_collections || inspect_due(db, keyspace->keys, discount_dead_key, census);
}

double survey_dead_share(const struct store *store)
{
    size_t dead = 0, timed = 0;
    for (const struct db *db = store->dbs; db < store->dbs + store->db_count; db++) {
        dead += db_is_calm(db) ? 0 : ebCountDue(db->keyspace.keys, store->now - 1);
        timed += db->keyspace.timed_keys;
    }
    return dead ? (double)dead / (double)timed : 0;
}

struct filter {
    const struct db *db;
    entry_visitor *visit;
    void *context;
};

static void visit_unless_dead(struct entry *entry, void *context)
{
    const struct filter *filter = context;
    if (!expiry_is_dead(filter->db, entry))
        filter->visit(entry, filter->context);
}

void survey_walk(const struct db *db, entry_visitor *visit, void *context)
{
    table_walk(&db->keyspace.table, visit_unless_dead, &(struct filter){db, visit, context});
}

uint64_t survey_scan(const struct db *db, uint64_t cursor, size_t count, entry_visitor *visit,
                     void *context)
{
    return table_scan(&db->keyspace.table, cursor, count, visit_unless_dead,
                      &(struct filter){db, visit, context});
}

struct lottery {
    struct chance *chance;
    size_t seen;
    struct entry **winner;
};

static void enter_lottery(struct entry *entry, void *context)
{
    struct lottery *lottery = context;
    if (!chance_below(lottery->chance, ++lottery->seen))
        *lottery->winner = entry;
}

bool survey_random(const struct db *db, struct entry **entry)
{
    for (int tries = 0; tries < RANDOM_TRIES; tries++) {
        *entry = db->keyspace.table.count ? table_random(&db->keyspace.table) : NULL;
        if (!*entry || !expiry_is_dead(db, *entry))
            return true;
    }
    *entry = NULL;
    if (db->store->hides_dead)
        survey_walk(db, enter_lottery, &(struct lottery){db->store->chance, 0, entry});
    return db->store->hides_dead;
}
