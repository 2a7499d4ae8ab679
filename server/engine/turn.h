/* Shares the thread between clients and background work, in slices of about 250 µs each. */
#pragma once

#include "engine/engine.h"

/* Loads or saves, runs waiting requests, then expires and frees. The host should then serve pending
 * clients. */
void engine_turn(struct engine *engine);

#define WAKE_AT_ONCE 0
#define WAKE_NEVER UINT64_MAX

/* When the next turn is due, in Unix µs, unless input comes first. */
uint64_t engine_wake_time(const struct engine *engine);
