/* `struct`: packs values as a format string describes them. */
#include "base/number.h"
#include "script/binary.h"
#include "script/interpreter.h"
#include "script/libraries.h"
#include "script/values.h"

#include <ctype.h>

enum { INTEGER_SIZE_MAX = 32, NATIVE_ALIGNMENT = 8 };

struct format {
    lua_State *lua;
    const char *at;
    bool big_endian;
    size_t alignment;
    /* The current field. */
    char letter;
    size_t size, padding;
};

static struct format open_format(lua_State *lua)
{
    return (struct format){lua, luaL_checkstring(lua, 1), .alignment = 1};
}

static size_t read_count(struct format *format, size_t otherwise)
{
    if (!isdigit((unsigned char)*format->at))
        return otherwise;
    size_t count = 0;
    while (isdigit((unsigned char)*format->at))
        if ((count = count * 10 + (size_t)(*format->at++ - '0')) > INT32_MAX)
            luaL_error(format->lua, "integral size overflow");
    return count;
}

static void read_control(struct format *format, char letter)
{
    lua_State *lua = format->lua;
    if (letter == '<' || letter == '>') {
        format->big_endian = letter == '>';
    } else if (letter == '!') {
        format->alignment = read_count(format, NATIVE_ALIGNMENT);
        if (__builtin_popcountll(format->alignment) != 1)
            luaL_error(lua, "alignment %d is not a power of 2", (int)format->alignment);
    } else if (letter != ' ') {
        luaL_argerror(lua, 1, lua_pushfstring(lua, "invalid format option '%c'", letter));
    }
}

static size_t read_size(struct format *format)
{
    char letter = format->letter;
    if (letter == 'c')
        return read_count(format, 1);
    if (letter != 'i' && letter != 'I')
        return strchr("lLTd", letter) ? 8
               : letter == 'f'        ? 4
               : strchr("hH", letter) ? 2
                                      : letter != 's';
    size_t size = read_count(format, 4);
    if (size > INTEGER_SIZE_MAX)
        luaL_error(format->lua, "integral size %d is larger than limit of %d", (int)size,
                   INTEGER_SIZE_MAX);
    return size;
}

/* Moves to the next field, which is to start at `offset` or be padded from there. */
static bool next_field(struct format *format, size_t offset)
{
    while ((format->letter = *format->at)) {
        watchdog_spend(watchdog_of(format->lua), format->lua, 8);
        format->at++;
        if (!strchr("bBhHlLTiIfdxcs", format->letter)) {
            read_control(format, format->letter);
            continue;
        }
        format->size = read_size(format);
        size_t unit = format->letter == 'c' ? 0 : min_u64(format->size, format->alignment);
        format->padding = unit ? (unit - (offset & (unit - 1))) & (unit - 1) : 0;
        return true;
    }
    return false;
}

static bool is_real(const struct format *format)
{
    return format->letter == 'f' || format->letter == 'd';
}

static bool is_text(const struct format *format)
{
    return format->letter == 'c' || format->letter == 's';
}

static void pack_field(const struct format *format, struct buffer *out, int argument)
{
    lua_State *lua = format->lua;
    if (is_text(format)) {
        struct bytes text = check_bytes(lua, argument);
        luaL_argcheck(lua, text.len >= format->size, argument + 1, "string too short");
        text.len = format->size ? format->size : text.len;
        watchdog_afford(lua, out->len + text.len);
        buffer_append(out, text);
        append_unsigned(out, 0, format->letter == 's', false);
        return;
    }
    double number = luaL_checknumber(lua, argument);
    if (is_real(format)) {
        append_real(out, number, format->size, format->big_endian);
        return;
    }
    append_unsigned(out, truncate_unsigned(number), format->size, format->big_endian);
}

static int struct_pack(lua_State *lua)
{
    struct format format = open_format(lua);
    struct buffer *out = scratch_start(lua);
    for (int argument = 2; next_field(&format, out->len);) {
        append_unsigned(out, 0, format.padding + (format.letter == 'x'), false);
        if (format.letter != 'x')
            pack_field(&format, out, argument++);
    }
    scratch_push(lua);
    return 1;
}

enum { FIRST_RESULT = 3 };

/* `c0` takes its size from the value before it, and takes that value's place. */
static size_t pop_size(lua_State *lua)
{
    if (lua_gettop(lua) < FIRST_RESULT || !lua_isnumber(lua, -1))
        luaL_error(lua, "format 'c0' needs a previous size");
    size_t size = (size_t)truncate_number(lua_tonumber(lua, -1));
    lua_pop(lua, 1);
    return size;
}

/* Returns how many bytes the field takes. */
static size_t unpack_field(const struct format *format, struct bytes rest)
{
    lua_State *lua = format->lua;
    struct bytes field = {rest.data, format->size};
    if (format->letter == 's') {
        field.len = strnlen(rest.data, rest.len);
        if (field.len == rest.len)
            luaL_error(lua, "unfinished string in data");
    } else if (format->letter == 'c' && !field.len) {
        field.len = pop_size(lua);
    }
    luaL_argcheck(lua, field.len <= rest.len, 2, "data string too short");
    luaL_checkstack(lua, 2, "too many results");
    if (is_text(format))
        push_bytes(lua, field);
    else if (is_real(format))
        lua_pushnumber(lua, read_real(field, format->big_endian));
    else if (isupper(format->letter))
        lua_pushnumber(lua, (double)read_unsigned(field, format->big_endian));
    else if (format->letter != 'x')
        lua_pushnumber(lua, (double)read_signed(field, format->big_endian));
    return field.len + (format->letter == 's');
}

static int struct_unpack(lua_State *lua)
{
    struct format format = open_format(lua);
    struct bytes data = check_bytes(lua, 2);
    int64_t position = truncate_number(luaL_optnumber(lua, 3, 1));
    luaL_argcheck(lua, position > 0, 3, "offset must be 1 or greater");
    lua_settop(lua, FIRST_RESULT - 1);
    size_t offset = (size_t)position - 1;
    while (next_field(&format, offset)) {
        offset += format.padding;
        luaL_argcheck(lua, offset <= data.len, 2, "data string too short");
        offset += unpack_field(&format, bytes_from(data, offset));
    }
    lua_pushnumber(lua, (double)offset + 1);
    return lua_gettop(lua) - FIRST_RESULT + 1;
}

static int struct_size(lua_State *lua)
{
    struct format format = open_format(lua);
    size_t size = 0;
    while (next_field(&format, size)) {
        luaL_argcheck(lua, format.letter != 's', 1, "option 's' has no fixed size");
        luaL_argcheck(lua, format.letter != 'c' || format.size, 1, "option 'c0' has no fixed size");
        size += format.padding + format.size;
    }
    lua_pushnumber(lua, (double)size);
    return 1;
}

const luaL_Reg struct_functions[] = {
    {"pack", struct_pack},
    {"unpack", struct_unpack},
    {"size", struct_size},
    {0},
};
