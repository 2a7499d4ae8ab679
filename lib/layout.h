/* The index in memory: a burst trie on the bits of the deadline.
 *
 *   ebuckets        node: 32 time ranges       leaf: up to 1,024 items of one range
 *   +------+        +-----+-----+-----+        +------+------+------+------+
 *   | root |------->| ref | ref | ... |   .--->| item | hole | item |      |
 *   +------+        +--|--+--|--+-----+   |    +------+------+------+------+
 *                      |     '------------'
 *                      |     crowd: any number of items with one deadline
 *                      '---> top chunk ---> full chunk ---> full chunk
 *
 * Leaves and crowds are the buckets. An item's word leads back to its slot. */
#ifndef EB_LAYOUT_H
#define EB_LAYOUT_H

#include "ebuckets.h"

#include <stdbool.h>
#include <string.h>

#ifndef EB_BUCKET_KEY_PRECISION
#define EB_BUCKET_KEY_PRECISION 0
#endif
_Static_assert(EB_BUCKET_KEY_PRECISION >= 0 && EB_BUCKET_KEY_PRECISION <= 32,
               "EB_BUCKET_KEY_PRECISION must be from 0 to 32");

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))

enum {
    DIGIT_BITS = 5,
    FANOUT = 1 << DIGIT_BITS,
    DEPTH_MAX = 11,   /* nodes on a path: 52 bits, a digit each */
    LEAF_MAX = 1024,  /* bounds the work of every step */
    MERGE_MAX = 24,   /* a node or crowd this small becomes a leaf again */
    OUTBOX_SIZE = 32, /* removals applied at a time */
    PREFETCH_AHEAD = 96,
};

/* ---- Slots: an item's address or, below HOLE_LIMIT, a hole ---- */

enum { HOLE_LIMIT = 4096 };

#if defined(EB_WIDE_SLOTS) || UINTPTR_MAX == UINT32_MAX
#define SLOT_MAX UINTPTR_MAX
struct slot {
    uintptr_t value;
};

static inline uintptr_t slot_get(const struct slot *slot)
{
    return slot->value;
}

static inline void slot_set(struct slot *slot, uintptr_t value)
{
    slot->value = value;
}
#else
#define SLOT_MAX (((uintptr_t)1 << 48) - 1)
struct __attribute__((packed)) slot {
    uint32_t low;
    uint16_t high;
};

static inline uintptr_t slot_get(const struct slot *slot)
{
    return (uintptr_t)slot->high << 32 | slot->low;
}

static inline void slot_set(struct slot *slot, uintptr_t value)
{
    slot->low = (uint32_t)value;
    slot->high = (uint16_t)(value >> 32);
}
#endif

/* True for NULL, and for a member of a NULL struct. */
static inline bool is_null(const void *item)
{
    return (uintptr_t)item < HOLE_LIMIT;
}

static inline bool slot_can_hold(const void *item)
{
    return (uintptr_t)item - HOLE_LIMIT <= SLOT_MAX - HOLE_LIMIT;
}

static inline bool slot_is_hole(const struct slot *slot)
{
    return slot_get(slot) < HOLE_LIMIT;
}

static inline eItem slot_item(const struct slot *slot)
{
    return (eItem)slot_get(slot);
}

/* ---- The trie ---- */

enum kind {
    LEAF,    /* unordered; each hole holds the next one's index + 1 */
    STIRRED, /* the same, but it was sorted until an add came */
    SORTED,  /* a leaf with the earliest item last; its holes are not linked */
    CROWD,
    NODE,
};

/* Describes a subtree from within its parent, so that a leaf needs no header.
 * All zeros is an empty leaf. */
struct ref {
    union {
        void *block;
        struct slot *slots;
        struct chunk *top;
        struct node *node;
    };
    uint32_t count; /* items in the subtree */
    union {
        uint16_t first_hole; /* LEAF, STIRRED: index + 1, or 0 */
        uint16_t end;        /* SORTED, a CROWD's top chunk: one past the last item */
    };
    union {
        uint8_t size_class; /* leaves */
        uint8_t shift;      /* NODE: the position of the digit that picks a child */
    };
    uint8_t kind;
};

struct node {
    struct ref children[FANOUT];
    uint64_t base;     /* the bits above the digit, which every deadline in here shares */
    uint32_t occupied; /* a bit for each child that has a block */
};

enum { CHUNK_SLOTS = (1024 - sizeof(uint64_t) - 2 * sizeof(void *)) / sizeof(struct slot) };

