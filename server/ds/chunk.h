/* A part of a deque: a strip in a block of its own, with spare room at either end. */
#pragma once

#include "ds/strip.h"

enum {
    CHUNK_SIZE = 4096,
    /* Long elements share larger chunks, which leave less over. Any longer one is alone. */
    CHUNK_ROOMY_SIZE = 4 * CHUNK_SIZE,
};

struct chunk {
    char *block;
    uint64_t origin;      /* the deque's number for the first element */
    uint32_t first, last; /* where the outer joints are */
    uint32_t count, capacity;
};

static inline struct strip chunk_strip(const struct chunk *chunk)
{
    return (struct strip){chunk->block + chunk->first, chunk->block + chunk->last, chunk->count};
}

static inline size_t chunk_size(const struct chunk *chunk)
{
    return chunk->last - chunk->first + 1;
}

/* The most that a chunk may hold when it takes an element of this cost. */
static inline size_t chunk_limit(size_t cost)
{
    return cost <= CHUNK_SIZE / 16 || cost > CHUNK_SIZE ? CHUNK_SIZE : CHUNK_ROOMY_SIZE;
}

/* With all its room at `end`. */
struct chunk chunk_new(size_t capacity, enum end end);
struct chunk chunk_copy_of(struct strip strip);
/* Gives back what room it can. */
void chunk_shrink(struct chunk *chunk);

/* Returns false if the element belongs in a new chunk. */
bool chunk_push(struct chunk *chunk, enum end end, struct bytes element);
/* Pushes at the back as many as it already has room for, and returns how many. */
size_t chunk_fill(struct chunk *chunk, const struct bytes *elements, size_t count);
void chunk_drop(struct chunk *chunk, enum end end, size_t count);
/* Leaves the counting to the caller. */
void chunk_edit(struct chunk *chunk, const struct strip_edit *edit);
size_t chunk_remove_equal(struct chunk *chunk, struct bytes unwanted, enum end end, size_t most);

/* Keeps `count` elements, and returns the rest. */
struct chunk chunk_split(struct chunk *chunk, size_t count);
/* Takes the elements of `next`, and frees it. */
void chunk_join(struct chunk *chunk, const struct chunk *next);
