/* A sequence of byte strings in packed chunks: O(1) at both ends and O(log n) to an index.
 *
 * The chunks' descriptors stand in one array, with room at both of its ends. Elements are numbered
 * from an arbitrary start, so a push at the front renumbers nothing. An edit in the middle
 * renumbers the chunks on its shorter side. */
#pragma once

#include "ds/bookmark.h"
#include "ds/chunk.h"

struct deque {
    size_t length;
    struct chunk *chunks; /* none is empty */
    size_t chunk_count;
    uint32_t room[2];  /* in the array, at each end */
    struct chunk only; /* serves as the array until there are two */
};

/* A place in a deque, or in a lone strip. Good until that is written. */
struct deque_cursor {
    struct joint joint;
    struct strip strip;
    const struct chunk *chunk;
};

/* Starts with a copy of `strip`, which may be empty. */
struct deque *deque_new(struct strip strip);
struct deque *deque_clone(const struct deque *deque);
/* Frees some chunks, and the deque with the last. Returns true then. */
bool deque_free_some(struct deque *deque);
/* Compacts some chunks, and may move the deque. Returns true after the last. */
bool deque_compact(struct deque **place, struct bookmark *bookmark);
/* An estimate, from a sample of the chunks. */
size_t deque_memory(const struct deque *deque);

void deque_push(struct deque *deque, enum end end, struct bytes element);
/* Pushes them all at the back. */
void deque_append(struct deque *deque, const struct bytes *elements, size_t count);
/* Must leave an element. Returns NULL, or so much of what it dropped as is slow to free. */
struct deque *deque_drop(struct deque *deque, enum end end, size_t count);
/* Puts `element` in front of the one at `index`, or in its place. */
void deque_put(struct deque *deque, size_t index, bool replaces, struct bytes element);
size_t deque_remove_equal(struct deque *deque, struct bytes unwanted, enum end end, size_t most);

/* The place that has `index` elements in front of it. */
struct deque_cursor deque_seek(const struct deque *deque, size_t index);

/* Steps over the element that lies towards `end`, and returns it. There must be one. */
static inline struct bytes deque_step(struct deque_cursor *cursor, enum end end)
{
    if (cursor->joint.at == (end == BACK ? cursor->strip.last : cursor->strip.first)) {
        cursor->chunk += end == BACK ? 1 : -1;
        cursor->strip = chunk_strip(cursor->chunk);
        cursor->joint = strip_end(cursor->strip, other_end(end));
    }
    return joint_step(&cursor->joint, end);
}
