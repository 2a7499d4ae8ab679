/* The live keys and members of a database that expire next. */
#pragma once

#include "store/store.h"

/* Good until the database is written. */
struct upcoming {
    uint64_t deadline;
    const struct entry *key;
    struct bytes member; /* with NULL data for the key itself */
};

struct upcoming_list {
    struct upcoming *items; /* earliest first; the caller frees them */
    size_t count;
    /* NO_DEADLINE, unless the search ran out of work first: what is due from then on may be
     * missing. */
    uint64_t stopped_at;
};

/* `pattern` is for the names of keys, and may be NULL. */
struct upcoming_list upcoming_find(const struct db *db, size_t most, const struct bytes *pattern);
