/* A crowd is a stack of the items that share one deadline, in chunks and without holes. */
#ifndef EB_CROWD_H
#define EB_CROWD_H

#include "instance.h"

static inline bool crowd_has_room(const struct ref *crowd)
{
    return crowd->end < CHUNK_SLOTS;
}

/* Stores an item in a crowd that has room, and returns the word it needs. */
static inline uint64_t crowd_push(struct ref *crowd, eItem item)
{
    size_t index = crowd->end++;
    crowd->count++;
    slot_set(&crowd->top->slots[index], (uintptr_t)item);
    return crowd_word(crowd->top, index);
}

/* Puts an empty chunk on a crowd whose chunks are full, or starts a crowd in an empty ref. */
bool eb_crowd_push_chunk(ebuckets *eb, struct ref *crowd, uint64_t deadline);

/* Frees the top chunk. After the last one the ref is all zeros. */
void eb_crowd_pop_chunk(ebuckets *eb, struct ref *crowd);

size_t eb_crowd_chunk_count(const struct ref *crowd);

/* Offers `move` a chunk, counting from 1 at the bottom. The outbox must be empty. */
void eb_crowd_move_chunk(ebuckets *eb, struct ref *crowd, size_t number, ebMoveCallback move);

/* The item at `index` from the bottom, in a few hundred hops at the very most. */
eItem eb_crowd_at(const struct ref *crowd, size_t index);

/* Prefetches the item that is PREFETCH_AHEAD pops away, if there is one. */
static ALWAYS_INLINE void crowd_prefetch(const ebuckets *eb, const struct ref *crowd)
{
    bool is_in_top = crowd->end >= PREFETCH_AHEAD;
    const struct chunk *chunk = is_in_top ? crowd->top : crowd->top->below;
    size_t index = (is_in_top ? 0 : CHUNK_SLOTS) + crowd->end - PREFETCH_AHEAD;
    if (chunk)
        word_prefetch(type_of(eb), slot_item(&chunk->slots[index]));
}

/* Takes the top item. Its word is left to the caller. */
static inline eItem crowd_pop(ebuckets *eb, struct ref *crowd)
{
    eItem item = slot_item(&crowd->top->slots[--crowd->end]);
    crowd->count--;
    if (!crowd->end)
        eb_crowd_pop_chunk(eb, crowd);
    return item;
}

#endif
