#include "store/key.h"

#include "base/hints.h"
#include "base/number.h"
#include "store/expiry.h"
#include "store/observer.h"
#include "store/placement.h"
#include "store/timing.h"

uint64_t key_hash(const struct store *store, struct bytes name)
{
    return chance_hash(store->chance, name);
}

void key_open(struct key *key, struct db *db, struct bytes name, uint64_t hash)
{
    key_open_entry(key, db, name, hash, table_find(&db->keyspace.table, hash, name));
}

void key_open_entry(struct key *key, struct db *db, struct bytes name, uint64_t hash,
                    struct entry *entry)
{
    *key = (struct key){db, name, hash, entry, false};
    if (!db_is_calm(db) && key->entry)
        expiry_apply(key);
}

enum type key_peek_type(const struct db *db, struct bytes name)
{
    const struct entry *entry = table_find(&db->keyspace.table, key_hash(db->store, name), name);
    return entry && !expiry_is_dead(db, entry) ? (enum type)entry->type : TYPE_NONE;
}

void key_note_use(const struct key *key)
{
    struct store *store = key->db->store;
    if (key->entry)
        usage_note(&store->usage, key->entry, store->chance);
}

void key_note_read(const struct key *key)
{
    struct store_stats *stats = &key->db->store->stats;
    if (key->entry) {
        stats->hits++;
    } else {
        stats->misses++;
        record(key, KEY_MISSED);
    }
}

uint64_t key_deadline(const struct key *key)
{
    return key->entry ? timing_get(key->entry, OWN_WORD) : NO_DEADLINE;
}

uint64_t key_next_deadline(const struct key *key)
{
    if (!key->entry)
        return NO_DEADLINE;
    return max_u64(timing_earliest(key->entry), key->db->store->now);
}

void key_set_deadline(struct key *key, uint64_t deadline)
{
    if (deadline <= key->db->store->now) {
        observe_key(key, deadline);
        key_delete(key);
    } else if (deadline != KEEP_DEADLINE &&
               (deadline != NO_DEADLINE || key_deadline(key) != NO_DEADLINE)) {
        place_deadline(key, deadline);
        record(key, deadline == NO_DEADLINE ? KEY_PERSISTED : KEY_TIMED);
    }
}

NOINLINE bool key_delete(struct key *key)
{
    if (!key->entry)
        return false;
    record(key, KEY_DELETED);
    place_discard(key);
    return true;
}

struct deadlines {
    uint64_t own, members;
};

static struct deadlines deadlines_of(const struct key *key)
{
    return (struct deadlines){timing_get(key->entry, OWN_WORD),
                              timing_get(key->entry, MEMBERS_WORD)};
}

/* Returns the type of what was there. */
static enum type replace(struct key *key, struct entry *entry, struct deadlines deadlines)
{
    enum type old_type = key_type(key);
    if (key->entry)
        place_discard(key);
    place_entry(key, entry);
    place_deadline(key, deadlines.own);
    place_members_deadline(key, deadlines.members);
    record(key, KEY_CREATED);
    return old_type;
}

void key_transfer(struct key *from, struct key *to)
{
    bool renames = from->db == to->db;
    struct deadlines deadlines = deadlines_of(from);
    struct entry *entry = place_detach(from);
    enum type old_type = replace(to, renames ? entry_rename(entry, to->name) : entry, deadlines);
    record(from, renames ? KEY_RENAMED_FROM : KEY_MOVED_FROM);
    record(to, renames ? KEY_RENAMED_TO : KEY_MOVED_TO);
    record_overwrite(to, old_type, key_type(to));
}

void key_copy(const struct key *from, struct key *to)
{
    struct entry *copy = entry_clone(from->entry, to->name);
    if (copy->large)
        entry_set_pointer(copy, value_types[copy->type].large->clone(entry_pointer(copy)));
    enum type old_type = replace(to, copy, deadlines_of(from));
    record(to, KEY_COPIED_TO);
    record_overwrite(to, old_type, key_type(to));
}

void key_restore(struct key *from, struct key *to)
{
    struct deadlines deadlines = deadlines_of(from);
    enum type old_type = replace(to, place_detach(from), deadlines);
    record(to, KEY_RESTORED);
    record_overwrite(to, old_type, key_type(to));
}
