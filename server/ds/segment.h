/* One piece of a table: a small open-addressed array of buckets, each a cache line.
 *
 *     bucket:  | 9 tags | overflow count | 9 pointers of 6 bytes |
 *
 * A tag is a byte of the hash, or 0 for a free slot. An entry whose home bucket is full goes to
 * the next with room, and raises the overflow count of each bucket that it passes. A search stops
 * at a count of zero, so removal leaves no tombstones. */
#pragma once

#include "base/memory.h"
#include "ds/entry.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BUCKET_SLOTS = 9, ALL_SLOTS = (1 << BUCKET_SLOTS) - 1, SEGMENT_MAX_BUCKETS = 191 };

struct bucket {
    uint8_t tags[BUCKET_SLOTS];
    uint8_t overflow; /* sticks at its maximum until the segment is rebuilt */
    uint8_t slots[BUCKET_SLOTS][U48_SIZE];
};

struct segment {
    uint32_t count;
    uint8_t bucket_count;
    uint8_t depth; /* how many leading bits its entries' positions share */
    _Alignas(CACHE_LINE) struct bucket buckets[];
};

/* Where the search for a hash starts. */
struct home {
    struct segment *segment;
    unsigned bucket, bucket_count;
    uint8_t tag;
};

/* A bit for each slot that has `tag`. */
static inline unsigned bucket_match(const struct bucket *bucket, uint8_t tag)
{
#ifdef __SSE2__
    __m128i tags = _mm_load_si128((const __m128i *)bucket);
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(tags, _mm_set1_epi8((char)tag))) & ALL_SLOTS;
#else
    unsigned slots = 0;
    for (unsigned i = 0; i < BUCKET_SLOTS; i++)
        slots |= (unsigned)(bucket->tags[i] == tag) << i;
    return slots;
#endif
}

static inline unsigned bucket_used(const struct bucket *bucket)
{
    return bucket_match(bucket, 0) ^ ALL_SLOTS;
}

/* The entry in the lowest of `slots`. */
static inline struct entry *bucket_entry(const struct bucket *bucket, unsigned slots)
{
    return (struct entry *)load_u48(bucket->slots[__builtin_ctz(slots)]);
}

static inline unsigned next_bucket(unsigned bucket, unsigned bucket_count)
{
    return bucket + 1 == bucket_count ? 0 : bucket + 1;
}

/* The entries that a segment of this size takes before it must grow: five slots in six. */
static inline size_t segment_capacity(unsigned bucket_count)
{
    return bucket_count * BUCKET_SLOTS * 5 / 6;
}

/* The smallest size, in steps of about the root of two, that holds `count`; or the largest. */
unsigned segment_size_for(size_t count);
struct segment *segment_new(unsigned bucket_count, unsigned depth);

struct entry *segment_find(struct home home, struct bytes name);
/* The first entry with the right tag, without a look at its name. */
struct entry *segment_guess(struct home home);
void segment_insert(struct home home, struct entry *entry);
void segment_replace(struct home home, uintptr_t old_address, struct entry *entry);
void segment_remove(struct home home, const struct entry *entry);

/* Lists the entries of one bucket, or of all, and returns the end of the list, where there must be
 * room for one more. */
struct entry **bucket_list(const struct bucket *bucket, struct entry **list);
struct entry **segment_list(const struct segment *segment, struct entry **list);
