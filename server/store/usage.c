#include "store/usage.h"

#include "base/hints.h"
#include "base/number.h"
#include "store/store.h"

enum {
    MS_PER_MINUTE = 60 * MS_PER_SECOND,
    FINE_SPAN_MS = 1 << 22,
    COARSE_FROM_MS = 10 * MS_PER_MINUTE,
    SWEEP_MS = 15 * MS_PER_MINUTE, /* for all the keys */
    SWEEP_STEP_KEYS = 1024,

    COUNT_BITS = 8,
    COUNT_MAX = (1 << COUNT_BITS) - 1,
    FIRST_COUNT = 5, /* above the keys that have decayed, so that a new one has its chance */
    RANK_TIME_BITS = 56,
};
_Static_assert(COARSE_FROM_MS + 3 * SWEEP_MS < FINE_SPAN_MS, "a late sweep must still be in time");

/* Times below `coarse_ticks` are coarse, and the `fine_ticks` from there on are fine. */
struct scale {
    uint32_t coarse_ticks, coarse_ms, fine_ticks, fine_ms;
};

#define RECENCY ((struct scale){3 << 22, MS_PER_SECOND, 1 << 22, FINE_SPAN_MS >> 22})
#define FREQUENCY ((struct scale){3 << 14, MS_PER_MINUTE, 1 << 14, FINE_SPAN_MS >> 14})

static inline uint32_t time_of(struct scale scale, uint64_t ms, bool is_fine)
{
    return (uint32_t)(is_fine ? scale.coarse_ticks + ms / scale.fine_ms % scale.fine_ticks
                              : ms / scale.coarse_ms % scale.coarse_ticks);
}

/* The start of the latest `tick` of a clock that comes round after `ticks`. */
static inline uint64_t latest(uint64_t now, uint32_t tick, uint32_t ticks, uint32_t tick_ms)
{
    uint64_t current = now / tick_ms;
    return (current - min_u64((current + ticks - tick) % ticks, current)) * tick_ms;
}

static inline uint64_t ms_of(struct scale scale, uint32_t time, uint64_t now)
{
    return time < scale.coarse_ticks
               ? latest(now, time, scale.coarse_ticks, scale.coarse_ms)
               : latest(now, time - scale.coarse_ticks, scale.fine_ticks, scale.fine_ms);
}

static uint64_t last_use(const struct usage *usage, const struct entry *entry)
{
    return usage_is_counted(usage) ? ms_of(FREQUENCY, entry->used_at >> COUNT_BITS, usage->now)
                                   : ms_of(RECENCY, entry->used_at, usage->now);
}

static uint32_t stamp(const struct usage *usage, uint64_t ms, unsigned count)
{
    bool is_fine = usage->rules.kind != USAGE_COARSE && usage->now - ms < COARSE_FROM_MS;
    return usage_is_counted(usage) ? time_of(FREQUENCY, ms, is_fine) << COUNT_BITS | count
                                   : time_of(RECENCY, ms, is_fine);
}

void usage_set_rules(struct usage *usage, struct usage_rules rules)
{
    usage->rules = rules;
    usage->sweeps |= rules.kind != USAGE_COARSE;
    usage->fresh = stamp(usage, usage->now, FIRST_COUNT);
}

NOINLINE void usage_set_clock(struct usage *usage, uint64_t wall_ms)
{
    usage->now = max_u64(usage->now, wall_ms + usage->steps_back);
    usage->steps_back = usage->now - wall_ms;
    usage->fresh = stamp(usage, usage->now, FIRST_COUNT);
}

uint64_t usage_idle_seconds(const struct usage *usage, const struct entry *entry)
{
    return (usage->now - last_use(usage, entry)) / MS_PER_SECOND;
}

/* Minutes are counted as they turn, so that a key which is used every so often decays too. */
unsigned usage_frequency(const struct usage *usage, const struct entry *entry)
{
    unsigned count = entry->used_at & COUNT_MAX;
    uint64_t now = usage->now - usage->now % FREQUENCY.fine_ms;
    uint64_t minute = now / MS_PER_MINUTE, then = last_use(usage, entry) / MS_PER_MINUTE;
    if (then >= minute || !usage->rules.decay_minutes)
        return count;
    return count - (unsigned)min_u64((minute - then) / usage->rules.decay_minutes, count);
}

static void set_count(const struct usage *usage, struct entry *entry, unsigned count)
{
    entry->used_at = (usage->fresh & ~(uint32_t)COUNT_MAX) | count;
}

/* A Morris counter: each step is less likely than the one before. */
NOINLINE void usage_count(const struct usage *usage, struct entry *entry, struct chance *chance)
{
    unsigned count = usage_frequency(usage, entry);
    uint64_t odds = (count - min_u64(count, FIRST_COUNT)) * usage->rules.log_factor + 1;
    set_count(usage, entry, count + (count < COUNT_MAX && !chance_below(chance, odds)));
}

uint64_t usage_rank(const struct usage *usage, const struct entry *entry)
{
    uint64_t count = usage_is_counted(usage) ? usage_frequency(usage, entry) : 0;
    return count << RANK_TIME_BITS | last_use(usage, entry);
}

void usage_restore(const struct usage *usage, struct entry *entry, struct usage_history history)
{
    if (usage_is_counted(usage) && history.frequency != USAGE_UNKNOWN) {
        set_count(usage, entry, (unsigned)history.frequency);
    } else if (!usage_is_counted(usage) && history.idle_seconds != USAGE_UNKNOWN) {
        /* Far enough from coming round that the key goes on looking old. */
        uint64_t most = min_u64(RECENCY.coarse_ticks / 8 * 7ULL, usage->now / MS_PER_SECOND);
        uint64_t seconds = min_u64((uint64_t)history.idle_seconds, most);
        entry->used_at = stamp(usage, usage->now - seconds * MS_PER_SECOND, 0);
    }
}

uint64_t usage_sweep_time(const struct usage *usage)
{
    return usage->sweeps ? usage->sweep_due - min_u64(usage->steps_back, usage->sweep_due)
                         : UINT64_MAX;
}

struct sweep {
    const struct usage *usage;
    size_t visited;
};

static void coarsen_if_old(struct entry *entry, void *context)
{
    struct sweep *sweep = context;
    uint32_t used_at =
        stamp(sweep->usage, last_use(sweep->usage, entry), entry->used_at & COUNT_MAX);
    bool is_old = sweep->usage->now - last_use(sweep->usage, entry) >= COARSE_FROM_MS;
    /* A needless write would copy a page that a saving child shares. */
    if (is_old && used_at != entry->used_at)
        entry->used_at = used_at;
    sweep->visited++;
}

void usage_sweep(struct store *store)
{
    struct usage *usage = &store->usage;
    if (!usage->sweeps || usage->now < usage->sweep_due)
        return;
    size_t keys = 0;
    for (size_t i = 0; i < store->db_count; i++)
        keys += store->dbs[i].keyspace.table.count;
    struct sweep sweep = {usage};
    while (sweep.visited < min_u64(keys, SWEEP_STEP_KEYS)) {
        usage->sweep_cursor =
            table_scan(&store->dbs[usage->sweep_db].keyspace.table, usage->sweep_cursor,
                       SWEEP_STEP_KEYS, coarsen_if_old, &sweep);
        if (!usage->sweep_cursor)
            usage->sweep_db = (usage->sweep_db + 1) % store->db_count;
    }
    usage->sweep_due =
        usage->now + (sweep.visited < keys ? SWEEP_MS * sweep.visited / keys : SWEEP_MS);
}
