/* The promises in ebuckets.h that the oracle does not cover. */
#include "support.h"

#include <stdlib.h>
#include <string.h>

static void an_incomplete_type_is_refused(void)
{
    const EBucketsType incomplete[] = {
        {.getExpireMeta = by_accessors.getExpireMeta},
        {.setExpireMeta = by_accessors.setExpireMeta},
        {.reallocFn = heap_realloc},
        {.freeFn = heap_free},
    };
    EBucketsStorage storage;
    for (size_t i = 0; i < LENGTH(incomplete); i++)
        assert(!ebCreate(&incomplete[i]) && !ebInit(&storage, &incomplete[i]));
    assert(!ebCreate(NULL));
    ebDestroy(NULL);
}

static void creating_and_budgeting_report_no_memory(void)
{
    struct fixture f = fixture_new(1, 1);
    heap_fail(0, SIZE_MAX);
    assert(!ebCreate(&by_offset));
    assert(ebSetTimeBudget(f.eb, by_accessors.getExpireMeta, 1) == EB_NOMEM);
    assert(ebSetTimeBudget(f.eb, NULL, 0) == EB_OK);
    heap_fail(0, 0);
    fixture_free(f);
}

static void a_zeroed_type_uses_libc_and_the_first_word(void)
{
    static const EBucketsType type;
    uint64_t word = 0;
    ebuckets *eb = ebCreate(&type);
    assert(ebAdd(eb, &word, 5) == EB_OK && ebGetExpire(&type, &word) == rounded(5));
    assert(heap.blocks == 0);
    ebDestroy(eb);
    assert(word == 0);
}

static void the_word_need_not_be_aligned(void)
{
    static const EBucketsType type = {.metaOffset = 2};
    uint64_t room[2] = {0};
    char *item = (char *)room + 1;
    eItem popped;
    ebuckets *eb = ebCreate(&type);
    assert(ebAdd(eb, item, tick(0)) == EB_OK);
    assert(ebPopDue(eb, tick(0), &popped, 1) == 1 && popped == item);
    ebDestroy(eb);
}

static void a_deadline_out_of_range_changes_nothing(void)
{
    struct fixture f = fixture_new(1, 1);
    assert(ebAdd(f.eb, f.items, EB_MAX_EXPIRE + 1) == EB_RANGE);
    assert(ebAdd(f.eb, f.items, EB_NONE) == EB_RANGE);
    assert(ebNextExpire(f.eb) == tick(0));
    assert(ebAdd(f.eb, f.items, EB_MAX_EXPIRE) == EB_OK);
    assert(ebExpire(f.eb, EB_MAX_EXPIRE - 1, keep_going, NULL) == 0);
    assert(ebExpire(f.eb, UINT64_MAX, keep_going, NULL) == 1);
    assert(ebExpire(f.eb, UINT64_MAX, keep_going, NULL) == 0);
    assert(ebWalk(f.eb, UINT64_MAX, keep_going, NULL) == 0 && ebCountDue(f.eb, UINT64_MAX) == 0);
    fixture_free(f);
}

static void null_and_unscheduled_items_are_harmless(void)
{
    struct fixture f = fixture_new(1, 1);
    struct item idle = {0};
    assert(ebAdd(f.eb, NULL, 1) == EB_ADDRESS && ebMoved(f.eb, NULL) == EB_ADDRESS);
    assert(ebRemove(f.eb, NULL) == 0 && ebRemove(f.eb, &idle) == 0);
    assert(ebMoved(f.eb, &idle) == EB_OK);
    ebPrefetch(f.eb, &idle);

    eItem member_of_null = (eItem)offsetof(struct item, word);
    assert(ebAdd(f.eb, member_of_null, 1) == EB_ADDRESS && ebRemove(f.eb, member_of_null) == 0);
    assert(ebMoved(f.eb, member_of_null) == EB_ADDRESS);
    assert(ebGetExpire(&by_offset, NULL) == EB_NONE);
    ebPrefetch(f.eb, NULL);
    assert(ebSize(f.eb) == 1);
    fixture_free(f);
}

static void a_null_callback_or_array_loses_no_item(void)
{
    struct fixture f = fixture_new(1, 1);
    assert(ebExpire(f.eb, tick(0), NULL, NULL) == EB_ADDRESS);
    assert(ebExpireSome(f.eb, tick(0), 1, NULL, NULL) == 0);
    assert(ebPopDue(f.eb, tick(0), NULL, 1) == 0 && ebWalk(f.eb, tick(0), NULL, NULL) == 0);
    assert(ebSize(f.eb) == 1);
    fixture_free(f);
}

