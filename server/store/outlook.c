#include "store/outlook.h"

#include "base/memory.h"
#include "base/number.h"
#include "store/large_members.h"
#include "store/members.h"
#include "store/timing.h"

enum {
    INDEXES = 3, /* of a database */
    SAMPLED_COLLECTIONS = 64,
    NOTABLE_KEYS = 100,
    NOTABLE_PERCENT = 5,
    SURGE_WINDOWS_MAX = 5,
    SURGE_EDGE_FRACTION = 10, /* a neighbouring window with this part of the peak belongs to it */
    SURGE_CALM_WINDOWS = 10,
    SURGE_FACTOR = 4,
};

static size_t count_before(const struct db *db, uint64_t time)
{
    return ebCountDue(db->keyspace.keys[0], time - 1) + ebCountDue(db->keyspace.keys[1], time - 1);
}

size_t outlook_count(const struct db *db, uint64_t from, uint64_t to)
{
    return count_before(db, to) - count_before(db, from);
}

void outlook_forecast(const struct db *db, uint64_t span, size_t *counts, size_t parts)
{
    uint64_t now = db->store->now;
    size_t earlier = count_before(db, now);
    for (size_t i = 0; i < parts; i++) {
        counts[i] = count_before(db, now + span * (i + 1) / parts + 1) - earlier;
        earlier += counts[i];
    }
}

struct key_mix outlook_mix(const struct db *db)
{
    const struct keyspace *keyspace = &db->keyspace;
    size_t timed = keyspace->timed_keys + ebSize(keyspace->collections) - ebSize(keyspace->keys[1]);
    timed = min_u64(timed, keyspace->table.count);
    return (struct key_mix){db->store->clock, timed, keyspace->table.count - timed};
}

double outlook_untimed_percent(const struct key_mix *mix)
{
    return 100.0 * (double)mix->untimed / (double)max_u64(mix->timed + mix->untimed, 1);
}

/* ---- Totals ---- */

struct dead_members {
    uint64_t now;
    size_t collections, members;
};

static int count_dead_members(eItem entry, void *context)
{
    struct dead_members *dead = context;
    dead->members += members_count_due(entry, dead->now - 1);
    return ++dead->collections < SAMPLED_COLLECTIONS ? EB_CONTINUE : EB_STOP;
}

/* Collections past the first few count as one member each. */
static size_t backlog_of(const struct db *db)
{
    struct dead_members dead = {db->store->now};
    ebWalk(db->keyspace.collections, dead.now - 1, count_dead_members, &dead);
    return count_before(db, dead.now) + dead.members +
           ebCountDue(db->keyspace.collections, dead.now - 1) - dead.collections;
}

static void add_members(ebuckets *collections, struct index_totals *totals)
{
    size_t count = ebSize(collections), samples = min_u64(count, SAMPLED_COLLECTIONS);
    size_t members = 0, bytes = 0;
    for (size_t i = 0; i < samples; i++) {
        const struct entry *entry = ebRandom(collections, i * count / samples);
        members += members_count_due(entry, MEMBER_DEADLINE_MAX);
        if (entry->large)
            bytes += ebMemoryUsage(((struct large_members *)entry_pointer(entry))->deadlines);
    }
    totals->tracked_members += members * count / max_u64(samples, 1);
    totals->index_bytes += bytes * count / max_u64(samples, 1);
}

struct index_totals outlook_totals(const struct store *store)
{
    struct index_totals totals = {.next_deadline = NO_DEADLINE};
    for (const struct db *db = store->dbs; db < store->dbs + store->db_count; db++) {
        const struct keyspace *keyspace = &db->keyspace;
        if (!keyspace->table.count)
            continue;
        struct key_mix mix = outlook_mix(db);
        totals.tracked_keys += mix.timed;
        totals.untimed_keys += mix.untimed;
        totals.backlog += backlog_of(db);
        ebuckets *indexes[INDEXES] = {keyspace->keys[0], keyspace->keys[1], keyspace->collections};
        for (size_t i = 0; i < INDEXES; i++) {
            totals.next_deadline = min_u64(totals.next_deadline, ebNextExpire(indexes[i]));
            totals.index_bytes += ebMemoryUsage(indexes[i]);
        }
        add_members(keyspace->collections, &totals);
    }
    return totals;
}

