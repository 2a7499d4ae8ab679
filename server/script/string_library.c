/* The string functions that search, and `rep`. */
#include "base/number.h"
#include "script/interpreter.h"
#include "script/libraries.h"
#include "script/pattern.h"
#include "script/values.h"

#include <ctype.h>

static struct bytes between(const char *start, const char *end)
{
    return (struct bytes){start, (size_t)(end - start)};
}

/* The first match from `at` on. Its data is NULL if there is none. */
static struct bytes search(struct matcher *matcher, const char *at, const char *pattern,
                           bool is_anchored)
{
    for (;; at++) {
        const char *end = matcher_try(matcher, at, pattern);
        if (end)
            return between(at, end);
        if (is_anchored || at == matcher->end)
            return (struct bytes){0};
    }
}

static int find_or_match(lua_State *lua, bool gives_span)
{
    struct bytes subject = check_bytes(lua, 1), pattern = check_bytes(lua, 2), found;
    int64_t from = truncate_number(luaL_optnumber(lua, 3, 1));
    from += from < 0 ? (int64_t)subject.len + 1 : 0;
    struct bytes rest = bytes_from(subject, from > 0 ? min_u64((size_t)from - 1, subject.len) : 0);

    struct matcher matcher;
    matcher_init(&matcher, lua, subject);
    if (gives_span && (lua_toboolean(lua, 4) || !strpbrk(pattern.data, "^$*+?.([%-"))) {
        found = (struct bytes){memmem(rest.data, rest.len, pattern.data, pattern.len), pattern.len};
        watchdog_spend(matcher.watchdog, lua, rest.len / 64);
    } else {
        bool is_anchored = *pattern.data == '^';
        found = search(&matcher, rest.data, pattern.data + is_anchored, is_anchored);
    }
    if (!found.data) {
        lua_pushnil(lua);
        return 1;
    }
    if (!gives_span)
        return matcher_push_captures(&matcher, found);
    lua_pushinteger(lua, found.data - subject.data + 1);
    lua_pushinteger(lua, found.data + found.len - subject.data);
    return 2 + (matcher.capture_count ? matcher_push_captures(&matcher, found) : 0);
}

static int string_find(lua_State *lua)
{
    return find_or_match(lua, true);
}

static int string_match(lua_State *lua)
{
    return find_or_match(lua, false);
}

/* Its upvalues are the subject, the pattern and the offset to go on from. */
static int next_match(lua_State *lua)
{
    struct bytes subject = to_bytes(lua, lua_upvalueindex(1));
    size_t offset = (size_t)lua_tointeger(lua, lua_upvalueindex(3));
    if (offset > subject.len)
        return 0;
    struct matcher matcher;
    matcher_init(&matcher, lua, subject);
    struct bytes found =
        search(&matcher, subject.data + offset, lua_tostring(lua, lua_upvalueindex(2)), false);
    if (!found.data)
        return 0;
    lua_pushinteger(lua, found.data - subject.data + (ptrdiff_t)max_u64(found.len, 1));
    lua_replace(lua, lua_upvalueindex(3));
    return matcher_push_captures(&matcher, found);
}

static int string_gmatch(lua_State *lua)
{
    check_bytes(lua, 1);
    check_bytes(lua, 2);
    lua_settop(lua, 2);
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_match, 3);
    return 1;
}

enum { REPLACEMENT = 3 };

static void add_template(const struct matcher *matcher, luaL_Buffer *result, struct bytes found)
{
    struct bytes template = to_bytes(matcher->lua, REPLACEMENT);
    for (size_t i = 0; i < template.len; i++) {
        watchdog_spend(matcher->watchdog, matcher->lua, 1);
        /* A last % takes the string's terminator, as in Lua 5.1. */
        if (template.data[i] != '%' || !isdigit((unsigned char)template.data[++i])) {
            luaL_addchar(result, template.data[i]);
            continue;
        }
        if (template.data[i] == '0')
            push_bytes(matcher->lua, found);
        else
            matcher_push_capture(matcher, template.data[i] - '1', found);
        luaL_addvalue(result);
    }
}

static void add_replacement(const struct matcher *matcher, luaL_Buffer *result, struct bytes found)
{
    lua_State *lua = matcher->lua;
    if (lua_isstring(lua, REPLACEMENT)) {
        add_template(matcher, result, found);
        return;
    }
    watchdog_glance(lua);
    if (lua_istable(lua, REPLACEMENT)) {
        matcher_push_capture(matcher, 0, found);
        lua_gettable(lua, REPLACEMENT);
    } else {
        lua_pushvalue(lua, REPLACEMENT);
        lua_call(lua, matcher_push_captures(matcher, found), 1);
    }
    if (!lua_toboolean(lua, -1)) {
        lua_pop(lua, 1);
        push_bytes(lua, found);
    } else if (!lua_isstring(lua, -1)) {
        luaL_error(lua, "invalid replacement value (a %s)", luaL_typename(lua, -1));
    }
    luaL_addvalue(result);
}

static int string_gsub(lua_State *lua)
{
    struct bytes subject = check_bytes(lua, 1);
    const char *pattern = check_bytes(lua, 2).data;
    int64_t most = truncate_number(luaL_optnumber(lua, 4, (double)subject.len + 1)), count = 0;
    luaL_argcheck(lua,
                  lua_isstring(lua, REPLACEMENT) || lua_istable(lua, REPLACEMENT) ||
                      lua_isfunction(lua, REPLACEMENT),
                  REPLACEMENT, "string/function/table expected");
    bool is_anchored = *pattern == '^';

    struct matcher matcher;
    matcher_init(&matcher, lua, subject);
    luaL_Buffer result;
    luaL_buffinit(lua, &result);
    const char *copied = subject.data;
    for (const char *at = copied; count < most;) {
        struct bytes found = search(&matcher, at, pattern + is_anchored, is_anchored);
        if (!found.data)
            break;
        luaL_addlstring(&result, copied, (size_t)(found.data - copied));
        add_replacement(&matcher, &result, found);
        copied = found.data + found.len;
        count++;
        if (is_anchored || found.data == matcher.end)
            break;
        at = copied + !found.len;
    }
    luaL_addlstring(&result, copied, (size_t)(matcher.end - copied));
    luaL_pushresult(&result);
    lua_pushinteger(lua, count);
    return 2;
}

/* It takes no separator. */
static int string_rep(lua_State *lua)
{
    struct bytes text = check_bytes(lua, 1);
    double times = luaL_checknumber(lua, 2);
    size_t size = times >= 1 ? text.len * (size_t)(times < INT32_MAX ? times : INT32_MAX) : 0;
    watchdog_afford(lua, 2 * size);
    char *copies = buffer_extend(scratch_start(lua), size);
    memcpy(copies, text.data, min_u64(text.len, size));
    for (size_t done = text.len; done < size; done *= 2)
        memcpy(copies + done, copies, min_u64(done, size - done));
    scratch_push(lua);
    return 1;
}

const luaL_Reg string_functions[] = {
    {"find", string_find},     {"match", string_match},
    {"gmatch", string_gmatch}, {"gfind", string_gmatch},
    {"gsub", string_gsub},     {"rep", string_rep},
    {"format", string_format}, {0},
};
