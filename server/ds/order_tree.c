#include "ds/order_tree.h"

#include "base/memory.h"
#include "base/number.h"

enum {
    SLOTS = ORDER_RUN_MAX, /* a leaf takes 512 bytes and a branch 1,024 */
    SPARSE = SLOTS / 3,
    MERGED_MAX = SLOTS - 4,
    LEVELS_MAX = 16,
};

struct link {
    struct order_node *node;
    size_t size; /* how many entries are below */
};

/* A branch's slot repeats the score and entry of the first slot below it. */
struct order_node {
    size_t count;
    double scores[SLOTS];
    struct entry *entries[SLOTS];
    struct link links[]; /* a leaf has none */
};

struct slot {
    double score;
    struct entry *entry;
    struct link link;
};

/* The way to a place in a leaf. Level 0 is the leaf's. */
struct path {
    struct order_node *nodes[LEVELS_MAX];
    size_t at[LEVELS_MAX];
};

/* ---- Nodes ---- */

static size_t node_size(unsigned level)
{
    return sizeof(struct order_node) + (level ? SLOTS * sizeof(struct link) : 0);
}

static struct order_node *node_new(unsigned level)
{
    return mem_alloc_lines((node_size(level) + CACHE_LINE - 1) / CACHE_LINE);
}

static size_t size_before(const struct order_node *node, size_t at, unsigned level)
{
    if (!level)
        return at;
    size_t size = 0;
    for (size_t i = 0; i < at; i++)
        size += node->links[i].size;
    return size;
}

static struct slot slot_for(struct order_node *node, unsigned level)
{
    return (struct slot){
        node->scores[0], node->entries[0], {node, size_before(node, node->count, level)}};
}

static void set_slot(struct order_node *node, size_t at, struct slot slot, unsigned level)
{
    node->scores[at] = slot.score;
    node->entries[at] = slot.entry;
    if (level)
        node->links[at] = slot.link;
}

/* After a change below a branch's slot, which now leads to `size` entries. */
static void follow_child(struct order_node *branch, size_t at, size_t size)
{
    struct order_node *child = branch->links[at].node;
    set_slot(branch, at, (struct slot){child->scores[0], child->entries[0], {child, size}}, 1);
}

static void copy_slots(struct order_node *to, size_t to_at, const struct order_node *from,
                       size_t from_at, size_t count, unsigned level)
{
    memmove(to->scores + to_at, from->scores + from_at, count * sizeof *to->scores);
    memmove(to->entries + to_at, from->entries + from_at, count * sizeof(void *));
    if (level)
        memmove(to->links + to_at, from->links + from_at, count * sizeof *to->links);
}

static void open_gap(struct order_node *node, size_t at, size_t count, unsigned level)
{
    copy_slots(node, at + count, node, at, node->count - at, level);
    node->count += count;
}

static void close_gap(struct order_node *node, size_t at, size_t count, unsigned level)
{
    node->count -= count;
    copy_slots(node, at, node, at + count, node->count - at, level);
}

/* Moves slots between neighbours until the left one has `left_count`. */
static void divide(struct order_node *left, struct order_node *right, size_t left_count,
                   unsigned level)
{
    if (left_count < left->count) {
        open_gap(right, 0, left->count - left_count, level);
        copy_slots(right, 0, left, left_count, left->count - left_count, level);
    } else {
        copy_slots(left, left->count, right, 0, left_count - left->count, level);
        close_gap(right, 0, left_count - left->count, level);
    }
    left->count = left_count;
}

/* ---- Searching ---- */

/* Free of branches on the data, which would be mispredicted half the time. */
static size_t scores_below(const struct order_node *node, double score)
{
    if (!node->count)
        return 0;
    size_t low = 0;
    for (size_t span = node->count; span > 1; span -= span / 2)
        low += (size_t)(node->scores[low + span / 2 - 1] < score) * (span / 2);
    return low + (node->scores[low] < score);
}

