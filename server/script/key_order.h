/* LuaJIT's order of a table's keys is random. Encoders follow this one instead, so that equal
 * values give equal bytes: booleans, numbers, then strings, each ascending. */
#pragma once

#include <lauxlib.h>
#include <stdint.h>

enum { FEW_KEYS = 32 };

struct key_order {
    int table;                      /* its place on the stack */
    const struct ordered_key *keys; /* NULL if the keys and values are all on the stack, */
    size_t count;
    uint8_t places[FEW_KEYS]; /* this far above the table */
};

/* For the table on top. What it pushes must stay there while the result is in use. */
struct key_order key_order_open(lua_State *lua);
/* Pushes a value, and then its key. */
void key_order_push(lua_State *lua, const struct key_order *order, size_t rank);
void key_order_close(lua_State *lua, const struct key_order *order);
