/* Bounds a running script's memory and C stack, and lets the server breathe while it runs long.
 * Lua code is watched by a count hook; C code that may run long reports its work. */
#pragma once

#include "engine/engine.h"

#include <lauxlib.h>

/* No pcall can catch these. */
enum stop { NOT_STOPPED, STOP_KILLED, STOP_SHUTDOWN, STOP_MEMORY, STOP_DEPTH };

struct watchdog {
    struct engine *engine;
    lua_State *lua;
    enum stop stop;
    int64_t credit; /* steps of C code until the next check */

    size_t heap, largest_block;
    size_t heap_limit, collect_at; /* SIZE_MAX between scripts */
    bool is_lenient;               /* for a library that would leak if an allocation failed */

    uintptr_t stack_base;
    uint64_t seen_us, ran_us, next_turn_us;
};

/* Makes the Lua state, with no libraries. */
void watchdog_init(struct watchdog *watchdog, struct engine *engine);
void watchdog_begin(struct watchdog *watchdog);
/* From here on, no allocation fails. */
void watchdog_end(struct watchdog *watchdog);
void watchdog_stop(struct watchdog *watchdog, enum stop reason);
const char *watchdog_reason(const struct watchdog *watchdog);

static inline struct watchdog *watchdog_of(lua_State *lua)
{
    void *watchdog;
    lua_getallocf(lua, &watchdog);
    return watchdog;
}

/* Serves other clients if that is due. Returns false if the script must stop. */
bool watchdog_poll(struct watchdog *watchdog);

/* The rest raise a Lua error if the script must stop. */
void watchdog_check(lua_State *lua);
/* For C code that calls back into Lua, or has just run a command. It does not read the clock. */
void watchdog_glance(lua_State *lua);
/* Before `size` bytes are taken outside the Lua heap, or with `is_lenient`. */
void watchdog_afford(lua_State *lua, size_t size);

/* A step takes a few nanoseconds. */
static inline void watchdog_spend(struct watchdog *watchdog, lua_State *lua, size_t steps)
{
    if ((watchdog->credit -= (int64_t)steps) < 0)
        watchdog_check(lua);
}
