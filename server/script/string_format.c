/* string.format. LuaJIT's own rounds halves up, where Lua 5.1's printf rounds them to even. */
#include "script/interpreter.h"
#include "script/libraries.h"
#include "script/values.h"

#include <ctype.h>
#include <stdio.h>

enum {
    FLAGS_MAX = 5,
    SPEC_MAX = sizeof "%-+ #099.99lld",
    PRINTED_MAX = 512, /* holds 1e308 with 99 decimals */
    WHOLE_FROM = 100,  /* no width pads a string this long */
};

static const char *pass_two_digits(const char *at)
{
    for (int i = 0; i < 2 && isdigit((unsigned char)*at); i++)
        at++;
    return at;
}

/* The flags, width and precision that start at `at`. */
static struct bytes read_options(lua_State *lua, const char *at)
{
    size_t flags = strspn(at, "-+ #0");
    if (flags > FLAGS_MAX)
        luaL_error(lua, "invalid format (repeated flags)");
    const char *end = pass_two_digits(at + flags);
    if (*end == '.')
        end = pass_two_digits(end + 1);
    if (isdigit((unsigned char)*end))
        luaL_error(lua, "invalid format (width or precision too long)");
    return (struct bytes){at, (size_t)(end - at)};
}

/* The options have been checked, and the value suits the letter. */
static void append_printed(struct buffer *out, const struct bytes *options, int letter, ...)
{
    char spec[SPEC_MAX];
    char *end = mempcpy(mempcpy(spec, "%", 1), options->data, options->len);
    end = stpcpy(end, strchr("diouxX", letter) ? "ll" : "");
    end[0] = (char)letter;
    end[1] = '\0';
    char *text = buffer_reserve(out, PRINTED_MAX);
    va_list value;
    va_start(value, letter);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    vsnprintf(text, PRINTED_MAX, spec, value);
#pragma GCC diagnostic pop
    va_end(value);
    out->len += strlen(text);
}

static void append_quoted(struct buffer *out, struct bytes text)
{
    buffer_append(out, BYTES("\""));
    for (const char *at = text.data; at < text.data + text.len; at++) {
        if (*at == '"' || *at == '\\' || *at == '\n')
            buffer_append(out, BYTES("\\"));
        buffer_append(out, *at == '\r' ? BYTES("\\r")
                           : *at       ? (struct bytes){at, 1}
                                       : BYTES("\\000"));
    }
    buffer_append(out, BYTES("\""));
}

static void append_text(lua_State *lua, struct buffer *out, struct bytes options, char letter,
                        int argument)
{
    struct bytes text = check_bytes(lua, argument);
    watchdog_afford(lua, out->len + text.len);
    bool is_whole = text.len >= WHOLE_FROM ? !memchr(options.data, '.', options.len)
                                           : !options.len && !memchr(text.data, 0, text.len);
    if (letter == 'q')
        append_quoted(out, text);
    else if (is_whole)
        buffer_append(out, text);
    else
        append_printed(out, &options, letter, text.data);
}

static void append_number(struct buffer *out, struct bytes options, char letter, double number)
{
    if (strchr("eEfgG", letter))
        append_printed(out, &options, letter, number);
    else if (letter == 'c')
        append_printed(out, &options, letter, (int)truncate_number(number));
    else if (letter != 'd' && letter != 'i')
        append_printed(out, &options, letter, (unsigned long long)truncate_unsigned(number));
    else if (options.len)
        append_printed(out, &options, letter, (long long)truncate_number(number));
    else
        buffer_append_i64(out, truncate_number(number));
}

int string_format(lua_State *lua)
{
    struct bytes format = check_bytes(lua, 1);
    watchdog_spend(watchdog_of(lua), lua, format.len);
    struct buffer *out = scratch_start(lua);
    int argument = 1;
    for (const char *at = format.data; at < format.data + format.len; at++) {
        if (*at != '%' || *++at == '%') {
            buffer_append(out, (struct bytes){at, 1});
            continue;
        }
        argument++;
        luaL_argcheck(lua, argument <= lua_gettop(lua), argument, "no value");
        struct bytes options = read_options(lua, at);
        at += options.len;
        if (*at == 's' || *at == 'q')
            append_text(lua, out, options, *at, argument);
        else if (*at && strchr("cdiouxXeEfgG", *at))
            append_number(out, options, *at, luaL_checknumber(lua, argument));
        else
            return luaL_error(lua, "invalid option '%%%s' to 'format'", (char[]){*at, 0});
    }
    scratch_push(lua);
    return 1;
}
