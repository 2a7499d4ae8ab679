/* The event loop: after each poll a turn of the engine, then the replies, then sleep until the
 * next deadline. */
#pragma once

#include "engine/engine.h"

struct loop;

/* Serves until SHUTDOWN or a signal, with `*running` set meanwhile. Returns false, having said why,
 * if it could not start. */
bool loop_run(struct engine *engine, struct loop **running);
/* The host's `exchange`. */
void loop_exchange(struct loop *loop);
struct network *loop_network(struct loop *loop);
