#include "store/timing.h"

#include "base/memory.h"
#include "base/number.h"
#include "ds/table.h"

static const EBucketsType types[] = {
    [OWN_WORD] = {.metaOffset = offsetof(struct entry, words[OWN_WORD]),
                  .reallocFn = mem_resize_data,
                  .freeFn = mem_free},
    [MEMBERS_WORD] = {.metaOffset = offsetof(struct entry, words[MEMBERS_WORD]),
                      .reallocFn = mem_resize_data,
                      .freeFn = mem_free},
};

static bool is_indexed(const struct entry *entry, enum word word)
{
    return entry->word_count > word && entry->words[word] && !(word == OWN_WORD && entry->far);
}

ebuckets *timing_new(enum word word)
{
    return mem_require(ebCreate(&types[word]));
}

uint64_t timing_get(const struct entry *entry, enum word word)
{
    if (is_indexed(entry, word))
        return ebGetExpire(&types[word], (eItem)entry);
    return word == OWN_WORD && entry->far ? entry->words[word] : NO_DEADLINE;
}

uint64_t timing_earliest(const struct entry *entry)
{
    return min_u64(timing_get(entry, OWN_WORD), timing_get(entry, MEMBERS_WORD));
}

void timing_set(ebuckets *index, struct entry *entry, enum word word, uint64_t deadline)
{
    if (word == OWN_WORD && entry->far) {
        entry->far = false;
        entry->words[word] = 0;
    }
    if (deadline <= EB_MAX_EXPIRE) {
        if (ebAdd(index, entry, deadline) != EB_OK)
            mem_exhausted();
        return;
    }
    if (is_indexed(entry, word))
        ebRemove(index, entry);
    /* No clock will reach this one, but it must read back exactly. */
    if (deadline != NO_DEADLINE) {
        entry->far = true;
        entry->words[word] = deadline;
    }
}

void timing_moved(ebuckets *index, struct entry *entry, enum word word)
{
    if (is_indexed(entry, word))
        ebMoved(index, entry);
}

bool timing_compact(ebuckets **index, struct bookmark *bookmark)
{
    EBucketsCursor cursor = {bookmark->major, bookmark->minor};
    bool is_finished = ebRelocateSome(index, &cursor, mem_compact);
    bookmark->major = cursor.expire;
    bookmark->minor = cursor.chunk;
    return is_finished;
}

void timing_prefetch(const ebuckets *index, struct entry *entry, enum word word)
{
    if (is_indexed(entry, word))
        ebPrefetch(index, entry);
}

size_t timing_pop(ebuckets *index, uint64_t until, struct entry **entries, size_t most)
{
    eItem items[TABLE_BATCH];
    size_t count = ebPopDue(index, until, items, min_u64(most, TABLE_BATCH));
    for (size_t i = 0; i < count; i++)
        entries[i] = items[i];
    return count;
}
