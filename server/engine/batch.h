/* The request path: parse some dozens of requests from any clients, prefetch all their keys
 * together, then run them. */
#pragma once

#include "engine/engine.h"

/* Serves runnable clients in rotation. Returns false if there was none. */
bool batch_run(struct engine *engine);

/* From inside a script that has run too long, every millisecond or so: answers other clients, with
 * BUSY unless their command is allowed meanwhile. Time stays frozen and nothing expires. */
void batch_serve_others(struct engine *engine);
