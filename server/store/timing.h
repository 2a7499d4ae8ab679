/* How the index words of an entry tie it to libebuckets. */
#pragma once

#include "ds/bookmark.h"
#include "ds/entry.h"
#include "store/deadline.h"

enum word {
    OWN_WORD,     /* the deadline of the key or member itself */
    MEMBERS_WORD, /* the earliest deadline among a collection's members */
};

ebuckets *timing_new(enum word word);
uint64_t timing_get(const struct entry *entry, enum word word);
/* The earlier of the two words' deadlines. */
uint64_t timing_earliest(const struct entry *entry);
/* NO_DEADLINE takes the entry out of the index. Any other needs the entry to have the word. */
void timing_set(ebuckets *index, struct entry *entry, enum word word, uint64_t deadline);
void timing_moved(ebuckets *index, struct entry *entry, enum word word);
/* Compacts some blocks of the index, which may move. Returns true after the last. */
bool timing_compact(ebuckets **index, struct bookmark *bookmark);
void timing_prefetch(const ebuckets *index, struct entry *entry, enum word word);
/* Takes up to `most` entries with deadline <= `until` out of the index, earliest first. */
size_t timing_pop(ebuckets *index, uint64_t until, struct entry **entries, size_t most);
