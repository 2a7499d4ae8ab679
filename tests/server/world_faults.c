/* What goes wrong, and what an operator does. */
#include "world.h"

#include "base/number.h"

#include <inttypes.h>

#define OPERATE(server, ...) user_send(server, (server)->users, 0, __VA_ARGS__)

enum { STEPS_A_FAULT = 10, TROUBLE_MAX_MS = 1500 };

static uint64_t a_while(struct world *world)
{
    return 1 + draw(world, TROUBLE_MAX_MS >> draw(world, 3));
}

static void crash(struct server *server)
{
    struct world *world = server->world;
    world_doom(server, draw(world, 2) ? KILLED : LOSES_POWER, draw(world, 2) * draw(world, 12));
}

static void crash_in_compaction(struct server *server)
{
    OPERATE(server, "BGREWRITEAOF");
    struct world *world = server->world;
    world_doom(server, draw(world, 2) ? KILLED : LOSES_POWER, 1 + draw(world, 40));
}

static void spoil_disk(struct server *server)
{
    struct sim_disk *disk = server->disk;
    /* A server that cannot write at all is right not to start. */
    uint64_t kind = server->is_loaded ? draw(server->world, 3) : 2;
    trace(server, "%s", kind == 0 ? "WRITES FAIL" : kind == 1 ? "SYNCS FAIL" : "THE DISK IS FULL");
    disk->fails_writes |= kind == 0;
    disk->fails_syncs |= kind == 1;
    disk->capacity = kind == 2 ? 0 : disk->capacity;
    server->disk_heals_ms = server->world->now_ms + a_while(server->world);
}

static void lag(struct server *server)
{
    uint64_t ms = a_while(server->world) * (draw(server->world, 8) ? 1 : 4);
    trace(server, "ITS WIRES STALL for %" PRIu64 " ms", ms);
    server->wires_heal_ms = server->world->now_ms + ms;
}

static void disconnect(struct server *server)
{
    trace(server, "ITS WIRES ARE CUT");
    sim_cut_all(&server->node);
}

static void jump_clock(struct server *server)
{
    struct sim *sim = server->node.sim;
    uint64_t ms = 2 * a_while(server->world);
    bool goes_back = draw(server->world, 2) && sim_now(sim) > ms + SIM_START_MS;
    trace(server, "ITS CLOCK JUMPS %s by %" PRIu64 " ms", goes_back ? "back" : "on", ms);
    sim_set_clock(sim, goes_back ? sim_now(sim) - ms : sim_now(sim) + ms);
    server->disturbed_ms = server->world->now_ms;
}

/* Each learns of it in its own time, so for a while there may be two primaries, or none. */
static void fail_over(struct server *chosen)
{
    struct world *world = chosen->world;
    bool is_chained = !draw(world, 3);
    int port = chosen->port;
    trace(chosen, "IS TO BE THE PRIMARY%s", is_chained ? " of a chain" : "");
    world->tally->failovers += chosen->wanted_primary_port != 0;
    EACH_SERVER (server, world) {
        server->wanted_primary_port = server == chosen ? 0 : port;
        if (server != chosen && is_chained)
            port = server->port;
    }
}

static void switch_log(struct server *server)
{
    OPERATE(server, "CONFIG SET appendonly %s",
            server->appendonly && !draw(server->world, 2) ? "no" : "yes");
}

static void switch_syncing(struct server *server)
{
    static const char *const policies[] = {"always", "always", "everysec", "everysec", "no"};
    OPERATE(server, "CONFIG SET appendfsync %s", PICK(&server->world->chance, policies));
}

static void save(struct server *server)
{
    static const char *const ways[] = {"SAVE", "BGSAVE SCHEDULE", "BGREWRITEAOF"};
    uint64_t way = draw(server->world, COUNT_OF(ways));
    user_send(server, server->users, way ? 0 : SAVES, "%s", ways[way]);
}

static void switch_save_rules(struct server *server)
{
    OPERATE(server, "CONFIG SET save '%s'", draw(server->world, 3) ? "1 5" : "");
}

static void demand_replicas(struct server *server)
{
    OPERATE(server, "CONFIG SET min-replicas-to-write %d", !draw(server->world, 3));
}

static void pause_clients(struct server *server)
{
    OPERATE(server, "CLIENT PAUSE %" PRIu64 " %s", a_while(server->world) / 2,
            draw(server->world, 2) ? "WRITE" : "ALL");
}

/* The servers share one count of memory, so only a cap that is always exceeded is repeatable. */
static void squeeze_memory(struct server *server)
{
    static const char *const policies[] = {"volatile-ttl", "volatile-lru", "allkeys-random",
                                           "noeviction"};
    OPERATE(server, "CONFIG SET maxmemory 1 maxmemory-policy %s",
            PICK(&server->world->chance, policies));
}

static void shut_down(struct server *server)
{
    if (!draw(server->world, 3))
        OPERATE(server, "SHUTDOWN %s", draw(server->world, 2) ? "SAVE" : "NOSAVE");
}

void faults_strike(struct world *world)
{
    static void (*const faults[])(struct server *) = {
        crash,
        crash_in_compaction,
        spoil_disk,
        spoil_disk,
        lag,
        disconnect,
        jump_clock,
        fail_over,
        switch_log,
        save,
        save,
        switch_syncing,
        shut_down,
        pause_clients,
        squeeze_memory,
        switch_save_rules,
        demand_replicas,
    };
    uint64_t kind = draw(world, COUNT_OF(faults) * STEPS_A_FAULT);
    struct server *struck = &world->servers[draw(world, SERVERS)];
    if (kind < COUNT_OF(faults) && world->fault_kinds >> kind & 1 && engine_of(struck))
        faults[kind](struck);
    /* These are over too soon to be hit often by chance. */
    EACH_SERVER (server, world) {
        const struct engine *engine = engine_of(server);
        if (engine && world->fault_kinds & 1 && !draw(world, 40) &&
            (engine->loading.in_progress || engine->replication.uplink.state == UPLINK_RECEIVING))
            crash(server);
    }
}

void faults_mend(struct world *world)
{
    EACH_SERVER (server, world) {
        struct sim_disk *disk = server->disk;
        if (server->disk_heals_ms && world->now_ms >= server->disk_heals_ms) {
            trace(server, "THE DISK IS WELL");
            disk->fails_writes = disk->fails_syncs = false;
            disk->capacity = SIZE_MAX;
            server->disk_heals_ms = 0;
        }
        int port = server->wanted_primary_port;
        if (!engine_of(server) || draw(world, 5))
            continue;
        if (server->primary_port != port && port)
            OPERATE(server, "REPLICAOF server %d", port);
        else if (server->primary_port != port)
            OPERATE(server, "REPLICAOF NO ONE");
        else if (engine_of(server)->settings.maxmemory)
            OPERATE(server, "CONFIG SET maxmemory 0");
    }
}
