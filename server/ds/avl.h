/* An ordered set of nodes that are embedded in their items: an AVL tree. Adding at the back and
 * removing a known node need no search. All zeroes is an empty tree. */
#pragma once

#include "ds/end.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct avl_node {
    struct avl_node *children[2];
    uintptr_t parent; /* its low bits tell which child is taller */
};

struct avl {
    struct avl_node *root, *ends[2];
    size_t count;
};

/* Negative, zero or positive as `key` is before, at or after the node. */
typedef int avl_order(const void *key, const struct avl_node *node);

/* The item of `type` whose `member` is `node`, or NULL for NULL. */
#define AVL_ITEM(node, type, member) ((type *)avl_item(node, offsetof(type, member)))

static inline void *avl_item(const struct avl_node *node, size_t offset)
{
    return node ? (char *)node - offset : NULL;
}

/* Makes `node` a child of `parent`, which has none on that side and is NULL in an empty tree. */
void avl_link(struct avl *tree, struct avl_node *node, struct avl_node *parent, enum end side);
/* Returns the lowest node that has lost one below it, or NULL. */
struct avl_node *avl_remove(struct avl *tree, struct avl_node *node);
/* Puts a copy of a node in its place. */
void avl_replace(struct avl *tree, const struct avl_node *node, struct avl_node *twin);
/* The neighbour towards `end`, or NULL. */
struct avl_node *avl_next(const struct avl_node *node, enum end end);

/* For items that keep totals of their subtrees: works out a node's from its children's. */
typedef void avl_summary(struct avl_node *node);
/* Renews the totals after a node was linked or altered, or after avl_remove returned it. */
void avl_summarise(struct avl_node *changed, avl_summary *summarise);

/* Takes out the `count` nodes that come before `first`, or all if that is NULL, without visiting
 * them. avl_take_cut hands them over one by one, until what was returned has become NULL. */
struct avl_node *avl_cut(struct avl *tree, struct avl_node *first, size_t count,
                         avl_summary *summarise);
struct avl_node *avl_take_cut(struct avl_node **cut);

static inline void avl_append(struct avl *tree, struct avl_node *node)
{
    avl_link(tree, node, tree->ends[BACK], BACK);
}

/* Goes behind any node that has an equal key. */
static inline void avl_insert(struct avl *tree, struct avl_node *node, const void *key,
                              avl_order *order)
{
    struct avl_node *parent = tree->ends[BACK];
    enum end side = BACK;
    if (parent && order(key, parent) < 0) {
        for (struct avl_node *at = tree->root; at; at = at->children[side]) {
            parent = at;
            side = order(key, at) < 0 ? FRONT : BACK;
        }
    }
    avl_link(tree, node, parent, side);
}

/* The node at `key`, or else the nearest from there towards `end`, or NULL. */
static inline struct avl_node *avl_seek(const struct avl *tree, const void *key, avl_order *order,
                                        enum end end)
{
    if (!tree->root)
        return NULL;
    int sign = order(key, tree->ends[FRONT]);
    if (sign <= 0)
        return !sign || end == BACK ? tree->ends[FRONT] : NULL;
    sign = order(key, tree->ends[BACK]);
    if (sign >= 0)
        return !sign || end == FRONT ? tree->ends[BACK] : NULL;
    struct avl_node *nearest = NULL;
    for (struct avl_node *at = tree->root; at; at = at->children[sign > 0]) {
        sign = order(key, at);
        if (!sign)
            return at;
        if ((sign < 0) == (end == BACK))
            nearest = at;
    }
    return nearest;
}

static inline struct avl_node *avl_find(const struct avl *tree, const void *key, avl_order *order)
{
    struct avl_node *node = avl_seek(tree, key, order, BACK);
    return node && !order(key, node) ? node : NULL;
}
