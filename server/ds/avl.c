#include "ds/avl.h"

#include <assert.h>

/* A node's tilt is the side of its taller child, or LEVEL. */
enum { LEVEL = 2, TILT_MASK = 3 };

static struct avl_node *parent_of(const struct avl_node *node)
{
    return (struct avl_node *)(node->parent & ~(uintptr_t)TILT_MASK);
}

static unsigned tilt_of(const struct avl_node *node)
{
    return node->parent & TILT_MASK;
}

static void set_tilt(struct avl_node *node, unsigned tilt)
{
    node->parent = (uintptr_t)parent_of(node) | tilt;
}

static enum end side_of(const struct avl_node *node)
{
    const struct avl_node *parent = parent_of(node);
    return parent && parent->children[BACK] == node ? BACK : FRONT;
}

/* Either node may be NULL. */
static void attach(struct avl *tree, struct avl_node *parent, enum end side, struct avl_node *child)
{
    *(parent ? &parent->children[side] : &tree->root) = child;
    if (child)
        child->parent = (uintptr_t)parent | tilt_of(child);
}

/* Puts `node` in its parent's place. */
static void lift(struct avl *tree, struct avl_node *node)
{
    struct avl_node *parent = parent_of(node);
    enum end side = side_of(node);
    attach(tree, parent_of(parent), side_of(parent), node);
    attach(tree, parent, side, node->children[other_end(side)]);
    attach(tree, node, other_end(side), parent);
}

/* For a node that is two levels taller on `side`. Returns the node that takes its place, which is
 * level if the subtree has become shorter. */
static struct avl_node *rebalance(struct avl *tree, struct avl_node *node, enum end side)
{
    struct avl_node *child = node->children[side];
    enum end other = other_end(side);
    assert(child);
    if (tilt_of(child) != other) {
        bool was_level = tilt_of(child) == LEVEL;
        lift(tree, child);
        set_tilt(node, was_level ? side : LEVEL);
        set_tilt(child, was_level ? other : LEVEL);
        return child;
    }
    struct avl_node *grandchild = child->children[other];
    assert(grandchild);
    lift(tree, grandchild);
    lift(tree, grandchild);
    set_tilt(node, tilt_of(grandchild) == side ? other : LEVEL);
    set_tilt(child, tilt_of(grandchild) == other ? side : LEVEL);
    set_tilt(grandchild, LEVEL);
    return grandchild;
}

/* For a node that has gained a level on `side`. */
static void heighten(struct avl *tree, struct avl_node *node, enum end side)
{
    for (; node && tilt_of(node) == LEVEL; node = parent_of(node)) {
        set_tilt(node, side);
        side = side_of(node);
    }
    if (node && tilt_of(node) == side)
        rebalance(tree, node, side);
    else if (node)
        set_tilt(node, LEVEL);
}

void avl_link(struct avl *tree, struct avl_node *node, struct avl_node *parent, enum end side)
{
    *node = (struct avl_node){.parent = LEVEL};
    attach(tree, parent, side, node);
    if (!tree->count++)
        tree->ends[FRONT] = tree->ends[BACK] = node;
    else if (tree->ends[side] == parent)
        tree->ends[side] = node;
    heighten(tree, parent, side);
}

struct avl_node *avl_next(const struct avl_node *node, enum end end)
{
    struct avl_node *next = node->children[end];
    if (next) {
        while (next->children[other_end(end)])
            next = next->children[other_end(end)];
        return next;
    }
    while ((next = parent_of(node)) && next->children[end] == node)
        node = next;
    return next;
}

/* For a node that has lost a level on `side`. */
static void shorten(struct avl *tree, struct avl_node *node, enum end side)
{
    while (node) {
        if (tilt_of(node) == other_end(side))
            node = rebalance(tree, node, other_end(side));
        else
            set_tilt(node, tilt_of(node) == LEVEL ? other_end(side) : LEVEL);
        if (tilt_of(node) != LEVEL)
            return;
        side = side_of(node);
        node = parent_of(node);
    }
}

