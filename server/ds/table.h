/* A hash table of entries that never rehashes as a whole (extendible hashing).
 *
 *     position:  | leading bits: which segment | next 16 bits: which bucket | ...
 *
 * A directory maps the leading bits to segments of at most 1,432 entries, and each of those grows,
 * splits, shrinks and merges alone. The table is therefore in order of position whatever its size,
 * which makes a scan cursor simply a position. */
#pragma once

#include "base/chance.h"
#include "ds/bookmark.h"
#include "ds/segment.h"

struct table {
    union {
        uint64_t only;       /* at depth 0 */
        uint64_t *directory; /* 2^depth links to segments */
    };
    size_t count;
    struct chance *chance;
    uint64_t scramble; /* hash to position; so that one table's order is no other's worst case */
    uint32_t deepest;  /* segments at the directory's depth */
    uint8_t depth;
};

/* A visitor must not change the table. */
typedef void entry_visitor(struct entry *entry, void *context);

void table_init(struct table *table, struct chance *chance);
/* Sizes an empty table for `count` entries, at least one of which must then be inserted. */
void table_reserve(struct table *table, size_t count);

/* Every `hash` below is this function of the name. Tables with the same `chance` agree on it. */
uint64_t table_hash(const struct table *table, struct bytes name);

struct entry *table_find(const struct table *table, uint64_t hash, struct bytes name);
/* The name must be absent. */
void table_insert(struct table *table, uint64_t hash, struct entry *entry);
/* The entry must be present. It stays the caller's to free. */
void table_remove(struct table *table, uint64_t hash, const struct entry *entry);
/* Reshapes a present entry, and returns where it is now. */
struct entry *table_reshape(struct table *table, uint64_t hash, struct entry *entry,
                            unsigned word_count, size_t value_len);

/* Removes present entries with their cache misses overlapped. `count` is at most TABLE_BATCH. */
enum { TABLE_BATCH = 64 };
void table_remove_batch(struct table *table, struct entry *const *entries, size_t count);

/* As table_find for up to TABLE_BATCH names, with their misses overlapped and few branches. */
void table_find_batch(const struct table *table, const struct bytes *names, size_t count,
                      struct entry **found);

/* The two steps that bring a name into cache. The second returns its likely entry, or NULL. */
struct home table_prefetch_bucket(const struct table *table, uint64_t hash);
struct entry *table_prefetch_entry(struct home home);

/* Uniform. The table must not be empty. */
struct entry *table_random(const struct table *table);
void table_walk(const struct table *table, entry_visitor *visit, void *context);
/* Visits about `count` entries and returns the next cursor; 0 both starts and ends a scan.
 * An entry that is present throughout is visited exactly once. */
uint64_t table_scan(const struct table *table, uint64_t cursor, size_t count, entry_visitor *visit,
                    void *context);

/* Returns what entry_compact made of the entry, having pointed all else but the table at that. */
typedef struct entry *entry_mover(struct entry *entry, void *context);
/* Compacts a few buckets, and shrinks their segment if it is half empty. Returns true after the
 * last. With no `move`, it compacts a whole segment and leaves the entries where they are. */
bool table_compact(struct table *table, struct bookmark *bookmark, entry_mover *move,
                   void *context);

/* Takes the table apart, a segment a call, handing each entry to `release`. `*progress` starts
 * at 0. Returns false once the table is empty; until then it is of no other use. */
bool table_dismantle(struct table *table, size_t *progress, entry_visitor *release, void *context);
