#include "base/memory.h"

#include "base/allocator.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void *mem_alloc_lines(size_t lines)
{
    size_t size = lines * CACHE_LINE;
    return memset(mem_require(aligned_alloc(CACHE_LINE, size)), 0, size);
}

void mem_free(void *block)
{
    free(block);
}

size_t mem_used(void)
{
    return allocator_used_bytes();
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
