/* The globals that scripts see. Nothing that a script can reach outlives it in a changed state. */
#pragma once

#include <lua.h>

/* Pushes the table behind the globals, which only the server can write. */
void sandbox_open(lua_State *lua);
