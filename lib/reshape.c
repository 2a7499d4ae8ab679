#include "reshape.h"

#include "batch.h"
#include "crowd.h"

static void set_shortcut(ebuckets *eb, uint64_t deadline)
{
    struct shortcut *shortcut = &annex_of(eb)->shortcut;
    size_t depth = 0;
    for (struct ref *ref = &eb->root; ref->kind == NODE; shortcut->path[depth++] = ref) {
        shortcut->span = UINT64_C(1) << ref->shift;
        ref = child_for(ref, deadline);
    }
    shortcut->first = deadline & ~(shortcut->span - 1);
    shortcut->last = depth - 1;
}

static void forget_shortcut(ebuckets *eb)
{
    annex_of(eb)->shortcut.span = 0;
}

/* ---- Growing ---- */

/* Makes an empty node around `deadline`, on the highest digit that has a differing bit. */
static bool new_node(ebuckets *eb, struct ref *ref, uint64_t deadline, uint64_t differing_bits)
{
    struct node *node = eb_resize(eb, NULL, 0, sizeof *node);
    if (!node)
        return false;
    forget_shortcut(eb);
    unsigned highest = 63 - (unsigned)__builtin_clzll(differing_bits);
    unsigned shift = highest - (highest - EB_BUCKET_KEY_PRECISION) % DIGIT_BITS;
    *node = (struct node){.base = deadline >> (shift + DIGIT_BITS) << (shift + DIGIT_BITS)};
    *ref = (struct ref){.node = node, .shift = (uint8_t)shift, .kind = NODE};
    return true;
}

static void mark_occupied(struct ref *parent, const struct ref *child)
{
    parent->node->occupied |= UINT32_C(1) << (child - parent->node->children);
}

/* Puts a node above a subtree that holds `inside` and cannot hold `outside`. */
static bool branch_above(ebuckets *eb, struct ref *ref, uint64_t inside, uint64_t outside)
{
    struct ref subtree = *ref;
    if (!new_node(eb, ref, inside, inside ^ outside))
        return false;
    ref->count = subtree.count;
    *child_for(ref, inside) = subtree;
    mark_occupied(ref, child_for(ref, inside));
    return true;
}

/* The two builders allocate everything before they rewrite the first word. */

static bool build_node(ebuckets *eb, struct ref *ref, const struct batch *batch)
{
    if (!new_node(eb, ref, batch->deadlines[0], batch->differing_bits))
        return false;
    uint16_t sizes[FANOUT] = {0};
    for (size_t i = 0; i < batch->count; i++)
        sizes[digit_of(ref, batch->deadlines[i])]++;
    for (size_t digit = 0; digit < FANOUT; digit++) {
        struct ref *child = &ref->node->children[digit];
        if (!sizes[digit])
            continue;
        if (!eb_leaf_resize(eb, child, sizes[digit]))
            return false;
        mark_occupied(ref, child);
    }

    const EBucketsType *type = type_of(eb);
    for (size_t i = 0; i < batch->count; i++) {
        struct ref *child = child_for(ref, batch->deadlines[i]);
        word_set(type, batch->items[i], leaf_put(child, batch->items[i], batch->deadlines[i]));
    }
    ref->count = (uint32_t)batch->count;
    return true;
}

static bool build_crowd(ebuckets *eb, struct ref *ref, struct batch *batch)
{
    uint64_t deadline = batch->deadlines[0];
    uint64_t *words = batch->deadlines; /* which are all the same, and so free for reuse */
    for (size_t i = 0; i < batch->count; i++) {
        if (i % CHUNK_SLOTS == 0 && !eb_crowd_push_chunk(eb, ref, deadline))
            return false;
        words[i] = crowd_push(ref, batch->items[i]);
    }
    for (size_t i = 0; i < batch->count; i++)
        word_set(type_of(eb), batch->items[i], words[i]);
    return true;
}

static void replace(ebuckets *eb, struct ref *ref, struct ref replacement)
{
    if (ref->kind == NODE)
        forget_shortcut(eb);
    eb_free_subtree(eb, ref, SIZE_MAX);
    *ref = replacement;
}

