/* Following a primary, over a client that the engine makes itself: the uplink. Its input is read
 * here until the stream begins, and from then on runs in batches as any client's does. */
#pragma once

#include "engine/replication/primary.h"

struct call;

enum uplink_state {
    UPLINK_NONE,
    UPLINK_DUE,     /* to connect in this turn */
    UPLINK_RESTING, /* to connect within a second */
    UPLINK_GREETING,
    UPLINK_ASKING,   /* PSYNC is sent */
    UPLINK_AWAITING, /* the start of a snapshot */
    UPLINK_RECEIVING,
    UPLINK_STREAMING,
    UPLINK_STOPPED, /* by `fault`, until REPLICAOF is given again */
};

/* A snapshot is loaded as it arrives, into a store of its own. The old data is served until the new
 * is whole, and stays if it never is. */
struct intake {
    struct store *store; /* NULL unless one is arriving */
    struct file_reader reader;
    char id[HISTORY_ID_LEN + 1], mark[HISTORY_ID_LEN];
    uint64_t offset;
    int64_t size;  /* -1 if the mark ends it */
    size_t needed; /* how much must be at hand before the next record is tried again */
};

struct uplink {
    enum uplink_state state;
    struct client *client;
    size_t seen_input;    /* what was at hand when there was last nothing to do with it */
    unsigned replies_due; /* to the greeting */
    bool awaits_login;    /* the first of those is to AUTH */
    bool owes_ack;
    /* Redis holds back what follows a snapshot until it gets an acknowledgement after its child has
     * ended. So that is repeated, at doubling gaps. */
    uint64_t reminded_us, reminder_gap_us;
    bool is_busy;             /* loading what is at hand, and reading no more meanwhile */
    uint64_t down_since_us;   /* 0 if it has never been up */
    struct buffer unfinished; /* the bytes of a transaction that awaits its EXEC */
    struct buffer fault;
    struct intake intake;
};

void uplink_start(struct engine *engine);
void uplink_stop(struct engine *engine);
/* It will connect again. */
void uplink_lose(struct engine *engine, const char *why);
/* It will not: the primary has sent what this server cannot apply. */
__attribute__((format(printf, 2, 3))) void uplink_fail(struct engine *engine, const char *format,
                                                       ...);
void uplink_turn(struct engine *engine, bool is_new_second);
uint64_t uplink_due_us(const struct engine *engine);

/* ---- replica_sync.c ---- */

enum intake_progress { INTAKE_BUSY, INTAKE_HUNGRY, INTAKE_DONE, INTAKE_REFUSED };

/* `header` is the line before a snapshot. Returns false if it is no such line. */
bool intake_start(struct engine *engine, struct bytes header);
/* Loads for a slice of time. When it is done the data and the history are the primary's. */
enum intake_progress intake_step(struct engine *engine, struct buffer *error);
void intake_discard(struct engine *engine);

/* ---- replica_apply.c ---- */

/* In place of dispatch, for the request of `size` bytes with which the uplink's input goes on.
 * `call` is NULL if it has no words. */
bool uplink_apply(struct client *client, struct call *call, size_t size);
/* Stops for good at `what`, for the client's replay_fault. */
void uplink_diverge(struct client *client, struct bytes what);
