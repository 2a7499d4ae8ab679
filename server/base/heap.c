#include "base/heap.h"

#include "base/allocator.h"
#include "base/hints.h"
#include "base/number.h"

#include <assert.h>
#include <stdatomic.h>
#include <string.h>

enum {
    ADDRESS_BITS = 48,
    REGION_BITS = 25,
    REGION_SIZE = 1 << REGION_BITS,
    REGION_PAGES = REGION_SIZE / HEAP_PAGE_SIZE,
    STEP_BITS = 5,
    FINEST_STEP_BITS = 2,
    SPARSE_DIVISOR = 32,
    WORTH_RELEASING = 4096,
    RECENT_MAX = 32,
    TOUCHED_AT_ONCE = 64 * 1024,
};

enum page_state { UNUSED, CURRENT, DENSE, SPARSE };

struct page {
    _Alignas(64) void *holes; /* each starts with the address of the next */
    struct pool *pool;
    uint32_t block_size, live;
    uint32_t sparse_at;       /* with this many blocks or fewer */
    uint32_t carved, touched; /* bytes from its start; those touched are resident */
    enum page_state state;
    LIST_ENTRY(page) link;
};

/* It takes the place of its first page. */
struct region {
    struct page pages[REGION_PAGES];
    struct region *older;
};

/* A bit for each place that a region could have. Only the words that are set take memory. */
static _Atomic uint64_t regions[((size_t)1 << (ADDRESS_BITS - REGION_BITS)) / 64];

bool heap_owns(const void *address)
{
    size_t number = (uintptr_t)address % ((size_t)1 << ADDRESS_BITS) >> REGION_BITS;
    return atomic_load_explicit(&regions[number / 64], memory_order_relaxed) >> number % 64 & 1;
}

static struct region *region_of(const void *address)
{
    return (struct region *)((uintptr_t)address & -(uintptr_t)REGION_SIZE);
}

static struct page *page_of(const void *block)
{
    return &region_of(block)->pages[(uintptr_t)block / HEAP_PAGE_SIZE % REGION_PAGES];
}

static char *start_of(const struct page *page)
{
    struct region *region = region_of(page);
    return (char *)region + (page - region->pages) * HEAP_PAGE_SIZE;
}

static unsigned step_bits(size_t size)
{
    size_t at_least = (size_t)1 << (STEP_BITS + FINEST_STEP_BITS);
    return 63 - STEP_BITS - (unsigned)__builtin_clzll((size - 1) | at_least);
}

size_t heap_size_class(size_t size)
{
    return size <= sizeof(void *) ? sizeof(void *)
                                  : ((size - 1) | (((size_t)1 << step_bits(size)) - 1)) + 1;
}

static struct pool *pool_for(struct heap *heap, size_t size)
{
    size = size < sizeof(void *) ? sizeof(void *) : size;
    unsigned bits = step_bits(size);
    return &heap->pools[((size_t)(bits - FINEST_STEP_BITS) << STEP_BITS) + ((size - 1) >> bits)];
}

size_t heap_block_size(const void *block)
{
    return page_of(block)->block_size;
}

/* ---- Pages ---- */

static bool add_region(struct heap *heap)
{
    struct region *region = allocator_map(REGION_SIZE);
    if (!region)
        return false;
    size_t number = (uintptr_t)region >> REGION_BITS;
    regions[number / 64] |= (uint64_t)1 << number % 64;
    region->older = heap->newest;
    heap->newest = region;
    for (size_t i = REGION_PAGES - 1; i; i--)
        LIST_INSERT_HEAD(&heap->released, &region->pages[i], link);
    return true;
}

static struct page *take_unused(struct heap *heap, struct pool *pool, size_t block_size)
{
    if (LIST_EMPTY(&heap->empty) && LIST_EMPTY(&heap->released) && !add_region(heap))
        return NULL;
    struct page *page = LIST_FIRST(LIST_EMPTY(&heap->empty) ? &heap->released : &heap->empty);
    assert(page);
    LIST_REMOVE(page, link);
    uint32_t capacity = (uint32_t)(HEAP_PAGE_SIZE / block_size);
    page->pool = pool;
    page->block_size = (uint32_t)block_size;
    page->sparse_at = capacity - 1 - capacity / SPARSE_DIVISOR;
    return page;
}

static void leave_sparse(struct page *page)
{
    LIST_REMOVE(page, link);
    page->pool->sparse_blocks -= page->live;
}

/* Files a page that is not current by how full it is. */
static NOINLINE void file_page(struct heap *heap, struct page *page)
{
    if (page->state == SPARSE)
        leave_sparse(page);
    page->state = !page->live ? UNUSED : page->live <= page->sparse_at ? SPARSE : DENSE;
    if (page->state == UNUSED) {
        LIST_INSERT_HEAD(&heap->empty, page, link);
    } else if (page->state == SPARSE) {
        LIST_INSERT_HEAD(&page->pool->sparse, page, link);
        page->pool->sparse_blocks += page->live;
    }
}

static void retire_current(struct heap *heap, struct pool *pool)
{
    if (pool->current)
        file_page(heap, pool->current);
    pool->current = NULL;
}