/* ---- Surges: time from now is cut into numbered windows of one width ---- */

struct search {
    const struct db *db;
    uint64_t width;
    size_t least; /* keys in a surge */
    struct surge best;
};

static uint64_t start_of(const struct search *search, uint64_t window)
{
    return search->db->store->now + window * search->width;
}

static size_t keys_in(const struct search *search, uint64_t first, uint64_t end)
{
    return outlook_count(search->db, start_of(search, first), start_of(search, end));
}

static void judge_peak(struct search *search, uint64_t first, size_t peak)
{
    uint64_t end = first + 1;
    size_t edge = peak / SURGE_EDGE_FRACTION;
    while (first && end - first <= SURGE_WINDOWS_MAX && keys_in(search, first - 1, first) > edge)
        first--;
    while (end - first <= SURGE_WINDOWS_MAX && keys_in(search, end, end + 1) > edge)
        end++;
    /* What is going on already is the usual rate, for all that can be told. */
    if (!first || end - first > SURGE_WINDOWS_MAX)
        return;
    uint64_t calm = min_u64(first, SURGE_CALM_WINDOWS);
    size_t keys = keys_in(search, first, end);
    if (keys >= search->least && keys > search->best.keys &&
        keys * calm >= SURGE_FACTOR * keys_in(search, first - calm, first) * (end - first))
        search->best = (struct surge){keys, start_of(search, first), start_of(search, end)};
}

/* Halves only those stretches that could hold a peak, and there are few of them at each depth. */
static void seek_peaks(struct search *search, uint64_t first, uint64_t end, size_t keys)
{
    if (keys < search->least / 2)
        return;
    if (end - first == 1) {
        judge_peak(search, first, keys);
        return;
    }
    uint64_t middle = first + (end - first) / 2;
    size_t earlier = keys_in(search, first, middle);
    seek_peaks(search, first, middle, earlier);
    seek_peaks(search, middle, end, keys - earlier);
}

struct surge outlook_surge(const struct db *db)
{
    static const uint64_t widths[] = {1000, 10000, 60000};
    const uint64_t horizon = 366ULL * 24 * 60 * 60 * MS_PER_SECOND;
    struct search search = {
        db, .least = max_u64(NOTABLE_KEYS, db->keyspace.timed_keys * NOTABLE_PERCENT / 100)};
    for (size_t i = 0; i < COUNT_OF(widths) && !search.best.keys; i++) {
        search.width = widths[i];
        uint64_t end = horizon / search.width;
        seek_peaks(&search, 0, end, keys_in(&search, 0, end));
    }
    return search.best;
}

/* ---- Drift: each period has two notes, of which the older is one to two periods old ---- */

static const uint64_t period_seconds[MIX_PERIODS] = {1, 60, 3600, 86400};

void outlook_remember(struct store *store)
{
    if (store->clock - store->mixes_noted_at < MS_PER_SECOND)
        return;
    store->mixes_noted_at = store->clock;
    for (struct db *db = store->dbs; db < store->dbs + store->db_count; db++) {
        for (size_t i = 0; db->keyspace.table.count && i < MIX_PERIODS; i++) {
            struct key_mix *notes = db->keyspace.mixes[i];
            if (notes[1].time && store->clock - notes[1].time < period_seconds[i] * MS_PER_SECOND)
                continue;
            notes[0] = notes[1];
            notes[1] = outlook_mix(db);
        }
    }
}

const struct key_mix *outlook_drift(const struct db *db)
{
    struct key_mix now = outlook_mix(db);
    const struct key_mix *oldest = NULL;
    for (size_t i = 0; i < (size_t)2 * MIX_PERIODS; i++) {
        const struct key_mix *then = &db->keyspace.mixes[i / 2][i % 2];
        if (then->time && then->time <= now.time && now.untimed >= then->untimed + NOTABLE_KEYS &&
            outlook_untimed_percent(&now) >= outlook_untimed_percent(then) + NOTABLE_PERCENT &&
            (!oldest || then->time < oldest->time))
            oldest = then;
    }
    return oldest;
}
