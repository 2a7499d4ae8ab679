/* Small conveniences over Lua's stack. */
#pragma once

#include "base/double.h"
#include "base/number.h"

#include <lauxlib.h>
#include <math.h>
#include <stdio.h>

static inline void push_bytes(lua_State *lua, struct bytes text)
{
    lua_pushlstring(lua, text.data, text.len);
}

/* Empty unless the value is a string or a number, which becomes a string in place. */
static inline struct bytes to_bytes(lua_State *lua, int index)
{
    size_t len;
    const char *data = lua_tolstring(lua, index, &len);
    return data ? (struct bytes){data, len} : BYTES("");
}

static inline struct bytes check_bytes(lua_State *lua, int argument)
{
    struct bytes text;
    text.data = luaL_checklstring(lua, argument, &text.len);
    return text;
}

/* Pushes a field of the table on top, asking no metatable, and returns its type. */
static inline int push_raw_field(lua_State *lua, const char *name)
{
    lua_pushstring(lua, name);
    lua_rawget(lua, -2);
    return lua_type(lua, -1);
}

/* Truncates. What does not fit gives INT64_MIN, as Redis's cast does on x86-64. */
static inline int64_t truncate_number(double number)
{
    return number >= -0x1p63 && number < 0x1p63 ? (int64_t)number : INT64_MIN;
}

static inline uint64_t truncate_unsigned(double number)
{
    return number >= 0x1p63 && number < 0x1p64 ? (uint64_t)number
                                               : (uint64_t)truncate_number(number);
}

/* `space` holds DOUBLE_TEXT_MAX bytes. */
static inline struct bytes format_number(char *space, double number)
{
    return isnan(number) ? BYTES("nan") : format_double(space, number);
}

enum { LUA_DIGITS = 14 };

/* As "%.*g", with at most LUA_DIGITS. `space` holds DOUBLE_TEXT_MAX bytes. */
static inline struct bytes format_rounded(char *space, double number, int digits)
{
    double magnitude = fabs(number);
    if (digits == LUA_DIGITS && magnitude < 1e14 && (magnitude >= 1e-4 || number == 0)) {
        /* Digits that read back exactly, and are few enough, are what rounding gives. */
        struct bytes exact = format_double(space, number);
        if (exact.len <= LUA_DIGITS && !memchr(exact.data, 'e', exact.len))
            return exact;
    }
    return (struct bytes){space, (size_t)snprintf(space, DOUBLE_TEXT_MAX, "%.*g", digits, number)};
}
