/* What the indexes tell of expiry to come, in work that does not grow with the data. */
#pragma once

#include "store/store.h"

/* Keys whose own deadline is at least `from` and below `to`. Both are above 0. */
size_t outlook_count(const struct db *db, uint64_t from, uint64_t to);

/* Counts the live keys by their own deadline in equal parts of the next `span` ms. Each part takes
 * in its end. */
void outlook_forecast(const struct db *db, uint64_t span, size_t *counts, size_t parts);

/* Keys with a deadline of their own or on a member, and the rest. Dead ones count until they go. */
struct key_mix outlook_mix(const struct db *db);
double outlook_untimed_percent(const struct key_mix *mix);

struct index_totals {
    size_t tracked_keys, untimed_keys;
    size_t backlog; /* keys and members that are dead and in place */
    uint64_t next_deadline;
    /* These two take in every collection with timed members, or else an even sample of them. */
    size_t tracked_members, index_bytes;
};

struct index_totals outlook_totals(const struct store *store);

/* Many keys that fall due in a short time, and far faster than those before them. */
struct surge {
    size_t keys; /* 0 if there is none */
    uint64_t from, to;
};

struct surge outlook_surge(const struct db *db);

/* Notes each database's mix of keys, if a second has passed. */
void outlook_remember(struct store *store);
/* The longest ago, of the times noted, since when keys without a deadline have grown markedly in
 * number and in share; or NULL. */
const struct key_mix *outlook_drift(const struct db *db);
