/* The heap alone. It is the real one in a sanitizer build too, where the server does without it. */
#include "suite.h"

#include "base/chance.h"
#include "base/heap.h"
#include "base/memory.h"
#include "base/number.h"

#include <sys/mman.h>
#include <unistd.h>

enum { BLOCKS = 100000 };

struct fixture {
    struct heap heap;
    struct chance chance;
    unsigned char *blocks[BLOCKS];
    size_t sizes[BLOCKS], used;
};

static int set_up(void **state)
{
    struct fixture *f = *state = mem_zalloc(sizeof *f);
    f->chance.state = 1;
    return 0;
}

static int tear_down(void **state)
{
    mem_free(*state);
    return 0;
}

static void take(struct fixture *f, size_t i, size_t size)
{
    f->blocks[i] = memset(heap_alloc(&f->heap, size), (int)(i % 251), size);
    f->sizes[i] = size;
    f->used += heap_size_class(size);
    assert_true(heap_owns(f->blocks[i]));
    assert_int_equal(heap_block_size(f->blocks[i]), heap_size_class(size));
    assert_int_equal((uintptr_t)f->blocks[i] % (size & -size), 0);
    assert_int_equal(f->heap.used, f->used);
}

static void give_back(struct fixture *f, size_t i)
{
    unsigned char *block = f->blocks[i];
    if (!block)
        return;
    assert_true(block[0] == i % 251 && !memcmp(block, block + 1, f->sizes[i] - 1));
    heap_free(&f->heap, block);
    f->used -= heap_size_class(f->sizes[i]);
    f->blocks[i] = NULL;
}

static void release_all(struct heap *heap)
{
    while (heap_give_back(heap))
        continue;
}

static void compact(struct fixture *f)
{
    heap_start_compacting(&f->heap);
    for (size_t i = 0; i < BLOCKS; i++) {
        unsigned char *old = f->blocks[i];
        if (old && heap_should_move(old)) {
            f->blocks[i] = memcpy(heap_alloc(&f->heap, f->sizes[i]), old, f->sizes[i]);
            heap_free(&f->heap, old);
        }
    }
    heap_stop_compacting(&f->heap);
    release_all(&f->heap);
}

static void sizes_waste_three_bytes_or_a_thirty_second(void **state)
{
    struct fixture *f = *state;
    for (size_t size = 1; size <= HEAP_BLOCK_MAX; size++) {
        assert_in_range(heap_size_class(size), size, max_u64(size + max_u64(3, size / 32), 8));
        take(f, 0, size);
        give_back(f, 0);
    }
    assert_false(heap_owns(f) || heap_owns(NULL));
}

static void blocks_keep_their_bytes_through_churn_and_compaction(void **state)
{
    struct fixture *f = *state;
    for (size_t step = 1; step <= 4 * BLOCKS; step++) {
        size_t i = chance_below(&f->chance, BLOCKS / 4);
        give_back(f, i);
        if (step / (BLOCKS / 2) % 2 == 0)
            take(f, i, 1 + chance_below(&f->chance, step % 64 ? 64 : HEAP_BLOCK_MAX));
        if (step % (BLOCKS / 4) == 0)
            compact(f);
    }
    for (size_t i = 0; i < BLOCKS; i++)
        give_back(f, i);
    release_all(&f->heap);
    assert_int_equal(f->heap.used, 0);
    assert_in_range(f->heap.held, 0, HEAP_PAGE_SIZE);
}

static size_t resident_bytes(void *start, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), total = 0;
    unsigned char flags[4096];
    assert_int_equal(mincore(start, size, flags), 0);
    for (size_t i = 0; i < size / page; i++)
        total += (flags[i] & 1) * page;
    return total;
}

static void one_pass_closes_the_holes_around_scattered_survivors(void **state)
{
    enum { SIZE = 48, SPAN = 2 * BLOCKS * SIZE / HEAP_PAGE_SIZE * HEAP_PAGE_SIZE };
    struct fixture *f = *state;
    for (size_t i = 0; i < BLOCKS; i++)
        take(f, i, SIZE);
    void *start = f->blocks[0];
    for (size_t i = 0; i < BLOCKS; i++)
        if (chance_below(&f->chance, 10))
            give_back(f, i);
    release_all(&f->heap);
    assert_true(resident_bytes(start, SPAN) > 9 * f->used);

    compact(f);
    assert_int_equal(f->heap.held, f->used);
    assert_in_range(resident_bytes(start, SPAN), f->used,
                    f->used + (size_t)sysconf(_SC_PAGESIZE) + SIZE);
}

#define HEAP_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

SUITE(heap, HEAP_TEST(sizes_waste_three_bytes_or_a_thirty_second),
      HEAP_TEST(blocks_keep_their_bytes_through_churn_and_compaction),
      HEAP_TEST(one_pass_closes_the_holes_around_scattered_survivors))
