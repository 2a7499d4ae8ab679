/* Three real servers, their disks, clocks, wires and clients, all drawn from one seed.
 *
 * Every state that a primary passes through is recorded, as a version in one tree. Each step from
 * one to the next must obey the rules of expiry and routes (world_rules.c). A replica must walk the
 * same path (world_history.c), and a restart must land on it, no further back than was promised
 * (world_durability.c). So what the rules say of each step holds for whatever history survives. */
#pragma once

#include "sim_disk.h"
#include "sim_network.h"
#include "sim_requests.h"
#include "world_image.h"

enum { SERVERS = SIM_PORTS, USERS = 5, SYNC_DELAY_MAX_MS = 200, STEP_MAX_MS = 60 };

struct version {
    struct version *parent, *older; /* in the tree, and in the order of making */
    size_t depth;
    struct image image;
    unsigned holders; /* a bit for each server that has had it */
};

/* A state of one server. It is `version` unless a replica has had only some of the next one's
 * deletions, which do not travel as a transaction. */
struct mark {
    struct version *version;
    uint64_t digest;
    uint64_t logged_ms; /* when a crash could no longer undo it */
};

enum intent {
    WRITES = 1 << 0,
    SCRIPTED = 1 << 1, /* so it may write and then fail */
    SWEEPS = 1 << 2,   /* whole databases */
    HANDLES_JOBS = 1 << 3,
    IS_LATE = 1 << 4, /* a job for LATE_DEADLINE */
    AWAITS = 1 << 5,  /* it ends with WAIT */
    SAVES = 1 << 6,
    COUNTS_KEYS = 1 << 7,
    COUNTS_MEMBERS = 1 << 8,
};

/* A client with one request, or one pipeline, under way. The first on each server is the operator.
 */
struct user {
    struct client *client;
    unsigned intent;
    const char *counted_key;
    uint64_t sent_ms;
    size_t seen_output;
    size_t unanswered; /* the place in the trail of what it has written in this turn, or 0 */
    struct version *written;
};

enum fate { LIVES, KILLED, LOSES_POWER };

struct server {
    struct sim_node node;
    struct modules hooks; /* by which the engine tells of each unit of change */
    struct world *world;
    int port;
    struct user users[USERS];

    /* What lasts through a restart. */
    struct sim_disk *disk;
    uint64_t clock_us;
    int primary_port, wanted_primary_port;
    bool appendonly;
    int64_t sync_policy;

    struct image image;
    struct version *version, *approached; /* see struct mark */
    struct version *heard;                /* the latest that its primary may have sent it */
    struct mark snapshot;                 /* the one that it is being sent */
    uint64_t changes_seen;

    struct buffer trail; /* of struct mark: the states that its disk may hold */
    size_t crash_floor, power_floor, saving_place, saves_seen;
    bool is_loaded, is_protected;
    bool is_following; /* its primary has changed its data in this turn */
    uint64_t disturbed_ms;

    enum fate fate;
    uint64_t disk_steps_left;
    struct sim_disk *remains;
    uint64_t boot_ms, sync_ends_ms, save_ends_ms, disk_heals_ms, wires_heal_ms;
};

// clang-format off
#define TALLIES(X)                                                                                 \
    X(versions)                                                                                    \
    X(crashes)                                                                                     \
    X(power_cuts)                                                                                  \
    X(lossy_restarts) X(crashes_loading) X(crashes_saving) X(crashes_syncing) X(failovers)         \
    X(full_syncs) X(partial_syncs) X(refusals) X(retractions) X(waits) X(routed) X(evictions)  \
    X(hidden)
// clang-format on
#define TALLY_FIELD(name) uint64_t name;

/* How often each thing has happened, in all the worlds of a run. */
struct tally {
    TALLIES(TALLY_FIELD)
};

struct world {
    uint64_t seed, now_ms; /* true time, which no server sees */
    struct chance chance;
    struct server servers[SERVERS];
    struct version *newest;
    uint32_t fault_kinds; /* a bit for each that this world has */
    size_t wire_bytes;    /* the most that a wire carries in a step */
    uint64_t serial;
    struct image seen, gone, added; /* by the latest unit */
    struct buffer trace;
    struct tally *tally;
};

#define EACH_SERVER(server, world)                                                                 \
    for (struct server * (server) = (world)->servers; (server) < (world)->servers + SERVERS;       \
         (server)++)

static inline uint64_t draw(struct world *world, uint64_t bound)
{
    return chance_below(&world->chance, bound);
}

/* NULL while it is down. */
static inline struct engine *engine_of(const struct server *server)
{
    return server->node.sim ? server->node.sim->engine : NULL;
}

static inline struct server *server_of(const struct engine *engine)
{
    return (struct server *)sim_node_of(engine);
}

/* ---- world.c ---- */

struct world *world_new(uint64_t seed, struct tally *tally);
void world_free(struct world *world);
/* A little time passes, and each server takes a turn. */
void world_step(struct world *world);
/* At once, or at one of the disk's next few steps. */
void world_doom(struct server *server, enum fate fate, uint64_t disk_steps);
SIM_FORMAT(2) void trace(struct server *server, const char *format, ...);
void trace_difference(struct server *server, const struct image *expected);
#define violation(server, ...) (trace(server, "VIOLATION: " __VA_ARGS__), _fail(__FILE__, __LINE__))

/* ---- world_history.c ---- */

void history_watch(struct server *server);
/* Before its output travels. */
void history_note_sending(struct server *server);
void history_check_wait(struct server *server, const struct user *user, int64_t count);
struct version *version_new(struct server *server);

/* ---- world_rules.c ---- */

/* Judges the step from server->image to world->seen. `user` is NULL for background work. Returns
 * whether it was more than expiry. */
bool rules_check_step(struct server *server, const struct user *user, struct bytes reply);
void rules_check_punctuality(struct server *server);

/* ---- world_durability.c ---- */

/* Adds the present state to the trail, unless it is the last already, and returns its place. */
size_t durability_note_state(struct server *server);
void durability_note_answer(struct server *server, size_t place, bool was_always);
void durability_note_saved(struct server *server, size_t place);
void durability_note_turn(struct server *server, bool was_always);
void durability_check_recovery(struct server *server);

/* ---- world_users.c ---- */

/* Returns false if the user is busy. */
SIM_FORMAT(4)
bool user_send(struct server *server, struct user *user, unsigned intent, const char *format, ...);
void users_work(struct world *world);
void users_read_replies(struct server *server, bool was_always);

/* ---- world_faults.c ---- */

void faults_strike(struct world *world);
/* Ends what has lasted long enough, and moves servers towards the roles that they should have. */
void faults_mend(struct world *world);
