#include "script/watchdog.h"

#include "base/memory.h"
#include "base/number.h"
#include "engine/requests/batch.h"

#include <luajit.h>

enum {
    INSTRUCTIONS_A_CHECK = 500,
    FEWEST_INSTRUCTIONS = 16,
    STEPS_A_CHECK = 20000,
    /* LuaJIT does not count its C calls, so coroutines and callbacks could overrun the stack. */
    STACK_MAX = 1024 * 1024,
    /* Only these are refused. Lua's own stacks are smaller, and it recovers poorly if they fail. */
    LARGE_BLOCK = 1024 * 1024,
    /* From here on signals are heard, even if others are not yet told BUSY. */
    LISTEN_AFTER_US = 100 * US_PER_MS,
    TURN_US = US_PER_MS,
    GROWTH_PERCENT = 400, /* between collections, each of which marks every library and script */
};

static void on_count(lua_State *lua, lua_Debug *event);

static void check_after(struct watchdog *watchdog, int instructions)
{
    lua_sethook(watchdog->lua, on_count, LUA_MASKCOUNT, instructions);
}

static void on_count(lua_State *lua, lua_Debug *event)
{
    (void)event;
    watchdog_check(lua);
    /* One instruction can walk a whole string or table, so large ones call for closer checks. */
    struct watchdog *watchdog = watchdog_of(lua);
    size_t closer = max_u64(watchdog->largest_block / LARGE_BLOCK, 1);
    int instructions = (int)max_u64(INSTRUCTIONS_A_CHECK / closer, FEWEST_INSTRUCTIONS);
    if (lua_gethookcount(lua) != instructions)
        check_after(watchdog, instructions);
}

void watchdog_stop(struct watchdog *watchdog, enum stop reason)
{
    if (!watchdog->stop)
        watchdog->stop = reason;
    /* Whatever catches the error meets it again at its next instruction. */
    check_after(watchdog, 1);
}

static void *allocate(void *context, void *block, size_t old_size, size_t size)
{
    struct watchdog *watchdog = context;
    size_t heap = watchdog->heap - old_size + size;
    if (!size) {
        watchdog->heap = heap;
        mem_free(block);
        return NULL;
    }
    if (size >= LARGE_BLOCK || heap > watchdog->collect_at) {
        if (size >= LARGE_BLOCK && size > old_size && heap > watchdog->heap_limit &&
            !watchdog->is_lenient) {
            watchdog_stop(watchdog, STOP_MEMORY);
            return NULL;
        }
        watchdog->largest_block = max_u64(watchdog->largest_block, size);
        watchdog->credit = 0;
        check_after(watchdog, 1);
    }
    watchdog->heap = heap;
    return block ? mem_resize(block, size) : mem_alloc(size);
}

void watchdog_init(struct watchdog *watchdog, struct engine *engine)
{
    *watchdog = (struct watchdog){.engine = engine, .heap_limit = SIZE_MAX, .collect_at = SIZE_MAX};
    watchdog->lua = mem_require(lua_newstate(allocate, watchdog));
    /* Compiled code would not call the hook. */
    luaJIT_setmode(watchdog->lua, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
    lua_gc(watchdog->lua, LUA_GCSETPAUSE, GROWTH_PERCENT);
    check_after(watchdog, INSTRUCTIONS_A_CHECK);
}

static size_t allowance(const struct watchdog *watchdog)
{
    return (size_t)watchdog->engine->settings.lua_memory_limit;
}

void watchdog_begin(struct watchdog *watchdog)
{
    watchdog->stop = NOT_STOPPED;
    watchdog->heap_limit = watchdog->heap + allowance(watchdog);
    watchdog->collect_at = watchdog->heap + allowance(watchdog) / 2;
    watchdog->stack_base = (uintptr_t)__builtin_frame_address(0);
    watchdog->seen_us = watchdog->engine->clock_us;
    watchdog->ran_us = watchdog->next_turn_us = 0;
}

void watchdog_end(struct watchdog *watchdog)
{
    watchdog->heap_limit = watchdog->collect_at = SIZE_MAX;
    watchdog->largest_block = 0;
}

const char *watchdog_reason(const struct watchdog *watchdog)
{
    static const char *const reasons[] = {
        [STOP_KILLED] = "Script killed by user with SCRIPT KILL...",
        [STOP_SHUTDOWN] = "Script stopped, as the server is shutting down",
        [STOP_MEMORY] = "Script needs more memory than lua-memory-limit allows",
        [STOP_DEPTH] = "C stack overflow",
    };
    return reasons[watchdog->stop];
}

bool watchdog_poll(struct watchdog *watchdog)
{
    struct engine *engine = watchdog->engine;
    uint64_t now_us = engine_read_clock(engine);
    watchdog->ran_us += now_us - min_u64(watchdog->seen_us, now_us);
    watchdog->seen_us = now_us;
    watchdog->credit = STEPS_A_CHECK;

    uint64_t threshold_ms = (uint64_t)engine->settings.busy_reply_threshold_ms;
    bool is_busy = threshold_ms && watchdog->ran_us / US_PER_MS >= threshold_ms;
    if (!watchdog->stop && watchdog->ran_us >= watchdog->next_turn_us &&
        (is_busy || watchdog->ran_us >= LISTEN_AFTER_US)) {
        batch_serve_others(engine, is_busy);
        watchdog->next_turn_us = watchdog->ran_us + TURN_US;
    }
    if (engine->shutting_down)
        watchdog_stop(watchdog, STOP_SHUTDOWN);
    return !watchdog->stop;
}

/* Garbage must not use up the allowance, nor a script near its limit do nothing but collect. */
static void collect(struct watchdog *watchdog, lua_State *lua, size_t wanted)
{
    lua_gc(lua, LUA_GCCOLLECT, 0);
    size_t room = watchdog->heap_limit - min_u64(watchdog->heap, watchdog->heap_limit);
    watchdog->collect_at = watchdog->heap + max_u64(room / 2, allowance(watchdog) / 16);
    if (room <= wanted)
        watchdog_stop(watchdog, STOP_MEMORY);
}

static void enforce(struct watchdog *watchdog, lua_State *lua)
{
    if (watchdog->stack_base > (uintptr_t)__builtin_frame_address(0) + STACK_MAX)
        watchdog_stop(watchdog, STOP_DEPTH);
    if (!watchdog->stop && watchdog->heap > watchdog->collect_at)
        collect(watchdog, lua, 0);
    if (watchdog->stop) {
        lua_pushnil(lua);
        lua_error(lua);
    }
}

void watchdog_check(lua_State *lua)
{
    struct watchdog *watchdog = watchdog_of(lua);
    watchdog_poll(watchdog);
    enforce(watchdog, lua);
}

void watchdog_glance(lua_State *lua)
{
    struct watchdog *watchdog = watchdog_of(lua);
    if (watchdog->engine->clock_us - watchdog->seen_us >= TURN_US || --watchdog->credit < 0)
        watchdog_poll(watchdog);
    enforce(watchdog, lua);
}

void watchdog_afford(lua_State *lua, size_t size)
{
    if (size < LARGE_BLOCK)
        return;
    struct watchdog *watchdog = watchdog_of(lua);
    if (watchdog->heap + size <= watchdog->heap_limit)
        return;
    collect(watchdog, lua, size);
    enforce(watchdog, lua);
}
