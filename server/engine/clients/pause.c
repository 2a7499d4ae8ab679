#include "engine/clients/pause.h"

#include "base/number.h"
#include "engine/requests/call.h"

void pause_start(struct engine *engine, enum pause_scope scope, uint64_t until)
{
    engine->pause = (struct pause){scope > engine->pause.scope ? scope : engine->pause.scope,
                                   max_u64(until, engine->pause.until)};
}

void pause_end(struct engine *engine)
{
    engine->pause = (struct pause){0};
    engine->store.hides_dead = engine_hides_dead(engine);
    struct client *client;
    TAILQ_FOREACH (client, &engine->clients, link)
        client_release(client, HELD_PAUSED);
}

bool pause_holds(const struct call *call)
{
    if (call->client->is_replaying && call->engine->loading.in_progress)
        return false;
    unsigned flags = call_flags(call);
    return call->engine->pause.scope == PAUSE_ALL || flags & (CMD_WRITE | CMD_MAY_WRITE);
}
