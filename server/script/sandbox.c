/* A shared table is shown through an empty proxy, whose metatable reads from it and refuses
 * writes. The few functions that bypass metatables are replaced by ones that know proxies. */
#include "script/sandbox.h"

#include "base/memory.h"
#include "script/libraries.h"
#include "script/watchdog.h"

#include <lualib.h>

#define READ_ONLY "Attempt to modify a readonly table"
/* In the registry: from each proxy to its table. */
#define CONTENTS "contents"

static const struct library {
    const char *name;
    lua_CFunction open;
    const char *kept; /* of what `open` gives; NULL for everything */
    const luaL_Reg *added;
} libraries[] = {
    {"_G", luaopen_base, "_VERSION error gcinfo getmetatable ipairs rawequal select type unpack",
     base_functions},
    {"coroutine", NULL, "create resume running status wrap yield"},
    {"string", luaopen_string, "byte char len lower reverse sub upper", string_functions},
    {"table", luaopen_table, "concat foreach foreachi getn maxn remove sort"},
    {"math", luaopen_math,
     "abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp huge ldexp log10 max min "
     "modf pi pow rad sin sinh sqrt tan tanh",
     math_functions},
    {"bit", luaopen_bit, "arshift band bnot bor bswap bxor lshift rol ror rshift tobit",
     bit_functions},
    {"os", .added = os_functions},
    {"cmsgpack", .added = msgpack_functions},
    {"struct", .added = struct_functions},
    {"cjson", open_json_library},
    {"redis", open_redis_library},
};

/* If the first argument is a proxy, puts its table there. It must be a table. */
static bool see_through(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    if (!lua_getmetatable(lua, 1))
        return false;
    lua_getfield(lua, LUA_REGISTRYINDEX, CONTENTS);
    lua_pushvalue(lua, 1);
    lua_rawget(lua, -2);
    bool is_proxy = lua_istable(lua, -1);
    if (is_proxy)
        lua_replace(lua, 1);
    lua_pop(lua, is_proxy ? 2 : 3);
    return is_proxy;
}

static void check_writable(lua_State *lua)
{
    if (see_through(lua)) {
        lua_pushliteral(lua, READ_ONLY);
        lua_error(lua);
    }
}

static int raw_get(lua_State *lua)
{
    see_through(lua);
    luaL_checkany(lua, 2);
    lua_settop(lua, 2);
    lua_rawget(lua, 1);
    return 1;
}

static int raw_set(lua_State *lua)
{
    check_writable(lua);
    luaL_checkany(lua, 2);
    luaL_checkany(lua, 3);
    lua_settop(lua, 3);
    lua_rawset(lua, 1);
    return 1;
}

static int set_metatable(lua_State *lua)
{
    check_writable(lua);
    int type = lua_type(lua, 2);
    luaL_argcheck(lua, type == LUA_TNIL || type == LUA_TTABLE, 2, "nil or table expected");
    if (luaL_getmetafield(lua, 1, "__metatable"))
        return luaL_error(lua, "cannot change a protected metatable");
    lua_settop(lua, 2);
    lua_setmetatable(lua, 1);
    return 1;
}

static int next(lua_State *lua)
{
    see_through(lua);
    lua_settop(lua, 2);
    if (lua_next(lua, 1))
        return 2;
    lua_pushnil(lua);
    return 1;
}

/* Loops are much faster with LuaJIT's own `next`, which is the upvalue. */
static int pairs(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 1);
    lua_pushvalue(lua, 1);
    if (see_through(lua))
        lua_pushcfunction(lua, next);
    else
        lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 2);
    lua_pushnil(lua);
    return 3;
}

static int insert(lua_State *lua)
{
    check_writable(lua);
    int count = lua_gettop(lua), end = (int)lua_objlen(lua, 1) + 1;
    if (count != 2 && count != 3)
        return luaL_error(lua, "wrong number of arguments to 'insert'");
    int position = count == 2 ? end : luaL_checkint(lua, 2);
    for (struct watchdog *watchdog = watchdog_of(lua); end > position; end--) {
        lua_rawgeti(lua, 1, end - 1);
        lua_rawseti(lua, 1, end);
        watchdog_spend(watchdog, lua, 1);
    }
    lua_rawseti(lua, 1, position);
    return 0;
}

