#include "engine/memory/defrag.h"

#include "base/heap.h"
#include "base/memory.h"
#include "base/number.h"
#include "engine/engine.h"

enum {
    LOOK_US = 20 * US_PER_MS,
    /* Calm is this few commands between two looks, and the data's size as good as unchanged. */
    CALM_COMMANDS = 100,
    CALM_DIVISOR = 4096,
    /* What may be spare, as a part of what is used. A busy server may soon use it again. */
    CALM_SPARE_DIVISOR = 256,
    BUSY_SPARE_DIVISOR = 16,
    LEAST_SPARE = 128 * 1024,
    BUSY_PATIENCE_US = US_PER_SECOND,
    /* After a pass the server rests for some twenty times as long as the steps took. */
    REST_US_A_STEP = 100,
    CALM_REST_WAIVED_US = 2 * US_PER_SECOND,
    SLICE_GAP_US = 4 * US_PER_MS,
};

static size_t spare_bytes(void)
{
    return mem_heap()->held - mem_heap()->used;
}

static bool spare_exceeds(const struct defrag *defrag, size_t divisor)
{
    return spare_bytes() >
           defrag->stubborn_bytes + max_u64(mem_heap()->used / divisor, LEAST_SPARE);
}

static bool may_move(const struct engine *engine)
{
    return !mem_heap()->sharers && !engine->loading.in_progress;
}

static bool is_worth_moving(const struct engine *engine)
{
    const struct defrag *defrag = &engine->defrag;
    if (!engine->settings.active_defrag)
        return false;
    uint64_t rested_us = engine_elapsed_us(engine, defrag->pass_ended_us);
    bool has_rested =
        rested_us + (defrag->is_calm ? CALM_REST_WAIVED_US : 0) >= defrag->steps * REST_US_A_STEP;
    if (defrag->is_calm)
        return spare_exceeds(defrag, has_rested ? CALM_SPARE_DIVISOR : BUSY_SPARE_DIVISOR);
    return spare_exceeds(defrag, has_rested ? BUSY_SPARE_DIVISOR : 1);
}

static void look(struct engine *engine)
{
    struct defrag *defrag = &engine->defrag;
    size_t used = mem_heap()->used;
    size_t change = max_u64(used, defrag->used_bytes) - min_u64(used, defrag->used_bytes);
    defrag->is_calm = defrag->looked_us && change <= used / CALM_DIVISOR &&
                      engine->stats.commands - defrag->commands <= CALM_COMMANDS;
    if (!defrag->looked_us || !spare_exceeds(defrag, BUSY_SPARE_DIVISOR) ||
        defrag->wasteful_since_us > engine->now_us)
        defrag->wasteful_since_us = engine->now_us;
    defrag->looked_us = engine->now_us;
    defrag->used_bytes = used;
    defrag->commands = engine->stats.commands;
    if (defrag->is_calm || engine_elapsed_us(engine, defrag->wasteful_since_us) >= BUSY_PATIENCE_US)
        defrag->phase = DEFRAG_RELEASING;
}

static void pace(struct engine *engine)
{
    struct defrag *defrag = &engine->defrag;
    uint64_t latest_us = engine->now_us + SLICE_GAP_US; /* the clock may have stepped back */
    if (defrag->steps != defrag->steps_paced) {
        bool gives_way = engine->stats.commands != defrag->commands && !spare_exceeds(defrag, 1);
        defrag->resume_us = gives_way ? latest_us : 0;
        defrag->steps_paced = defrag->steps;
        defrag->commands = engine->stats.commands;
    }
    defrag->resume_us = min_u64(defrag->resume_us, latest_us);
}

