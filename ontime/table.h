/* Finds a tracked key by its name.
 *
 * The low bits of the hash pick a shard of a few hundred entries. Shards split and merge one at a
 * time (linear hashing), so no step is long. A shard is an array with linear probing. Its slots
 * hold an address and the hash's top 16 bits, which also give the slot's home: a shard is resized
 * without reading its entries. All zeros is an empty table.
 */
#pragma once

#include "ontime/name.h"

#include <stdbool.h>

struct entry {
    uint64_t expiry_word; /* lent to libebuckets */
    uint8_t size;         /* if UINT8_MAX, a size_t comes before the name */
    char tail[];
};

struct table {
    struct shard *shards;
    size_t shard_count, count;
};

struct name entry_name(const struct entry *entry);

struct entry *table_find(const struct table *table, struct name name, uint64_t hash);

/* Makes an entry for a name that has none. */
struct entry *table_add(struct table *table, struct name name, uint64_t hash);

/* Frees the entry, which must not be scheduled. */
void table_remove(struct table *table, struct entry *entry, uint64_t hash);

enum { TABLE_GROUP = 64 };

/* Starts the cache misses of up to TABLE_GROUP finds. Gives each the entry that it will probably
 * return, or NULL. */
void table_prefetch(const struct table *table, const uint64_t *hashes, size_t count,
                    struct entry **likely);

/* Passes each entry of one shard to `visit`, which must not change the table. `*place` starts
 * anywhere, and goes round the shards. Returns how many it passed. */
size_t table_visit_some(const struct table *table, size_t *place,
                        void (*visit)(struct entry *, void *), void *argument);

/* Frees one shard and its entries. Returns true once all is freed; until then the table is good
 * for nothing else. */
bool table_destroy_some(struct table *table);