struct chunk {
    uint64_t deadline;
    struct chunk *below;
    struct chunk *skip; /* from the nth chunk to the (n & (n - 1))th, counting from 1 */
    struct slot slots[CHUNK_SLOTS];
};

static inline bool is_leaf(const struct ref *ref)
{
    return ref->kind <= SORTED;
}

/* Whether the bucket's earliest item is its last. */
static inline bool is_ordered(const struct ref *bucket)
{
    return bucket->kind >= SORTED;
}

static inline unsigned digit_of(const struct ref *ref, uint64_t deadline)
{
    return (deadline >> ref->shift) % FANOUT;
}

static inline struct ref *child_for(const struct ref *ref, uint64_t deadline)
{
    return &ref->node->children[digit_of(ref, deadline)];
}

/* The earliest of the children that have a bit in `mask`. */
static inline struct ref *first_child(const struct ref *ref, uint32_t mask)
{
    return &ref->node->children[__builtin_ctz(mask)];
}

static inline bool node_covers(const struct ref *ref, uint64_t deadline)
{
    return (deadline ^ ref->node->base) >> ref->shift < FANOUT;
}

struct place {
    struct ref *bucket;
    struct ref *parent; /* NULL if the descent began at the bucket */
};

/* Follows the digits of `deadline` to a bucket, adding `delta` to each node's count. */
static inline struct place descend(struct ref *ref, uint64_t deadline, int delta)
{
    struct ref *parent = NULL;
    for (; ref->kind == NODE; ref = child_for(ref, deadline)) {
        ref->count += (uint32_t)delta;
        parent = ref;
    }
    return (struct place){ref, parent};
}

/* ---- The item's word ----
 *
 *   in a leaf    | deadline: 52                       | index + 1: 11 | 0 |
 *   in a crowd   | pointer tag: 8 | index: 8 | the chunk's address: 47 | 1 |   */

enum { IN_CROWD = 1, DEADLINE_SHIFT = 12, CROWD_INDEX_SHIFT = 48 };
#define CROWD_INDEX_BITS (UINT64_C(0xff) << CROWD_INDEX_SHIFT)

static inline uint64_t leaf_word(uint64_t deadline, size_t index)
{
    return deadline << DEADLINE_SHIFT | (index + 1) << 1;
}

static inline uint64_t leaf_word_deadline(uint64_t word)
{
    return word >> DEADLINE_SHIFT;
}

static inline size_t leaf_word_index(uint64_t word)
{
    return (word % (1 << DEADLINE_SHIFT) >> 1) - 1;
}

static inline uint64_t crowd_word(const struct chunk *chunk, size_t index)
{
    return (uintptr_t)chunk | (uint64_t)index << CROWD_INDEX_SHIFT | IN_CROWD;
}

static inline struct chunk *crowd_word_chunk(uint64_t word)
{
    return (struct chunk *)(uintptr_t)(word & ~(CROWD_INDEX_BITS | IN_CROWD));
}

static inline struct slot *crowd_word_slot(uint64_t word)
{
    return &crowd_word_chunk(word)->slots[(word & CROWD_INDEX_BITS) >> CROWD_INDEX_SHIFT];
}

static inline uint64_t word_deadline(uint64_t word)
{
    return word & IN_CROWD ? crowd_word_chunk(word)->deadline : leaf_word_deadline(word);
}

static inline struct slot *slot_named_by(const struct ref *ref, uint64_t word)
{
    if (word & IN_CROWD)
        return crowd_word_slot(word);
    while (ref->kind == NODE)
        ref = child_for(ref, leaf_word_deadline(word));
    return &ref->slots[leaf_word_index(word)];
}

static inline uint64_t word_get(const EBucketsType *type, eItem item)
{
    if (UNLIKELY(type->getExpireMeta))
        return type->getExpireMeta(item);
    uint64_t word;
    memcpy(&word, (char *)item + type->metaOffset, sizeof word);
    return word;
}

static inline void word_set(const EBucketsType *type, eItem item, uint64_t word)
{
    if (UNLIKELY(type->getExpireMeta))
        type->setExpireMeta(item, word);
    else
        memcpy((char *)item + type->metaOffset, &word, sizeof word);
}

/* Inlined by force, or GCC finds that it has no effect and drops the call. */
static ALWAYS_INLINE void word_prefetch(const EBucketsType *type, const void *item)
{
    __builtin_prefetch((const void *)((uintptr_t)item + type->metaOffset), 1);
}

#endif
