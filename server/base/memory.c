#include "base/memory.h"

#include "base/allocator.h"
#include "base/heap.h"
#include "base/hints.h"
#include "base/number.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RECYCLED_MAX = 64 * 1024 * 1024 };

static struct heap heap;
static size_t recent_peak; /* of what the allocator has given out */

void mem_exhausted(void)
{
    fputs("ebuckets-server: out of memory\n", stderr);
    abort();
}

void *mem_require(void *block)
{
    if (!block)
        mem_exhausted();
    return block;
}

void *mem_alloc(size_t size)
{
    return mem_require(malloc(size));
}

void *mem_zalloc(size_t size)
{
    return mem_require(calloc(1, size));
}

void *mem_resize(void *block, size_t size)
{
    return mem_require(realloc(block, size));
}

void mem_free(void *block)
{
    if (heap_owns(block))
        heap_free(&heap, block);
    else
        free(block);
}

bool mem_has_grown(void)
{
    size_t used = allocator_used_bytes();
    bool has_grown = used > recent_peak;
    recent_peak = has_grown ? used : min_u64(recent_peak, used + RECYCLED_MAX);
    return has_grown;
}

static size_t data_size(size_t size)
{
    return size <= HEAP_BLOCK_MAX ? heap_size_class(size) : mem_size_class(size);
}

static NOINLINE void *alloc_outside_heap(size_t size)
{
    size_t block_size = data_size(size);
    void *block = mem_require(block_size % CACHE_LINE ? malloc(block_size)
                                                      : aligned_alloc(CACHE_LINE, block_size));
    if (size > HEAP_BLOCK_MAX && mem_has_grown())
        allocator_touch(block, size);
    return block;
}

void *mem_alloc_data(size_t size)
{
    return size <= HEAP_BLOCK_MAX && !allocator_checks_blocks ? mem_require(heap_alloc(&heap, size))
                                                              : alloc_outside_heap(size);
}

void *mem_resize_data(void *block, size_t size)
{
    if (!block)
        return mem_alloc_data(size);
    size_t old_size = mem_block_size(block);
    if (old_size == data_size(size))
        return block;
    if (old_size > HEAP_BLOCK_MAX && size > HEAP_BLOCK_MAX)
        return mem_resize(block, data_size(size));
    void *resized = memcpy(mem_alloc_data(size), block, size < old_size ? size : old_size);
    mem_free(block);
    return resized;
}

void *mem_alloc_lines(size_t lines)
{
    return memset(mem_alloc_data(lines * CACHE_LINE), 0, lines * CACHE_LINE);
}

size_t mem_block_size(const void *block)
{
    return heap_owns(block) ? heap_block_size(block) : allocator_block_size(block);
}

bool mem_should_move(const void *block)
{
    if (allocator_checks_blocks)
        return allocator_block_size(block) <= HEAP_BLOCK_MAX;
    return heap_owns(block) && heap_should_move(block);
}

void *mem_duplicate(const void *block)
{
    size_t size = mem_block_size(block);
    return memcpy(mem_alloc_data(size), block, size);
}

void *mem_compact(void *block)
{
    if (!mem_should_move(block))
        return block;
    void *twin = mem_duplicate(block);
    mem_free(block);
    return twin;
}

struct heap *mem_heap(void)
{
    return &heap;
}

size_t mem_used(void)
{
    return heap.used + allocator_used_bytes();
}

size_t mem_size_class(size_t size)
{
    size_t step = size <= 128 ? 16 : (size_t)1 << (61 - __builtin_clzll(size - 1));
    return (size + step - 1) & ~(step - 1);
}

void mem_prefetch(const void *start, size_t size)
{
    uintptr_t end = (uintptr_t)start + size;
    for (uintptr_t at = (uintptr_t)start & -(uintptr_t)CACHE_LINE; at < end; at += CACHE_LINE)
        __builtin_prefetch((const void *)at);
}
