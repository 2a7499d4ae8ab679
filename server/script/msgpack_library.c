/* `cmsgpack`: MessagePack with the choices of Redis's library, which has no binary or extension
 * types. */
#include "script/binary.h"
#include "script/interpreter.h"
#include "script/key_order.h"
#include "script/libraries.h"
#include "script/values.h"

#include <math.h>

enum {
    PACK_DEPTH_MAX = 16, /* deeper tables are packed as nil, which also ends a cycle */
    UNPACK_DEPTH_MAX = 1000,
};

/* A marker of a sized type is followed by those for each doubling of its size. */
enum marker {
    FIX_MAP = 0x80,
    FIX_ARRAY = 0x90,
    FIX_STRING = 0xA0,
    NIL = 0xC0,
    FALSE = 0xC2,
    TRUE = 0xC3,
    FLOAT_32 = 0xCA,
    UNSIGNED_8 = 0xCC,
    SIGNED_8 = 0xD0,
    EXTENSION = 0xD4,
    STRING_8 = 0xD9,
    ARRAY_16 = 0xDC,
    MAP_16 = 0xDE,
    FIX_NEGATIVE = 0xE0,
};

static void put_marker(struct buffer *out, uint64_t marker)
{
    append_unsigned(out, marker, 1, true);
}

/* In the fewest bytes, from `size` up, that hold `magnitude`. */
static void put_sized(struct buffer *out, unsigned marker, size_t size, uint64_t magnitude,
                      uint64_t value)
{
    for (; size < 8 && magnitude >> 8 * size; size *= 2)
        marker++;
    put_marker(out, marker);
    append_unsigned(out, value, size, true);
}

static void pack_number(struct buffer *out, double number)
{
    int64_t whole = truncate_number(number);
    uint64_t bits = (uint64_t)whole;
    if ((double)whole != number) {
        bool is_wide = (float)number != number;
        put_marker(out, FLOAT_32 + is_wide);
        append_real(out, number, is_wide ? sizeof(double) : sizeof(float), true);
    } else if (whole >= -32 && whole < 128) {
        put_marker(out, bits);
    } else if (whole < 0) {
        put_sized(out, SIGNED_8, 1, ~bits << 1, bits);
    } else {
        put_sized(out, UNSIGNED_8, 1, bits, bits);
    }
}

static void pack_string(lua_State *lua, struct buffer *out, struct bytes text)
{
    watchdog_afford(lua, out->len + text.len);
    if (text.len < 32)
        put_marker(out, FIX_STRING | text.len);
    else
        put_sized(out, STRING_8, 1, text.len, text.len);
    buffer_append(out, text);
}

/* Whether the keys of the table on top are exactly 1 to `count`. */
static bool count_keys(lua_State *lua, size_t *count)
{
    bool all_indexes = true;
    double highest = 0;
    for (lua_pushnil(lua); lua_next(lua, -2); ++*count) {
        lua_pop(lua, 1);
        double key = lua_type(lua, -1) == LUA_TNUMBER ? lua_tonumber(lua, -1) : 0;
        all_indexes &= key >= 1 && key == floor(key);
        highest = key > highest ? key : highest;
    }
    return all_indexes && highest == (double)*count;
}

static void pack_top(lua_State *lua, struct buffer *out, int depth);

static void put_count(struct buffer *out, unsigned fixed_marker, unsigned marker, size_t count)
{
    if (count < 16)
        put_marker(out, fixed_marker | count);
    else
        put_sized(out, marker, 2, count, count);
}

static void pack_map(lua_State *lua, struct buffer *out, int depth)
{
    struct key_order order = key_order_open(lua);
    put_count(out, FIX_MAP, MAP_16, order.count);
    for (size_t i = 0; i < order.count; i++) {
        key_order_push(lua, &order, i);
        pack_top(lua, out, depth + 1);
        pack_top(lua, out, depth + 1);
    }
    key_order_close(lua, &order);
}

static void pack_table(lua_State *lua, struct buffer *out, int depth)
{
    watchdog_afford(lua, out->len);
    luaL_checkstack(lua, 4, "too many values to pack");
    size_t count = 0;
    if (!count_keys(lua, &count)) {
        pack_map(lua, out, depth);
        return;
    }
    put_count(out, FIX_ARRAY, ARRAY_16, count);
    for (int i = 1; i <= (int)count; i++) {
        lua_rawgeti(lua, -1, i);
        pack_top(lua, out, depth + 1);
    }
}

/* Pops the value. */
static void pack_top(lua_State *lua, struct buffer *out, int depth)
{
    watchdog_spend(watchdog_of(lua), lua, 8);
    int type = lua_type(lua, -1);
    if (type == LUA_TSTRING)
        pack_string(lua, out, to_bytes(lua, -1));
    else if (type == LUA_TNUMBER)
        pack_number(out, lua_tonumber(lua, -1));
    else if (type == LUA_TBOOLEAN)
        put_marker(out, lua_toboolean(lua, -1) ? TRUE : FALSE);
    else if (type == LUA_TTABLE && depth < PACK_DEPTH_MAX)
        pack_table(lua, out, depth);
    else
        put_marker(out, NIL);
    lua_pop(lua, 1);
}

