/* The servers' host: it boots them, gives them turns, and ends them. */
#include "world.h"

#include "base/memory.h"
#include "engine/turn.h"

#include <inttypes.h>

enum { START_MS = 7000, SAVE_DELAY_MAX_MS = 600, DOWNTIME_MAX_MS = 1200 };

void trace(struct server *server, const char *format, ...)
{
    struct buffer *text = &server->world->trace;
    uint64_t clock_us = server->node.sim ? server->node.sim->now_us : server->clock_us;
    buffer_printf(text, "%6" PRIu64 " server %d at %6" PRIu64 ": ", server->world->now_ms,
                  server->port, clock_us / US_PER_MS);
    size_t start = text->len;
    va_list args;
    va_start(args, format);
    buffer_vprintf(text, format, args);
    va_end(args);
    for (char *c = text->data + start; c < text->data + text->len; c++)
        *c = (char)(*c == '\n' ? ';' : *c < ' ' || *c > '~' ? ' ' : *c);
    buffer_printf(text, "\n");
}

void trace_difference(struct server *server, const struct image *expected)
{
    struct world *world = server->world;
    image_subtract(&world->gone, expected, &world->seen);
    image_subtract(&world->added, &world->seen, expected);
    struct buffer text = {0};
    for (int side = 0; side < 2; side++) {
        int shown = 0;
        EACH_FACT (fact, side ? &world->added : &world->gone) {
            text.len = 0;
            fact_show(fact, &text);
            if (shown++ < 8)
                trace(server, "    %s %s", side ? "has" : "lacks", text.data);
        }
    }
    buffer_free(&text);
}

static void hear_log(struct host *host, enum log_level level, struct bytes line)
{
    (void)level;
    trace((struct server *)host->snapshots, "logs: %.*s", (int)line.len, line.data);
}

/* The engine finishes its turn, but nothing that it does from here on reaches anyone. */
static void hear_disk_step(void *context)
{
    struct server *server = context;
    if (server->saves_seen != server->disk->saves_begun && server->disk->is_saving)
        server->saving_place = durability_note_state(server);
    server->saves_seen = server->disk->saves_begun;
    if (server->fate && !server->remains && !--server->disk_steps_left)
        server->remains = sim_disk_copy(server->disk);
}

static void boot(struct server *server)
{
    struct world *world = server->world;
    trace(server, "boots with appendonly %d", server->appendonly);
    server->disk->on_step = hear_disk_step;
    server->disk->context = server;
    struct sim *sim = sim_boot(server->disk, chance_next(&world->chance),
                               server->clock_us / US_PER_MS, server->appendonly);
    sim_plug_in(&server->node, sim);
    sim->host.log = hear_log;
    struct settings *settings = &sim->engine->settings;
    settings->sync_policy = server->sync_policy;
    settings->repl_backlog_size = draw(world, 2) ? 1 : 1 << 20;
    settings->rewrite_min_size = 2000 << draw(world, 8);
    settings->repl_timeout = 3;
    settings->repl_ping_period = 1;
    if (server->primary_port)
        replication_follow(sim->engine, &(struct endpoint){server->primary_port, "server"});
    history_watch(server);
}

static void halt(struct server *server)
{
    sim_cut_all(&server->node);
    server->clock_us = server->node.sim->now_us;
    sim_kill(server->node.sim);
    server->node.sim = NULL;
    memset(server->users, 0, sizeof server->users);
}

static void die(struct server *server)
{
    struct world *world = server->world;
    struct engine *engine = engine_of(server);
    struct tally *tally = world->tally;
    bool loses_power = server->fate == LOSES_POWER;
    trace(server, "%s%s", loses_power ? "LOSES POWER" : "IS KILLED",
          server->remains ? " in the middle of that" : "");
    *(loses_power ? &tally->power_cuts : &tally->crashes) += 1;
    tally->crashes_loading += engine->loading.in_progress;
    tally->crashes_saving += engine->rewrite.in_progress;
    tally->crashes_syncing += engine->replication.uplink.state == UPLINK_RECEIVING;
    tally->partial_syncs += engine->stats.partial_syncs;

    struct sim_disk *disk = server->remains ? server->remains : sim_disk_copy(server->disk);
    server->fate = LIVES;
    halt(server);
    disk->capacity = server->disk->capacity;
    disk->cannot_reserve = server->disk->cannot_reserve;
    sim_disk_free(server->disk);
    server->disk = disk;
    server->remains = NULL;
    if (loses_power) {
        sim_disk_cut_power(disk, &world->chance);
        server->crash_floor = server->power_floor;
    }
    /* A new process cannot learn that an earlier one's sync failed, so nothing is promised. */
    for (size_t i = 0; i < SIM_FILES_MAX; i++)
        disk->files[i].lost_pages = false;
    server->is_loaded = server->is_protected = server->is_following = false;
    server->saves_seen = 0;
    server->boot_ms = world->now_ms + draw(world, DOWNTIME_MAX_MS);
}