static size_t slots_before(const struct order_node *node, const struct order_bound *bound)
{
    size_t low = 0, high = node->count;
    if (bound->by & BY_SCORE) {
        high = low = scores_below(node, bound->score);
        while (high < node->count && node->scores[high] == bound->score)
            high++;
    }
    if (!(bound->by & BY_NAME))
        return bound->after ? high : low;
    for (size_t i = low; i < high; i++)
        entry_prefetch(node->entries[i]);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (bytes_compare(entry_name(node->entries[middle]), bound->name) < bound->after)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The higher levels are few enough to stay in cache. */
static struct order_node *child_at(const struct order_node *branch, size_t at, unsigned level)
{
    struct order_node *child = branch->links[at].node;
    if (level <= 2)
        mem_prefetch(child, node_size(level - 1));
    return child;
}

/* Leaves the place in the leaf to the caller. */
static struct order_node *find_leaf(const struct order_tree *tree, const struct order_bound *bound,
                                    struct path *path)
{
    struct order_node *node = tree->root;
    for (unsigned level = tree->height; level; level--) {
        path->nodes[level] = node;
        path->at[level] = max_u64(slots_before(node, bound), 1) - 1;
        node = child_at(node, path->at[level], level);
    }
    return path->nodes[0] = node;
}

static void find_bound(const struct order_tree *tree, const struct order_bound *bound,
                       struct path *path)
{
    path->at[0] = slots_before(find_leaf(tree, bound, path), bound);
}

static struct order_bound just_after(double score, const struct entry *entry)
{
    return (struct order_bound){score, entry_name(entry), BY_BOTH, true};
}

static void find_entry(const struct order_tree *tree, double score, const struct entry *entry,
                       struct path *path)
{
    struct order_bound bound = just_after(score, entry);
    const struct order_node *leaf = find_leaf(tree, &bound, path);
    size_t at = scores_below(leaf, score);
    while (leaf->entries[at] != entry)
        at++;
    path->at[0] = at;
}

static void find_rank(const struct order_tree *tree, size_t rank, struct path *path)
{
    struct order_node *node = tree->root;
    for (unsigned level = tree->height; level; level--) {
        size_t at = 0;
        while (rank >= node->links[at].size)
            rank -= node->links[at++].size;
        path->nodes[level] = node;
        path->at[level] = at;
        node = child_at(node, at, level);
    }
    path->nodes[0] = node;
    path->at[0] = rank;
}

static size_t rank_at(const struct order_tree *tree, const struct path *path)
{
    size_t rank = 0;
    for (unsigned level = 0; level <= tree->height; level++)
        rank += size_before(path->nodes[level], path->at[level], level);
    return rank;
}

size_t order_rank(const struct order_tree *tree, double score, const struct entry *entry)
{
    struct path path;
    find_entry(tree, score, entry, &path);
    return rank_at(tree, &path);
}

size_t order_count_before(const struct order_tree *tree, const struct order_bound *bound)
{
    struct path path;
    find_bound(tree, bound, &path);
    return rank_at(tree, &path);
}

static void read_run(const struct path *path, size_t most, bool downwards, struct order_run *run)
{
    const struct order_node *leaf = path->nodes[0];
    size_t at = path->at[0];
    run->count = min_u64(most, downwards ? at + 1 : leaf->count - at);
    for (size_t i = 0, first = downwards ? at + 1 - run->count : at; i < run->count; i++)
        entry_prefetch(run->entries[i] = leaf->entries[first + i]);
}

void order_read(const struct order_tree *tree, size_t rank, size_t most, bool downwards,
                struct order_run *run)
{
    struct path path;
    find_rank(tree, rank, &path);
    read_run(&path, most, downwards, run);
}

bool order_prefetch_step(struct order_tree *way, double score)
{
    if (!way->height)
        return false;
    way->root = child_at(way->root, max_u64(scores_below(way->root, score), 1) - 1, way->height);
    way->height--;
    return true;
}

/* ---- Moving ---- */

void order_replace(struct order_tree *tree, double score, const struct entry *entry,
                   struct entry *twin)
{
    struct path path;
    find_entry(tree, score, entry, &path);
    for (unsigned level = 0; level <= tree->height; level++)
        if (path.nodes[level]->entries[path.at[level]] == entry)
            path.nodes[level]->entries[path.at[level]] = twin;
}

bool order_compact(struct order_tree *tree, size_t count, struct bookmark *bookmark)
{
    if (bookmark->major >= count)
        return true;
    struct path path;
    find_rank(tree, bookmark->major, &path);
    bookmark->major += path.nodes[0]->count - path.at[0];
    for (unsigned level = 0; level < tree->height; level++)
        path.nodes[level + 1]->links[path.at[level + 1]].node = mem_compact(path.nodes[level]);
    tree->root = mem_compact(tree->root);
    return false;
}

/* ---- Growing ---- */

void order_init(struct order_tree *tree)
{
    *tree = (struct order_tree){node_new(0), 0};
}

/* A full node first gives its slots from `split_at` on to a new neighbour, which is returned. */
static struct order_node *add_slot(struct order_node *node, size_t at, struct slot slot,
                                   size_t split_at, unsigned level)
{
    struct order_node *right = NULL;
    if (node->count == SLOTS) {
        right = node_new(level);
        divide(node, right, split_at, level);
        if (at > split_at) {
            node = right;
            at -= split_at;
        }
    }
    open_gap(node, at, 1, level);
    set_slot(node, at, slot, level);
    return right;
}

static bool is_at_end(const struct order_tree *tree, const struct path *path)
{
    for (unsigned level = 0; level <= tree->height; level++)
        if (path->at[level] + (level > 0) < path->nodes[level]->count)
            return false;
    return true;
}

static void insert_at(struct order_tree *tree, const struct path *path, struct slot added)
{
    /* Scores are often times, which only rise: the nodes that they leave behind stay full. */
    size_t split_at = is_at_end(tree, path) ? SLOTS - 1 : SLOTS / 2;
    struct order_node *split = add_slot(path->nodes[0], path->at[0], added, split_at, 0);
    for (unsigned level = 1; level <= tree->height; level++) {
        struct order_node *branch = path->nodes[level];
        size_t at = path->at[level];
        struct slot slot = split ? slot_for(split, level - 1) : (struct slot){0};
        follow_child(branch, at, branch->links[at].size + 1 - slot.link.size);
        if (split)
            split = add_slot(branch, at + 1, slot, split_at, level);
    }
    if (split) {
        struct order_node *root = node_new(1);
        set_slot(root, root->count++, slot_for(tree->root, tree->height), 1);
        set_slot(root, root->count++, slot_for(split, tree->height), 1);
        *tree = (struct order_tree){root, tree->height + 1};
    }
}

void order_insert(struct order_tree *tree, double score, struct entry *entry)
{
    struct path path;
    struct order_bound bound = just_after(score, entry);
    find_bound(tree, &bound, &path);
    insert_at(tree, &path, (struct slot){score, entry});
}

void order_extend(struct order_tree *tree, double score, struct entry *entry)
{
    struct path path;
    struct order_node *node = tree->root;
    bool is_first = !node->count || score < node->scores[0];
    for (unsigned level = tree->height; level; level--) {
        path.nodes[level] = node;
        path.at[level] = is_first ? 0 : node->count - 1;
        node = node->links[path.at[level]].node;
    }
    path.nodes[0] = node;
    path.at[0] = is_first ? 0 : node->count;
    if (is_first || score > node->scores[node->count - 1])
        insert_at(tree, &path, (struct slot){score, entry});
    else
        order_insert(tree, score, entry);
}

/* ---- Shrinking ---- */

/* Merges or evens out the children at `at` and after it, which are of `level`. */
static void rebalance(struct order_node *branch, size_t at, unsigned level)
{
    struct order_node *left = branch->links[at].node, *right = branch->links[at + 1].node;
    size_t total = left->count + right->count;
    divide(left, right, total <= MERGED_MAX ? total : total / 2, level);
    set_slot(branch, at, slot_for(left, level), 1);
    if (right->count) {
        set_slot(branch, at + 1, slot_for(right, level), 1);
    } else {
        close_gap(branch, at + 1, 1, 1);
        mem_free(right);
    }
}

static void remove_at(struct order_tree *tree, const struct path *path, size_t count)
{
    close_gap(path->nodes[0], path->at[0], count, 0);
    for (unsigned level = 1; level <= tree->height; level++) {
        struct order_node *branch = path->nodes[level];
        size_t at = path->at[level];
        if (path->nodes[level - 1]->count < SPARSE)
            rebalance(branch, at - (at > 0), level - 1);
        else
            follow_child(branch, at, branch->links[at].size - count);
    }
    struct order_node *root = tree->root;
    if (tree->height && root->count == 1) {
        *tree = (struct order_tree){root->links[0].node, tree->height - 1};
        mem_free(root);
    }
}

void order_remove(struct order_tree *tree, double score, const struct entry *entry)
{
    struct path path;
    find_entry(tree, score, entry, &path);
    remove_at(tree, &path, 1);
}

void order_take(struct order_tree *tree, size_t rank, size_t most, struct order_run *run)
{
    struct path path;
    find_rank(tree, rank, &path);
    read_run(&path, most, false, run);
    remove_at(tree, &path, run->count);
}

bool order_dismantle(struct order_tree *tree, size_t nodes)
{
    while (nodes--) {
        struct order_node *parent = NULL, *node = tree->root;
        for (unsigned level = tree->height; level && node->count; level--) {
            parent = node;
            node = node->links[node->count - 1].node;
        }
        mem_free(node);
        if (!parent)
            return false;
        parent->count--;
    }
    return true;
}
