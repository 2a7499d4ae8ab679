/* Allocation and random numbers for the load driver. */
#ifndef BENCH_SERVER_SUPPORT_H
#define BENCH_SERVER_SUPPORT_H

#include <err.h>
#include <stdint.h>
#include <stdlib.h>

/* realloc that ends the program when memory runs out. */
static inline void *resize(void *block, size_t size)
{
    void *resized = realloc(block, size);
    if (!resized)
        err(EXIT_FAILURE, "cannot allocate %zu bytes", size);
    return resized;
}

/* The next draw of a multiplicative generator, in [0, limit). */
static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = *state ^ (*state >> 32);
    return (uint64_t)(((unsigned __int128)mixed * limit) >> 64);
}

#endif