static NOINLINE struct page *next_page(struct heap *heap, struct pool *pool, size_t block_size)
{
    pool->has_filled_a_page |= pool->current != NULL;
    retire_current(heap, pool);
    struct page *page = LIST_FIRST(&pool->sparse);
    /* Too few blocks to fill a page go to the start of a new one, which leaves no holes. */
    if (page && (!heap->is_compacting || pool->sparse_blocks >= HEAP_PAGE_SIZE / block_size))
        leave_sparse(page);
    else if (!(page = take_unused(heap, pool, block_size)))
        return NULL;
    page->state = CURRENT;
    return pool->current = page;
}

/* ---- Blocks ---- */

static bool has_room(const struct page *page)
{
    return page && (page->holes || page->carved + page->block_size <= HEAP_PAGE_SIZE);
}

static void touch(struct heap *heap, struct page *page)
{
    uint32_t end = page->carved;
    /* One call costs less than a fault for each of the system's pages. */
    if (page->pool->has_filled_a_page) {
        uint32_t usable = HEAP_PAGE_SIZE - HEAP_PAGE_SIZE % page->block_size;
        end = (uint32_t)min_u64(((end - 1) | (TOUCHED_AT_ONCE - 1)) + 1, usable);
        allocator_touch(start_of(page) + page->touched, end - page->touched);
    }
    heap->held += end - page->touched;
    page->touched = end;
}

static void *carve(struct heap *heap, struct page *page)
{
    char *block = start_of(page) + page->carved;
    page->carved += page->block_size;
    if (page->carved > page->touched)
        touch(heap, page);
    return block;
}

static void push(void **list, void *block)
{
    memcpy(block, (void *)list, sizeof *list);
    *list = block;
}

static void *pop(void **list)
{
    void *block = *list;
    memcpy((void *)list, block, sizeof *list);
    return block;
}

static NOINLINE void *take_from_page(struct heap *heap, struct pool *pool, size_t block_size)
{
    struct page *page = pool->current;
    if (!has_room(page) && !(page = next_page(heap, pool, block_size)))
        return NULL;
    page->live++;
    if (!page->holes)
        return carve(heap, page);
    void *block = pop(&page->holes);
    __builtin_prefetch(page->holes, 1);
    return block;
}

void *heap_alloc(struct heap *heap, size_t size)
{
    struct pool *pool = pool_for(heap, size);
    size_t block_size = heap_size_class(size);
    void *block;
    if (pool->recent) {
        pool->recent_count--;
        block = pop(&pool->recent);
    } else if (!(block = take_from_page(heap, pool, block_size))) {
        return NULL;
    }
    heap->used += block_size;
    return block;
}

static NOINLINE void return_to_page(struct heap *heap, void *block)
{
    struct page *page = page_of(block);
    page->pool->sparse_blocks -= page->state == SPARSE;
    if (--page->live) {
        push(&page->holes, block);
    } else {
        page->holes = NULL;
        page->carved = 0;
    }
    if (page->state == DENSE ? page->live <= page->sparse_at : page->state == SPARSE && !page->live)
        file_page(heap, page);
}

void heap_free(struct heap *heap, void *block)
{
    const struct page *page = page_of(block);
    struct pool *pool = page->pool;
    assert(page->live && page->holes != block && pool->recent != block);
    heap->used -= page->block_size;
    if (pool->recent_count == RECENT_MAX || heap->is_compacting) {
        return_to_page(heap, block);
    } else {
        pool->recent_count++;
        push(&pool->recent, block);
    }
}

/* ---- Giving memory back ---- */

static void return_recent(struct heap *heap)
{
    for (struct pool *pool = heap->pools; pool < heap->pools + HEAP_SIZE_COUNT; pool++)
        for (; pool->recent; pool->recent_count--)
            return_to_page(heap, pop(&pool->recent));
}

void heap_start_compacting(struct heap *heap)
{
    return_recent(heap);
    heap->is_compacting = true;
    for (struct pool *pool = heap->pools; pool < heap->pools + HEAP_SIZE_COUNT; pool++) {
        const struct page *page = pool->current;
        if (page && page->carved - page->live * page->block_size >= WORTH_RELEASING)
            retire_current(heap, pool);
    }
}

void heap_stop_compacting(struct heap *heap)
{
    heap->is_compacting = false;
}

bool heap_should_move(const void *block)
{
    return page_of(block)->state == SPARSE;
}

static void release_end(struct heap *heap, struct page *page)
{
    allocator_release(start_of(page) + page->carved, HEAP_PAGE_SIZE - page->carved);
    heap->held -= page->touched - page->carved;
    page->touched = page->carved;
}

static bool release_empty_page(struct heap *heap)
{
    struct page *page = LIST_FIRST(&heap->empty);
    if (!page)
        return false;
    release_end(heap, page);
    LIST_REMOVE(page, link);
    LIST_INSERT_HEAD(&heap->released, page, link);
    return true;
}

static bool trim_next_page(struct heap *heap)
{
    struct region *region = heap->trimmed ? heap->trimmed : heap->newest;
    heap->trimmed = region;
    while (region && heap->next_trimmed < REGION_PAGES) {
        struct page *page = &region->pages[heap->next_trimmed++];
        if (page->touched - page->carved >= (page->live ? WORTH_RELEASING : 1)) {
            release_end(heap, page);
            return true;
        }
    }
    heap->next_trimmed = 0;
    heap->trimmed = region ? region->older : NULL;
    return heap->trimmed;
}

bool heap_give_back(struct heap *heap)
{
    if (!heap->trimmed && LIST_EMPTY(&heap->empty))
        return_recent(heap);
    return release_empty_page(heap) || trim_next_page(heap);
}
