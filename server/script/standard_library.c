/* The base, math, bit and os functions that LuaJIT's own cannot serve for. */
#include "base/number.h"
#include "script/dialect.h"
#include "script/interpreter.h"
#include "script/libraries.h"
#include "script/values.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

/* The function to call is above `handler`, which is at index 1 or absent. */
static bool call_protected(lua_State *lua, int handler)
{
    watchdog_glance(lua);
    bool ok = lua_pcall(lua, lua_gettop(lua) - handler - 1, LUA_MULTRET, handler) == LUA_OK;
    if (!ok)
        watchdog_check(lua);
    lua_pushboolean(lua, ok);
    if (handler)
        lua_replace(lua, 1);
    else
        lua_insert(lua, 1);
    return ok;
}

/* As in Redis, the error of a redis.call is caught as its text. */
static int base_pcall(lua_State *lua)
{
    luaL_checkany(lua, 1);
    if (!call_protected(lua, 0) && lua_istable(lua, 2)) {
        if (push_raw_field(lua, "err") == LUA_TSTRING)
            lua_replace(lua, 2);
        lua_settop(lua, 2);
    }
    return lua_gettop(lua);
}

/* The error that stops a script is raised inside the hook, where a handler would run unwatched. */
static int handle_unless_stopped(lua_State *lua)
{
    if (!watchdog_of(lua)->stop) {
        lua_pushvalue(lua, lua_upvalueindex(1));
        lua_insert(lua, 1);
        lua_call(lua, 1, 1);
    }
    return 1;
}

static int base_xpcall(lua_State *lua)
{
    luaL_checkany(lua, 2);
    lua_settop(lua, 2);
    lua_pushcclosure(lua, handle_unless_stopped, 1);
    lua_insert(lua, 1);
    call_protected(lua, 1);
    return lua_gettop(lua);
}

static int base_assert(lua_State *lua)
{
    luaL_checkany(lua, 1);
    if (!lua_toboolean(lua, 1))
        return luaL_error(lua, "%s", luaL_optstring(lua, 2, "assertion failed!"));
    return lua_gettop(lua);
}

/* LuaJIT's would loop for ever, out of the hook's sight, if it were itself the __tostring. */
static int base_tostring(lua_State *lua)
{
    luaL_checkany(lua, 1);
    lua_settop(lua, 1);
    char space[DOUBLE_TEXT_MAX];
    if (lua_type(lua, 1) == LUA_TNUMBER)
        push_bytes(lua, format_rounded(space, lua_tonumber(lua, 1), LUA_DIGITS));
    if (lua_type(lua, -1) == LUA_TSTRING)
        return 1;
    watchdog_glance(lua);
    if (luaL_callmeta(lua, 1, "__tostring"))
        return 1;
    if (lua_isboolean(lua, 1))
        lua_pushstring(lua, lua_toboolean(lua, 1) ? "true" : "false");
    else if (lua_isnil(lua, 1))
        lua_pushliteral(lua, "nil");
    else
        lua_pushfstring(lua, "%s: %p", luaL_typename(lua, 1), lua_topointer(lua, 1));
    return 1;
}

static bool parse_number(struct bytes text, int base, double *number)
{
    int64_t whole;
    if (base == 10 && bytes_to_i64(text, &whole)) {
        *number = (double)whole;
        return true;
    }
    char *end;
    *number = base == 10 ? strtod(text.data, &end) : (double)strtoul(text.data, &end, base);
    if (end == text.data)
        return false;
    while (isspace((unsigned char)*end))
        end++;
    return !*end;
}

/* LuaJIT's also reads binary, such as the id "0b10". */
static int base_tonumber(lua_State *lua)
{
    int base = luaL_optint(lua, 2, 10);
    luaL_checkany(lua, 1);
    lua_settop(lua, 1);
    if (base == 10 && lua_type(lua, 1) == LUA_TNUMBER)
        return 1;
    luaL_argcheck(lua, base >= 2 && base <= 36, 2, "base out of range");
    double number;
    if (parse_number(base == 10 ? to_bytes(lua, 1) : check_bytes(lua, 1), base, &number))
        lua_pushnumber(lua, number);
    else
        lua_pushnil(lua);
    return 1;
}

static int compile(lua_State *lua, struct bytes source, const char *name)
{
    watchdog_spend(watchdog_of(lua), lua, source.len);
    if (dialect_compile(lua, source, name, false))
        return 1;
    lua_pushnil(lua);
    lua_insert(lua, -2);
    return 2;
}

static int base_loadstring(lua_State *lua)
{
    struct bytes source = check_bytes(lua, 1);
    return compile(lua, source, luaL_optstring(lua, 2, source.data));
}

