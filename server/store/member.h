/* One member of a collection, as either form of the container hands it out. */
#pragma once

#include "base/bytes.h"

/* Good until the collection is written. */
struct member {
    struct bytes name, value; /* a set has empty values; for a sorted set see score.h */
    void *place;              /* its record in the small form, its entry in the large */
    uint64_t hash;            /* in the large form, after a search by name */
};

/* A visitor must not write to the collection. */
typedef void member_visitor(const struct member *member, void *context);
typedef bool member_test(const struct member *member, void *context);

/* Consecutive members of a sorted set. */
struct rank_range {
    size_t first, count;
};

/* A member that was sought in a batch, and which of its names that was. */
struct sighting {
    struct member member;
    size_t index;
};

enum {
    MEMBERS_BATCH = 16,
    SOUGHT_AT_ONCE = 64
}; /* the most that are picked, and sought, together */
