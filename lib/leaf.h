/* A leaf is an array of slots. Removing leaves a hole, so that it touches no other item. */
#ifndef EB_LEAF_H
#define EB_LEAF_H

#include "instance.h"

extern const uint16_t eb_leaf_capacities[];

static inline size_t leaf_capacity(const struct ref *leaf)
{
    return eb_leaf_capacities[leaf->size_class];
}

static inline size_t leaf_bytes(const struct ref *leaf)
{
    return leaf_capacity(leaf) * sizeof(struct slot);
}

static inline bool leaf_has_room(const struct ref *leaf)
{
    return leaf->count < leaf_capacity(leaf);
}

/* Stores an item in an unordered leaf that has room, and returns the word it needs. */
static inline uint64_t leaf_put(struct ref *leaf, eItem item, uint64_t deadline)
{
    size_t index = leaf->count++;
    if (leaf->first_hole) {
        index = leaf->first_hole - 1;
        leaf->first_hole = (uint16_t)slot_get(&leaf->slots[index]);
    }
    slot_set(&leaf->slots[index], (uintptr_t)item);
    return leaf_word(deadline, index);
}

static inline void leaf_link_hole(struct ref *leaf, size_t index)
{
    slot_set(&leaf->slots[index], leaf->first_hole);
    leaf->first_hole = (uint16_t)(index + 1);
}

/* Moves a sorted leaf's end back to its last item. */
static inline void leaf_trim(struct ref *leaf)
{
    while (leaf->end && slot_is_hole(&leaf->slots[leaf->end - 1]))
        leaf->end--;
}

static inline void leaf_erase(struct ref *leaf, size_t index)
{
    leaf->count--;
    if (LIKELY(leaf->kind != SORTED)) {
        leaf_link_hole(leaf, index);
    } else {
        slot_set(&leaf->slots[index], 0);
        leaf_trim(leaf);
    }
}

/* Takes a sorted leaf's earliest item. Its word is left to the caller. */
static inline eItem leaf_pop(struct ref *leaf)
{
    eItem item = slot_item(&leaf->slots[--leaf->end]);
    leaf->count--;
    leaf_trim(leaf);
    return item;
}

/* Resizes a leaf, which may be empty but has no holes, to the smallest class that holds `count`
 * items. */
bool eb_leaf_resize(ebuckets *eb, struct ref *leaf, size_t count);

/* Lets a sorted leaf take items again. */
void eb_leaf_stir(struct ref *leaf);

/* Closes a leaf's holes, touching as few items as it can. */
void eb_leaf_compact(const EBucketsType *type, struct ref *leaf);

/* Compacts a leaf and puts its earliest item last. */
void eb_leaf_sort(const EBucketsType *type, struct ref *leaf);

#endif
