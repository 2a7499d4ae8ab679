/* The index against the oracle. An argument asks for more seeds. */
#include "model.h"

#include <stdlib.h>

static uint64_t seeds = 24;

static void random_scripts_agree_with_the_oracle(void)
{
    for (uint64_t seed = 0; seed < seeds; seed++) {
        uint8_t bytes[1201];
        uint64_t state = seed;
        /* Most scripts repeat little, and so linger at the sizes where shapes change. */
        unsigned repeat_bits = 5 + seed % 12;
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)(next_random(&state) % (i % 4 == 2 ? repeat_bits : 256));
        run_script(bytes, sizeof bytes - seed / 12 % 2);
    }
}

static void items_fire_exactly_at_every_bucket_boundary(void)
{
    struct model *model = model_new(&by_offset);
    for (unsigned bit = 0; bit < 52; bit++) {
        for (uint64_t i = 0; i < 300; i++)
            model_add(model, (UINT64_C(1) << bit) - 1 + i % 3);
    }
    for (unsigned bit = 1; bit < 52; bit++) {
        for (uint64_t now = (UINT64_C(1) << bit) - 2; now <= (UINT64_C(1) << bit) + 1; now++) {
            model_check_count(model, now);
            model_expire(model, now, SIZE_MAX, NULL, NULL);
            model_check_next(model);
        }
    }
    model_free(model);
}

static void a_clock_that_steps_back_fires_nothing_early(void)
{
    struct model *model = model_new(&by_offset);
    for (uint64_t i = 0; i < 3000; i++)
        model_add(model, tick(1000 + i));
    model_expire(model, tick(2000), SIZE_MAX, NULL, NULL);
    model_add(model, tick(500));
    model_expire(model, tick(499), SIZE_MAX, NULL, NULL);
    assert(model->count == 2000);
    model_expire(model, tick(500), SIZE_MAX, NULL, NULL);
    assert(model->count == 1999);
    model_free(model);
}

/* Large enough for the outbox, with crowds among the leaves, and emptied through every size. */
static void a_large_index_shrinks_back_to_nothing(void)
{
    struct model *model = model_new(&by_offset);
    size_t empty_bytes = heap.bytes;
    uint64_t state = 1;
    for (uint64_t i = 24000; i--;)
        model_add(model, tick(i % 6000 < 1200 ? i / 6000 * 6000 : i));
    while (model->count) {
        model_remove(model,
                     model->count % 3 ? model->count - 1 : next_random(&state) % model->count);
        if (model->count % 1001 == 0) {
            model_check_all(model);
            assert(heap.bytes <= empty_bytes + 24 * model->count);
        }
    }
    model_free(model);
}

/* Grows, bursts, branches, stirs, shrinks and merges: every step that allocates. */
static void use_every_allocation(struct model *model)
{
    for (uint64_t i = 0; i < 1100; i++)
        model_add(model, tick(0));
    for (uint64_t i = 0; i < 1100; i++)
        model_add(model, tick(4096 + i / 8));
    model_add(model, tick(1 << 20));
    for (size_t i = 0; i < 200 && i < model->count; i++)
        model_reschedule(model, i, tick(2048 + i / 2));
    model_check_all(model);
    model_expire(model, tick(2048), SIZE_MAX, NULL, NULL);
    model_add(model, tick(2100));
    model_expire(model, tick(2060), SIZE_MAX, NULL, NULL);
    model_check_all(model);
    while (model->count > 3)
        model_remove(model, model->count / 2);
}

static void fail_each_allocation_in_turn(size_t failures_in_a_row)
{
    size_t nth = 0;
    for (bool reached = true; reached; nth++) {
        struct model *model = model_new(&by_offset);
        heap_fail(nth, failures_in_a_row);
        use_every_allocation(model);
        reached = heap.failures;
        model_free(model);
        heap_fail(0, 0);
    }
    assert(nth > 100);
}

static void any_one_allocation_may_fail(void)
{
    fail_each_allocation_in_turn(1);
}

static void memory_may_run_out_for_good_at_any_point(void)
{
    fail_each_allocation_in_turn(SIZE_MAX);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        seeds = strtoull(argv[1], NULL, 10);
    RUN(random_scripts_agree_with_the_oracle);
    RUN(items_fire_exactly_at_every_bucket_boundary);
    RUN(a_clock_that_steps_back_fires_nothing_early);
    RUN(a_large_index_shrinks_back_to_nothing);
    RUN(any_one_allocation_may_fail);
    RUN(memory_may_run_out_for_good_at_any_point);
}
