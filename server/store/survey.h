/* Counting and listing the live keys of a database. */
#pragma once

#include "store/store.h"

struct census {
    size_t keys;
    size_t timed_keys;
    size_t timed_collections; /* those with a timed member */
    uint64_t mean_ttl;        /* ms; too low while dead keys await removal */
};

/* Counts are exact, and come from the indexes. Only collections with dead members need a look; if
 * those are many, this returns false: try again after some expiry. */
bool survey_census(const struct db *db, struct census *census);

/* The part of all timed keys that is dead and awaits removal, from 0 to 1. */
double survey_dead_share(const struct store *store);

void survey_walk(const struct db *db, entry_visitor *visit, void *context);
/* As table_scan. */
uint64_t survey_scan(const struct db *db, uint64_t cursor, size_t count, entry_visitor *visit,
                     void *context);
/* Sets `*entry` to a uniform pick, or NULL if there is no key. Returns false if it met only dead
 * ones: try again after some expiry. */
bool survey_random(const struct db *db, struct entry **entry);
