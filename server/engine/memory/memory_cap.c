#include "engine/memory/memory_cap.h"

#include "base/hints.h"
#include "base/memory.h"
#include "base/number.h"
#include "engine/changes/commit.h"
#include "engine/requests/batch.h"
#include "engine/requests/call.h"
#include "store/expiry.h"

#define REFUSAL "OOM command not allowed when used memory > 'maxmemory'."

enum {
    EVICTIONS_A_READING = 8, /* of the clock */
    WARNING_INTERVAL_US = 60 * US_PER_SECOND,
};

#define POLICIES(X)                                                                                \
    X("volatile-lru", EVICT_BY_USAGE, true, USAGE_RECENCY)                                         \
    X("volatile-lfu", EVICT_BY_USAGE, true, USAGE_FREQUENCY)                                       \
    X("volatile-random", EVICT_AT_RANDOM, true, USAGE_COARSE)                                      \
    X("volatile-ttl", EVICT_BY_DEADLINE, true, USAGE_COARSE)                                       \
    X("volatile-lrm", EVICT_BY_USAGE, true, USAGE_WRITE_RECENCY)                                   \
    X("allkeys-lru", EVICT_BY_USAGE, false, USAGE_RECENCY)                                         \
    X("allkeys-lfu", EVICT_BY_USAGE, false, USAGE_FREQUENCY)                                       \
    X("allkeys-random", EVICT_AT_RANDOM, false, USAGE_COARSE)                                      \
    X("allkeys-lrm", EVICT_BY_USAGE, false, USAGE_WRITE_RECENCY)                                   \
    X("noeviction", EVICT_NOTHING, false, USAGE_COARSE)
#define POLICY_NAME(name, ...) name,
#define POLICY_RULES(name, ...) {__VA_ARGS__},

const char *const memory_policy_names[] = {POLICIES(POLICY_NAME) NULL};

static const struct policy {
    enum eviction_order order;
    bool only_timed;
    enum usage_kind usage;
} policies[] = {POLICIES(POLICY_RULES)};

size_t memory_cap_uncounted(const struct engine *engine)
{
    return engine->journal.unit.commands.buffer.capacity + engine->log.pending.buffer.capacity +
           replication_memory(engine) + engine->limits.written_off;
}

static size_t counted_bytes(const struct engine *engine)
{
    size_t used = mem_used();
    return used - min_u64(memory_cap_uncounted(engine), used);
}

/* Then nothing is evicted, and nothing refused. */
static bool is_suspended(const struct engine *engine)
{
    return engine->store.hides_dead || engine->loading.in_progress;
}

uint64_t memory_cap_exceeded_us(const struct engine *engine)
{
    uint64_t since_us = engine->cap.exceeded_since_us;
    return since_us ? engine_elapsed_us(engine, since_us) : 0;
}

static void note_within(struct engine *engine)
{
    struct memory_cap *cap = &engine->cap;
    engine->stats.cap_exceeded_us += memory_cap_exceeded_us(engine);
    cap->exceeded_since_us = cap->allowance = 0;
    cap->is_full = cap->has_work = false;
}

void memory_cap_configure(struct engine *engine)
{
    const struct settings *settings = &engine->settings;
    const struct policy *policy = &policies[settings->maxmemory_policy];
    usage_set_rules(&engine->store.usage,
                    (struct usage_rules){policy->usage, (uint64_t)settings->lfu_log_factor,
                                         (uint64_t)settings->lfu_decay_minutes});
    eviction_set_rules(&engine->cap.eviction,
                       (struct eviction_rules){policy->order, policy->only_timed,
                                               (size_t)settings->maxmemory_samples});
    engine->cap.allowance = 0;
    engine->cap.has_work = true;
    if (!settings->maxmemory)
        note_within(engine);
}

enum reclaimed { RECLAIMED_NOTHING, RECLAIMED_WASTE, RECLAIMED_LIVE };

