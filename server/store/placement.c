#include "store/placement.h"

#include "store/timing.h"

#include <assert.h>

static struct keyspace *writable(const struct key *key)
{
    assert(!key->backlog);
    return &key->db->keyspace;
}

void place_entry(struct key *key, struct entry *entry)
{
    table_insert(&writable(key)->table, key->hash, entry);
    key->entry = entry;
    usage_start(&key->db->store->usage, entry);
}

void place_new(struct key *key, enum type type, unsigned word_count, size_t value_len)
{
    place_entry(key, entry_new(key->name, word_count, value_len));
    key->entry->type = type;
}

struct entry *place_detach(struct key *key)
{
    struct entry *entry = key->entry;
    place_deadline(key, NO_DEADLINE);
    place_members_deadline(key, NO_DEADLINE);
    table_remove(&writable(key)->table, key->hash, entry);
    key->db->store->departures++;
    key->entry = NULL;
    return entry;
}

void place_discard(struct key *key)
{
    graveyard_release(&key->db->store->graveyard, place_detach(key));
}

void place_replace(struct key *key, struct entry *entry)
{
    uint32_t used_at = key->entry ? key->entry->used_at : key->db->store->usage.fresh;
    if (key->entry)
        place_discard(key);
    place_entry(key, entry);
    entry->used_at = used_at;
}

void place_moved(struct keyspace *keyspace, struct entry *entry)
{
    timing_moved(keyspace_index_of(keyspace, entry), entry, OWN_WORD);
    timing_moved(keyspace->collections, entry, MEMBERS_WORD);
}

void place_reshape(struct key *key, unsigned word_count, size_t value_len)
{
    struct keyspace *keyspace = writable(key);
    uintptr_t old_address = (uintptr_t)key->entry;
    key->entry = table_reshape(&keyspace->table, key->hash, key->entry, word_count, value_len);
    key->db->store->departures += (uintptr_t)key->entry != old_address;
    if ((uintptr_t)key->entry != old_address)
        place_moved(keyspace, key->entry);
}

char *place_splice(struct key *key, unsigned word_count, size_t offset, size_t old_len,
                   size_t new_len)
{
    size_t tail = entry_value_len(key->entry) - offset - old_len, total = offset + new_len + tail;
    if (new_len >= old_len)
        place_reshape(key, word_count, total);
    if (new_len != old_len && tail) {
        char *start = entry_data(key->entry) + offset;
        memmove(start + new_len, start + old_len, tail);
    }
    if (new_len < old_len)
        place_reshape(key, word_count, total);
    return entry_data(key->entry) + offset;
}

static void set_word(struct key *key, ebuckets *index, enum word word, uint64_t deadline)
{
    if (deadline != NO_DEADLINE && key->entry->word_count <= word)
        place_reshape(key, word + 1, entry_value_len(key->entry));
    timing_set(index, key->entry, word, deadline);
    db_expect(key->db, deadline);
}

void place_deadline(struct key *key, uint64_t deadline)
{
    struct keyspace *keyspace = writable(key);
    uint64_t old = timing_get(key->entry, OWN_WORD);
    if (deadline == old)
        return;
    if (old != NO_DEADLINE) {
        keyspace->timed_keys--;
        keyspace->deadline_sum -= old;
    }
    if (deadline != NO_DEADLINE) {
        keyspace->timed_keys++;
        keyspace->deadline_sum += deadline;
    }
    set_word(key, keyspace_index_of(keyspace, key->entry), OWN_WORD, deadline);
}

void place_members_deadline(struct key *key, uint64_t earliest)
{
    if (key->entry->has_timed_members != (earliest != NO_DEADLINE)) {
        uint64_t own = timing_get(key->entry, OWN_WORD);
        place_deadline(key, NO_DEADLINE);
        key->entry->has_timed_members = earliest != NO_DEADLINE;
        place_deadline(key, own);
    }
    set_word(key, writable(key)->collections, MEMBERS_WORD, earliest);
}

size_t place_discard_due(struct db *db, uint64_t deadline, size_t most, entry_visitor *visit,
                         void *context)
{
    struct keyspace *keyspace = &db->keyspace;
    struct entry *entries[TABLE_BATCH];
    size_t count = timing_pop(keyspace->keys[0], deadline, entries, most);
    count += timing_pop(keyspace->keys[1], deadline, entries + count, most - count);
    keyspace->timed_keys -= count;
    keyspace->deadline_sum -= (__uint128_t)deadline * count;
    table_remove_batch(&keyspace->table, entries, count);
    db->store->departures++;
    for (size_t i = 0; i < count; i++) {
        visit(entries[i], context);
        timing_set(keyspace->collections, entries[i], MEMBERS_WORD, NO_DEADLINE);
        graveyard_release(&db->store->graveyard, entries[i]);
    }
    return count;
}
