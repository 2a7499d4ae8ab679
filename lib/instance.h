/* The instance and its memory. */
#ifndef EB_INSTANCE_H
#define EB_INSTANCE_H

#include "layout.h"

/* A lower bound on every deadline, so that adds and the test for "nothing is due" need no case
 * for it. A real deadline of 0 is merely looked up each time. */
enum { EARLIEST_UNKNOWN = 0 };

/* Flags in the bits that an address leaves free. A 32-bit one has only two low bits to spare. */
#define HAS_ANNEX UINT64_C(1)
#define EMBEDDED UINT64_C(2)
#define WALKING (UINT64_C(1) << (sizeof(void *) == 8 ? 2 : 32))
#define TYPE_FLAGS (HAS_ANNEX | EMBEDDED | WALKING)

struct ebuckets {
    struct ref root;
    uint64_t earliest; /* of all that fill a slot: exact, EB_NONE or EARLIEST_UNKNOWN */
    uint64_t type;     /* the address of the type or the annex, with TYPE_FLAGS */
};

/* The path to the newest bucket. Under one TTL nearly every add goes there, and need not descend.
 * It is forgotten whenever a node is made or freed. */
struct shortcut {
    uint64_t first, span; /* the deadlines that it serves; none if `span` is 0 */
    size_t last;
    struct ref *path[DEPTH_MAX]; /* from below the root, which may move, to the bucket at `last` */
};

/* What small instances do without. It exists while the root is no leaf or a budget is set. */
struct annex {
    EBucketsType type; /* a copy, so that one pointer serves for both */
    const EBucketsType *original_type;
    size_t trie_bytes;
    uint64_t (*clock)(void *ctx);
    uint64_t budget;
    struct shortcut shortcut;
    size_t queued;
    uint64_t outbox[OUTBOX_SIZE]; /* words of removed items that still fill their slots */
};

static inline const EBucketsType *type_of(const ebuckets *eb)
{
    return (const EBucketsType *)(uintptr_t)(eb->type & ~TYPE_FLAGS);
}

static inline bool has_annex(const ebuckets *eb)
{
    return eb->type & HAS_ANNEX;
}

/* A walk holds pointers into the trie, so its callback may change nothing. */
static inline bool is_walking(const ebuckets *eb)
{
    return UNLIKELY(eb->type & WALKING);
}

static inline struct annex *annex_of(const ebuckets *eb)
{
    return (struct annex *)type_of(eb);
}

static inline size_t outbox_length(const ebuckets *eb)
{
    return has_annex(eb) ? annex_of(eb)->queued : 0;
}

bool eb_need_annex(ebuckets *eb);
void eb_drop_idle_annex(ebuckets *eb);

/* Allocates or resizes a block of the trie. Returns NULL, with the block intact, on failure. */
void *eb_resize(ebuckets *eb, void *block, size_t old_size, size_t size);
void eb_free(ebuckets *eb, void *block, size_t size);

/* Frees up to `blocks` of a subtree, leaves first, and returns how many more it could have freed.
 * The ref is all zeros once nothing is left. */
size_t eb_free_subtree(ebuckets *eb, struct ref *ref, size_t blocks);

#endif
