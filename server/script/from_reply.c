#include "base/number.h"
#include "script/conversion.h"
#include "script/values.h"

#include <stdlib.h>

enum { LINE_END = 2, FORMAT_LENGTH = 3 };

struct reading {
    lua_State *lua;
    struct watchdog *watchdog;
    const char *at;
};

static void push_next(struct reading *reading);

void push_tagged(lua_State *lua, const char *name, struct bytes text)
{
    lua_createtable(lua, 0, 1);
    push_bytes(lua, text);
    lua_setfield(lua, -2, name);
}

/* Replaces the value on top by {name = value}. */
static void tag(lua_State *lua, const char *name)
{
    lua_createtable(lua, 0, 1);
    lua_insert(lua, -2);
    lua_setfield(lua, -2, name);
}

static struct bytes take(struct reading *reading, size_t size)
{
    struct bytes text = {reading->at, size};
    reading->at += size + LINE_END;
    return text;
}

static struct bytes take_line(struct reading *reading)
{
    size_t size = 0;
    while (reading->at[size] != '\r')
        size++;
    return take(reading, size);
}

static void push_array(struct reading *reading, int count)
{
    lua_createtable(reading->lua, count, 0);
    for (int i = 1; i <= count; i++) {
        push_next(reading);
        lua_rawseti(reading->lua, -2, i);
    }
}

static void push_keyed(struct reading *reading, int count, bool is_map)
{
    lua_State *lua = reading->lua;
    lua_createtable(lua, 0, count);
    for (int i = 0; i < count; i++) {
        push_next(reading);
        if (is_map)
            push_next(reading);
        else
            lua_pushboolean(lua, true);
        lua_rawset(lua, -3);
    }
    tag(lua, is_map ? "map" : "set");
}

static void push_verbatim(lua_State *lua, struct bytes text)
{
    push_tagged(lua, "format", (struct bytes){text.data, FORMAT_LENGTH});
    push_bytes(lua, bytes_from(text, FORMAT_LENGTH + strlen(":")));
    lua_setfield(lua, -2, "string");
    tag(lua, "verbatim_string");
}

/* For the types whose first line is a number. */
static void push_counted(struct reading *reading, char type, int64_t number)
{
    lua_State *lua = reading->lua;
    if (type == ':')
        lua_pushnumber(lua, (double)number);
    else if (number < 0)
        lua_pushboolean(lua, false);
    else if (type == '$')
        push_bytes(lua, take(reading, (size_t)number));
    else if (type == '=')
        push_verbatim(lua, take(reading, (size_t)number));
    else if (type == '%' || type == '~')
        push_keyed(reading, (int)number, type == '%');
    else
        push_array(reading, (int)number);
}

static void push_next(struct reading *reading)
{
    lua_State *lua = reading->lua;
    watchdog_spend(reading->watchdog, lua, 8);
    char type = *reading->at++;
    struct bytes line = take_line(reading);
    int64_t number = 0;
    switch (type) {
    case '+':
        push_tagged(lua, "ok", line);
        break;
    case '-':
        push_tagged(lua, "err", line);
        lua_pushboolean(lua, true);
        lua_setfield(lua, -2, COUNTED_ERROR);
        break;
    case '_':
        lua_pushnil(lua);
        break;
    case '#':
        lua_pushboolean(lua, *line.data == 't');
        break;
    case ',':
        lua_pushnumber(lua, strtod(line.data, NULL));
        tag(lua, "double");
        break;
    default:
        bytes_to_i64(line, &number);
        push_counted(reading, type, number);
    }
}

void push_reply(lua_State *lua, struct bytes reply)
{
    push_next(&(struct reading){lua, watchdog_of(lua), reply.data});
}
