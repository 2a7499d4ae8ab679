/* Routes send what expires to streams. This keeps each database's routes, and collects the entries
 * that they call for in an outbox, which the engine's commit delivers. */
#pragma once

#include "store/key.h"

enum { ROUTES_MAX = 1024, ROUTE_NAME_MAX = 1024 };
#define ROUTE_UNTRIMMED UINT64_MAX

struct route {
    struct bytes pattern, stream;
    uint64_t max_length;
};

static inline size_t routes_count(const struct db *db)
{
    return db->keyspace.route_count;
}

/* In the order in which they were made. */
static inline const struct route *routes_at(const struct db *db, size_t index)
{
    return db->keyspace.routes[index];
}

/* Takes a copy, in place of any route with that pattern. Returns false if there is no room. */
bool routes_put(struct db *db, const struct route *route);
bool routes_remove(struct db *db, struct bytes pattern);
size_t routes_total(const struct store *store);
/* Of every database. */
void routes_clear(struct store *store);

/* Whether to evict this key would lose entries, those in it or those that it is yet to give. */
bool routes_protect(const struct db *db, const struct entry *entry);

/* What the outbox holds, one after another. */
struct parcel {
    uint32_t db;
    uint64_t max_length;
    size_t word_count; /* that follow it, each behind its length: the stream's name, then fields */
};

/* Takes the next parcel off a copy of the outbox, and puts its words in `words` as an array. */
struct parcel routes_unpack(struct bytes *outbox, struct buffer *words);
