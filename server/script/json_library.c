/* `cjson` is lua-cjson's decoder and settings behind a guard. That library takes memory behind the
 * watchdog's back, exits if there is none, and keeps settings that one script could change for the
 * next. */
#include "base/memory.h"
#include "script/interpreter.h"
#include "script/json_encoder.h"
#include "script/libraries.h"
#include "script/values.h"

/* Its package's header sits beside Lua 5.1's own, which must not be found instead of LuaJIT's. */
int luaopen_cjson(lua_State *lua);

/* In the registry: the holder of the global `cjson`. */
#define SHARED "cjson"
/* Every function's first upvalue is a holder, a table of the real module and its style. */
#define HOLDER lua_upvalueindex(1)
enum { MODULE = 1, STYLE };

enum {
    TEXT_MAX = 1000 * 1000 * 1000, /* the library counts bytes in an int, and doubles it */
    /* Generous figures for what a decoded value takes in the Lua heap. */
    DECODED_ELEMENT_SIZE = 96,
    SMALL_TEXT = 8 * 1024,
};

/* Calls the real function with all the arguments. Its errors name the script's line. */
static int forward(lua_State *lua, const char *name)
{
    struct watchdog *watchdog = watchdog_of(lua);
    lua_rawgeti(lua, HOLDER, MODULE);
    lua_getfield(lua, -1, name);
    lua_remove(lua, -2);
    lua_insert(lua, 1);
    watchdog->is_lenient = true;
    int status = lua_pcall(lua, lua_gettop(lua) - 1, LUA_MULTRET, 0);
    watchdog->is_lenient = false;
    if (status == LUA_OK)
        return lua_gettop(lua);
    const char *named = lua_pushfstring(lua, " to '%s' ", name);
    return luaL_error(lua, "%s", luaL_gsub(lua, lua_tostring(lua, -2), " to '?' ", named));
}

static void push_setting(lua_State *lua, int module, const char *name)
{
    lua_getfield(lua, module, name);
    lua_call(lua, 0, LUA_MULTRET);
}

/* Copies the module's settings for the encoder, as asking for them takes longer than most work. */
static void note_style(lua_State *lua, int holder)
{
    enum { DEPTH = 1, PRECISION, INVALID_NUMBERS, CONVERT, RATIO, SAFE_LENGTH };
    struct json_style *style = lua_newuserdata(lua, sizeof *style);
    lua_rawgeti(lua, holder, MODULE);
    int module = lua_gettop(lua);
    push_setting(lua, module, "encode_max_depth");
    push_setting(lua, module, "encode_number_precision");
    push_setting(lua, module, "encode_invalid_numbers");
    push_setting(lua, module, "encode_sparse_array");
    *style = (struct json_style){
        .depth_max = (int)lua_tointeger(lua, module + DEPTH),
        .precision = (int)lua_tointeger(lua, module + PRECISION),
        .invalid_numbers = lua_isstring(lua, module + INVALID_NUMBERS)    ? INVALID_AS_NULL
                           : lua_toboolean(lua, module + INVALID_NUMBERS) ? INVALID_WRITTEN
                                                                          : INVALID_REFUSED,
        .ratio = lua_tonumber(lua, module + RATIO),
        .safe_length = lua_tonumber(lua, module + SAFE_LENGTH),
        .sparse_as_object = lua_toboolean(lua, module + CONVERT),
    };
    lua_settop(lua, module - 1);
    lua_rawseti(lua, holder, STYLE);
}

static int json_encode(lua_State *lua)
{
    luaL_argcheck(lua, lua_gettop(lua) == 1, 1, "expected 1 argument");
    lua_rawgeti(lua, HOLDER, STYLE);
    lua_insert(lua, 1);
    json_encode_top(lua, lua_touserdata(lua, 1));
    return 1;
}

static int json_decode(lua_State *lua)
{
    luaL_argcheck(lua, lua_gettop(lua) == 1, 1, "expected 1 argument");
    struct bytes text = check_bytes(lua, 1);
    if (text.len > TEXT_MAX)
        return luaL_error(lua, "Cannot decode more than 1 GB");
    watchdog_spend(watchdog_of(lua), lua, text.len);
    size_t elements = 0;
    for (size_t i = 0; text.len > SMALL_TEXT && i < text.len; i++)
        elements += text.data[i] == ',' || text.data[i] == '[' || text.data[i] == '{';
    watchdog_afford(lua, 2 * text.len + elements * DECODED_ELEMENT_SIZE);
    return forward(lua, "decode");
}

/* The second upvalue is the setting's name. */
static int json_setting(lua_State *lua)
{
    interpreter_of(lua)->run.changed_json_settings = true;
    int count = forward(lua, lua_tostring(lua, lua_upvalueindex(2)));
    note_style(lua, HOLDER);
    return count;
}

/* A kept buffer would escape the memory limit, and the choice changes no result. */
static int json_keep_buffer(lua_State *lua)
{
    lua_pushboolean(lua, lua_isnoneornil(lua, 1) || lua_toboolean(lua, 1));
    return 1;
}

/* Gives the holder on top a new module. */
static void fill_holder(lua_State *lua)
{
    lua_pushcfunction(lua, luaopen_cjson);
    lua_call(lua, 0, 1);
    lua_getfield(lua, -1, "encode_keep_buffer");
    lua_pushboolean(lua, false);
    lua_call(lua, 1, 0);
    lua_rawseti(lua, -2, MODULE);
    note_style(lua, lua_gettop(lua));
}

/* Pushes a holder, and then the table for scripts. */
static int json_new(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"encode", json_encode},
                                         {"decode", json_decode},
                                         {"encode_keep_buffer", json_keep_buffer},
                                         {"new", json_new},
                                         {0}};
    static const char *const settings[] = {"encode_sparse_array",    "encode_max_depth",
                                           "decode_max_depth",       "encode_number_precision",
                                           "encode_invalid_numbers", "decode_invalid_numbers"};
    static const char *const constants[] = {"null", "_NAME", "_VERSION"};
    lua_newtable(lua);
    fill_holder(lua);
    int holder = lua_gettop(lua), library = holder + 1;
    lua_newtable(lua);
    lua_pushvalue(lua, holder);
    luaL_setfuncs(lua, functions, 1);
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        lua_pushvalue(lua, holder);
        lua_pushstring(lua, settings[i]);
        lua_pushcclosure(lua, json_setting, 2);
        lua_setfield(lua, library, settings[i]);
    }
    lua_rawgeti(lua, holder, MODULE);
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        lua_getfield(lua, -1, constants[i]);
        lua_setfield(lua, library, constants[i]);
    }
    lua_pop(lua, 1);
    return 1;
}

int open_json_library(lua_State *lua)
{
    json_new(lua);
    lua_pushvalue(lua, -2);
    lua_setfield(lua, LUA_REGISTRYINDEX, SHARED);
    return 1;
}

void json_restore_settings(lua_State *lua)
{
    lua_getfield(lua, LUA_REGISTRYINDEX, SHARED);
    fill_holder(lua);
    lua_pop(lua, 1);
}
