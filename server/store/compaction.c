#include "store/compaction.h"

#include "store/placement.h"
#include "store/timing.h"

enum part { KEYS, PLAIN_INDEX, TIMED_MEMBERS_INDEX, COLLECTIONS_INDEX, FINISHED };

struct visit {
    struct keyspace *keyspace;
    struct buffer *waiting;
};

static struct entry *move_key(struct entry *entry, void *context)
{
    const struct visit *visit = context;
    if (entry->large) {
        struct bytes name = entry_name(entry);
        buffer_append(visit->waiting, name);
        buffer_append(visit->waiting, (struct bytes){(const char *)&name.len, sizeof name.len});
    }
    struct entry *twin = entry_compact(entry);
    if (twin != entry)
        place_moved(visit->keyspace, twin);
    return twin;
}

static void step_in_value(struct compaction *compaction, const struct table *keys)
{
    struct buffer *waiting = &compaction->waiting;
    const char *end = waiting->data + waiting->len - sizeof(size_t);
    struct bytes name = {end - load_u64(end), load_u64(end)};
    struct entry *entry = table_find(keys, table_hash(keys, name), name);
    if (entry && entry->large) {
        void *value = entry_pointer(entry);
        bool is_finished = value_types[entry->type].large->compact(&value, &compaction->in_value);
        if (value != entry_pointer(entry))
            entry_set_pointer(entry, value);
        if (!is_finished)
            return;
    }
    waiting->len -= name.len + sizeof(size_t);
    compaction->in_value = (struct bookmark){0};
}

static bool step_in_part(struct compaction *compaction, struct keyspace *keyspace)
{
    struct bookmark *bookmark = &compaction->in_db;
    if (bookmark->part == KEYS)
        return table_compact(&keyspace->table, bookmark, compaction->is_shallow ? NULL : move_key,
                             &(struct visit){keyspace, &compaction->waiting});
    return timing_compact(bookmark->part == COLLECTIONS_INDEX
                              ? &keyspace->collections
                              : &keyspace->keys[bookmark->part - PLAIN_INDEX],
                          bookmark);
}

bool compaction_step(struct compaction *compaction, struct store *store)
{
    if (compaction->db == store->db_count) {
        compaction_free(compaction);
        return false;
    }
    struct keyspace *keyspace = &store->dbs[compaction->db].keyspace;
    if (compaction->waiting.len) {
        step_in_value(compaction, &keyspace->table);
    } else if (compaction->in_db.part < FINISHED) {
        bookmark_advance(&compaction->in_db, step_in_part(compaction, keyspace));
    } else {
        compaction->db++;
        compaction->in_db = (struct bookmark){0};
    }
    return true;
}

void compaction_free(struct compaction *compaction)
{
    buffer_free(&compaction->waiting);
    *compaction = (struct compaction){.is_shallow = compaction->is_shallow};
}
