/* Where the data lives: blocks with no header, in sizes close to those asked for.
 *
 *     region (32 MB):  | descriptors | page | page | ...
 *     page (256 KB):   | block | hole | block | ... not yet carved ... |
 *
 * A page has blocks of one size, and its descriptor counts them. So the heap knows what it wastes,
 * and which blocks would have to move for a page to go back to the system. Their owners move them.
 * One thread only. All zeroes is an empty heap, and its address space is never unmapped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

enum {
    HEAP_BLOCK_MAX = 32 * 1024,
    HEAP_PAGE_SIZE = 256 * 1024,
    HEAP_SIZE_COUNT = 288,
};

LIST_HEAD(page_list, page);

/* The pages of one size of block. */
struct pool {
    /* The latest blocks freed, which are still in cache. Their pages count them as alive. */
    void *recent;
    uint32_t recent_count;
    bool has_filled_a_page;
    struct page *current;    /* gives the new blocks */
    struct page_list sparse; /* have enough holes to be worth filling, or emptying */
    size_t sparse_blocks;    /* alive in those */
};

struct heap {
    size_t used;    /* bytes in blocks */
    size_t held;    /* bytes that are resident, to within the system's page for each of ours */
    size_t sharers; /* forked children; while there is one, a write to a page copies it */
    bool is_compacting;
    struct page_list empty, released;
    struct region *newest, *trimmed; /* `trimmed` and its next page are heap_give_back's place */
    size_t next_trimmed;
    struct pool pools[HEAP_SIZE_COUNT];
};

/* Steps of 4 bytes up to 256, then 32 steps a doubling. A block is aligned to the highest power of
 * two that divides the size asked for. */
size_t heap_size_class(size_t size);

/* `size` is at most HEAP_BLOCK_MAX. Returns NULL if the system has no memory. */
void *heap_alloc(struct heap *heap, size_t size);
void heap_free(struct heap *heap, void *block);
/* Whether the address is in any heap. Any thread may ask. */
bool heap_owns(const void *address);
size_t heap_block_size(const void *block);

/* Between these, copying each block that heap_should_move names to a new one leaves every page
 * nearly full or empty, and takes at most one more page of each size. */
void heap_start_compacting(struct heap *heap);
void heap_stop_compacting(struct heap *heap);
bool heap_should_move(const void *block);

/* Gives the system an empty page, or the unused end of another. Returns false at the end of a
 * round of them all. */
bool heap_give_back(struct heap *heap);
