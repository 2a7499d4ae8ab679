#include "store/upcoming.h"

#include "base/glob.h"
#include "base/memory.h"
#include "base/number.h"
#include "store/expiry.h"
#include "store/large_members.h"
#include "store/small_members.h"
#include "store/timing.h"

#include <stdlib.h>

enum {
    LOOKS_AN_INDEX = 10000,
    PACKED_A_LOOK = 16,      /* members of a small collection, which lie side by side */
    NAME_BYTES_A_LOOK = 256, /* that are matched against a pattern */
};

/* Each index is walked in order. What they offer is gathered, and sorted whenever it has doubled,
 * which brings the cut-off forward and so ends the later walks sooner. */
struct search {
    const struct db *db;
    const struct bytes *pattern;
    size_t most;
    struct upcoming_list found;
    uint64_t cutoff; /* nothing from this deadline on is of use */
    size_t looks;
    const struct entry *collection;
    size_t taken; /* of its members */
};

static int by_deadline(const void *a, const void *b)
{
    const struct upcoming *x = a, *y = b;
    return (x->deadline > y->deadline) - (x->deadline < y->deadline);
}

static void keep_earliest(struct search *search)
{
    struct upcoming_list *found = &search->found;
    qsort(found->items, found->count, sizeof *found->items, by_deadline);
    found->count = min_u64(found->count, search->most);
    if (found->count == search->most)
        search->cutoff = min_u64(search->cutoff, found->items[found->count - 1].deadline);
}

static void offer(struct search *search, struct upcoming item)
{
    search->found.items[search->found.count++] = item;
    if (search->found.count == 2 * search->most)
        keep_earliest(search);
}

static bool may_look(struct search *search, uint64_t deadline)
{
    if (deadline >= search->cutoff)
        return false;
    if (++search->looks <= LOOKS_AN_INDEX)
        return true;
    search->found.stopped_at = min_u64(search->found.stopped_at, deadline);
    return false;
}

static bool is_wanted(struct search *search, const struct entry *entry)
{
    search->looks += search->pattern ? entry_name(entry).len / NAME_BYTES_A_LOOK : 0;
    return (!search->pattern || glob_match(*search->pattern, entry_name(entry))) &&
           !expiry_is_dead(search->db, entry);
}

static int look_at_key(eItem entry, void *context)
{
    struct search *search = context;
    uint64_t deadline = timing_get(entry, OWN_WORD);
    if (!may_look(search, deadline))
        return EB_STOP;
    if (is_wanted(search, entry))
        offer(search, (struct upcoming){deadline, entry});
    return EB_CONTINUE;
}

/* A member that would outlast its key goes with that, and not by itself. */
static bool offer_member(struct search *search, struct bytes name, uint64_t deadline)
{
    bool goes_alone = deadline < timing_get(search->collection, OWN_WORD);
    if (goes_alone && deadline >= search->db->store->now && deadline < search->cutoff)
        offer(search, (struct upcoming){deadline, search->collection, name});
    return goes_alone;
}

static int look_at_member(eItem member, void *context)
{
    struct search *search = context;
    uint64_t deadline = timing_get(member, OWN_WORD);
    bool goes_on = may_look(search, deadline) && offer_member(search, entry_name(member), deadline);
    return goes_on && ++search->taken < search->most ? EB_CONTINUE : EB_STOP;
}

static void look_at_packed(const struct member *member, void *search)
{
    offer_member(search, member->name, small_deadline(member));
}

static int look_at_collection(eItem item, void *context)
{
    struct search *search = context;
    const struct entry *entry = search->collection = item;
    if (!may_look(search, timing_get(entry, MEMBERS_WORD)))
        return EB_STOP;
    if (!is_wanted(search, entry))
        return EB_CONTINUE;
    if (entry->large) {
        const struct large_members *large = entry_pointer(entry);
        search->taken = 0;
        ebWalkFrom(large->deadlines, search->db->store->now, EB_NONE, look_at_member, search);
    } else {
        search->looks += small_count(entry) / PACKED_A_LOOK;
        small_walk(entry, look_at_packed, search);
    }
    return EB_CONTINUE;
}

static void walk(struct search *search, ebuckets *index, uint64_t from, ebExpireCallback look)
{
    search->looks = 0;
    ebWalkFrom(index, from, EB_NONE, look, search);
    keep_earliest(search);
}

struct upcoming_list upcoming_find(const struct db *db, size_t most, const struct bytes *pattern)
{
    struct search search = {db,
                            pattern,
                            most,
                            {mem_alloc(2 * most * sizeof(struct upcoming)), 0, NO_DEADLINE},
                            NO_DEADLINE};
    uint64_t now = db->store->now;
    walk(&search, db->keyspace.keys[0], now, look_at_key);
    walk(&search, db->keyspace.keys[1], now, look_at_key);
    /* A collection is listed under its earliest member, which may be dead. */
    walk(&search, db->keyspace.collections, 0, look_at_collection);

    struct upcoming_list *found = &search.found;
    while (found->count && found->items[found->count - 1].deadline > found->stopped_at)
        found->count--;
    found->stopped_at = found->count == most ? NO_DEADLINE : max_u64(found->stopped_at, now);
    return *found;
}
