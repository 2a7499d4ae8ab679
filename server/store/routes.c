#include "store/routes.h"

#include "base/glob.h"
#include "base/memory.h"
#include "base/number.h"
#include "store/route_fields.h"
#include "store/timing.h"

/* The routes that share a stream give it one entry, and trim it no more than any of them asks. */
static size_t find_targets(const struct db *db, struct bytes key, struct route *targets)
{
    size_t count = 0;
    for (size_t i = 0; i < routes_count(db); i++) {
        const struct route *route = routes_at(db, i);
        if (!glob_match(route->pattern, key))
            continue;
        size_t at = 0;
        while (at < count && !bytes_equal(targets[at].stream, route->stream))
            at++;
        if (at == count)
            targets[count++] = *route;
        targets[at].max_length = max_u64(targets[at].max_length, route->max_length);
    }
    return count;
}

static void post(struct expiry_observer *observer, const struct expiration *expiration)
{
    (void)observer;
    struct buffer *outbox = &expiration->db->store->route_outbox;
    struct route targets[ROUTES_MAX];
    size_t count = find_targets(expiration->db, expiration->name, targets);
    for (size_t i = 0; i < count; i++) {
        size_t start = outbox->len;
        buffer_extend(outbox, sizeof(struct parcel));
        route_word_put(outbox, targets[i].stream);
        struct parcel parcel = {expiration->db->number, targets[i].max_length,
                                1 + route_fields_put(outbox, expiration)};
        memcpy(outbox->data + start, &parcel, sizeof parcel);
    }
}

struct parcel routes_unpack(struct bytes *outbox, struct buffer *words)
{
    struct parcel parcel;
    memcpy(&parcel, outbox->data, sizeof parcel);
    *outbox = bytes_from(*outbox, sizeof parcel);
    words->len = 0;
    struct bytes *list = buffer_extend(words, parcel.word_count * sizeof *list);
    for (size_t i = 0; i < parcel.word_count; i++)
        list[i] = route_word_take(outbox);
    return parcel;
}

size_t routes_total(const struct store *store)
{
    size_t total = 0;
    for (size_t i = 0; i < store->db_count; i++)
        total += routes_count(&store->dbs[i]);
    return total;
}

/* The store is observed only while there is a route. */
static void follow_total(struct store *store)
{
    if (!store->route_observer) {
        store->route_observer = mem_alloc(sizeof *store->route_observer);
        store->route_observer->notice = post;
        observer_add(store, store->route_observer);
    } else if (!routes_total(store)) {
        observer_remove(store, store->route_observer);
        mem_free(store->route_observer);
        store->route_observer = NULL;
    }
}

static size_t index_of(const struct db *db, struct bytes pattern)
{
    size_t at = 0;
    while (at < routes_count(db) && !bytes_equal(routes_at(db, at)->pattern, pattern))
        at++;
    return at;
}

static struct route *copy_of(const struct route *route)
{
    struct route *copy = mem_alloc(sizeof *copy + route->pattern.len + route->stream.len);
    char *pattern = (char *)(copy + 1), *stream = bytes_put(pattern, route->pattern);
    bytes_put(stream, route->stream);
    *copy = (struct route){
        {pattern, route->pattern.len}, {stream, route->stream.len}, route->max_length};
    return copy;
}

bool routes_put(struct db *db, const struct route *route)
{
    struct keyspace *keyspace = &db->keyspace;
    size_t at = index_of(db, route->pattern);
    if (at == ROUTES_MAX)
        return false;
    if (at == keyspace->route_count)
        keyspace->routes = mem_resize(keyspace->routes, ++keyspace->route_count * sizeof(void *));
    else
        mem_free(keyspace->routes[at]);
    keyspace->routes[at] = copy_of(route);
    db->store->changes.made++;
    follow_total(db->store);
    return true;
}

bool routes_remove(struct db *db, struct bytes pattern)
{
    struct keyspace *keyspace = &db->keyspace;
    size_t at = index_of(db, pattern);
    if (at == keyspace->route_count)
        return false;
    mem_free(keyspace->routes[at]);
    memmove(keyspace->routes + at, keyspace->routes + at + 1,
            (--keyspace->route_count - at) * sizeof(void *));
    if (!keyspace->route_count) {
        mem_free(keyspace->routes);
        keyspace->routes = NULL;
    }
    db->store->changes.made++;
    follow_total(db->store);
    return true;
}

void routes_clear(struct store *store)
{
    for (struct db *db = store->dbs; db < store->dbs + store->db_count; db++)
        while (routes_count(db))
            routes_remove(db, routes_at(db, 0)->pattern);
}

bool routes_protect(const struct db *db, const struct entry *entry)
{
    struct bytes name = entry_name(entry);
    bool is_timed = routes_count(db) && timing_earliest(entry) != NO_DEADLINE;
    for (size_t i = 0; i < routes_count(db); i++) {
        const struct route *route = routes_at(db, i);
        if (bytes_equal(route->stream, name) || (is_timed && glob_match(route->pattern, name)))
            return true;
    }
    return false;
}
