#include "crowd.h"

_Static_assert(CHUNK_SLOTS <= 256, "a word has eight bits for an index into a chunk");
_Static_assert(PREFETCH_AHEAD <= (int)CHUNK_SLOTS, "prefetching looks one chunk down at most");

static size_t chunk_count(const struct ref *crowd)
{
    return (crowd->count - crowd->end) / CHUNK_SLOTS + 1;
}

/* Chunks count from 1 at the bottom; chunk 0 is NULL. */
static struct chunk *nth_chunk(const struct ref *crowd, size_t wanted)
{
    struct chunk *chunk = crowd->top;
    for (size_t at = chunk_count(crowd); at > wanted;) {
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