static int refuse_write(lua_State *lua)
{
    return luaL_error(lua, READ_ONLY);
}

static int refuse_unknown_global(lua_State *lua)
{
    return luaL_error(lua, "Script attempted to access nonexistent global variable '%s'",
                      lua_isstring(lua, 2) ? lua_tostring(lua, 2) : luaL_typename(lua, 2));
}

/* Replaces the table on top by a proxy. `mask` is what getmetatable is to show; 0 for the proxy. */
static void protect(lua_State *lua, int mask)
{
    int table = lua_gettop(lua), proxy = table + 1;
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushvalue(lua, table);
    lua_setfield(lua, -2, "__index");
    lua_pushcfunction(lua, refuse_write);
    lua_setfield(lua, -2, "__newindex");
    lua_pushvalue(lua, mask ? mask : proxy);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, proxy);

    lua_getfield(lua, LUA_REGISTRYINDEX, CONTENTS);
    lua_pushvalue(lua, proxy);
    lua_pushvalue(lua, table);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
    lua_remove(lua, table);
}

static void push_library(lua_State *lua, const struct library *library)
{
    if (library->open) {
        lua_pushcfunction(lua, library->open);
        lua_call(lua, 0, !library->kept);
    }
    if (!library->open || library->kept)
        lua_newtable(lua);
    for (const char *name = library->kept; name && *name; name += *name == ' ') {
        size_t length = strcspn(name, " ");
        lua_getglobal(lua, library->name);
        lua_pushlstring(lua, name, length);
        lua_pushvalue(lua, -1);
        lua_rawget(lua, -3);
        lua_rawset(lua, -4);
        lua_pop(lua, 1);
        name += length;
    }
    if (library->added)
        luaL_setfuncs(lua, library->added, 0);
}

static void add_guards(lua_State *lua, int globals)
{
    static const luaL_Reg guards[] = {{"rawget", raw_get},
                                      {"rawset", raw_set},
                                      {"setmetatable", set_metatable},
                                      {"next", next},
                                      {0}};
    lua_pushvalue(lua, globals);
    luaL_setfuncs(lua, guards, 0);
    lua_getglobal(lua, "next");
    lua_pushcclosure(lua, pairs, 1);
    lua_setfield(lua, globals, "pairs");
    lua_getfield(lua, globals, "table");
    lua_pushcfunction(lua, insert);
    lua_setfield(lua, -2, "insert");
    lua_pop(lua, 2);
}

/* Methods come straight from the string library's table, and getmetatable("") shows a copy. */
static void protect_strings(lua_State *lua, int globals, int library, int mask)
{
    lua_pushliteral(lua, "");
    lua_newtable(lua);
    lua_pushvalue(lua, library);
    lua_setfield(lua, -2, "__index");
    lua_newtable(lua);
    lua_getfield(lua, globals, "string");
    lua_setfield(lua, -2, "__index");
    protect(lua, mask);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}

void sandbox_open(lua_State *lua)
{
    lua_newtable(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, CONTENTS);
    push_library(lua, libraries);
    int globals = lua_gettop(lua), mask = globals + 1, strings = globals + 2;
    for (size_t i = 1; i < COUNT_OF(libraries); i++) {
        push_library(lua, &libraries[i]);
        lua_setfield(lua, globals, libraries[i].name);
    }
    add_guards(lua, globals);

    lua_newtable(lua);
    protect(lua, 0);
    lua_getfield(lua, globals, "string");
    lua_pushvalue(lua, globals);
    lua_setfield(lua, globals, "_G");
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        lua_getfield(lua, globals, libraries[i].name);
        protect(lua, mask);
        lua_setfield(lua, globals, libraries[i].name);
    }
    protect_strings(lua, globals, strings, mask);

    lua_newtable(lua);
    lua_pushcfunction(lua, refuse_unknown_global);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, globals);
    lua_getfield(lua, globals, "_G");
    lua_replace(lua, LUA_GLOBALSINDEX);
    lua_settop(lua, globals);
}
