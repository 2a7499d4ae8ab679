/* Entries in order of a score, then of their names: a B+ tree whose branches count what is below
 * them, so that ranks take O(log n). Nodes hold the scores, and only a tie reads an entry. The
 * entries stay the caller's, and move only through order_replace. */
#pragma once

#include "ds/bookmark.h"
#include "ds/entry.h"

struct order_tree {
    struct order_node *root;
    unsigned height; /* 0 while the root is a leaf */
};

/* A place between entries: just before those that equal it, or just after. */
struct order_bound {
    double score;
    struct bytes name;
    enum { BY_SCORE = 1, BY_NAME = 2, BY_BOTH = BY_SCORE | BY_NAME } by;
    bool after;
};

static inline bool order_precedes(double score, struct bytes name, const struct order_bound *bound)
{
    if (bound->by & BY_SCORE && score != bound->score)
        return score < bound->score;
    return (bound->by & BY_NAME ? bytes_compare(name, bound->name) : 0) < bound->after;
}

void order_init(struct order_tree *tree);
/* Frees about `nodes` nodes, and reads no entry. Returns false once the tree is gone; until then
 * it is of no other use. */
bool order_dismantle(struct order_tree *tree, size_t nodes);

void order_insert(struct order_tree *tree, double score, struct entry *entry);
/* The same, but with no search for a score beyond either end. */
void order_extend(struct order_tree *tree, double score, struct entry *entry);
/* These two take an entry that is present, with the score that it was given. */
void order_remove(struct order_tree *tree, double score, const struct entry *entry);
size_t order_rank(const struct order_tree *tree, double score, const struct entry *entry);
/* Puts a copy of an entry in its place. */
void order_replace(struct order_tree *tree, double score, const struct entry *entry,
                   struct entry *twin);
/* Compacts the nodes on the way to one leaf. Returns true once all `count` entries are behind. */
bool order_compact(struct order_tree *tree, size_t count, struct bookmark *bookmark);

size_t order_count_before(const struct order_tree *tree, const struct order_bound *bound);

/* Neighbours in ascending order, already on their way into cache. */
enum { ORDER_RUN_MAX = 31 };
struct order_run {
    struct entry *entries[ORDER_RUN_MAX];
    size_t count;
};

/* Reads from 1 to `most` entries: those that start at `rank`, or with `downwards` end there. */
void order_read(const struct order_tree *tree, size_t rank, size_t most, bool downwards,
                struct order_run *run);
/* Takes out from 1 to `most` entries that start at `rank`. */
void order_take(struct order_tree *tree, size_t rank, size_t most, struct order_run *run);

/* Brings the way to a score into cache, a level at a time, so that the misses of several ways
 * overlap. `way` starts as a copy of the tree. Returns false if it was at its leaf already. */
bool order_prefetch_step(struct order_tree *way, double score);
