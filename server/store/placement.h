/* Inside the store: keeps a key's entry, the table and both indexes in step. Nothing here knows
 * what is dead, and only the record functions record. */
#pragma once

#include "store/key.h"

/* Gives an absent key an entry that is in no index. */
void place_entry(struct key *key, struct entry *entry);
/* Gives an absent key a new entry, with its value left to fill. */
void place_new(struct key *key, enum type type, unsigned word_count, size_t value_len);
/* Leaves the key absent, and returns its entry, which is in no index any more. */
struct entry *place_detach(struct key *key);
void place_discard(struct key *key);
/* Like place_entry, for a key that may be present. Its usage carries over, its deadline does not.
 */
void place_replace(struct key *key, struct entry *entry);

/* Tells the indexes of an entry's new address. */
void place_moved(struct keyspace *keyspace, struct entry *entry);
void place_reshape(struct key *key, unsigned word_count, size_t value_len);
/* Replaces `old_len` bytes at `offset` of the value with `new_len` to fill, and returns them. */
char *place_splice(struct key *key, unsigned word_count, size_t offset, size_t old_len,
                   size_t new_len);

void place_deadline(struct key *key, uint64_t deadline);
void place_members_deadline(struct key *key, uint64_t earliest);

/* Discards keys whose deadline is `deadline`, when none has an earlier, after showing each to
 * `visit`. Returns how many: up to `most`, which is at most TABLE_BATCH. */
size_t place_discard_due(struct db *db, uint64_t deadline, size_t most, entry_visitor *visit,
                         void *context);

static inline void record(const struct key *key, enum change_kind kind)
{
    struct changes *changes = &key->db->store->changes;
    changes_count(changes, kind);
    if (changes->wanted & KIND(kind))
        changes_add(changes, kind, key_type(key), key->db->number, key->name);
}

/* For a write whose event has its own name, whatever the command's are called. */
static inline void record_as(const struct key *key, enum change_kind kind, const char *label)
{
    struct changes *changes = &key->db->store->changes;
    const char *usual = changes->label;
    changes->label = label;
    record(key, kind);
    changes->label = usual;
}

static inline void record_member(const struct key *key, enum change_kind kind, struct bytes member)
{
    struct changes *changes = &key->db->store->changes;
    changes_count(changes, kind);
    if (changes->wanted & KIND(kind))
        changes_add_member(changes, kind, key_type(key), key->db->number, key->name, member);
}

/* For a key whose whole value, of `old_type`, gives way to one of `new_type`. */
static inline void record_overwrite(const struct key *key, enum type old_type, enum type new_type)
{
    if (old_type == TYPE_NONE)
        return;
    record(key, KEY_OVERWRITTEN);
    if (old_type != new_type)
        record(key, KEY_RETYPED);
}