struct avl_node *avl_remove(struct avl *tree, struct avl_node *node)
{
    for (enum end end = FRONT; end <= BACK; end++)
        if (tree->ends[end] == node)
            tree->ends[end] = avl_next(node, other_end(end));
    tree->count--;

    /* A node with two children gives its place to the next, which has at most one. */
    struct avl_node *leaving =
        node->children[FRONT] && node->children[BACK] ? avl_next(node, BACK) : node;
    struct avl_node *parent = parent_of(leaving);
    enum end side = side_of(leaving);
    attach(tree, parent, side, leaving->children[leaving->children[FRONT] ? FRONT : BACK]);
    if (leaving != node) {
        set_tilt(leaving, tilt_of(node));
        attach(tree, parent_of(node), side_of(node), leaving);
        attach(tree, leaving, FRONT, node->children[FRONT]);
        attach(tree, leaving, BACK, node->children[BACK]);
    }
    parent = parent == node ? leaving : parent;
    shorten(tree, parent, side);
    return parent;
}

void avl_replace(struct avl *tree, const struct avl_node *node, struct avl_node *twin)
{
    attach(tree, parent_of(node), side_of(node), twin);
    for (enum end end = FRONT; end <= BACK; end++) {
        attach(tree, twin, end, node->children[end]);
        if (tree->ends[end] == node)
            tree->ends[end] = twin;
    }
}

void avl_summarise(struct avl_node *changed, avl_summary *summarise)
{
    for (struct avl_node *node = changed, *below = NULL; node;
         below = node, node = parent_of(node)) {
        /* A rotation may have turned a node off the way to the root, but only by one step. */
        for (enum end side = FRONT; side <= BACK; side++)
            if (node->children[side] && node->children[side] != below)
                summarise(node->children[side]);
        summarise(node);
    }
}

static unsigned height_of(const struct avl_node *node)
{
    unsigned height = 0;
    for (; node; node = node->children[tilt_of(node) == BACK])
        height++;
    return height;
}

/* Makes the tree of what it has, then `node`, then the subtree behind that node. */
static void join(struct avl *tree, struct avl_node *node)
{
    struct avl_node *parts[] = {tree->root, node->children[BACK]}, *parent = NULL;
    enum end tall = height_of(parts[BACK]) > height_of(parts[FRONT]) ? BACK : FRONT;
    enum end low = other_end(tall);
    unsigned low_height = height_of(parts[low]);
    attach(tree, NULL, FRONT, parts[tall]);
    for (; parts[tall] && height_of(parts[tall]) > low_height + 1;
         parts[tall] = parent->children[low])
        parent = parts[tall];
    set_tilt(node, height_of(parts[tall]) > low_height ? tall : LEVEL);
    attach(tree, parent, low, node);
    attach(tree, node, FRONT, parts[FRONT]);
    attach(tree, node, BACK, parts[BACK]);
    heighten(tree, parent, low);
}

struct avl_node *avl_cut(struct avl *tree, struct avl_node *first, size_t count,
                         avl_summary *summarise)
{
    if (!first) {
        struct avl_node *all = tree->root;
        *tree = (struct avl){0};
        return all;
    }
    struct avl_node *cut = first->children[FRONT];
    *tree = (struct avl){.ends = {first, tree->ends[BACK]}, .count = tree->count - count};
    /* Up from `first`, each node goes to one side with its subtree on that side. */
    enum end came_from = FRONT;
    for (struct avl_node *node = first, *parent; node; node = parent) {
        bool is_kept = came_from == FRONT;
        parent = parent_of(node);
        came_from = side_of(node);
        if (is_kept) {
            join(tree, node);
            avl_summarise(node, summarise);
        } else {
            node->children[BACK] = cut;
            cut = node;
        }
    }
    return cut;
}

struct avl_node *avl_take_cut(struct avl_node **cut)
{
    struct avl_node *node = *cut;
    for (struct avl_node *front; (front = node->children[FRONT]); node = front) {
        node->children[FRONT] = front->children[BACK];
        front->children[BACK] = node;
    }
    *cut = node->children[BACK];
    return node;
}
