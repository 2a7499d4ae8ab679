#include "script/key_order.h"

#include "base/hints.h"
#include "script/values.h"
#include "script/watchdog.h"

#include <stdlib.h>

enum { STEPS_A_KEY = 32, SHALLOW_STACK = 256 };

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
    /* Lua ends a string with a zero, so even an empty one has a first byte. */
    if (a->type == LUA_TSTRING && *a->text.data != *b->text.data)
        return (uint8_t)*a->text.data - (uint8_t)*b->text.data;
    if (a->type == LUA_TSTRING)
        return bytes_compare(a->text, b->text);
    return (a->number > b->number) - (a->number < b->number);
}

static struct ordered_key describe(lua_State *lua, int index, int slot)
{
    struct ordered_key key = {.type = lua_type(lua, index), .slot = slot};
    if (key.type == LUA_TSTRING)
        key.text = to_bytes(lua, index);
    else
        key.number = key.type == LUA_TNUMBER ? lua_tonumber(lua, index) : lua_toboolean(lua, index);
    return key;
}

/* Allocates nothing. Returns false, with the stack as it was, if the table has too many keys. */
static NOINLINE bool order_few(lua_State *lua, struct key_order *order)
{
    struct ordered_key keys[FEW_KEYS];
    uint8_t ranked[FEW_KEYS];
    size_t count = 0;
    for (lua_pushnil(lua); lua_next(lua, order->table); lua_pushvalue(lua, -2)) {
        if (count == FEW_KEYS) {
            lua_settop(lua, order->table);
            return false;
        }
        keys[count] = describe(lua, -2, (int)(2 * count + 1));
        size_t rank = count;
        for (; rank && compare_keys(&keys[ranked[rank - 1]], &keys[count]) > 0; rank--)
            ranked[rank] = ranked[rank - 1];
        ranked[rank] = (uint8_t)count++;
    }
    for (size_t rank = 0; rank < count; rank++)
        order->places[rank] = (uint8_t)keys[ranked[rank]].slot;
    order->count = count;
    watchdog_spend(watchdog_of(lua), lua, count * STEPS_A_KEY);
    return true;
}

static struct key_order order_many(lua_State *lua)
{
    luaL_checkstack(lua, 8, "tables are nested too deeply");
    int table = lua_gettop(lua), list = table + 1, count = 0;
    lua_newtable(lua);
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
        keys[slot - 1] = describe(lua, -1, slot);
        lua_pop(lua, 1);
    }
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    return (struct key_order){table, keys, (size_t)count};
}

struct key_order key_order_open(lua_State *lua)
{
    struct key_order order = {lua_gettop(lua)};
    if (order.table < SHALLOW_STACK && lua_checkstack(lua, 2 * FEW_KEYS + 8) &&
        order_few(lua, &order))
        return order;
    return order_many(lua);
}

void key_order_push(lua_State *lua, const struct key_order *order, size_t rank)
{
    if (!order->keys) {
        lua_pushvalue(lua, order->table + order->places[rank] + 1);
        lua_pushvalue(lua, order->table + order->places[rank]);
        return;
    }
    lua_rawgeti(lua, order->table + 1, order->keys[rank].slot);
    lua_pushvalue(lua, -1);
    lua_rawget(lua, order->table);
    lua_insert(lua, -2);
}

void key_order_close(lua_State *lua, const struct key_order *order)
{
    lua_settop(lua, order->table);
}
