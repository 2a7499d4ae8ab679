/* The request path: parse some dozens of requests from any clients, prefetch all their keys
 * together, then run them. */
#pragma once

#include "engine/engine.h"

/* Serves runnable clients in rotation. Returns false if there was none. */
bool batch_run(struct engine *engine);
