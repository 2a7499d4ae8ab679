#include "script/key_order.h"

#include "script/values.h"
#include "script/watchdog.h"

#include <stdlib.h>

struct ordered_key {
    int type;
    int slot; /* in the list of keys, which also keeps those of a weak table alive */
    double number;
    struct bytes text;
};

static int compare_keys(const void *left, const void *right)
{
    const struct ordered_key *a = left, *b = right;
    if (a->type != b->type)
        return a->type - b->type;
    if (a->type == LUA_TSTRING)
        return bytes_compare(a->text, b->text);
    return (a->number > b->number) - (a->number < b->number);
}

static struct ordered_key describe_top(lua_State *lua, int slot)
{
    struct ordered_key key = {.type = lua_type(lua, -1), .slot = slot};
    if (key.type == LUA_TSTRING)
        key.text = to_bytes(lua, -1);
    else
        key.number = key.type == LUA_TNUMBER ? lua_tonumber(lua, -1) : lua_toboolean(lua, -1);
    return key;
}

struct key_order key_order_open(lua_State *lua)
{
    enum { USUAL_COUNT = 8, STEPS_A_KEY = 32 };
    luaL_checkstack(lua, 8, "tables are nested too deeply");
    int table = lua_gettop(lua), list = table + 1, count = 0;
    lua_createtable(lua, USUAL_COUNT, 0);
    for (lua_pushnil(lua); lua_next(lua, table);) {
        lua_pop(lua, 1);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, list, ++count);
    }
    watchdog_spend(watchdog_of(lua), lua, (size_t)count * STEPS_A_KEY);
    size_t size = (size_t)count * sizeof(struct ordered_key);
    watchdog_afford(lua, size);
    struct ordered_key *keys = lua_newuserdata(lua, size);
    for (int slot = 1; slot <= count; slot++) {
        lua_rawgeti(lua, list, slot);
        keys[slot - 1] = describe_top(lua, slot);
        lua_pop(lua, 1);
    }
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    return (struct key_order){table, keys, (size_t)count};
}

void key_order_push(lua_State *lua, const struct key_order *order, size_t rank)
{
    lua_rawgeti(lua, order->table + 1, order->keys[rank].slot);
    lua_pushvalue(lua, -1);
    lua_rawget(lua, order->table);
    lua_insert(lua, -2);
}

void key_order_close(lua_State *lua, const struct key_order *order)
{
    lua_settop(lua, order->table);
}
