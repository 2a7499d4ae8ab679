/* The promises of docs/persistence.md, as two floors in the trail of a server's states: a restart
 * must give the one at the floor, or a later one. */
#include "world.h"

#include "base/number.h"

/* A second; the sync under way and the next; and the steps that it takes to notice each. */
enum { EVERY_SECOND_MS = 1000 + 2 * SYNC_DELAY_MAX_MS + 4 * STEP_MAX_MS };

static struct mark *mark_at(const struct server *server, size_t place)
{
    return (struct mark *)server->trail.data + place;
}

static size_t last_place(const struct server *server)
{
    return server->trail.len / sizeof(struct mark) - 1;
}

size_t durability_note_state(struct server *server)
{
    if (!server->trail.len || mark_at(server, last_place(server))->digest != server->image.digest)
        *(struct mark *)buffer_extend(&server->trail, sizeof(struct mark)) =
            (struct mark){.digest = server->image.digest};
    mark_at(server, last_place(server))->version = server->version;
    return last_place(server);
}

static void raise_floors(struct server *server, size_t place, bool is_synced)
{
    while (server->crash_floor < place)
        mark_at(server, ++server->crash_floor)->logged_ms = server->world->now_ms;
    if (is_synced)
        server->power_floor = max_u64(server->power_floor, place);
}

void durability_note_answer(struct server *server, size_t place, bool was_always)
{
    if (server->is_protected)
        raise_floors(server, place, was_always);
}

void durability_note_saved(struct server *server, size_t place)
{
    raise_floors(server, place, true);
}

void durability_note_turn(struct server *server, bool was_always)
{
    const struct log *log = &engine_of(server)->log;
    uint64_t now_ms = server->world->now_ms;
    bool is_sound = server->is_protected && !log->fault;
    /* What expires, and what a replica is told, is logged before anyone hears of it. */
    if (is_sound)
        raise_floors(server, last_place(server), was_always && server->is_following);
    server->is_following = false;
    if (!is_sound || server->sync_policy == SYNC_NEVER)
        server->disturbed_ms = now_ms;
    while (server->power_floor < server->crash_floor &&
           max_u64(mark_at(server, server->power_floor + 1)->logged_ms, server->disturbed_ms) +
                   EVERY_SECOND_MS <
               now_ms)
        server->power_floor++;
    /* From a log's first base on. After that, whatever befalls it, writes are refused or safe. */
    server->is_protected |= log->state == LOG_APPENDING && !log->lacks_base;
}

void durability_check_recovery(struct server *server)
{
    struct world *world = server->world;
    size_t place = last_place(server);
    while (place && mark_at(server, place)->digest != world->seen.digest)
        place--;
    bool is_known = mark_at(server, place)->digest == world->seen.digest;
    trace(server, "has loaded state %zu of %zu, and promised %zu", place, last_place(server),
          server->crash_floor);
    if (!is_known || place < server->crash_floor) {
        trace_difference(server, &mark_at(server, server->crash_floor)->version->image);
        violation(server, "%s",
                  is_known ? "it has lost what it promised to keep"
                           : "it has loaded a state that it was never in");
    }
    world->tally->lossy_restarts += place < last_place(server);
    server->trail.len = (place + 1) * sizeof(struct mark);
    server->version = mark_at(server, place)->version;
    raise_floors(server, place, false);
}