static int msgpack_pack(lua_State *lua)
{
    int count = lua_gettop(lua);
    luaL_argcheck(lua, count, 0, "MessagePack pack needs input.");
    struct buffer *out = scratch_start(lua);
    for (int i = 1; i <= count; i++) {
        lua_pushvalue(lua, i);
        pack_top(lua, out, 0);
    }
    scratch_push(lua);
    return 1;
}

static void require_bytes(lua_State *lua, struct bytes input, uint64_t size)
{
    if (size > input.len)
        luaL_error(lua, "Missing bytes in input.");
}

static struct bytes take(lua_State *lua, struct bytes *input, uint64_t size)
{
    require_bytes(lua, *input, size);
    struct bytes taken = {input->data, size};
    *input = bytes_from(*input, size);
    return taken;
}

static uint64_t take_unsigned(lua_State *lua, struct bytes *input, unsigned size)
{
    return read_unsigned(take(lua, input, size), true);
}

static void unpack_next(lua_State *lua, struct bytes *input, int depth);

static void unpack_table(lua_State *lua, struct bytes *input, uint64_t count, bool is_map,
                         int depth)
{
    enum { PRESIZED_MAX = 1024 };
    if (depth == UNPACK_DEPTH_MAX)
        luaL_error(lua, "Input is nested too deeply.");
    int size = count < PRESIZED_MAX ? (int)count : PRESIZED_MAX;
    lua_createtable(lua, is_map ? 0 : size, is_map ? size : 0);
    for (uint64_t i = 1; i <= count; i++) {
        if (is_map)
            unpack_next(lua, input, depth + 1);
        else
            lua_pushnumber(lua, (double)i);
        unpack_next(lua, input, depth + 1);
        lua_rawset(lua, -3);
    }
}

static void unpack_sized(lua_State *lua, struct bytes *input, unsigned marker, int depth)
{
    if (marker >= ARRAY_16) {
        unpack_table(lua, input, take_unsigned(lua, input, 2 << marker % 2), marker >= MAP_16,
                     depth);
    } else if (marker >= STRING_8) {
        push_bytes(lua, take(lua, input, take_unsigned(lua, input, 1 << (marker - STRING_8))));
    } else if (marker >= EXTENSION || marker < FLOAT_32) {
        luaL_error(lua, "Bad data format in input.");
    } else if (marker >= SIGNED_8) {
        lua_pushnumber(lua, (double)read_signed(take(lua, input, 1U << (marker - SIGNED_8)), true));
    } else if (marker >= UNSIGNED_8) {
        lua_pushnumber(lua, (double)take_unsigned(lua, input, 1 << (marker - UNSIGNED_8)));
    } else {
        lua_pushnumber(lua, read_real(take(lua, input, 4U << (marker - FLOAT_32)), true));
    }
}

static void unpack_next(lua_State *lua, struct bytes *input, int depth)
{
    watchdog_spend(watchdog_of(lua), lua, 8);
    luaL_checkstack(lua, 3, "too many return values at once; use unpack_one or unpack_limit");
    unsigned marker = (unsigned)take_unsigned(lua, input, 1);
    if (marker < FIX_MAP || marker >= FIX_NEGATIVE)
        lua_pushnumber(lua, (int8_t)marker);
    else if (marker < FIX_STRING)
        unpack_table(lua, input, marker % 16, marker < FIX_ARRAY, depth);
    else if (marker < NIL)
        push_bytes(lua, take(lua, input, marker - FIX_STRING));
    else if (marker == NIL)
        lua_pushnil(lua);
    else if (marker == FALSE || marker == TRUE)
        lua_pushboolean(lua, marker == TRUE);
    else
        unpack_sized(lua, input, marker, depth);
}

/* With a limit or an offset, the first result is the offset to go on from: -1 at the end. */
static int unpack_some(lua_State *lua, int limit, int offset)
{
    struct bytes whole = check_bytes(lua, 1);
    if (offset < 0 || limit < 0)
        return luaL_error(lua, "Invalid request to unpack with offset of %d and limit of %d.",
                          offset, limit);
    if ((size_t)offset > whole.len)
        return luaL_error(lua, "Start offset %d greater than input length %d.", offset,
                          (int)whole.len);
    bool takes_all = !limit && !offset;
    struct bytes input = bytes_from(whole, (size_t)offset);
    lua_settop(lua, 1);
    int count = 0;
    for (; input.len && (takes_all || count < limit); count++)
        unpack_next(lua, &input, 0);
    lua_pushinteger(lua, input.len ? input.data - whole.data : -1);
    lua_replace(lua, 1);
    return count + !takes_all;
}

static int msgpack_unpack(lua_State *lua)
{
    return unpack_some(lua, 0, 0);
}

static int msgpack_unpack_one(lua_State *lua)
{
    return unpack_some(lua, 1, luaL_optint(lua, 2, 0));
}

static int msgpack_unpack_limit(lua_State *lua)
{
    int limit = luaL_checkint(lua, 2);
    return unpack_some(lua, limit, luaL_optint(lua, 3, 0));
}

const luaL_Reg msgpack_functions[] = {
    {"pack", msgpack_pack},
    {"unpack", msgpack_unpack},
    {"unpack_one", msgpack_unpack_one},
    {"unpack_limit", msgpack_unpack_limit},
    {0},
};