void world_doom(struct server *server, enum fate fate, uint64_t disk_steps)
{
    server->fate = fate;
    server->disk_steps_left = disk_steps;
    if (!disk_steps)
        die(server);
}

static void end_background_work(struct server *server)
{
    struct world *world = server->world;
    struct sim_disk *disk = server->disk;
    if (!disk->is_syncing)
        server->sync_ends_ms = world->now_ms + draw(world, SYNC_DELAY_MAX_MS);
    else if (world->now_ms >= server->sync_ends_ms)
        sim_end_syncing(server->node.sim);
    if (!disk->is_saving) {
        server->save_ends_ms = world->now_ms + draw(world, SAVE_DELAY_MAX_MS);
    } else if (world->now_ms >= server->save_ends_ms) {
        sim_end_saving(server->node.sim);
        const struct saving *saving = &engine_of(server)->saving;
        if (saving->has_ended && !saving->failure && !server->remains)
            durability_note_saved(server, server->saving_place);
    }
}

static void take_turn(struct server *server)
{
    struct world *world = server->world;
    struct engine *engine = engine_of(server);
    /* Time that passes within a turn cuts its work short. */
    bool is_slow = engine->loading.in_progress || !draw(world, 8);
    server->node.sim->us_a_reading = is_slow ? draw(world, 1000) : 0;
    end_background_work(server);
    engine_turn(engine);
    if (engine->loading.fault.len)
        violation(server, "it refuses to start: %s", engine->loading.fault.data);
    if (engine->replication.uplink.state == UPLINK_STOPPED)
        violation(server, "replication has stopped");
    if (server->remains) {
        die(server);
        return;
    }
    bool was_always = server->sync_policy == SYNC_ALWAYS;
    server->sync_policy = engine->settings.sync_policy;
    server->appendonly = engine->settings.appendonly;
    server->is_protected &= server->appendonly;
    server->primary_port = engine->settings.replicaof.port;
    was_always &= server->sync_policy == SYNC_ALWAYS;
    users_read_replies(server, was_always);
    durability_note_turn(server, was_always);
    rules_check_punctuality(server);
    if (engine->shutting_down) {
        world_doom(server, KILLED, 0);
    } else if (world->now_ms >= server->wires_heal_ms) {
        history_note_sending(server);
        sim_carry(&server->node, world->wire_bytes);
    }
}

void world_step(struct world *world)
{
    uint64_t ms = draw(world, draw(world, 2) ? STEP_MAX_MS : 4);
    world->now_ms += ms;
    EACH_SERVER (server, world) {
        *(server->node.sim ? &server->node.sim->now_us : &server->clock_us) += ms * US_PER_MS;
        if (server->node.sim)
            take_turn(server);
        else if (world->now_ms >= server->boot_ms)
            boot(server);
    }
    faults_mend(world);
}

struct world *world_new(uint64_t seed, struct tally *tally)
{
    struct world *world = mem_alloc(sizeof *world);
    *world = (struct world){seed, .chance.state = seed, .tally = tally};
    /* A world with only some kinds of fault goes deeper into those. */
    world->fault_kinds = (uint32_t)chance_next(&world->chance);
    world->fault_kinds |= (uint32_t)chance_next(&world->chance);
    world->wire_bytes = 200 << draw(world, 6);
    EACH_SERVER (server, world) {
        server->world = world;
        server->port = (int)(server - world->servers) + 1;
        for (size_t i = 0; i < SERVERS; i++)
            server->node.ports[i] = &world->servers[i].node;
        server->disk = sim_disk_new();
        server->disk->cannot_reserve = !draw(world, 3);
        server->clock_us = (START_MS + draw(world, 300)) * US_PER_MS;
        server->primary_port = server->wanted_primary_port = server->port > 1;
        server->appendonly = draw(world, 8);
        server->sync_policy = (int64_t)draw(world, 3);
        server->version = server->port > 1 ? world->newest : version_new(server);
        durability_note_state(server);
    }
    return world;
}

void world_free(struct world *world)
{
    EACH_SERVER (server, world) {
        if (server->node.sim)
            halt(server);
        sim_disk_free(server->disk);
        buffer_free(&server->image.facts);
        buffer_free(&server->trail);
    }
    for (struct version *version = world->newest, *older; version; version = older) {
        older = version->older;
        buffer_free(&version->image.facts);
        mem_free(version);
    }
    buffer_free(&world->seen.facts);
    buffer_free(&world->gone.facts);
    buffer_free(&world->added.facts);
    buffer_free(&world->trace);
    mem_free(world);
}
