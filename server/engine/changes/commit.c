#include "engine/changes/commit.h"

#include "base/hints.h"
#include "engine/changes/effects.h"
#include "engine/changes/events.h"
#include "engine/changes/routing.h"

/* A command makes several changes to a key, and most listeners need to hear of one. */
static bool repeats(const struct change *change, const struct change *previous)
{
    if (!previous || (previous->kind == DB_REPLACED) != (change->kind == DB_REPLACED))
        return false;
    return change->kind == DB_REPLACED || (change_is_expiry(change) == change_is_expiry(previous) &&
                                           bytes_equal(change_key(change), change_key(previous)));
}

static NOINLINE void apply(struct engine *engine, struct changes *changes)
{
    if (engine->journal.wanted)
        effects_write_removals(engine);
    engine->journal.changes_seen = 0;
    const struct change *previous = NULL;
    for (const struct change *change = changes->list; change < changes->list + changes->count;
         change++) {
        if (change->kind != DB_REPLACED && engine->settings.event_flags)
            events_announce(engine, change);
        if (change->kind == KEY_MISSED)
            continue;
        if (engine->watched.by_name.count && change->kind != KEY_ANNOTATED)
            watch_follow(engine, change);
        if (engine->blocking.client_count)
            blocking_follow(engine, change);
        if (engine->tracking.client_count && !repeats(change, previous))
            tracking_follow(engine, change);
        previous = change;
    }
    changes_clear(changes);
}

static uint32_t kinds_wanted(const struct engine *engine)
{
    bool heard = events_wanted(engine) || engine->watched.by_name.count ||
                 engine->blocking.client_count || engine->tracking.client_count;
    return heard ? EVERY_KIND : engine->journal.wanted ? REMOVAL_KINDS : 0;
}

static NOINLINE void deliver(struct engine *engine)
{
    /* The command may have added a listener, such as by blocking on the stream. */
    engine->store.changes.wanted = kinds_wanted(engine);
    routing_deliver(engine);
    if (engine->store.changes.count)
        apply(engine, &engine->store.changes);
}

void commit(struct engine *engine)
{
    struct changes *changes = &engine->store.changes;
    if (changes->count)
        apply(engine, changes);
    if (engine->store.route_outbox.len)
        deliver(engine);
    if (!engine->caller) {
        if (engine->modules)
            engine->modules->finish_unit(engine);
        journal_end_unit(engine);
    }
    /* Only a command can add a listener, so this is in time for the next change. */
    changes->wanted = kinds_wanted(engine);
}
