#include "ontime/table.h"

#include "ontime/host.h"

#include <string.h>

enum { ADDRESS_BITS = 48, SPLIT_ABOVE = 256, MERGE_BELOW = 64 }; /* the mean entries a shard */

struct shard {
    uint64_t *slots; /* 0 is free, and there is always one */
    uint32_t capacity, count;
};

struct name entry_name(const struct entry *entry)
{
    if (entry->size < UINT8_MAX)
        return (struct name){entry->tail, entry->size};
    size_t size;
    memcpy(&size, entry->tail, sizeof size);
    return (struct name){entry->tail + sizeof size, size};
}

static struct entry *entry_create(struct name name)
{
    size_t prefix = name.size < UINT8_MAX ? 0 : sizeof name.size;
    struct entry *entry = host_resize(NULL, offsetof(struct entry, tail) + prefix + name.size);
    entry->expiry_word = 0;
    entry->size = prefix ? UINT8_MAX : (uint8_t)name.size;
    if (prefix)
        memcpy(entry->tail, &name.size, sizeof name.size);
    memcpy(entry->tail + prefix, name.bytes, name.size);
    return entry;
}

static uint64_t tag_of(uint64_t slot_or_hash)
{
    return slot_or_hash >> ADDRESS_BITS;
}

static struct entry *entry_in(uint64_t slot)
{
    return (struct entry *)(uintptr_t)(slot & ((UINT64_C(1) << ADDRESS_BITS) - 1));
}

static uint32_t home_of(const struct shard *shard, uint64_t slot_or_hash)
{
    return (uint32_t)(tag_of(slot_or_hash) * shard->capacity >> (64 - ADDRESS_BITS));
}

static uint32_t after(const struct shard *shard, uint32_t at)
{
    return at + 1 == shard->capacity ? 0 : at + 1;
}

/* The first slot from `at` on that is free or has the hash's tag. */
static uint32_t seek(const struct shard *shard, uint32_t at, uint64_t hash)
{
    while (shard->slots[at] && tag_of(shard->slots[at]) != tag_of(hash))
        at = after(shard, at);
    return at;
}

/* At most half full, and rounded up to one of the allocator's four sizes a doubling. */
static struct shard shard_create(uint32_t room)
{
    uint32_t wanted = 2 * room + 4;
    uint32_t step = 1U << (29 - __builtin_clz(wanted));
    uint32_t capacity = (wanted + step - 1) / step * step;
    size_t size = capacity * sizeof(uint64_t);
    return (struct shard){memset(host_resize(NULL, size), 0, size), capacity, 0};
}

static void shard_put(struct shard *shard, uint64_t slot)
{
    uint32_t at = home_of(shard, slot);
    while (shard->slots[at])
        at = after(shard, at);
    shard->slots[at] = slot;
    shard->count++;
}

/* Moves the taken slots to the front, which spoils the shard. It has no branch, as which slots are
 * free cannot be predicted. */
static void shard_pack(struct shard shard)
{
    for (uint32_t at = 0, count = 0; at < shard.capacity; at++) {
        uint64_t slot = shard.slots[at];
        shard.slots[count] = slot;
        count += slot != 0;
    }
}

/* Moves every slot of `from` into `to`, and frees `from`. */
static void shard_pour(struct shard *to, struct shard from)
{
    shard_pack(from);
    for (uint32_t at = 0; at < from.count; at++)
        shard_put(to, from.slots[at]);
    host_free(from.slots);
}

static void shard_resize(struct shard *shard, uint32_t room)
{
    struct shard old = *shard;
    *shard = shard_create(room);
    shard_pour(shard, old);
}

static void shard_add(struct shard *shard, uint64_t slot)
{
    if ((shard->count + 1) * 4 > shard->capacity * 3)
        shard_resize(shard, shard->count + 1);
    shard_put(shard, slot);
}

/* Closes the gap with later slots that were pushed past it, so that there are no tombstones. */
static void shard_vacate(struct shard *shard, uint32_t gap)
{
    for (uint32_t at = after(shard, gap); shard->slots[at]; at = after(shard, at)) {
        uint32_t home = home_of(shard, shard->slots[at]);
        if (at - home >= at - gap) { /* unsigned, so it holds across the wrap too */
            shard->slots[gap] = shard->slots[at];
            gap = at;
        }
    }
    shard->slots[gap] = 0;
    shard->count--;
}

static size_t top_bit(size_t number)
{
    return (size_t)1 << (63 - __builtin_clzll(number));
}

static struct shard *shard_of(const struct table *table, uint64_t hash)
{
    size_t half = top_bit(table->shard_count), index = hash & (2 * half - 1);
    return &table->shards[index < table->shard_count ? index : index - half];
}

