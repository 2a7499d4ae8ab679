#include "store/survey.h"

#include "base/number.h"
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
    if (deadline < now)
        return EB_CONTINUE;
    census->timed_collections -=
        members_count_due(entry, now - 1) == members_count_due(entry, MEMBER_DEADLINE_MAX);
    if (!members_count_live(entry, now)) {
        census->keys--;
        census->timed_keys -= deadline != NO_DEADLINE;
    }
    return EB_CONTINUE;
}

static size_t count_dead(const struct db *db, ebuckets *index)
{
    return db_is_calm(db) ? 0 : ebCountDue(index, db->store->now - 1);
}

bool survey_census(const struct db *db, struct census *census)
{
    const struct keyspace *keyspace = &db->keyspace;
    uint64_t now = db->store->now;
    size_t dead_collections = count_dead(db, keyspace->keys[1]);
    size_t dead = count_dead(db, keyspace->keys[0]) + dead_collections;
    *census = (struct census){keyspace->table.count - dead, keyspace->timed_keys - dead,
                              ebSize(keyspace->collections) - dead_collections, 0};

    size_t to_inspect = count_dead(db, keyspace->collections);
    if (to_inspect > MOST_TO_INSPECT && !db->store->hides_dead)
        return false;
    if (to_inspect)
        ebWalk(keyspace->collections, now - 1, discount_dead_members,
               &(struct counting){now, census});
    if (census->timed_keys)
        census->mean_ttl =
            max_u64((uint64_t)(keyspace->deadline_sum / keyspace->timed_keys), now) - now;
    return true;
}

double survey_dead_share(const struct store *store)
{
    size_t dead = 0, timed = 0;
    for (const struct db *db = store->dbs; db < store->dbs + store->db_count; db++) {
        dead += count_dead(db, db->keyspace.keys[0]) + count_dead(db, db->keyspace.keys[1]);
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
