/* The tree against a sorted array, through growth and shrinkage of several shapes. */
#include "suite.h"

#include "base/chance.h"
#include "base/memory.h"
#include "base/number.h"
#include "ds/order_tree.h"

enum { MOST = 14000 }; /* enough for three levels of branches */
enum shape { SCATTERED, TIED, RISING, FALLING, SHAPES };

struct item {
    double score;
    struct entry *entry;
};

struct model {
    struct order_tree tree;
    struct chance chance;
    struct item items[MOST];
    size_t count;
    int64_t serial;
};

static size_t count_before(const struct model *model, const struct order_bound *bound)
{
    size_t low = 0, high = model->count;
    while (low < high) {
        const struct item *middle = &model->items[(low + high) / 2];
        if (order_precedes(middle->score, entry_name(middle->entry), bound))
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return low;
}

static void insert(struct model *model, enum shape shape)
{
    char space[I64_TEXT_MAX];
    struct bytes name = format_i64(space, ++model->serial);
    double score = shape == RISING ? (double)model->serial
                   : shape == FALLING
                       ? (double)-model->serial
                       : (double)chance_below(&model->chance, shape == TIED ? 3 : MOST);
    size_t at = count_before(model, &(struct order_bound){score, name, BY_BOTH});
    memmove(model->items + at + 1, model->items + at, (model->count++ - at) * sizeof(struct item));
    model->items[at] = (struct item){score, entry_new(name, 0, 0)};
    order_insert(&model->tree, score, model->items[at].entry);
}

static void remove_some(struct model *model)
{
    size_t anywhere = chance_below(&model->chance, model->count);
    size_t at = (size_t[]){0, anywhere, model->count - 1}[chance_below(&model->chance, 3)];
    struct order_run run = {{model->items[at].entry}, 1};
    if (chance_below(&model->chance, 8))
        order_remove(&model->tree, model->items[at].score, run.entries[0]);
    else
        order_take(&model->tree, at, min_u64(40, model->count - at), &run);
    for (size_t i = 0; i < run.count; i++) {
        assert_ptr_equal(run.entries[i], model->items[at + i].entry);
        entry_free(run.entries[i]);
    }
    model->count -= run.count;
    memmove(model->items + at, model->items + at + run.count,
            (model->count - at) * sizeof(struct item));
}

static void check_somewhere(struct model *model)
{
    size_t at = chance_below(&model->chance, model->count);
    struct item item = model->items[at];
    assert_int_equal(order_rank(&model->tree, item.score, item.entry), at);
    struct order_bound bound = {item.score, entry_name(item.entry), at % 3 ? BY_SCORE : BY_BOTH,
                                at % 2};
    assert_int_equal(order_count_before(&model->tree, &bound), count_before(model, &bound));

    bool downwards = at % 2;
    struct order_run run;
    order_read(&model->tree, at, 5, downwards, &run);
    assert_in_range(run.count, 1, 5);
    for (size_t i = 0; i < run.count; i++)
        assert_ptr_equal(run.entries[i],
                         model->items[(downwards ? at + 1 - run.count : at) + i].entry);
}

static void ranks_follow_every_change(void **state)
{
    (void)state;
    struct model *model = mem_zalloc(sizeof *model);
    order_init(&model->tree);
    unsigned tallest = 0;
    for (enum shape shape = 0; shape < SHAPES; shape++) {
        while (model->count < MOST) {
            if (model->count > 1 && !chance_below(&model->chance, 20))
                remove_some(model);
            insert(model, shape);
            check_somewhere(model);
        }
        tallest = (unsigned)max_u64(tallest, model->tree.height);
        for (; shape + 1 < SHAPES && model->count; remove_some(model))
            check_somewhere(model);
        assert_true(model->count || !model->tree.height);
    }
    assert_int_equal(tallest, 3);
    for (size_t i = 0; i < model->count; i++)
        entry_free(model->items[i].entry);
    assert_true(order_dismantle(&model->tree, 10));
    while (order_dismantle(&model->tree, 10))
        continue;
    mem_free(model);
}

SUITE(order_tree, cmocka_unit_test(ranks_follow_every_change))
