/* One connection's state, and the calls by which the host moves its bytes. */
#pragma once

#include "engine/clients/blocking.h"
#include "engine/clients/input.h"
#include "engine/clients/output.h"
#include "engine/clients/pubsub.h"
#include "engine/clients/tracking.h"
#include "engine/clients/transaction.h"
#include "engine/persistence/log.h"
#include "engine/replication/primary.h"
#include "resp/parser.h"
#include "resp/writer.h"

#include <sys/queue.h>

enum { ADDRESS_TEXT_MAX = 112 };

struct peer {
    char address[ADDRESS_TEXT_MAX], local_address[ADDRESS_TEXT_MAX];
    int descriptor;
    bool is_local, is_unix;
};

enum client_state {
    CLIENT_OPEN,
    CLIENT_CLOSING, /* runs nothing more; to be closed once its output is sent */
    CLIENT_DROPPED, /* to be closed at once */
};

/* Why a client's input must wait. */
enum hold {
    HELD_CONGESTED = 1 << 0, /* it must read some of its replies first */
    HELD_BLOCKED = 1 << 1,
    HELD_PAUSED = 1 << 2,
    HELD_BUSY = 1 << 3,        /* its own script is still running */
    HELD_REPLICATING = 1 << 7, /* replication reads it */
};

enum reply_mode { REPLIES_ON, REPLIES_OFF, REPLIES_SKIP_NEXT, REPLIES_SKIP_THIS };

struct client {
    struct engine *engine;
    struct db *db;
    struct writer output;
    struct loans loans;
    size_t lent_before;      /* of their bytes, before the running request */
    size_t in_flight;        /* output that the host has taken and not yet sent */
    size_t in_flight_memory; /* the host's blocks for that, which go only when all sent */

    struct buffer input;
    size_t consumed; /* of the input, by requests that have run */
    struct parse_progress progress;
    struct share *input_share; /* while a key has taken the input's block */
    struct input_move input_move;
    size_t buffered;          /* its part of the total, when it was last counted */
    uint64_t behind_since_us; /* 0 unless its output is past the soft limit */

    enum client_state state;
    bool is_stranger; /* it has yet to give the password */
    bool input_ended;
    bool input_is_untouched; /* the room in its block is likely to be on new pages */
    bool sends_long_words;
    bool stopped;   /* sits out the rest of this batch */
    bool is_uplink; /* it is this server's connection to its primary */
    bool is_runnable, is_pending, is_monitor;
    bool no_touch; /* its commands do not count as uses of their keys */
    bool no_evict;
    bool is_shaking_hands; /* the host's word for unfinished TLS */
    /* It repeats a log or a primary's stream. So deadlines are ignored, nothing is refused for the
     * server's state, and the first error, which means that the data has diverged, is kept. */
    bool is_replaying;
    struct buffer replay_fault;
    struct log_stake stake;
    unsigned holds;
    enum reply_mode replies;
    TAILQ_ENTRY(client) runnable_link, pending_link, monitor_link, link;

    const struct command *last_command;
    uint64_t cleared_in; /* the latest epoch in which a read of its own was admitted */
    uint64_t last_active_us, command_count;
    struct subscriber subscriber;
    struct transaction transaction;
    struct tracker tracker;
    struct waiter waiter;
    struct replica *replica; /* NULL unless it has said that it is one */
    uint64_t written_offset; /* where its latest write ends in the replication stream */
    struct ack_wait ack_wait;

    void *connection; /* the host's */
    uint64_t id, created_us, idle_word;
    struct buffer name, library_name, library_version;
    struct peer peer;
};

TAILQ_HEAD(client_list, client);

/* ---- For the host ---- */

/* A client that may not connect comes back closing, with the reason as its output. */
struct client *client_new(struct engine *engine, const struct peer *peer, void *connection);
/* Never during a turn, except from the host's `exchange`. */
void client_free(struct client *client);

void client_receive(struct client *client, struct bytes data);
/* What has arrived still runs, and then the client closes. */
void client_end_input(struct client *client);
/* False while it has plenty to run. It becomes pending when that changes. */
bool client_wants_input(const struct client *client);

/* The next client whose output or state the host should act on, or NULL. */
struct client *client_next_pending(struct engine *engine);
void client_note_sent(struct client *client, size_t sent, size_t in_flight);

/* ---- For the engine ---- */

/* One that the engine makes for itself, and that no limit or password keeps out. */
struct client *client_new_own(struct engine *engine);

/* NULL if it is gone. */
struct client *client_by_id(const struct engine *engine, uint64_t id);

/* Stops the client's requests, those in the running batch too, until each reason is released. */
void client_hold(struct client *client, enum hold reason);
void client_release(struct client *client, enum hold reason);
/* Drops a client that has too much waiting to run, counting `more`. Returns false if it did. */
bool client_check_input(struct client *client, size_t more);
/* Takes the client out of the running batch: its other requests there will be parsed again. */
void client_postpone(struct client *client);
void client_set_runnable(struct client *client, bool runnable);
/* Moves it to the front of the runnable clients, if it is one. */
void client_put_first(struct client *client);
void client_set_pending(struct client *client);
void client_close(struct client *client, enum client_state how);
/* Whether so much output awaits it that its next request should too. */
bool client_is_congested(const struct client *client);
static inline size_t client_unsent(const struct client *client)
{
    return client->output.buffer.len + client->loans.bytes + client->in_flight;
}

static inline bool client_is_replica(const struct client *client)
{
    return client->replica && client->replica->state != REPLICA_GREETING;
}

static inline bool client_is_listener(const struct client *client)
{
    return client->subscriber.total || client->is_monitor;
}

/* Whether it is blocked or paused. */
static inline bool client_is_waiting(const struct client *client)
{
    return client->holds & (HELD_BLOCKED | HELD_PAUSED);
}

/* Of an argument or a string. What was once admitted must replay whatever the setting is now. */
size_t client_longest_string(const struct client *client);

/* Counts down what holds for the next command only. `command` may be NULL. */
void client_end_command(struct client *client, const struct command *command);
/* Back to how it was when it connected. */
void client_reset(struct client *client);

__attribute__((format(printf, 2, 3))) void client_error(struct client *client, const char *format,
                                                        ...);
/* Where to write a message that the client did not ask for; NULL if it is not to get it. */
struct writer *client_push(struct client *client);
