/* A list of members whose names are borrowed from collections: the result of set algebra or of a
 * range, on its way to a reply or to a key of its own. All zeroes is an empty roster. */
#pragma once

#include "store/key.h"
#include "store/member.h"

struct roster_item {
    struct bytes name;
    double score;
    uint32_t hash;  /* once the roster is indexed */
    uint32_t votes; /* the caller's; 0 at first */
};

struct roster {
    struct roster_item *items;
    size_t count, capacity;
    uint32_t *index; /* open addressing; an item's number from 1 */
    size_t index_size, indexed;
};

void roster_free(struct roster *roster);
void roster_reserve(struct roster *roster, size_t count);
/* The name must be absent. */
struct roster_item *roster_add(struct roster *roster, struct bytes name, double score);
/* Returns NULL if the name is absent, unless it `adds` that. The first search builds the index. */
struct roster_item *roster_find(struct roster *roster, const struct chance *chance,
                                struct bytes name, bool adds);
/* Drops the items that have any other count of votes. */
void roster_keep(struct roster *roster, uint32_t votes);
/* Gives it the order of a collection of this type. It cannot be searched afterwards. */
void roster_sort(struct roster *roster, enum type type);

/* Makes a sorted roster the key's whole value, with no deadlines; an empty one deletes the key.
 * The names may be borrowed from the key itself, and are then gone. */
void roster_store(const struct roster *roster, struct key *key, enum type type);