static int try_every_change(eItem item, void *eb)
{
    assert(ebWalk(eb, tick(1), keep_going, NULL) == 2); /* its end is not the outer walk's */
    assert(ebAdd(eb, item, tick(0)) == EB_BUSY && ebRemove(eb, item) == EB_BUSY);
    assert(ebExpire(eb, EB_NONE, keep_going, NULL) == EB_BUSY);
    assert(ebExpireSome(eb, EB_NONE, 1, keep_going, NULL) == 0);
    assert(ebPopDue(eb, EB_NONE, &item, 1) == 0 && ebSetTimeBudget(eb, NULL, 0) == EB_BUSY);
    assert(ebMoved(eb, item) == EB_OK && ebMoved(eb, NULL) == EB_BUSY);
    return EB_CONTINUE;
}

static void a_walk_refuses_changes_until_it_ends(void)
{
    for (size_t count = 2; count <= 2000; count *= 10) {
        struct fixture f = fixture_new(count, 1);
        assert(ebWalk(f.eb, EB_NONE, try_every_change, f.eb) == count);
        assert(ebRemove(f.eb, f.items) == 1 && ebSize(f.eb) == count - 1);
        fixture_free(f);
    }
}

#if UINTPTR_MAX > UINT32_MAX
#define TAG ((uintptr_t)0xab << 56)

static uint64_t get_tagged(const eItem item)
{
    return *(uint64_t *)((uintptr_t)item & ~TAG);
}

static void set_tagged(eItem item, uint64_t word)
{
    *(uint64_t *)((uintptr_t)item & ~TAG) = word;
}

static void a_tagged_pointer_needs_wide_slots(void)
{
    static const EBucketsType type = {.getExpireMeta = get_tagged, .setExpireMeta = set_tagged};
    uint64_t word = 0;
    eItem tagged = (eItem)((uintptr_t)&word | TAG);
    ebuckets *eb = ebCreate(&type);
    assert(ebAdd(eb, &word, 1) == EB_OK);
#ifdef EB_WIDE_SLOTS
    assert(ebMoved(eb, tagged) == EB_OK && ebAdd(eb, tagged, 2) == EB_OK);
    assert(ebRandom(eb, 0) == tagged);
#else
    assert(ebAdd(eb, tagged, 2) == EB_ADDRESS && ebSize(eb) == 1);
    assert(ebMoved(eb, tagged) == EB_ADDRESS && ebSize(eb) == 0 && word == 0);
#endif
    ebDestroy(eb);
}
#endif

static void precision_delays_by_less_than_a_bucket(void)
{
    struct fixture f = fixture_new(1, 1);
    for (uint64_t expire = EPOCH; expire < EPOCH + 100; expire++) {
        assert(ebAdd(f.eb, f.items, expire) == EB_OK);
        assert(ebExpire(f.eb, expire - 1, keep_going, NULL) == 0);
        assert(ebExpire(f.eb, expire + TICK - 1, keep_going, NULL) == 1);
    }
    fixture_free(f);
}

static int stop_at_third(eItem item, void *ctx)
{
    (void)ctx;
    return ((struct item *)item)->index == 2 ? EB_STOP : EB_CONTINUE;
}

static void the_item_that_stops_a_run_has_expired(void)
{
    struct fixture f = fixture_new(10, 1);
    assert(ebExpire(f.eb, tick(9), stop_at_third, NULL) == 3);
    assert(ebNextExpire(f.eb) == tick(3));
    fixture_free(f);
}

static uint64_t read_clock(void *ctx)
{
    return *(uint64_t *)ctx;
}

static int spend_one_unit(eItem item, void *ctx)
{
    (void)item;
    ++*(uint64_t *)ctx;
    return EB_CONTINUE;
}

static void the_time_budget_ends_each_run(void)
{
    struct fixture f = fixture_new(2000, 1);
    uint64_t clock = UINT64_MAX - 20; /* it may wrap */
    assert(ebSetTimeBudget(f.eb, read_clock, 40) == EB_OK);
    while (ebSize(f.eb) >= 48)
        assert(ebExpire(f.eb, EB_MAX_EXPIRE, spend_one_unit, &clock) == 48);
    assert(ebSetTimeBudget(f.eb, read_clock, 0) == EB_OK);
    assert(ebExpire(f.eb, EB_MAX_EXPIRE, spend_one_unit, &clock) == 16);
    assert(ebSetTimeBudget(f.eb, NULL, 0) == EB_OK);
    assert(ebExpire(f.eb, EB_MAX_EXPIRE, spend_one_unit, &clock) == 16 && heap.blocks == 1);
    fixture_free(f);
}

