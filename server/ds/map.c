#include "ds/map.h"

void *map_get(const struct table *map, struct bytes name)
{
    struct entry *entry = map->count ? table_find(map, table_hash(map, name), name) : NULL;
    return entry ? entry_pointer(entry) : NULL;
}

struct bytes map_add(struct table *map, struct bytes name, const void *pointer)
{
    struct entry *entry = entry_new_of(ENTRY_FIXED, name, 0, sizeof pointer);
    entry_set_pointer(entry, pointer);
    table_insert(map, table_hash(map, name), entry);
    return entry_name(entry);
}

void map_remove(struct table *map, struct bytes name)
{
    uint64_t hash = table_hash(map, name);
    struct entry *entry = table_find(map, hash, name);
    table_remove(map, hash, entry);
    entry_free(entry);
}