static int base_load(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TFUNCTION);
    const char *name = luaL_optstring(lua, 2, "=(load)");
    luaL_Buffer source;
    luaL_buffinit(lua, &source);
    for (;;) {
        watchdog_glance(lua);
        lua_pushvalue(lua, 1);
        lua_call(lua, 0, 1);
        if (!to_bytes(lua, -1).len)
            break;
        luaL_addvalue(&source);
    }
    lua_pop(lua, 1);
    luaL_pushresult(&source);
    return compile(lua, to_bytes(lua, -1), name);
}

/* The collector is shared, so the options that would tune it do nothing. */
static int base_collectgarbage(lua_State *lua)
{
    enum { COLLECT, COUNT, STEP, STOP, RESTART, DEFAULT_PERCENT = 200 };
    static const char *const options[] = {"collect", "count",    "step",       "stop",
                                          "restart", "setpause", "setstepmul", NULL};
    int option = luaL_checkoption(lua, 1, "collect", options);
    if (option == COLLECT || option == STEP) {
        lua_gc(lua, LUA_GCCOLLECT, 0);
        watchdog_check(lua);
    }
    if (option == COUNT)
        lua_pushnumber(lua, (double)watchdog_of(lua)->heap / 1024);
    else if (option == STEP)
        lua_pushboolean(lua, true);
    else
        lua_pushinteger(lua, option > RESTART ? DEFAULT_PERCENT : 0);
    return 1;
}

const luaL_Reg base_functions[] = {
    {"assert", base_assert},
    {"collectgarbage", base_collectgarbage},
    {"load", base_load},
    {"loadstring", base_loadstring},
    {"pcall", base_pcall},
    {"xpcall", base_xpcall},
    {"tonumber", base_tonumber},
    {"tostring", base_tostring},
    {0},
};

/* POSIX's lrand48, so that a seed gives the numbers that it gives in Redis. */
static double next_fraction(struct interpreter *interpreter)
{
    struct run *run = &interpreter->run;
    uint64_t *state = run->is_seeded ? &run->random_state : &interpreter->random_state;
    *state = (*state * 0x5DEECE66D + 0xB) & (((uint64_t)1 << 48) - 1);
    return (double)((*state >> 17) % INT32_MAX) / INT32_MAX;
}

/* Lua 5.1 keeps the low 32 bits. */
static int32_t check_int32(lua_State *lua, int argument)
{
    return (int32_t)truncate_number(luaL_checknumber(lua, argument));
}

static int math_random(lua_State *lua)
{
    double fraction = next_fraction(interpreter_of(lua));
    int count = lua_gettop(lua);
    if (count > 2)
        return luaL_error(lua, "wrong number of arguments");
    if (count) {
        double low = count == 2 ? check_int32(lua, 1) : 1, high = check_int32(lua, count);
        luaL_argcheck(lua, low <= high, count, "interval is empty");
        fraction = floor(fraction * (high - low + 1)) + low;
    }
    lua_pushnumber(lua, fraction);
    return 1;
}

static int math_randomseed(lua_State *lua)
{
    struct run *run = &interpreter_of(lua)->run;
    run->random_state = (uint64_t)(uint32_t)check_int32(lua, 1) << 16 | 0x330E;
    run->is_seeded = true;
    return 0;
}

/* It takes no base. */
static int math_log(lua_State *lua)
{
    lua_pushnumber(lua, log(luaL_checknumber(lua, 1)));
    return 1;
}

static int math_mod(lua_State *lua)
{
    double dividend = luaL_checknumber(lua, 1);
    lua_pushnumber(lua, fmod(dividend, luaL_checknumber(lua, 2)));
    return 1;
}

const luaL_Reg math_functions[] = {
    {"log", math_log},
    {"mod", math_mod},
    {"random", math_random},
    {"randomseed", math_randomseed},
    {0},
};

/* At most eight digits; a negative count asks for capitals. */
static int bit_tohex(lua_State *lua)
{
    enum { DIGITS = 8 };
    uint32_t bits = (uint32_t)truncate_number(rint(luaL_checknumber(lua, 1)));
    int64_t count = lua_isnone(lua, 2) ? DIGITS : check_int32(lua, 2);
    char text[DIGITS + 1];
    snprintf(text, sizeof text, count < 0 ? "%08X" : "%08x", bits);
    lua_pushstring(lua, text + DIGITS - min_u64((uint64_t)llabs(count), DIGITS));
    return 1;
}

const luaL_Reg bit_functions[] = {{"tohex", bit_tohex}, {0}};

static int os_clock(lua_State *lua)
{
    struct engine *engine = watchdog_of(lua)->engine;
    int64_t uptime_us = (int64_t)(engine_read_clock(engine) - engine->started_us);
    lua_pushnumber(lua, (double)uptime_us / US_PER_SECOND);
    return 1;
}

const luaL_Reg os_functions[] = {{"clock", os_clock}, {0}};
