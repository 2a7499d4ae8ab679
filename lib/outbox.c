#include "outbox.h"

#include "crowd.h"
#include "reshape.h"

/* Fills the slot of words[index] with the crowd's top entry. If that is itself on its way out, it
 * is a hole that holds its own index into `words`, and that word is the one to update. */
static inline void close_gap(ebuckets *eb, struct ref *crowd, uint64_t *words, size_t count,
                             size_t index)
{
    uint64_t gap = words[index];
    uintptr_t top = (uintptr_t)crowd_pop(eb, crowd);
    if (top == index)
        return;
    slot_set(crowd_word_slot(gap), top);
    if (top < count)
        words[top] = gap;
    else
        word_set(type_of(eb), (eItem)top, gap);
}

static ALWAYS_INLINE void release_all(ebuckets *eb, uint64_t *words, size_t count)
{
    uint64_t deadlines[OUTBOX_SIZE];
    for (size_t i = 0; i < count; i++) {
        deadlines[i] = word_deadline(words[i]);
        if (words[i] & IN_CROWD)
            slot_set(crowd_word_slot(words[i]), i);
    }

    /* Tidying reads items and moves slots, so it waits until every slot is free. */
    uint64_t untidy[OUTBOX_SIZE];
    size_t untidy_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (deadlines[i] == eb->earliest)
            eb->earliest = EARLIEST_UNKNOWN;
        struct place place = descend(&eb->root, deadlines[i], -1);
        if (words[i] & IN_CROWD)
            close_gap(eb, place.bucket, words, count, i);
        else
            leaf_erase(place.bucket, leaf_word_index(words[i]));
        if (needs_tidying(place))
            untidy[untidy_count++] = deadlines[i];
    }
    while (untidy_count)
        eb_tidy(eb, untidy[--untidy_count]);
}

void eb_release(ebuckets *eb, uint64_t word)
{
    size_t queued = outbox_length(eb);
    if (!queued) {
        release_all(eb, &word, 1); /* inlined without its loops */
        return;
    }
    struct annex *annex = annex_of(eb);
    annex->outbox[queued] = word;
    annex->queued = 0;
    release_all(eb, annex->outbox, queued + 1);
}
