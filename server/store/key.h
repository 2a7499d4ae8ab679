/* An open key: the only way to read or write one. Opening applies expiry, so whoever holds a key
 * never sees anything dead, and each write here records itself in the store's changes. */
#pragma once

#include "store/store.h"

/* Good for one command. Two that are open on the same name must not both be written. */
struct key {
    struct db *db;
    struct bytes name;
    uint64_t hash;
    struct entry *entry; /* NULL if the key is absent */
    /* Something dead is still in place: more members than one step removes, or anything while the
     * store hides the dead. Reads pass over it; a write must wait, and open the key again. */
    bool backlog;
};

uint64_t key_hash(const struct store *store, struct bytes name);
void key_open(struct key *key, struct db *db, struct bytes name, uint64_t hash);
/* The same, given what the table holds under that name. */
void key_open_entry(struct key *key, struct db *db, struct bytes name, uint64_t hash,
                    struct entry *entry);
/* The type of a live key, with no effect at all. */
enum type key_peek_type(const struct db *db, struct bytes name);
/* For eviction, and for OBJECT to show. */
void key_note_use(const struct key *key);
/* Counts a hit or a miss. */
void key_note_read(const struct key *key);

static inline enum type key_type(const struct key *key)
{
    return key->entry ? (enum type)key->entry->type : TYPE_NONE;
}

/* Whether the key is absent or of this type. */
static inline bool key_admits(const struct key *key, enum type type)
{
    return !key->entry || key->entry->type == type;
}

/* NO_DEADLINE also for an absent key. */
uint64_t key_deadline(const struct key *key);
/* Nothing that lives in the key, or the key itself, is dead until the clock has passed this. */
uint64_t key_next_deadline(const struct key *key);
/* The key must be present. NO_DEADLINE makes it last, and a deadline that has come deletes it. */
void key_set_deadline(struct key *key, uint64_t deadline);
/* Returns whether it was present. */
bool key_delete(struct key *key);

/* These replace `to`, which is another key, with the present key `from` and all its deadlines.
 * Within a database a transfer is a rename, and between two it is a move. */
void key_transfer(struct key *from, struct key *to);
void key_copy(const struct key *from, struct key *to);
/* For draft.c: `from` has the same name. */
void key_restore(struct key *from, struct key *to);
