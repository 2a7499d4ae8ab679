/* What scripts can call. The sandbox puts these together. */
#pragma once

#include <lauxlib.h>

/* Functions that take the place of LuaJIT's, to behave as Lua 5.1's or to be safe. */
extern const luaL_Reg base_functions[], math_functions[], bit_functions[], os_functions[];
extern const luaL_Reg string_functions[], msgpack_functions[], struct_functions[];

int string_format(lua_State *lua);

/* Each pushes its table. */
int open_redis_library(lua_State *lua);
int open_json_library(lua_State *lua);

void json_restore_settings(lua_State *lua);

/* Where math.random starts, as in Redis. */
#define FIRST_RANDOM_STATE 0x1234ABCD330E
