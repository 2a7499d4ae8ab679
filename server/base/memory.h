/* Allocation that cannot fail: the process stops if the allocator has nothing left. */
#pragma once

#include <stddef.h>

#define CACHE_LINE 64
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

void *mem_alloc(size_t size);
void *mem_zalloc(size_t size);
void *mem_resize(void *block, size_t size);
/* Zeroed, and aligned to a cache line. */
void *mem_alloc_lines(size_t lines);
void mem_free(void *block);

/* The bytes in use, those of libraries included. Takes a few nanoseconds. Only for the thread that
 * runs commands: a block that it allocates counts until that same thread frees it. */
size_t mem_used(void);

/* For a block that comes from a library: stops the process if it is NULL. */
void *mem_require(void *block);
_Noreturn void mem_exhausted(void);

/* What the allocator hands out for `size`: steps of 16 bytes, then four steps a doubling. */
size_t mem_size_class(size_t size);

void mem_prefetch(const void *start, size_t size);
