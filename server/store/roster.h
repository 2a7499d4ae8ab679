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
struct roster_item *roster_add(struct roster *roster, struct bytes name, double score);

/* For a loop that reads every name, when it is at `item`. */
enum { ROSTER_AHEAD = 8 };
static inline void roster_prefetch_ahead(const struct roster *roster, size_t item)
{
    if (item + ROSTER_AHEAD < roster->count)
        __builtin_prefetch(roster->items[item + ROSTER_AHEAD].name.data);
}

/* Brings the index up to date. An item that repeats an earlier one's name is merged into it. */
typedef void roster_merger(struct roster_item *kept, const struct roster_item *twin,
                           const void *context);
void roster_index(struct roster *roster, const struct chance *chance, roster_merger *merge,
                  const void *context);
/* Needs the index. Returns NULL if the name is absent. */
struct roster_item *roster_find(const struct roster *roster, const struct chance *chance,
                                struct bytes name);

/* Drops the items that have any other count of votes. */
void roster_keep(struct roster *roster, uint32_t votes);
/* Gives it the order of a collection of this type. It cannot be searched afterwards. */
void roster_sort(struct roster *roster, enum type type);

/* Makes a sorted roster the key's whole value, with no deadlines; an empty one deletes the key.
 * The names may be borrowed from the key itself, and are then gone. */
void roster_store(const struct roster *roster, struct key *key, enum type type);
