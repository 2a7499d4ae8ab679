/* The process's allocator, and address space for the heap. os/ supplies them: with jemalloc, or
 * with the sanitizer's allocator in such a build. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* It reports any misuse of a block, so data is to come from it and not from the heap. */
extern const bool allocator_checks_blocks;

void allocator_start(void);
size_t allocator_used_bytes(void);
size_t allocator_block_size(const void *block);

/* Zeroes, aligned to their size, which take no memory until they are written; or NULL. */
void *allocator_map(size_t size);
/* Hints that a range is about to be written. */
void allocator_touch(void *start, size_t size);
/* Gives the system back the whole pages of a range. Their contents are lost. */
void allocator_release(void *start, size_t size);
