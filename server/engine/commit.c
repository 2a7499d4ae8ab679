#include "engine/commit.h"

#include "engine/events.h"

void commit(struct engine *engine, const char *write_event)
{
    struct changes *changes = &engine->store.changes;
    if (changes->count) {
        for (size_t i = 0; i < changes->count; i++)
            events_announce(engine, &changes->list[i], write_event);
        changes_clear(changes);
    }
    /* Only a command can add a listener, so this is in time for the next change. */
    changes->wanted = events_wanted(engine);
}