/* If the numbers below the size each pick a different item, a uniform number picks uniformly. */
static void every_item_is_picked_equally_often(void)
{
    enum { COUNT = 9000 };
    struct fixture f = fixture_new(COUNT, 0);
    for (size_t i = 0; i < COUNT; i += 3)
        assert(ebAdd(f.eb, &f.items[i], tick(i)) == EB_OK);
    for (size_t i = 0; i < COUNT; i += 5)
        assert(ebRemove(f.eb, &f.items[i]) == 1);

    static unsigned picks[COUNT];
    for (uint64_t random = 0; random < 2 * ebSize(f.eb); random++)
        picks[((struct item *)ebRandom(f.eb, random))->index]++;
    for (size_t i = 0; i < COUNT; i++)
        assert(picks[i] == (i % 5 ? 2 : 0));
    fixture_free(f);
}

static size_t size_from_index(const eItem item)
{
    return ((struct item *)item)->index;
}

static size_t size_if_scheduled(const eItem item)
{
    assert(((struct item *)item)->word);
    return 1;
}

/* A large instance puts removals off, and each query must be the one that catches up. */
static void no_query_sees_a_removed_item(void)
{
    static struct item items[20000];
    EBucketsType type = by_offset;
    type.itemSize = size_if_scheduled;
    ebuckets *eb = ebCreate(&type);
    for (size_t i = 0; i < LENGTH(items); i++)
        assert(ebAdd(eb, &items[i], tick(i)) == EB_OK);

    assert(ebRemove(eb, &items[0]) && ebRandom(eb, 0) != &items[0]);
    assert(ebRemove(eb, &items[1]));
    size_t usage = ebMemoryUsage(eb);
    assert(usage == heap.bytes + LENGTH(items) - 2);
    assert(ebRemove(eb, &items[2]) && ebNextExpire(eb) == tick(3));
    assert(ebRemove(eb, &items[3]) && ebCountDue(eb, tick(9)) == 6);
    assert(ebRemove(eb, &items[4]) && ebWalk(eb, tick(9), keep_going, NULL) == 5);
    assert(ebRemove(eb, &items[5]) && ebExpire(eb, tick(9), keep_going, NULL) == 4);
    ebDestroy(eb);
}

static void memory_usage_adds_the_items(void)
{
    static struct item items[5000];
    EBucketsType type = by_offset;
    type.itemSize = size_from_index;
    ebuckets *eb = ebCreate(&type);
    size_t total = 0;
    for (size_t i = 0; i < LENGTH(items); i++) {
        size_t reported = ebMemoryUsage(eb) - heap.bytes;
        assert(i <= 64 ? reported == total : reported <= total && reported > total * 0.95);
        items[i].index = i;
        total += i;
        assert(ebAdd(eb, &items[i], tick(i)) == EB_OK);
    }
    ebDestroy(eb);
}

static void an_embedded_instance_allocates_only_slots_and_may_move(void)
{
    static struct item items[2000];
    EBucketsStorage first, second;
    ebuckets *eb = ebInit(&first, &by_offset);
    assert(eb == (ebuckets *)&first && ebMemoryUsage(eb) == 0 && heap.blocks == 0);
    for (size_t i = 0; i < LENGTH(items); i++) {
        assert(ebAdd(eb, &items[i], tick(i)) == EB_OK);
        assert(i >= 4 || heap.bytes <= 32);
    }
    second = first;
    memset(&first, 0xff, sizeof first);
    eb = (ebuckets *)&second;
    assert(ebAdd(eb, &items[1999], tick(2000)) == EB_OK && ebCheck(eb) == EB_OK);
    assert(ebExpire(eb, tick(1995), keep_going, NULL) == 1996 && heap.blocks == 1);
    ebDestroy(eb);
}

static void free_unscheduled(eItem item)
{
    assert(((struct item *)item)->word == 0);
    heap_free(item);
}

static void destroy_frees_each_item_once(void)
{
    EBucketsType type = by_offset;
    type.freeItem = free_unscheduled;
    ebuckets *eb = ebCreate(&type);
    for (uint64_t i = 0; i < 3000; i++) {
        struct item *item = heap_realloc(NULL, sizeof *item);
        *item = (struct item){0};
        assert(ebAdd(eb, item, tick(i % 2 * i)) == EB_OK);
    }
    ebDestroy(eb);
    assert(heap.blocks == 0);
}

static void destroying_in_steps_is_bounded_and_ignores_the_items(void)
{
    enum { COUNT = 20000, STEP = 3 };
    struct fixture f = fixture_new(COUNT, 7);
    for (size_t i = 0; i < 2001; i++)
        assert(ebAdd(f.eb, &f.items[i * 9], tick(70)) == EB_OK);
    free(f.items);
    size_t blocks = heap.blocks;
    while (!ebDestroySome(f.eb, STEP))
        assert(heap.blocks == (blocks -= STEP));
    assert(blocks <= STEP + 2);
}

static size_t words_read;

