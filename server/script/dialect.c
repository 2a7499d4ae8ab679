/* The source is rewritten token by token, and every line keeps its number:
 *   - an escape that Lua 5.1 does not know stands for its letter, where LuaJIT would refuse it or
 *     give it a meaning;
 *   - literals such as 1LL and 2i, which would load the FFI, become malformed;
 *   - a script's own `return f()` is kept from being a tail call, which in LuaJIT would lose the
 *     line number of an error in f. */
#include "script/dialect.h"

#include "base/buffer.h"

#include <ctype.h>
#include <lauxlib.h>

struct translation {
    const char *at, *end;
    const char *copied; /* what comes before this is in `text` */
    struct buffer text;
    size_t depth;          /* of blocks that close with `end` */
    size_t function_depth; /* of the outermost open function, or 0 */
    bool follows_return;
};

static int peek(const struct translation *source, size_t ahead)
{
    return ahead < (size_t)(source->end - source->at) ? (unsigned char)source->at[ahead] : -1;
}

static bool is_among(int c, const char *set)
{
    return c > 0 && strchr(set, c);
}

static bool is_in_name(int c)
{
    return c == '_' || c >= 0x80 || isalnum(c);
}

/* Puts `text` in place of the next `size` bytes. */
static void replace(struct translation *source, size_t size, struct bytes text)
{
    buffer_append(&source->text,
                  (struct bytes){source->copied, (size_t)(source->at - source->copied)});
    buffer_append(&source->text, text);
    source->copied = source->at += size;
}

/* The length of the [==[ or ]==] that starts here, or 0. */
static size_t bracket_length(const struct translation *source, char bracket)
{
    if (peek(source, 0) != bracket)
        return 0;
    size_t length = 1;
    while (peek(source, length) == '=')
        length++;
    return peek(source, length) == bracket ? length + 1 : 0;
}

static bool pass_long_string(struct translation *source)
{
    size_t length = bracket_length(source, '[');
    if (!length)
        return false;
    source->at += length;
    while (source->at < source->end && bracket_length(source, ']') != length)
        source->at++;
    source->at += source->at < source->end ? length : 0;
    return true;
}

static void pass_comment(struct translation *source)
{
    source->at += strlen("--");
    if (!pass_long_string(source))
        while (source->at < source->end && !is_among(peek(source, 0), "\r\n"))
            source->at++;
}

static void pass_string(struct translation *source)
{
    char quote = *source->at++;
    while (source->at < source->end && *source->at != quote) {
        if (*source->at != '\\')
            source->at++;
        else if (is_among(peek(source, 1), "abfnrtv\\\"'\r\n0123456789"))
            source->at += 2;
        else
            replace(source, 1, BYTES(""));
    }
    source->at += source->at < source->end;
}

/* Takes as much as LuaJIT's lexer does. */
static void pass_number(struct translation *source)
{
    bool is_hex = peek(source, 0) == '0' && is_among(peek(source, 1), "xX");
    bool is_foreign = peek(source, 0) == '0' && is_among(peek(source, 1), "bB");
    for (int c, previous = 0;; previous = c, source->at++) {
        c = peek(source, 0);
        bool is_sign = is_among(c, "+-") && is_among(previous, is_hex ? "pP" : "eE");
        if (!is_in_name(c) && c != '.' && !is_sign)
            break;
        is_foreign |= is_among(c, "iIlLuU");
    }
    if (is_foreign)
        replace(source, 0, BYTES("_"));
}

static struct bytes name_here(const struct translation *source)
{
    size_t length = 0;
    while (is_in_name(peek(source, length)))
        length++;
    return (struct bytes){source->at, length};
}

#define IS(name, keyword) bytes_equal(name, BYTES(keyword))

static bool ends_block(struct bytes name)
{
    return IS(name, "end") || IS(name, "else") || IS(name, "elseif") || IS(name, "until");
}

static void pass_name(struct translation *source, struct bytes name)
{
    source->at += name.len;
    source->depth += IS(name, "function") || IS(name, "if") || IS(name, "do");
    if (IS(name, "function") && !source->function_depth)
        source->function_depth = source->depth;
    if (IS(name, "end") && source->depth && source->depth-- == source->function_depth)
        source->function_depth = 0;
    source->follows_return = IS(name, "return") && !source->function_depth;
}

static void pass_token(struct translation *source, bool is_script)
{
    int c = peek(source, 0);
    struct bytes name = isdigit(c) ? BYTES("") : name_here(source);
    if (is_script && source->follows_return && (c == '(' || (name.len && !ends_block(name))))
        replace(source, 0, BYTES(" nil or "));
    source->follows_return = false;
    if (name.len)
        pass_name(source, name);
    else if (isdigit(c))
        pass_number(source);
    else if (c == '"' || c == '\'')
        pass_string(source);
    else if (!pass_long_string(source))
        source->at++;
}

bool dialect_compile(lua_State *lua, struct bytes text, const char *name, bool is_script)
{
    struct translation source = {text.data, text.data + text.len, text.data};
    /* LuaJIT gives a first byte its own meanings: bytecode, or a line to skip. */
    replace(&source, 0, BYTES(" "));
    while (source.at < source.end) {
        if (isspace(peek(&source, 0)))
            source.at++;
        else if (peek(&source, 0) == '-' && peek(&source, 1) == '-')
            pass_comment(&source);
        else
            pass_token(&source, is_script);
    }
    replace(&source, 0, BYTES(""));
    int status = luaL_loadbufferx(lua, source.text.data, source.text.len, name, "t");
    buffer_free(&source.text);
    return status == LUA_OK;
}
