#include "script/json_encoder.h"

#include "script/interpreter.h"
#include "script/key_order.h"
#include "script/values.h"

#include <limits.h>

enum { DEPTH_MAX = 1000, STEPS_A_VALUE = 16, PIECE_SIZE = 64 * 1024 };

struct encoding {
    lua_State *lua;
    const struct json_style *style;
    struct buffer *out;
    struct watchdog *watchdog;
    int depth;
};

static void put_top(struct encoding *encoding);

/* The fault is in the value on top. */
static void refuse(lua_State *lua, const char *reason)
{
    luaL_error(lua, "Cannot serialise %s: %s", luaL_typename(lua, -1), reason);
}

static void account(struct encoding *encoding, size_t steps)
{
    watchdog_spend(encoding->watchdog, encoding->lua, steps);
    watchdog_afford(encoding->lua, encoding->out->len);
}

static void put_escape(struct buffer *out, unsigned char c)
{
    static const char named[] = "\b\t\n\f\r\"/\\", names[] = "btnfr\"/\\";
    const char *found = c ? strchr(named, c) : NULL;
    if (found)
        buffer_append(out, (struct bytes){(char[]){'\\', names[found - named]}, 2});
    else
        buffer_printf(out, "\\u%04x", c);
}

static void put_escaped(struct buffer *out, struct bytes text)
{
    size_t copied = 0;
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (c >= ' ' && c != '"' && c != '/' && c != '\\' && c != 0x7F)
            continue;
        buffer_append(out, (struct bytes){text.data + copied, i - copied});
        put_escape(out, c);
        copied = i + 1;
    }
    bytes_put(buffer_extend(out, text.len - copied), bytes_from(text, copied));
}

static void put_string(struct encoding *encoding, struct bytes text)
{
    buffer_append(encoding->out, BYTES("\""));
    while (text.len) {
        size_t size = text.len < PIECE_SIZE ? text.len : PIECE_SIZE;
        account(encoding, size);
        put_escaped(encoding->out, (struct bytes){text.data, size});
        text = bytes_from(text, size);
    }
    buffer_append(encoding->out, BYTES("\""));
}

static void put_number(struct encoding *encoding, double number)
{
    const struct json_style *style = encoding->style;
    char space[DOUBLE_TEXT_MAX];
    if (!isfinite(number) && style->invalid_numbers == INVALID_REFUSED)
        refuse(encoding->lua, "must not be NaN or Inf");
    else if (!isfinite(number) && style->invalid_numbers == INVALID_AS_NULL)
        buffer_append(encoding->out, BYTES("null"));
    else if (isnan(number))
        buffer_append(encoding->out, BYTES("nan"));
    else
        buffer_append(encoding->out, format_rounded(space, number, style->precision));
}

/* Of the table on top; 0 if it is to be an object. */
static int array_length(lua_State *lua, const struct json_style *style)
{
    double count = 0, length = 0;
    for (lua_pushnil(lua); lua_next(lua, -2); count++) {
        lua_pop(lua, 1);
        double key = lua_type(lua, -1) == LUA_TNUMBER ? lua_tonumber(lua, -1) : 0;
        if (key < 1 || key > INT_MAX || key != floor(key)) {
            lua_pop(lua, 1);
            return 0;
        }
        length = key > length ? key : length;
    }
    if (style->ratio == 0 || length <= count * style->ratio || length <= style->safe_length)
        return (int)length;
    if (!style->sparse_as_object)
        refuse(lua, "excessively sparse array");
    return 0;
}

static void put_array(struct encoding *encoding, int length)
{
    for (int i = 0; i < length; i++) {
        buffer_append(encoding->out, i ? BYTES(",") : BYTES("["));
        lua_rawgeti(encoding->lua, -1, i + 1);
        put_top(encoding);
    }
    buffer_append(encoding->out, BYTES("]"));
}

/* Pops it. */
static void put_name(struct encoding *encoding)
{
    int type = lua_type(encoding->lua, -1);
    if (type == LUA_TSTRING) {
        put_string(encoding, to_bytes(encoding->lua, -1));
    } else if (type == LUA_TNUMBER) {
        buffer_append(encoding->out, BYTES("\""));
        put_number(encoding, lua_tonumber(encoding->lua, -1));
        buffer_append(encoding->out, BYTES("\""));
    } else {
        refuse(encoding->lua, "table key must be a number or string");
    }
    buffer_append(encoding->out, BYTES(":"));
    lua_pop(encoding->lua, 1);
}

static void put_object(struct encoding *encoding)
{
    lua_State *lua = encoding->lua;
    struct key_order order = key_order_open(lua);
    buffer_append(encoding->out, BYTES("{"));
    for (size_t i = 0; i < order.count; i++) {
        key_order_push(lua, &order, i);
        if (i)
            buffer_append(encoding->out, BYTES(","));
        put_name(encoding);
        put_top(encoding);
    }
    buffer_append(encoding->out, BYTES("}"));
    key_order_close(lua, &order);
}

static void put_table(struct encoding *encoding)
{
    lua_State *lua = encoding->lua;
    int depth = ++encoding->depth;
    if (depth > DEPTH_MAX || depth > encoding->style->depth_max || !lua_checkstack(lua, 4))
        luaL_error(lua, "Cannot serialise, excessive nesting (%d)", depth);
    int length = array_length(lua, encoding->style);
    if (length)
        put_array(encoding, length);
    else
        put_object(encoding);
    encoding->depth--;
}

/* Pops the value. */
static void put_top(struct encoding *encoding)
{
    lua_State *lua = encoding->lua;
    account(encoding, STEPS_A_VALUE);
    int type = lua_type(lua, -1);
    if (type == LUA_TSTRING)
        put_string(encoding, to_bytes(lua, -1));
    else if (type == LUA_TNUMBER)
        put_number(encoding, lua_tonumber(lua, -1));
    else if (type == LUA_TTABLE)
        put_table(encoding);
    else if (type == LUA_TBOOLEAN)
        buffer_append(encoding->out, lua_toboolean(lua, -1) ? BYTES("true") : BYTES("false"));
    else if (type == LUA_TNIL || type == LUA_TLIGHTUSERDATA) /* cjson.null is the only one */
        buffer_append(encoding->out, BYTES("null"));
    else
        refuse(lua, "type not supported");
    lua_pop(lua, 1);
}

void json_encode_top(lua_State *lua, const struct json_style *style)
{
    put_top(&(struct encoding){lua, style, scratch_start(lua), watchdog_of(lua)});
    scratch_push(lua);
}