/* The directory has room for the next power of two. */
static void set_shard_count(struct table *table, size_t count)
{
    if (!table->shard_count || top_bit(count) != top_bit(table->shard_count))
        table->shards = host_resize(table->shards, 2 * top_bit(count) * sizeof *table->shards);
    table->shard_count = count;
}

static void split(struct table *table)
{
    size_t high = table->shard_count, low = high - top_bit(high);
    struct shard old = table->shards[low];
    shard_pack(old);
    for (uint32_t at = 0; at < old.count; at++)
        __builtin_prefetch(entry_in(old.slots[at]));
    set_shard_count(table, high + 1);
    table->shards[low] = shard_create(old.count / 2);
    table->shards[high] = shard_create(old.count / 2);
    for (uint32_t at = 0; at < old.count; at++)
        shard_add(shard_of(table, name_hash(entry_name(entry_in(old.slots[at])))), old.slots[at]);
    host_free(old.slots);
}

static void merge(struct table *table)
{
    size_t high = table->shard_count - 1;
    struct shard *low = &table->shards[high - top_bit(high)];
    shard_resize(low, low->count + table->shards[high].count);
    shard_pour(low, table->shards[high]);
    set_shard_count(table, high);
}

struct entry *table_find(const struct table *table, struct name name, uint64_t hash)
{
    if (!table->count)
        return NULL;
    const struct shard *shard = shard_of(table, hash);
    for (uint32_t at = home_of(shard, hash);; at = after(shard, at)) {
        at = seek(shard, at, hash);
        struct entry *entry = entry_in(shard->slots[at]);
        if (!entry)
            return NULL;
        if (name_equals(entry_name(entry), name))
            return entry;
    }
}

struct entry *table_add(struct table *table, struct name name, uint64_t hash)
{
    if (!table->shard_count) {
        set_shard_count(table, 1);
        table->shards[0] = shard_create(1);
    }
    if (++table->count > table->shard_count * SPLIT_ABOVE)
        split(table);
    struct entry *entry = entry_create(name);
    shard_add(shard_of(table, hash), tag_of(hash) << ADDRESS_BITS | (uintptr_t)entry);
    return entry;
}

void table_remove(struct table *table, struct entry *entry, uint64_t hash)
{
    struct shard *shard = shard_of(table, hash);
    uint32_t at = home_of(shard, hash);
    while (entry_in(shard->slots[at]) != entry)
        at = after(shard, at);
    shard_vacate(shard, at);
    host_free(entry);
    if (shard->count * 5 + 8 < shard->capacity)
        shard_resize(shard, shard->count);
    if (--table->count < (table->shard_count - 1) * MERGE_BELOW)
        merge(table);
}

void table_prefetch(const struct table *table, const uint64_t *hashes, size_t count,
                    struct entry **likely)
{
    if (!table->count) {
        memset(likely, 0, count * sizeof(struct entry *));
        return;
    }
    const struct shard *shards[TABLE_GROUP];
    const uint64_t *homes[TABLE_GROUP];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(shards[i] = shard_of(table, hashes[i]));
    for (size_t i = 0; i < count; i++)
        homes[i] = &shards[i]->slots[home_of(shards[i], hashes[i])];
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(homes[i]);
    for (size_t i = 0; i < count; i++) {
        const struct shard *shard = shards[i];
        likely[i] = entry_in(shard->slots[seek(shard, home_of(shard, hashes[i]), hashes[i])]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(likely[i] ? (const void *)likely[i] : homes[i]);
}

size_t table_visit_some(const struct table *table, size_t *place,
                        void (*visit)(struct entry *, void *), void *argument)
{
    if (!table->count)
        return 0;
    /* Downwards, as that is the way in which merges move entries. */
    *place = (*place && *place < table->shard_count ? *place : table->shard_count) - 1;
    const struct shard *shard = &table->shards[*place];
    for (uint32_t at = 0; at < shard->capacity; at++)
        if (shard->slots[at])
            __builtin_prefetch(entry_in(shard->slots[at]));
    for (uint32_t at = 0; at < shard->capacity; at++)
        if (shard->slots[at])
            visit(entry_in(shard->slots[at]), argument);
    return shard->count;
}

bool table_destroy_some(struct table *table)
{
    if (table->shard_count) {
        struct shard *shard = &table->shards[--table->shard_count];
        for (uint32_t at = 0; at < shard->capacity; at++)
            host_free(entry_in(shard->slots[at]));
        host_free(shard->slots);
    }
    if (table->shard_count)
        return false;
    host_free(table->shards);
    *table = (struct table){0};
    return true;
}
