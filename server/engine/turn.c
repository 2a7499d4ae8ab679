#include "engine/turn.h"

#include "base/memory.h"
#include "base/number.h"
#include "engine/changes/commit.h"
#include "engine/requests/batch.h"
#include "store/expiry.h"
#include "store/outlook.h"

enum {
    /* Behind for this long, background work is losing to the clients that make it. */
    OVERDUE_US = US_PER_SECOND,
    OVERDUE_PERCENT = 80,
    /* Clients can do little meanwhile, so it may be long. */
    LOADING_SLICE_US = 2 * US_PER_MS,
};

static bool is_overdue(const struct engine *engine)
{
    return engine->behind_since_us &&
           engine_elapsed_us(engine, engine->behind_since_us) > OVERDUE_US;
}

/* Background work's share of the time while clients compete for it. */
static uint64_t background_percent(const struct engine *engine)
{
    uint64_t percent = 45 + 5 * (uint64_t)engine->settings.active_expire_effort;
    return is_overdue(engine) ? max_u64(percent, OVERDUE_PERCENT) : percent;
}

/* Takes steps until none is left, which returns true, or the time is spent. A clock that steps
 * back ends the time too. */
static bool work(struct engine *engine, bool (*step)(struct engine *), uint64_t budget_us)
{
    for (uint64_t start_us = engine->now_us; step(engine);)
        if (engine_tick(engine) - start_us >= budget_us)
            return false;
    return true;
}

static uint64_t client_budget(const struct engine *engine)
{
    uint64_t percent = background_percent(engine);
    return engine->behind_since_us ? SLICE_US * (100 - percent) / percent : SLICE_US;
}

static bool client_step(struct engine *engine)
{
    return batch_run(engine, client_budget(engine));
}

static bool expire_earliest(struct engine *engine)
{
    return (engine->modules && engine->modules->expire_item(engine)) || expiry_step(&engine->store);
}

static bool expire_step(struct engine *engine)
{
    bool worked = !engine->expires_on_access_only && expire_earliest(engine);
    commit(engine);
    blocking_serve(engine);
    worked |= idle_step(engine);
    return blocking_time_out(engine) || worked;
}

static bool bury_step(struct engine *engine)
{
    return graveyard_step(&engine->store.graveyard);
}

static uint64_t background_budget(const struct engine *engine)
{
    uint64_t percent = background_percent(engine);
    uint64_t clients_us = engine_elapsed_us(engine, engine->slice_end_us);
    uint64_t budget_us = min_u64(clients_us * percent / (100 - percent), SLICE_US);
    /* Slow commands make long turns, and only longer slices keep up with those. */
    return is_overdue(engine) ? max_u64(budget_us, clients_us) : budget_us;
}

static void run_background(struct engine *engine, uint64_t budget_us)
{
    uint64_t start_us = engine->now_us;
    bool expired = work(engine, expire_step, budget_us);
    uint64_t spent_us = engine_elapsed_us(engine, start_us);
    engine->stats.expiry_us += spent_us;
    engine->stats.expiry_slices_cut_short += !expired;

    /* Expiry comes first, but freeing always gets a step. */
    bool freed = work(engine, bury_step, budget_us - min_u64(spent_us, budget_us));
    spent_us = engine_elapsed_us(engine, start_us);
    freed &= work(engine, memory_cap_step, budget_us - min_u64(spent_us, budget_us));
    usage_sweep(&engine->store);
    /* Defragmenting takes what is left, and is never behind. */
    spent_us = engine_elapsed_us(engine, start_us);
    defrag_turn(engine);
    if (expired && freed)
        work(engine, defrag_step, budget_us - min_u64(spent_us, budget_us));
    engine->slice_end_us = engine->now_us;
    if (expired && freed)
        engine->behind_since_us = 0;
    else if (!engine->behind_since_us)
        engine->behind_since_us = engine->now_us;
}

/* Nothing expires until all is loaded: a route's stream may come later than the key. */
static void load_some(struct engine *engine)
{
    work(engine, loading_step, LOADING_SLICE_US);
    engine->store.loaded_at = engine->store.clock;
}

void engine_turn(struct engine *engine)
{
    engine_tick(engine);
    rates_note(&engine->stats.rates, engine->now_us, traffic_of(&engine->stats));
    if (engine->pause.scope && engine->store.now > engine->pause.until)
        pause_end(engine);
    if (loading_has_work(engine))
        load_some(engine);
    else
        outlook_remember(&engine->store);
    /* After the clock steps back, new deadlines must not pass for ones that the server missed. */
    engine->store.loaded_at = min_u64(engine->store.loaded_at, engine->store.clock);
    log_turn(engine);
    if (engine->modules)
        engine->modules->follow_server(engine);
    saving_turn(engine);
    bool idle = TAILQ_EMPTY(&engine->runnable);
    work(engine, client_step, client_budget(engine));
    engine->meter.peak_bytes = max_u64(engine->meter.peak_bytes, mem_used());
    run_background(engine, idle ? SLICE_US : background_budget(engine));
    replication_turn(engine);
    log_flush(engine);
}

uint64_t engine_wake_time(const struct engine *engine)
{
    if (!TAILQ_EMPTY(&engine->runnable) || engine->store.graveyard.top ||
        memory_cap_has_work(engine) || loading_has_work(engine))
        return WAKE_AT_ONCE;
    uint64_t deadline = ebNextExpire(engine->blocking.timers);
    deadline = min_u64(deadline, ebNextExpire(engine->idle.timers));
    if (!engine->expires_on_access_only)
        deadline = min_u64(deadline, expiry_next(&engine->store));
    deadline = min_u64(deadline, usage_sweep_time(&engine->store.usage));
    if (engine->modules)
        deadline = min_u64(deadline, engine->modules->next_deadline(engine));
    if (engine->pause.scope)
        deadline = min_u64(deadline, engine->pause.until);
    uint64_t chore_us = min_u64(saving_due_us(engine), log_due_us(engine));
    chore_us = min_u64(chore_us, defrag_due_us(engine));
    chore_us = min_u64(chore_us, replication_due_us(engine));
    if (deadline < engine->store.now || engine->behind_since_us || chore_us <= engine->now_us)
        return WAKE_AT_ONCE;
    return min_u64(chore_us, deadline > EB_MAX_EXPIRE ? WAKE_NEVER : (deadline + 1) * US_PER_MS);
}
