#include "crowd.h"

_Static_assert(CHUNK_SLOTS <= 256, "a word has eight bits for an index into a chunk");
_Static_assert(PREFETCH_AHEAD <= (int)CHUNK_SLOTS, "prefetching looks one chunk down at most");

size_t eb_crowd_chunk_count(const struct ref *crowd)
{
    return (crowd->count - crowd->end) / CHUNK_SLOTS + 1;
}

/* Chunks count from 1 at the bottom; chunk 0 is NULL. */
static struct chunk *nth_chunk(const struct ref *crowd, size_t wanted)
{
    struct chunk *chunk = crowd->top;
    for (size_t at = eb_crowd_chunk_count(crowd); at > wanted;) {
        size_t skipped_to = at & (at - 1);
        chunk = skipped_to >= wanted ? chunk->skip : chunk->below;
        at = skipped_to >= wanted ? skipped_to : at - 1;
    }
    return chunk;
}

eItem eb_crowd_at(const struct ref *crowd, size_t index)
{
    return slot_item(&nth_chunk(crowd, index / CHUNK_SLOTS + 1)->slots[index % CHUNK_SLOTS]);
}

bool eb_crowd_push_chunk(ebuckets *eb, struct ref *crowd, uint64_t deadline)
{
    struct chunk *chunk = eb_resize(eb, NULL, 0, sizeof *chunk);
    if (!chunk)
        return false;
    if ((uintptr_t)chunk & CROWD_INDEX_BITS) { /* no word could hold this address */
        eb_free(eb, chunk, sizeof *chunk);
        return false;
    }
    size_t full = crowd->count / CHUNK_SLOTS;
    chunk->deadline = deadline;
    chunk->below = crowd->top;
    chunk->skip = full ? nth_chunk(crowd, (full + 1) & full) : NULL;
    *crowd = (struct ref){.top = chunk, .count = crowd->count, .kind = CROWD};
    return true;
}

void eb_crowd_pop_chunk(ebuckets *eb, struct ref *crowd)
{
    struct chunk *top = crowd->top;
    crowd->top = top->below;
    crowd->count -= crowd->end;
    crowd->end = CHUNK_SLOTS;
    if (!crowd->top)
        *crowd = (struct ref){0};
    eb_free(eb, top, sizeof *top);
}

void eb_crowd_move_chunk(ebuckets *eb, struct ref *crowd, size_t number, ebMoveCallback move)
{
    /* What leads here: the top or the chunk above, and the skips from 1, 2, 4... chunks above. */
    size_t count = eb_crowd_chunk_count(crowd);
    struct chunk **link = number == count ? &crowd->top : &nth_chunk(crowd, number + 1)->below;
    uintptr_t old_address = (uintptr_t)*link;
    struct chunk *chunk = *link = move(*link);
    if ((uintptr_t)chunk == old_address)
        return;
    for (size_t gap = 1; !(number & gap) && number + gap <= count; gap *= 2)
        nth_chunk(crowd, number + gap)->skip = chunk;
    for (size_t i = 0; i < (number == count ? crowd->end : (size_t)CHUNK_SLOTS); i++)
        word_set(type_of(eb), slot_item(&chunk->slots[i]), crowd_word(chunk, i));
}
