#include "ds/segment.h"

_Static_assert(sizeof(struct bucket) == CACHE_LINE, "a bucket is one cache line");

unsigned segment_size_for(size_t count)
{
    /* With the header's line, each fills one of the heap's sizes. Closer steps would save half a
     * byte an entry, and cost each insertion another rehashing. */
    static const uint8_t sizes[] = {1, 2, 3, 5, 7, 11, 15, 23, 33, 47, 67, 95, 135};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        if (count <= segment_capacity(sizes[i]))
            return sizes[i];
    return SEGMENT_MAX_BUCKETS;
}

struct segment *segment_new(unsigned bucket_count, unsigned depth)
{
    struct segment *segment = mem_alloc_lines(1 + bucket_count);
    segment->bucket_count = (uint8_t)bucket_count;
    segment->depth = (uint8_t)depth;
    return segment;
}

/* With no `name`, any entry that has the tag will do. */
static inline struct entry *search(struct home home, const struct bytes *name)
{
    unsigned at = home.bucket;
    do {
        const struct bucket *bucket = &home.segment->buckets[at];
        for (unsigned slots = bucket_match(bucket, home.tag); slots; slots &= slots - 1) {
            struct entry *entry = bucket_entry(bucket, slots);
            if (!name || bytes_equal(entry_name(entry), *name))
                return entry;
        }
        if (!bucket->overflow)
            break;
        at = next_bucket(at, home.bucket_count);
    } while (at != home.bucket);
    return NULL;
}

struct entry *segment_find(struct home home, struct bytes name)
{
    return search(home, &name);
}

struct entry *segment_guess(struct home home)
{
    return search(home, NULL);
}

static void count_overflow(struct bucket *bucket, int step)
{
    if (bucket->overflow != UINT8_MAX)
        bucket->overflow = (uint8_t)(bucket->overflow + step);
}

void segment_insert(struct home home, struct entry *entry)
{
    for (unsigned at = home.bucket;; at = next_bucket(at, home.bucket_count)) {
        struct bucket *bucket = &home.segment->buckets[at];
        unsigned free_slots = bucket_match(bucket, 0);
        if (free_slots) {
            int slot = __builtin_ctz(free_slots);
            bucket->tags[slot] = home.tag;
            store_u48(bucket->slots[slot], (uintptr_t)entry);
            home.segment->count++;
            return;
        }
        count_overflow(bucket, 1);
    }
}

/* Finds an entry that is known to be here, and adds `step` to the counts of the buckets passed. */
static inline struct bucket *locate(struct home home, uintptr_t address, int step, int *slot)
{
    for (unsigned at = home.bucket;; at = next_bucket(at, home.bucket_count)) {
        struct bucket *bucket = &home.segment->buckets[at];
        for (unsigned slots = bucket_match(bucket, home.tag); slots; slots &= slots - 1) {
            *slot = __builtin_ctz(slots);
            if (load_u48(bucket->slots[*slot]) == address)
                return bucket;
        }
        count_overflow(bucket, step);
    }
}

void segment_replace(struct home home, uintptr_t old_address, struct entry *entry)
{
    int slot;
    struct bucket *bucket = locate(home, old_address, 0, &slot);
    store_u48(bucket->slots[slot], (uintptr_t)entry);
}

void segment_remove(struct home home, const struct entry *entry)
{
    int slot;
    struct bucket *bucket = locate(home, (uintptr_t)entry, -1, &slot);
    bucket->tags[slot] = 0;
    home.segment->count--;
}

struct entry **bucket_list(const struct bucket *bucket, struct entry **list)
{
    /* How full a bucket is cannot be predicted, so every slot is read. */
#pragma GCC unroll BUCKET_SLOTS
    for (unsigned slot = 0; slot < BUCKET_SLOTS; slot++) {
        *list = bucket_entry(bucket, 1U << slot);
        list += bucket->tags[slot] != 0;
    }
    return list;
}

struct entry **segment_list(const struct segment *segment, struct entry **list)
{
    for (unsigned i = 0; i < segment->bucket_count; i++)
        list = bucket_list(&segment->buckets[i], list);
    return list;
}
