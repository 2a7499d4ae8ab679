#include "store/store.h"

#include "base/hints.h"
#include "base/memory.h"
#include "base/number.h"
#include "store/routes.h"
#include "store/timing.h"

static const EBucketsType schedule_type = {.metaOffset = offsetof(struct db, schedule_word)};

static void keyspace_init(struct keyspace *keyspace, struct chance *chance)
{
    *keyspace = (struct keyspace){.keys = {timing_new(OWN_WORD), timing_new(OWN_WORD)},
                                  .collections = timing_new(MEMBERS_WORD),
                                  .routes = keyspace->routes,
                                  .route_count = keyspace->route_count};
    table_init(&keyspace->table, chance);
}

static void keyspace_bury(struct keyspace *keyspace, struct graveyard *graveyard)
{
    graveyard_add_table(graveyard, &keyspace->table);
    graveyard_add_index(graveyard, keyspace->keys[0]);
    graveyard_add_index(graveyard, keyspace->keys[1]);
    graveyard_add_index(graveyard, keyspace->collections);
}

void store_init(struct store *store, size_t db_count, struct chance *chance)
{
    *store = (struct store){
        .chance = chance,
        .dbs = mem_alloc(db_count * sizeof *store->dbs),
        .db_count = db_count,
        .schedule = mem_require(ebCreate(&schedule_type)),
    };
    for (uint32_t i = 0; i < db_count; i++) {
        store->dbs[i] = (struct db){.calm_until = NO_DEADLINE, .store = store, .number = i};
        keyspace_init(&store->dbs[i].keyspace, chance);
    }
    store->drafts.store = store;
    keyspace_init(&store->drafts.keyspace, chance);
}

void store_abandon(struct store *store, struct graveyard *graveyard)
{
    routes_clear(store);
    buffer_free(&store->route_outbox);
    ebDestroy(store->schedule);
    for (size_t i = 0; i < store->db_count; i++)
        keyspace_bury(&store->dbs[i].keyspace, graveyard);
    keyspace_bury(&store->drafts.keyspace, graveyard);
    while (graveyard_step(&store->graveyard))
        continue;
    mem_free(store->dbs);
    changes_free(&store->changes);
}

void store_free(struct store *store)
{
    store_abandon(store, &store->graveyard);
}

static NOINLINE void set_calm_until(struct db *db, uint64_t deadline)
{
    db->calm_until = deadline;
    if (deadline == NO_DEADLINE)
        ebRemove(db->store->schedule, db);
    else if (ebAdd(db->store->schedule, db, deadline) != EB_OK)
        mem_exhausted();
}

void db_expect(struct db *db, uint64_t deadline)
{
    if (deadline < db->calm_until && deadline <= EB_MAX_EXPIRE)
        set_calm_until(db, deadline);
}

void db_reschedule(struct db *db)
{
    const struct keyspace *keyspace = &db->keyspace;
    uint64_t first_key = min_u64(ebNextExpire(keyspace->keys[0]), ebNextExpire(keyspace->keys[1]));
    set_calm_until(db, min_u64(first_key, ebNextExpire(keyspace->collections)));
}

static void record_replaced(struct db *db)
{
    if (db->store->changes.wanted & KIND(DB_REPLACED))
        changes_add(&db->store->changes, DB_REPLACED, TYPE_NONE, db->number, BYTES(""));
}

void db_flush(struct db *db)
{
    record_replaced(db);
    if (!db->keyspace.table.count)
        return;
    db->store->changes.made += db->keyspace.table.count;
    keyspace_bury(&db->keyspace, &db->store->graveyard);
    keyspace_init(&db->keyspace, db->store->chance);
    db->store->departures++;
    db_reschedule(db);
}

void store_flush(struct store *store)
{
    for (size_t i = 0; i < store->db_count; i++)
        db_flush(&store->dbs[i]);
}

void db_swap(struct db *a, struct db *b)
{
    if (a == b)
        return;
    a->store->changes.made++;
    record_replaced(a);
    record_replaced(b);
    struct keyspace held = a->keyspace;
    a->keyspace = b->keyspace;
    b->keyspace = held;
    a->store->departures++;
    db_reschedule(a);
    db_reschedule(b);
}

void store_take_over(struct store *store, struct store *from)
{
    routes_clear(store);
    for (size_t i = 0; i < store->db_count; i++) {
        struct db *db = &store->dbs[i], *source = &from->dbs[i];
        record_replaced(db);
        for (size_t route = 0; route < routes_count(source); route++)
            routes_put(db, routes_at(source, route));
        /* Each store has noted its own routes, so those stay where they are. */
        struct keyspace old = db->keyspace, new = source->keyspace;
        db->keyspace = new;
        store->departures++;
        db->keyspace.routes = old.routes;
        source->keyspace = old;
        source->keyspace.routes = new.routes;
        store->changes.made += old.table.count + new.table.count;
        db_reschedule(db);
    }
}
