/* A whole server, short of its sockets: bytes and the time go in, and bytes come out. */
#pragma once

#include "engine/changes/journal.h"
#include "engine/clients/client.h"
#include "engine/clients/idle.h"
#include "engine/clients/limits.h"
#include "engine/clients/pause.h"
#include "engine/host.h"
#include "engine/memory/defrag.h"
#include "engine/memory/memory_cap.h"
#include "engine/modules.h"
#include "engine/monitoring/meter.h"
#include "engine/monitoring/rates.h"
#include "engine/persistence/loading.h"
#include "engine/persistence/log.h"
#include "engine/persistence/log_rewrite.h"
#include "engine/persistence/saving.h"
#include "engine/replication/replication.h"
#include "engine/requests/command.h"
#include "engine/settings/settings.h"
#include "store/store.h"

/* What clients are told, since they choose their commands by it. */
#define REDIS_VERSION "8.8.0"
#define US_PER_MS 1000
#define US_PER_SECOND 1000000

struct engine_stats {
    uint64_t connections, rejected_connections, failed_logins;
    uint64_t commands, errors;
    uint64_t input_bytes, output_bytes;
    uint64_t input_limit_drops, output_limit_drops, evicted_clients;
    uint64_t evicted_scripts;
    uint64_t full_syncs, partial_syncs, partial_syncs_refused;
    uint64_t cap_exceeded_us;
    uint64_t expiry_us, expiry_slices_cut_short;
    uint64_t routed_entries, route_displacements;
    struct rates rates;
};

static inline struct traffic traffic_of(const struct engine_stats *stats)
{
    return (struct traffic){stats->commands, stats->input_bytes, stats->output_bytes};
}

/* The latest reply to COMMAND, and how many commands there were. */
struct catalog {
    struct writer reply;
    size_t count;
};

struct engine {
    struct store store;
    uint64_t now_us;   /* what commands see */
    uint64_t clock_us; /* the latest reading */
    struct host *host;
    struct settings settings;
    struct engine_stats stats;
    struct pubsub pubsub;
    struct registry watched;
    struct blocking blocking;
    struct tracking tracking;
    struct pause pause;
    struct limits limits;
    struct idle idle;
    struct chance chance;
    struct journal journal;
    struct log log;
    struct log_rewrite rewrite;
    struct loading loading;
    struct saving saving;
    struct defrag defrag;

    struct client_list clients;
    struct client_list runnable; /* have input to run */
    struct client_list pending;  /* have output, or another reason for the host to look */
    struct client_list monitors;
    struct table clients_by_id;
    size_t client_count, waiting_count;
    uint64_t last_client_id;

    struct modules *modules;     /* NULL unless one is loaded */
    struct client *caller;       /* whose request is running */
    struct writer caller_pushes; /* messages for the caller, held until its reply is whole */
    struct word_list words;      /* of the batch that is running */
    struct batch *batch;
    uint64_t epoch; /* goes up whenever the reasons for refusing a read may have changed */
    struct client *busy_client; /* whose script has run so long that others are answered */

    /* The script layer's, which sets these up when it is first needed. */
    struct scripts *scripts;
    void (*free_scripts)(struct scripts *scripts);
    size_t script_count;

    bool expires_on_access_only; /* DEBUG SET-ACTIVE-EXPIRE 0 */
    uint64_t slice_end_us;       /* of the latest background work */
    uint64_t behind_since_us;    /* 0 unless that work was left unfinished */
    uint64_t started_us;
    char run_id[41];
    bool shutting_down;
    bool script_abandoned; /* by that, so the data in memory is not whole */

    struct memory_cap cap;
    struct replication replication;
    struct command_table commands;
    struct catalog catalog;
    struct meter meter;
};

static inline bool engine_is_replica(const struct engine *engine)
{
    return engine->settings.replicaof.port;
}

/* What store.hides_dead is to be between requests. */
static inline bool engine_hides_dead(const struct engine *engine)
{
    return engine->pause.scope || engine->loading.in_progress || engine_is_replica(engine);
}

/* `families` ends with NULL. It and `host` must outlive the engine. */
struct engine *engine_new(struct host *host, const struct settings *settings,
                          const struct family *const *families, const struct seed *seed);
/* Every client must be freed first. */
void engine_free(struct engine *engine);

/* Names the settings with no effect that were given since `before`, which may be NULL. */
void engine_log_inert(struct engine *engine, const struct inert_values *values,
                      const struct inert_values *before);

/* Reads the clock, and leaves the time of commands alone. */
uint64_t engine_read_clock(struct engine *engine);
/* Moves the time of commands on to the latest reading, or to a new one; not while a script runs. */
void engine_catch_up(struct engine *engine);
uint64_t engine_tick(struct engine *engine);
/* Zero if the clock has stepped back. */
uint64_t engine_elapsed_us(const struct engine *engine, uint64_t then_us);
__attribute__((format(printf, 3, 4))) void engine_log(struct engine *engine, enum log_level level,
                                                      const char *format, ...);
