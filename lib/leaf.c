#include "leaf.h"

#include "batch.h"

/* Four sizes to a doubling, which are the size classes of the common allocators. */
#define FIT(bytes)                                                                                 \
    ((bytes) / sizeof(struct slot) < LEAF_MAX ? (bytes) / sizeof(struct slot) : LEAF_MAX)
#define DOUBLING(bytes)                                                                            \
    FIT((bytes) / 4 * 5), FIT((bytes) / 4 * 6), FIT((bytes) / 4 * 7), FIT((bytes)*2)

const uint16_t eb_leaf_capacities[] = {
    0,
    FIT(8),
    FIT(16),
    FIT(32),
    FIT(48),
    FIT(64),
    DOUBLING(64),
    DOUBLING(128),
    DOUBLING(256),
    DOUBLING(512),
    DOUBLING(1024),
    DOUBLING(2048),
    DOUBLING(4096),
};

bool eb_leaf_resize(ebuckets *eb, struct ref *leaf, size_t count)
{
    struct ref resized = *leaf;
    if (count < leaf_capacity(leaf))
        resized.size_class = 0;
    while (leaf_capacity(&resized) < count)
        resized.size_class++;
    resized.slots = eb_resize(eb, leaf->slots, leaf_bytes(leaf), leaf_bytes(&resized));
    if (!resized.slots)
        return false;
    *leaf = resized;
    return true;
}

void eb_leaf_stir(struct ref *leaf)
{
    size_t index = leaf->end;
    size_t holes = index - leaf->count;
    leaf->kind = STIRRED;
    leaf->first_hole = 0;
    while (holes) {
        if (slot_is_hole(&leaf->slots[--index])) {
            leaf_link_hole(leaf, index);
            holes--;
        }
    }
}

NOINLINE void eb_leaf_compact(const EBucketsType *type, struct ref *leaf)
{
    /* There are as many items at or beyond `count` as there are holes before it. */
    struct slot *slots = leaf->slots;
    uint16_t holes[LEAF_MAX];
    size_t moves = 0;
    for (size_t i = 0; i < leaf->count; i++) {
        holes[moves] = (uint16_t)i;
        moves += slot_is_hole(&slots[i]);
    }
    if (leaf->kind == SORTED && !moves)
        return;

    struct batch strays;
    eb_batch_read(&strays, type,
                  &(struct ref){.slots = slots + leaf->count, .count = (uint32_t)moves});
    for (size_t i = 0; i < moves; i++) {
        slot_set(&slots[holes[i]], (uintptr_t)strays.items[i]);
        word_set(type, strays.items[i], leaf_word(strays.deadlines[i], holes[i]));
    }
    leaf->kind = LEAF;
    leaf->first_hole = 0;
}

NOINLINE void eb_leaf_sort(const EBucketsType *type, struct ref *leaf)
{
    struct batch batch;
    uint16_t order[LEAF_MAX];
    eb_batch_read(&batch, type, leaf);
    eb_batch_order(&batch, order);

    struct slot *slots = leaf->slots;
    for (size_t i = 0; i < batch.count; i++) {
        eItem item = batch.items[order[i]];
        slot_set(&slots[i], (uintptr_t)item);
        word_set(type, item, leaf_word(batch.deadlines[order[i]], i));
    }
    leaf->kind = SORTED;
    leaf->end = (uint16_t)batch.count;
}
