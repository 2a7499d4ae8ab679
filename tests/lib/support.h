/* What the library's tests share. They need libc alone, so they run wherever the library does. */
#ifndef SUPPORT_H
#define SUPPORT_H

#undef NDEBUG
#include <assert.h>
#include <ebuckets.h>
#include <stdbool.h>
#include <stdio.h>

#define RUN(test) (puts(#test), fflush(stdout), test(), assert(heap.blocks == 0))
#define LENGTH(array) (sizeof(array) / sizeof *(array))

#define EPOCH UINT64_C(1800011431936) /* a multiple of 2^25, so that offsets decide the buckets */
#define TICK (UINT64_C(1) << EB_BUCKET_KEY_PRECISION)

/* The deadline that the index keeps for `expire`. */
static inline uint64_t rounded(uint64_t expire)
{
    return expire / TICK * TICK + TICK - 1;
}

/* The last moment of the nth finest bucket after EPOCH, which no precision rounds. */
static inline uint64_t tick(uint64_t n)
{
    return rounded(EPOCH + n * TICK);
}

uint64_t next_random(uint64_t *state);

/* An allocator that counts, moves on every resize and fails on request. */
extern struct heap {
    size_t blocks, bytes;
    size_t attempts, failures;
    size_t fail_from, fail_to; /* the attempts that fail, counting from 0; `fail_to` excluded */
} heap;

void *heap_realloc(void *block, size_t size);
void heap_free(void *block);
/* Moves a block, and never fails. */
void *heap_move(void *block);
void heap_fail(size_t after, size_t count);

struct item {
    uint64_t deadline; /* what the test expects */
    size_t index;
    uint64_t word;
};

/* Both use the heap above. The accessors scramble the word, to catch any direct use of it. */
extern const EBucketsType by_offset, by_accessors;

/* An instance by offset, in which item i is due at tick(i * stride). */
struct fixture {
    ebuckets *eb;
    struct item *items;
};

struct fixture fixture_new(size_t count, uint64_t stride);
void fixture_free(struct fixture fixture);

int keep_going(eItem item, void *ctx);

#endif
