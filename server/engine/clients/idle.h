/* Closes clients that are silent for `timeout`, or too slow over their TLS handshake. A request
 * does not move its client's timer: the timer looks at the client when it fires. */
#pragma once

#include <ebuckets.h>
#include <stdbool.h>

struct client;
struct engine;

struct idle {
    ebuckets *timers;
    int64_t timeout; /* that they were set for */
};

void idle_init(struct idle *idle);
/* Puts the engine's settings in force. */
void idle_configure(struct engine *engine);
/* For a new client, and when its `is_shaking_hands` changes. */
void idle_watch(struct client *client);
/* Looks at some clients. Returns false if none was due. */
bool idle_step(struct engine *engine);