/* The size of what waits in the graveyard is not known, so all of it goes before anything live. */
static enum reclaimed reclaim(struct engine *engine)
{
    struct memory_cap *cap = &engine->cap;
    struct store *store = &engine->store;
    if (!cap->exceeded_since_us)
        cap->exceeded_since_us = engine->now_us;
    bool had_waste =
        graveyard_step(&store->graveyard) || expiry_step(store) || limits_drop_laggard(engine);
    enum reclaimed reclaimed = had_waste                              ? RECLAIMED_WASTE
                               : eviction_step(&cap->eviction, store) ? RECLAIMED_LIVE
                                                                      : RECLAIMED_NOTHING;
    commit(engine);
    cap->has_work = reclaimed != RECLAIMED_NOTHING;
    if (!cap->has_work)
        cap->allowance = 0;
    return reclaimed;
}

static bool may_grow(const struct call *call)
{
    return call->command && call_flags(call) & (CMD_GROWS | CMD_SCRIPT);
}

static NOINLINE bool work_off_excess(struct call *call, size_t used)
{
    struct engine *engine = call->engine;
    struct memory_cap *cap = &engine->cap;
    if (cap->allowance && !may_grow(call))
        return true;
    uint64_t start_us = 0;
    for (size_t steps = 1; used > (size_t)engine->settings.maxmemory; steps++) {
        if (used <= cap->allowance)
            return true;
        enum reclaimed reclaimed = reclaim(engine);
        if (reclaimed == RECLAIMED_NOTHING) {
            cap->is_full = true;
            return true;
        }
        used = counted_bytes(engine);
        if (reclaimed == RECLAIMED_LIVE && steps % EVICTIONS_A_READING)
            continue;
        uint64_t clock_us = engine_read_clock(engine);
        start_us = start_us ? start_us : clock_us;
        if (clock_us - start_us < SLICE_US)
            continue;
        if (cap->allowance)
            return false;
        cap->allowance = used;
    }
    note_within(engine);
    return true;
}

bool memory_cap_make_room(struct call *call)
{
    struct engine *engine = call->engine;
    /* A script is running, and must find its keys and the cap as they were when it began. */
    if (engine->busy_client)
        return true;
    engine->cap.is_full = false;
    size_t used = counted_bytes(engine);
    if (used > (size_t)engine->settings.maxmemory)
        return is_suspended(engine) || call->client->is_replaying || work_off_excess(call, used);
    if (engine->cap.exceeded_since_us)
        note_within(engine);
    return true;
}

RARE enum status memory_cap_refuse(struct call *call)
{
    struct engine *engine = call->engine;
    struct memory_cap *cap = &engine->cap;
    const char *policy = memory_policy_names[engine->settings.maxmemory_policy];
    bool lacks_timed = cap->eviction.rules.only_timed;
    if (!cap->warned_us || engine->now_us - cap->warned_us >= WARNING_INTERVAL_US) {
        cap->warned_us = engine->now_us;
        engine_log(engine, LOG_WARNING, "Refusing writes: maxmemory is reached, and %s has %s",
                   policy, lacks_timed ? "no key with a TTL to evict" : "nothing to evict");
    }
    return lacks_timed ? fail(call, REFUSAL " No key with a TTL is left for %s to evict.", policy)
                       : fail(call, REFUSAL);
}

bool memory_cap_has_work(const struct engine *engine)
{
    return engine->cap.has_work && !is_suspended(engine);
}

bool memory_cap_step(struct engine *engine)
{
    struct memory_cap *cap = &engine->cap;
    if (!memory_cap_has_work(engine))
        return false;
    for (size_t steps = 0, used = counted_bytes(engine); steps < EVICTIONS_A_READING; steps++) {
        if (used <= (size_t)engine->settings.maxmemory) {
            note_within(engine);
            break;
        }
        enum reclaimed reclaimed = reclaim(engine);
        size_t left = counted_bytes(engine);
        /* What is freed here is not for writes to fill again. */
        if (cap->allowance && left < used)
            cap->allowance -= min_u64(used - left, cap->allowance - 1);
        used = left;
        if (reclaimed != RECLAIMED_LIVE)
            break;
    }
    blocking_serve(engine);
    return true;
}
