/* How much may wait in clients' buffers: for each by its class, and for all together. */
#pragma once

#include "engine/settings/settings.h"

struct client;
struct engine;

enum { REQUEST_WORDS_MAX = 16 * 1024 * 1024 };

struct limits {
    size_t buffered, total_max; /* replication's clients are in neither */
    size_t reply_max;
    struct client *last_pushed; /* its latest message may not be counted yet */
    struct client *laggard;     /* the listener last seen far behind */
    size_t written_off;         /* output of dropped clients, which the host is about to free */
};

extern const struct setting_kind setting_output_limits; /* struct output_limit[CLIENT_CLASSES] */
extern const struct setting_kind setting_memory_share;  /* struct memory_share */

/* Puts the engine's settings in force. */
void limits_configure(struct engine *engine);

/* Counts the client's buffers anew. Drops it if it is past its own limits, and the largest clients
 * if all are past theirs. */
void limits_review(struct client *client);
/* The same before a message that it did not ask for. */
void limits_review_listener(struct client *client);
/* Exchanges a reply that is past `reply_max` for an error, and closes the client. */
void limits_refuse_reply(struct client *client, size_t reply_start);
/* Logs `cause`, and adds one to `counter`. */
void limits_drop(struct client *client, const char *cause, uint64_t *counter);
/* For want of room under maxmemory. Returns false if no listener is far enough behind. */
bool limits_drop_laggard(struct engine *engine);
/* For a client that is being dropped, and then for any that is being freed. */
void limits_write_off(struct client *client);
void limits_forget(struct client *client);
