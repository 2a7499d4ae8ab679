/* Moves bytes between a TCP socket and its client in the engine. */
#pragma once

#include "engine/engine.h"

#include <uv.h>

/* What all connections of a loop share; the `data` of its listeners. */
struct network {
    struct engine *engine;
    char read_space[64 * 1024];
};

void connection_accept(uv_stream_t *listener, int status);
/* Sends a pending client's output, and follows its state. */
void connection_serve(struct client *client);
/* Frees the client. */
void connection_close(struct client *client);
