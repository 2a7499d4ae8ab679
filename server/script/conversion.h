/* Replies as Lua values, and Lua values as replies. */
#pragma once

#include "script/interpreter.h"

/* Marks an error table that came from a command, and so is already in the statistics. */
#define COUNTED_ERROR "ignore_error_stats_update"

/* Pushes the whole reply that is at the start of `reply`, which the server wrote. */
void push_reply(lua_State *lua, struct bytes reply);
/* Pushes {name = text}. */
void push_tagged(lua_State *lua, const char *name, struct bytes text);

/* Writes the value on top, and pops it. Raises no error and runs no Lua code. Returns false, with
 * nothing written, if the watchdog stopped it. */
bool write_value(struct interpreter *interpreter, struct client *client);
/* `text` ends at a zero byte, as in Redis. */
void write_script_error(struct client *client, const char *text, const char *suffix,
                        bool is_counted);
