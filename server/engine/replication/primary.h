/* Serving replicas, which a replica may do too. Once it has asked to be synced, a replica's input
 * is read here and not by dispatch, so that no pause holds it up and no reply can enter its stream.
 */
#pragma once

#include "base/buffer.h"
#include "engine/settings/settings.h"
#include "snapshot/file.h"

#include <sys/queue.h>

struct client;
struct engine;

enum {
    HISTORY_ID_LEN = 40,
    /* A replica is handed no more output while this much awaits it. */
    REPLICA_WINDOW = 1024 * 1024,
};

enum replica_state {
    REPLICA_GREETING,   /* still an ordinary client, and not in the list */
    REPLICA_CONTINUING, /* to be told that it needs no snapshot */
    REPLICA_QUEUED,     /* for the next snapshot */
    REPLICA_CHOSEN,     /* for the one that has been started */
    REPLICA_RECEIVING,
    REPLICA_LOADING, /* it finds a snapshot's end by a mark, so nothing may follow until it answers
                      */
    REPLICA_ONLINE,
};

struct replica {
    struct client *client;
    enum replica_state state;
    bool takes_mark, takes_new_id, is_ebuckets, wants_only_snapshot;
    bool used_psync; /* one that used SYNC is told no offset, and need not answer */
    bool has_acked;
    uint64_t sent, acked; /* offsets */
    uint64_t acked_us;
    size_t seen_input;
    struct endpoint address; /* as announced */
    TAILQ_ENTRY(replica) link;
};

/* A client in WAIT. */
struct ack_wait {
    bool is_waiting;
    int64_t replicas;
    uint64_t offset, deadline;
    TAILQ_ENTRY(client) link;
};

struct full_sync {
    bool in_progress, is_sized, is_dry, has_preface;
    char mark[HISTORY_ID_LEN + 1];
    struct buffer piece;
    uint64_t refused_us; /* when the data was last found to be more than Redis can hold */
};

struct primary {
    TAILQ_HEAD(, replica) replicas;
    struct full_sync sync;
    bool has_more_to_trim;
    int64_t seconds_since_ping;
    uint64_t attended_us; /* when it last had a replica */
    uint64_t refusal_logged_us;

    TAILQ_HEAD(, client) waiters;
    uint64_t waiters_due_us;
    bool wants_acks;

    bool leaves_at_once; /* SHUTDOWN NOW */
    uint64_t parting_us; /* when it began to wait for replicas before it stops */
};

#define EACH_REPLICA(name, engine)                                                                 \
    for (struct replica * (name) = TAILQ_FIRST(&(engine)->replication.primary.replicas); (name);   \
         (name) = TAILQ_NEXT(name, link))

/* What the client has announced. */
struct replica *primary_greet(struct client *client);
/* Takes the client on as a replica. For PSYNC, `id` is not NULL, and `next` is the first byte that
 * it lacks, counted from 1. Returns NULL, or the error to reply with. */
const char *primary_accept(struct client *client, const struct bytes *id, int64_t next);
/* For one that cannot hold the data. Logs that at most once a minute, and returns the error. */
const char *primary_refuse(struct client *client);
void primary_forget(struct client *client);

void primary_drop(struct replica *replica, const char *why);
void primary_drop_replicas(struct engine *engine, const char *why);
/* Those that have not announced the capability "ebuckets". */
void primary_drop_plain_replicas(struct engine *engine);

/* Whether it is to get the stream, and has not been dropped. */
bool replica_follows(const struct replica *replica);
/* How much more than repl-backlog-size is kept for this client's sake. */
uint64_t replica_debt(const struct client *client);
uint64_t replica_lag_seconds(const struct replica *replica);
/* Those within min-replicas-max-lag. */
size_t primary_count_good(const struct engine *engine);

void primary_turn(struct engine *engine, bool is_new_second);
uint64_t primary_due_us(const struct engine *engine);
/* For the host, in place of turns once the engine is shutting down: feeds the replicas that lag.
 * Returns when it will give up on them, in Unix µs, or UINT64_MAX when it may stop. */
uint64_t primary_part(struct engine *engine);

/* ---- primary_sync.c ---- */

#define NOT_FOR_REDIS                                                                              \
    "it has not announced the capability 'ebuckets', which set and sorted-set member TTLs "        \
    "and routes need"

void full_sync_turn(struct engine *engine);
bool full_sync_has_work(const struct engine *engine);
/* Abandons a snapshot that nobody is left to receive. */
void full_sync_review(struct engine *engine);
/* For the host's start_snapshot, on data that stands still. Returns 0 or an errno. */
int full_sync_write(struct engine *engine, file_output *output, void *context);

/* ---- primary_wait.c ---- */

/* The replicas that have acknowledged this offset. */
int64_t wait_count(const struct engine *engine, uint64_t offset);
/* Blocks the client. `deadline` is in Unix ms, or NO_DEADLINE. */
void wait_start(struct client *client, int64_t replicas, uint64_t offset, uint64_t deadline);
/* Ends a wait with `error`, or with the count if that is NULL. Returns false if there was none. */
bool wait_end(struct client *client, const char *error);
void wait_leave(struct client *client);
/* Ends the waits that are over. */
void wait_review(struct engine *engine);