static uint64_t get_counted(const eItem item)
{
    words_read++;
    return by_accessors.getExpireMeta(item);
}

static void no_call_reads_more_than_a_few_leaves(void)
{
    enum { COUNT = 100000, LIMIT = 4 * 1024 };
    static struct item items[COUNT];
    EBucketsType type = by_accessors;
    type.getExpireMeta = get_counted;
    ebuckets *eb = ebCreate(&type);
    uint64_t state = 1;
    for (size_t i = 0; i < 3 * COUNT; i++) {
        eItem item = &items[next_random(&state) % COUNT];
        uint64_t deadline = tick(i % 2 * next_random(&state) % 1000000);
        words_read = 0;
        if (i < 2 * COUNT)
            assert(ebAdd(eb, item, deadline) == EB_OK);
        else if (i % 3)
            ebRemove(eb, item);
        else
            ebPopDue(eb, EB_MAX_EXPIRE, &item, 1);
        if (i % 64 == 0)
            assert(ebCountDue(eb, deadline) <= COUNT && ebNextExpire(eb) >= EPOCH);
        assert(words_read <= LIMIT);
    }
    ebDestroy(eb);
}

static uintptr_t stack_start;

static uint64_t get_on_a_short_stack(const eItem item)
{
    assert(stack_start - (uintptr_t)__builtin_frame_address(0) < 24 * 1024);
    return by_accessors.getExpireMeta(item);
}

static void the_deepest_trie_needs_little_stack(void)
{
    enum { BITS = 52, PER_BIT = 1100 };
    static struct item items[BITS * PER_BIT];
    EBucketsType type = by_accessors;
    type.getExpireMeta = get_on_a_short_stack;
    stack_start = (uintptr_t)__builtin_frame_address(0);
    ebuckets *eb = ebCreate(&type);
    for (size_t i = 0; i < LENGTH(items); i++)
        assert(ebAdd(eb, &items[i], (UINT64_C(1) << i / PER_BIT) + i % 2) == EB_OK);
    for (size_t i = 0; i < LENGTH(items); i++) {
        if (i % 500 == 0)
            assert(ebCountDue(eb, EB_NONE) == ebWalk(eb, EB_NONE, keep_going, NULL));
        assert(ebRemove(eb, &items[i]) == 1);
    }
    ebDestroy(eb);
}

static struct {
    void *blocks[2048];
    size_t count;
} moved;

/* Moves a block the first time that it is offered. */
static void *move_once(void *block)
{
    for (size_t i = 0; i < moved.count; i++)
        if (moved.blocks[i] == block)
            return block;
    assert(moved.count < LENGTH(moved.blocks));
    return moved.blocks[moved.count++] = heap_move(block);
}

static void a_round_of_relocating_offers_every_block_a_few_at_a_time(void)
{
    const uint64_t strides[] = {0, 1, 37};
    for (size_t i = 0; i < LENGTH(strides); i++) {
        struct fixture f = fixture_new(20000, strides[i]);
        assert(ebRemove(f.eb, &f.items[7]) == 1);
        EBucketsCursor cursor = {0, 0};
        moved.count = 0;
        for (int is_done = 0; !is_done;) {
            size_t before = moved.count;
            is_done = ebRelocateSome(&f.eb, &cursor, move_once);
            assert(moved.count - before < 16);
        }
        assert(moved.count == heap.blocks && ebCheck(f.eb) == EB_OK);
        fixture_free(f);
    }
}

int main(void)
{
    RUN(an_incomplete_type_is_refused);
    RUN(creating_and_budgeting_report_no_memory);
    RUN(a_zeroed_type_uses_libc_and_the_first_word);
    RUN(the_word_need_not_be_aligned);
    RUN(a_deadline_out_of_range_changes_nothing);
    RUN(null_and_unscheduled_items_are_harmless);
    RUN(a_null_callback_or_array_loses_no_item);
    RUN(a_walk_refuses_changes_until_it_ends);
#if UINTPTR_MAX > UINT32_MAX
    RUN(a_tagged_pointer_needs_wide_slots);
#endif
    RUN(precision_delays_by_less_than_a_bucket);
    RUN(the_item_that_stops_a_run_has_expired);
    RUN(the_time_budget_ends_each_run);
    RUN(every_item_is_picked_equally_often);
    RUN(no_query_sees_a_removed_item);
    RUN(memory_usage_adds_the_items);
    RUN(an_embedded_instance_allocates_only_slots_and_may_move);
    RUN(destroy_frees_each_item_once);
    RUN(destroying_in_steps_is_bounded_and_ignores_the_items);
    RUN(a_round_of_relocating_offers_every_block_a_few_at_a_time);
    RUN(no_call_reads_more_than_a_few_leaves);
    RUN(the_deepest_trie_needs_little_stack);
}