NOINLINE bool eb_burst(ebuckets *eb, struct ref *leaf)
{
    if (!eb_need_annex(eb))
        return false;
    struct batch batch;
    eb_batch_read(&batch, type_of(eb), leaf);

    struct ref built = {0};
    if (batch.differing_bits ? build_node(eb, &built, &batch) : build_crowd(eb, &built, &batch)) {
        replace(eb, leaf, built);
        return true;
    }
    eb_free_subtree(eb, &built, SIZE_MAX);
    eb_drop_idle_annex(eb);
    return false;
}

/* Gives an empty child its first block. Under one TTL the children fill from left to right, each
 * about as much as the last, so a new last child starts out like its neighbour. */
static bool open_child(ebuckets *eb, struct ref *parent, uint64_t deadline)
{
    struct ref *child = child_for(parent, deadline);
    bool follows_last = digit_of(parent, deadline) == 32u - __builtin_clz(parent->node->occupied);
    size_t expected = follows_last ? child[-1].count : 1;
    bool is_one_tick = parent->shift == EB_BUCKET_KEY_PRECISION;

    bool opened = is_one_tick && expected > LEAF_MAX
                      ? eb_crowd_push_chunk(eb, child, deadline)
                      : eb_leaf_resize(eb, child, expected < LEAF_MAX ? expected : LEAF_MAX);
    if (!opened)
        return false;
    mark_occupied(parent, child);
    if (follows_last)
        set_shortcut(eb, deadline);
    return true;
}

bool eb_make_room(ebuckets *eb, uint64_t deadline)
{
    struct ref *parent = NULL, *ref = &eb->root;
    for (; ref->kind == NODE; parent = ref, ref = child_for(ref, deadline)) {
        if (!node_covers(ref, deadline))
            return branch_above(eb, ref, ref->node->base, deadline);
    }
    if (ref->kind == CROWD) {
        if (ref->top->deadline != deadline)
            return branch_above(eb, ref, ref->top->deadline, deadline);
        return eb_crowd_push_chunk(eb, ref, deadline);
    }
    if (ref->kind == SORTED) {
        eb_leaf_stir(ref);
        return true;
    }
    if (ref->count == LEAF_MAX)
        return eb_burst(eb, ref);
    if (parent && !ref->block)
        return open_child(eb, parent, deadline);
    return eb_leaf_resize(eb, ref, ref->count + 1);
}

/* ---- Shrinking ---- */

/* Replaces a subtree with one leaf that just fits, or with nothing if it has no items. */
static NOINLINE bool merge(ebuckets *eb, struct ref *ref)
{
    struct ref leaf = {0};
    if (ref->count) {
        if (!eb_leaf_resize(eb, &leaf, ref->count))
            return false;
        struct batch batch;
        const EBucketsType *type = type_of(eb);
        eb_batch_read(&batch, type, ref);
        for (size_t i = 0; i < batch.count; i++)
            word_set(type, batch.items[i], leaf_put(&leaf, batch.items[i], batch.deadlines[i]));
    }
    replace(eb, ref, leaf);
    return true;
}

static bool shrink(ebuckets *eb, struct ref *ref)
{
    if (!is_leaf(ref) || !ref->count)
        return merge(eb, ref);
    eb_leaf_compact(type_of(eb), ref);
    return eb_leaf_resize(eb, ref, ref->count);
}

static void tidy(ebuckets *eb, struct ref *ref, uint64_t deadline)
{
    if ((is_wasteful(ref) && shrink(eb, ref)) || ref->kind != NODE)
        return;
    struct node *node = ref->node;
    struct ref *child = child_for(ref, deadline);
    tidy(eb, child, deadline);
    if (!child->block)
        node->occupied &= ~(UINT32_C(1) << digit_of(ref, deadline));

    bool has_one_child = !(node->occupied & (node->occupied - 1));
    if (has_one_child) {
        struct ref only_child = *first_child(ref, node->occupied);
        node->occupied = 0; /* so that the child is not freed with it */
        replace(eb, ref, only_child);
    }
}

void eb_tidy(ebuckets *eb, uint64_t deadline)
{
    tidy(eb, &eb->root, deadline);
    eb_drop_idle_annex(eb);
}
