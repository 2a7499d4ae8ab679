/* Allocation that cannot fail: the process stops if the allocator has nothing left. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define CACHE_LINE 64
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Any thread may use these three. */
void *mem_alloc(size_t size);
void *mem_zalloc(size_t size);
void *mem_resize(void *block, size_t size);
/* Takes a block of either kind, or NULL. */
void mem_free(void *block);

/* Data: blocks that compaction will reach and can move. They come from the heap (heap.h) if they
 * are small enough, and only the thread that runs commands may make or free them. */
void *mem_alloc_data(size_t size);
void *mem_resize_data(void *block, size_t size);
/* Zeroed, and aligned to a cache line. */
void *mem_alloc_lines(size_t lines);
/* At least what was asked for, and all of it may be used. */
size_t mem_block_size(const void *block);

/* For compaction, and for data only. Under a sanitizer every small block should move. */
bool mem_should_move(const void *block);
void *mem_duplicate(const void *block);
/* Moves the block if it should, and returns where it is. */
void *mem_compact(void *block);
struct heap *mem_heap(void);

/* The bytes in use, those of libraries included. Takes a few nanoseconds. Only for the thread that
 * runs commands: a block that it allocates counts until that same thread frees it. */
size_t mem_used(void);

/* For a block that comes from a library: stops the process if it is NULL. */
void *mem_require(void *block);
_Noreturn void mem_exhausted(void);

/* A size for a block that grows: steps of 16 bytes, then four steps a doubling. */
size_t mem_size_class(size_t size);

void mem_prefetch(const void *start, size_t size);

/* Whether the block just allocated is likely to lie on new pages. Those cost less if they are asked
 * for together, with allocator_touch, than with a fault each. */
bool mem_has_grown(void);
