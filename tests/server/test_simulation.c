/* Runs the worlds of world.h. EBUCKETS_SEEDS=FIRST-LAST chooses them, and EBUCKETS_TRACE=LINES says
 * how much of a failed one's trace to show. */
#include "world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SEEDS = 70, ROUNDS = 2, STEPS_A_ROUND = 500, CALM_MAX_MS = 60000, SYNCED_MS = 2000 };

/* One that has failed is left here, since it may be in the middle of a turn. */
static struct world *present;

/* NULL if nothing does. */
static const char *what_stirs(const struct server *server)
{
    const struct engine *engine = engine_of(server);
    if (!engine || engine->loading.in_progress)
        return "it has not started";
    if (server->primary_port != server->wanted_primary_port)
        return "it has not taken its role";
    if (server->appendonly && (!server->is_protected || engine->log.fault))
        return "its log has not recovered";
    if (!server->primary_port)
        return NULL;
    if (engine->replication.uplink.state != UPLINK_STREAMING)
        return "its link is down";
    const struct server *primary = &server->world->servers[server->primary_port - 1];
    return server->image.digest == primary->image.digest ? NULL : "it has not converged";
}

static void calm_down(struct world *world)
{
    EACH_SERVER (server, world)
        server->fate = LIVES;
    uint64_t end_ms = world->now_ms + CALM_MAX_MS;
    for (bool is_calm = false; !is_calm;) {
        world_step(world);
        is_calm = true;
        EACH_SERVER (server, world) {
            const char *stir = what_stirs(server);
            is_calm &= !stir;
            if (stir && world->now_ms > end_ms)
                violation(server, "a minute after the last fault, %s", stir);
        }
    }
}

static void run(struct world *world)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (int step = 0; step < STEPS_A_ROUND; step++) {
            faults_strike(world);
            users_work(world);
            world_step(world);
        }
        calm_down(world);
    }
    for (uint64_t end_ms = world->now_ms + draw(world, SYNCED_MS); world->now_ms < end_ms;)
        world_step(world);
    EACH_SERVER (server, world)
        if (engine_of(server))
            world_doom(server, LOSES_POWER, 0);
    calm_down(world);
}

static void nothing_is_lost_or_revived(void **state)
{
    (void)state;
    static struct tally tally;
    uint64_t first = 1, last = SEEDS;
    char *range = getenv("EBUCKETS_SEEDS");
    if (range) {
        first = last = strtoull(range, &range, 10);
        if (*range == '-')
            last = strtoull(range + 1, &range, 10);
        if (*range || !first || last < first)
            fail_msg("EBUCKETS_SEEDS takes a seed above 0, or FIRST-LAST");
    }
    for (uint64_t seed = first; seed <= last; seed++) {
        run(present = world_new(seed, &tally));
        world_free(present);
        present = NULL;
    }
    /* A run that never met one of these has proved nothing about it. */
#define REPORT(name)                                                                               \
    print_message("%10" PRIu64 " " #name "\n", tally.name);                                        \
    assert_true(tally.name || last - first + 1 < SEEDS);
    TALLIES(REPORT)
}

static int show_failure(void **state)
{
    (void)state;
    const struct world *world = present;
    if (!world)
        return 0;
    const char *wanted = getenv("EBUCKETS_TRACE"), *start = world->trace.data + world->trace.len;
    for (long lines = wanted ? strtol(wanted, NULL, 10) : 80; start > world->trace.data; start--)
        if (start[-1] == '\n' && !lines--)
            break;
    fprintf(stderr, "%sTo repeat it: EBUCKETS_SEEDS=%" PRIu64 " server_tests simulation\n", start,
            world->seed);
    return 0;
}

SUITE(simulation, cmocka_unit_test_teardown(nothing_is_lost_or_revived, show_failure))
