/* How lately and how often each key is used, in the 24 bits of its entry's `used_at`.
 *
 *     recency:    | time (24)             |     fine: 1 ms      coarse: 1 s, for 145 days
 *     frequency:  | time (16) | count (8) |     fine: 256 ms    coarse: 1 min, for 34 days
 *
 * The top quarter of the times are fine, so that a cache which turns over in seconds still knows
 * its oldest key. They come round in 70 minutes, and a slow sweep makes them coarse before that.
 * Where nothing is evicted by use, all times are coarse and there is no sweep. */
#pragma once

#include "base/chance.h"
#include "ds/entry.h"

struct store;

enum usage_kind {
    USAGE_COARSE,
    USAGE_RECENCY,
    USAGE_WRITE_RECENCY, /* reads are no use */
    USAGE_FREQUENCY,
};

struct usage_rules {
    enum usage_kind kind;
    uint64_t log_factor;    /* the higher, the more uses each step of the count takes */
    uint64_t decay_minutes; /* the count drops by one for each such period unused; 0 for never */
};

struct usage {
    uint32_t fresh; /* the `used_at` of a key that is made now */
    struct usage_rules rules;
    uint64_t now; /* ms: the wall clock plus `steps_back`, so that it never goes back */
    uint64_t steps_back;

    bool sweeps;
    uint64_t sweep_due, sweep_cursor;
    size_t sweep_db;
};

void usage_set_rules(struct usage *usage, struct usage_rules rules);
void usage_set_clock(struct usage *usage, uint64_t wall_ms);

static inline void usage_start(const struct usage *usage, struct entry *entry)
{
    entry->used_at = usage->fresh;
}

static inline bool usage_is_counted(const struct usage *usage)
{
    return usage->rules.kind == USAGE_FREQUENCY;
}

void usage_count(const struct usage *usage, struct entry *entry, struct chance *chance);

static inline void usage_note(const struct usage *usage, struct entry *entry, struct chance *chance)
{
    if (usage_is_counted(usage))
        usage_count(usage, entry, chance);
    else if (entry->used_at != usage->fresh)
        usage_start(usage, entry);
}

uint64_t usage_idle_seconds(const struct usage *usage, const struct entry *entry);
/* From 0 to 255. Only while uses are counted. */
unsigned usage_frequency(const struct usage *usage, const struct entry *entry);
/* The lower, the less the key has been of use. */
uint64_t usage_rank(const struct usage *usage, const struct entry *entry);

/* What RESTORE or a snapshot tells of a key's past. Either may be USAGE_UNKNOWN. */
enum { USAGE_UNKNOWN = -1 };
struct usage_history {
    int64_t idle_seconds, frequency;
};

/* Takes the part that is being tracked. */
void usage_restore(const struct usage *usage, struct entry *entry, struct usage_history history);

/* The wall-clock ms from which there is sweeping to do, or UINT64_MAX. */
uint64_t usage_sweep_time(const struct usage *usage);
/* Sweeps for some tens of microseconds, if that is due. */
void usage_sweep(struct store *store);
