/* A table used as a map from names to pointers, which stay the caller's. */
#pragma once

#include "ds/table.h"

void *map_get(const struct table *map, struct bytes name);
/* The name must be absent. Returns the map's own copy, which lasts until it is removed. */
struct bytes map_add(struct table *map, struct bytes name, const void *pointer);
/* The name must be present. An empty map holds no memory. */
void map_remove(struct table *map, struct bytes name);
