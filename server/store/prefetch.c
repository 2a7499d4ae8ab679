#include "store/prefetch.h"

#include "base/double.h"
#include "base/memory.h"
#include "base/number.h"
#include "store/key.h"
#include "store/large_members.h"
#include "store/score.h"
#include "store/timing.h"

enum {
    VALUE_BYTES = 8 * CACHE_LINE,
    WAYS_MAX = 64,
    MEMBER_NAME_MAX = 128, /* hashing a longer one twice costs more than the misses */
};

/* Returns whether there is a large collection to go on into. */
static bool prefetch_contents(struct probe *probe)
{
    struct entry *entry = probe->likely;
    const struct keyspace *keyspace = &probe->db->keyspace;
    if (probe->uses_deadline)
        timing_prefetch(probe->member ? keyspace->collections : keyspace_index_of(keyspace, entry),
                        entry, probe->member ? MEMBERS_WORD : OWN_WORD);
    if (!entry->large) {
        if (probe->reads_value)
            mem_prefetch(entry_data(entry), min_u64(entry_value_len(entry), VALUE_BYTES));
        return false;
    }
    __builtin_prefetch(entry_pointer(entry));
    if (probe->member && probe->member->len <= MEMBER_NAME_MAX && type_has_members(entry->type))
        probe->large = entry_pointer(entry);
    return probe->large;
}

/* Goes down the trees of sorted sets, all a level at a time. */
static void prefetch_ranks(const struct probe *probes, const struct probe *end)
{
    struct order_tree ways[WAYS_MAX];
    double scores[WAYS_MAX];
    size_t count = 0;
    for (const struct probe *probe = probes; probe < end && count + 2 <= WAYS_MAX; probe++) {
        if (!probe->large || !probe->ranking || !probe->large->order.height)
            continue;
        if (probe->ranking == RESCORED && bytes_to_double(probe->member[-1], &scores[count]))
            ways[count++] = probe->large->order;
        if (probe->entry) {
            scores[count] = score_unpack(entry_value(probe->entry));
            ways[count++] = probe->large->order;
        }
    }
    for (bool more = count > 1; more;) {
        more = false;
        for (size_t i = 0; i < count; i++)
            more |= order_prefetch_step(&ways[i], scores[i]);
    }
}

static void prefetch_members(struct probe *probes, const struct probe *end)
{
    for (struct probe *probe = probes; probe < end; probe++)
        if (probe->large)
            probe->home = table_prefetch_bucket(&probe->large->table,
                                                table_hash(&probe->large->table, *probe->member));
    for (struct probe *probe = probes; probe < end; probe++)
        if (probe->large)
            probe->entry = table_prefetch_entry(probe->home);
    for (struct probe *probe = probes; probe < end; probe++)
        if (probe->large && probe->entry && probe->uses_deadline)
            timing_prefetch(probe->large->deadlines, probe->entry, OWN_WORD);
    prefetch_ranks(probes, end);
}

void prefetch_keys(struct probe *probes, size_t count)
{
    const struct probe *end = probes + count;
    /* A loop to itself: the fewer instructions between two misses, the more of them overlap. */
    for (struct probe *probe = probes; probe < end; probe++)
        probe->hash = key_hash(probe->db->store, probe->name);
    for (struct probe *probe = probes; probe < end; probe++)
        probe->home = table_prefetch_bucket(&probe->db->keyspace.table, probe->hash);
    uint64_t any_deadline = 0;
    for (struct probe *probe = probes; probe < end; probe++) {
        probe->likely = table_prefetch_entry(probe->home);
        probe->departures = probe->db->store->departures;
        any_deadline |= probe->new_deadline;
    }
    for (struct probe *probe = probes; any_deadline && probe < end; probe++)
        if (probe->new_deadline)
            ebPrefetchAdd(probe->db->keyspace.keys[0], probe->new_deadline);
    bool any_large = false;
    for (struct probe *probe = probes; probe < end; probe++) {
        probe->large = NULL;
        any_large |= probe->likely && prefetch_contents(probe);
    }
    if (any_large)
        prefetch_members(probes, end);
}