void defrag_turn(struct engine *engine)
{
    struct defrag *defrag = &engine->defrag;
    if (defrag->phase == DEFRAG_MOVING)
        pace(engine);
    if (defrag->phase != DEFRAG_RESTING)
        return;
    defrag->stubborn_bytes = min_u64(defrag->stubborn_bytes, spare_bytes());
    if (defrag->is_asked_for && may_move(engine))
        defrag->phase = DEFRAG_RELEASING;
    else if (!spare_exceeds(defrag, CALM_SPARE_DIVISOR))
        defrag->looked_us = 0;
    else if (engine->now_us - defrag->looked_us >= LOOK_US) /* or the clock has stepped back */
        look(engine);
}

static void after_releasing(struct engine *engine)
{
    struct defrag *defrag = &engine->defrag;
    defrag->phase = DEFRAG_RESTING;
    if (may_move(engine) && (defrag->is_asked_for || is_worth_moving(engine))) {
        defrag->phase = DEFRAG_MOVING;
        defrag->compaction.is_shallow =
            !defrag->is_asked_for && !defrag->needs_depth && !spare_exceeds(defrag, 1);
        defrag->is_asked_for = defrag->needs_depth = false;
        defrag->spare_before = spare_bytes();
        defrag->steps = defrag->steps_paced = defrag->resume_us = 0;
        heap_start_compacting(mem_heap());
    } else if (!engine->settings.active_defrag) {
        defrag->stubborn_bytes = spare_bytes();
    }
}

static void stop_moving(struct defrag *defrag, bool is_finished)
{
    heap_stop_compacting(mem_heap());
    defrag->phase = is_finished ? DEFRAG_TRIMMING : DEFRAG_RESTING;
}

static void end_round(struct engine *engine)
{
    struct defrag *defrag = &engine->defrag;
    if (!defrag->compaction.is_shallow) {
        /* Data that went during the pass left holes behind it, which another can close. */
        size_t gone = defrag->used_bytes - min_u64(defrag->used_bytes, mem_heap()->used);
        defrag->stubborn_bytes = spare_bytes() - min_u64(spare_bytes(), gone);
    } else if (spare_bytes() > (defrag->stubborn_bytes + defrag->spare_before) / 2) {
        defrag->needs_depth = true;
        defrag->steps = 0; /* it has earned no rest */
        defrag->phase = DEFRAG_RELEASING;
        return;
    }
    defrag->phase = DEFRAG_RESTING;
    defrag->passes++;
    defrag->pass_ended_us = engine->now_us;
    defrag->looked_us = 0;
}

bool defrag_step(struct engine *engine)
{
    struct defrag *defrag = &engine->defrag;
    switch (defrag->phase) {
    case DEFRAG_RESTING:
        return false;
    case DEFRAG_RELEASING:
        if (!heap_give_back(mem_heap()))
            after_releasing(engine);
        break;
    case DEFRAG_MOVING:
        if (engine->now_us < defrag->resume_us)
            return false;
        defrag->steps++;
        if (!may_move(engine)) {
            compaction_free(&defrag->compaction);
            stop_moving(defrag, false);
        } else if (!compaction_step(&defrag->compaction, &engine->store)) {
            stop_moving(defrag, true);
        }
        break;
    case DEFRAG_TRIMMING:
        if (!heap_give_back(mem_heap()))
            end_round(engine);
        break;
    }
    return true;
}

uint64_t defrag_due_us(const struct engine *engine)
{
    const struct defrag *defrag = &engine->defrag;
    if (defrag->phase == DEFRAG_MOVING)
        return defrag->resume_us;
    if (defrag->phase != DEFRAG_RESTING || (defrag->is_asked_for && may_move(engine)))
        return 0;
    if (!spare_exceeds(defrag, CALM_SPARE_DIVISOR))
        return UINT64_MAX;
    return (defrag->looked_us ? min_u64(defrag->looked_us, engine->now_us) : engine->now_us) +
           LOOK_US;
}

void defrag_ask(struct engine *engine)
{
    engine->defrag.is_asked_for = true;
}

void defrag_free(struct defrag *defrag)
{
    if (defrag->phase == DEFRAG_MOVING)
        stop_moving(defrag, false);
    compaction_free(&defrag->compaction);
    while (heap_give_back(mem_heap()))
        continue;
}
