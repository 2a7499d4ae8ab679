/* A key's name, and its hash. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct name {
    const char *bytes;
    size_t size;
};

bool name_equals(struct name one, struct name other);

/* Picks the hash's secret, without which a client could choose names that collide. */
void name_seed(void);

uint64_t name_hash(struct name name);
