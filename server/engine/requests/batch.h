/* The request path: parse some dozens of requests from any clients, prefetch all their keys
 * together, then run them. */
#pragma once

#include "engine/engine.h"

/* How long one kind of work keeps the thread while another waits. */
enum { SLICE_US = 250 };

/* Serves runnable clients in rotation, and stops early if that takes `budget_us`. Returns false if
 * there was none. */
bool batch_run(struct engine *engine, uint64_t budget_us);

/* From inside a long script, every millisecond or so: lets the host move bytes and hear signals.
 * With `answer`, other clients get BUSY unless their command is allowed meanwhile; without, they
 * wait. Time stays frozen and nothing expires. */
void batch_serve_others(struct engine *engine, bool answer);
