/* Compiles Lua 5.1 source with LuaJIT, whose language is slightly different. */
#pragma once

#include "base/bytes.h"

#include <lua.h>

/* Pushes the function, or else a message and returns false. It never takes bytecode.
 * A chunk that `is_script` gives only its first result. */
bool dialect_compile(lua_State *lua, struct bytes source, const char *name, bool is_script);
