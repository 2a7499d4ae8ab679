/* The event loop: after each poll a turn of the engine, then the replies, then sleep until the
 * next deadline. */
#pragma once

#include "engine/engine.h"

/* Serves until SHUTDOWN or a signal. Returns false, having said why, if it could not start. */
bool loop_run(struct engine *engine);
