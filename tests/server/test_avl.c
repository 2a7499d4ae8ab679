/* The tree against an array of flags, and its height against the bound for AVL trees. */
#include "suite.h"

#include "base/chance.h"
#include "base/number.h"
#include "ds/avl.h"

enum { KEYS = 500 };

struct item {
    struct avl_node node;
    size_t key, subtree_size;
    bool is_in;
};

static int order(const void *key, const struct avl_node *node)
{
    return (int)*(const size_t *)key - (int)AVL_ITEM(node, struct item, node)->key;
}

static size_t balanced_height(const struct avl_node *node)
{
    if (!node)
        return 0;
    size_t front = balanced_height(node->children[FRONT]),
           back = balanced_height(node->children[BACK]);
    assert_in_range(front + 1, back, back + 2);
    return 1 + max_u64(front, back);
}

static void check_from(const struct avl *tree, const struct item *items, size_t key, enum end end)
{
    const struct avl_node *node = avl_seek(tree, &key, order, end), *last = NULL;
    for (; key < KEYS; key += end == BACK ? 1 : SIZE_MAX) {
        if (!items[key].is_in)
            continue;
        last = &items[key].node;
        assert_ptr_equal(node, last);
        node = avl_next(last, end);
    }
    assert_null(node);
    if (last)
        assert_ptr_equal(tree->ends[end], last);
}

static void random_changes_keep_order_and_balance(void **state)
{
    (void)state;
    struct chance chance = {.state = 1};
    struct item items[KEYS] = {0};
    struct avl tree = {0};
    size_t count = 0;
    for (size_t step = 0; step < 40 * KEYS; step++) {
        /* Phases of random changes, of filling in order and of emptying in order. */
        size_t phase = step / KEYS % 5, key = phase % 2 ? step % KEYS : chance_below(&chance, KEYS);
        struct item *item = &items[key];
        assert_ptr_equal(avl_find(&tree, &key, order), item->is_in ? &item->node : NULL);
        if (item->is_in && phase != 1) {
            avl_remove(&tree, &item->node);
            item->is_in = false;
            count--;
        } else if (!item->is_in && phase != 3) {
            *item = (struct item){.key = key, .is_in = true};
            avl_insert(&tree, &item->node, &key, order);
            count++;
        }
        assert_int_equal(tree.count, count);
        balanced_height(tree.root);
        check_from(&tree, items, chance_below(&chance, KEYS), step % 2 ? FRONT : BACK);
    }
}

static size_t subtree_size(const struct avl_node *node)
{
    return node ? AVL_ITEM(node, struct item, node)->subtree_size : 0;
}

static void add_up(struct avl_node *node)
{
    AVL_ITEM(node, struct item, node)->subtree_size =
        subtree_size(node->children[FRONT]) + 1 + subtree_size(node->children[BACK]);
}

static void cut_before(struct avl *tree, struct item *items, size_t key)
{
    size_t count = 0;
    for (size_t i = 0; i < key; i++)
        count += items[i].is_in;
    struct avl_node *cut = avl_cut(tree, avl_seek(tree, &key, order, BACK), count, add_up);
    for (size_t i = 0; i < key; i++) {
        if (items[i].is_in)
            assert_ptr_equal(avl_take_cut(&cut), &items[i].node);
        items[i].is_in = false;
    }
    assert_null(cut);
}

static void cuts_keep_balance_and_totals(void **state)
{
    (void)state;
    struct chance chance = {.state = 1};
    struct item items[KEYS] = {0};
    struct avl tree = {0};
    for (size_t step = 1; step < 100 * KEYS; step++) {
        size_t key = chance_below(&chance, KEYS);
        struct item *item = &items[key];
        if (step % 100 == 0) {
            cut_before(&tree, items, step % 300 ? key / 8 : key + 1);
            balanced_height(tree.root);
            check_from(&tree, items, 0, BACK);
            check_from(&tree, items, KEYS - 1, FRONT);
        } else if (item->is_in) {
            avl_summarise(avl_remove(&tree, &item->node), add_up);
            item->is_in = false;
        } else {
            *item = (struct item){.key = key, .is_in = true};
            avl_insert(&tree, &item->node, &key, order);
            avl_summarise(&item->node, add_up);
        }
        assert_int_equal(subtree_size(tree.root), tree.count);
    }
}

SUITE(avl, cmocka_unit_test(random_changes_keep_order_and_balance),
      cmocka_unit_test(cuts_keep_balance_and_totals))
