#include "base/memory.h"
#include "base/number.h"
#include "script/conversion.h"
#include "script/values.h"

enum { DEPTH_MAX = 1000, SLOTS_A_LEVEL = 6, FORMAT_LENGTH = 3 };

struct writing {
    lua_State *lua;
    struct watchdog *watchdog;
    struct client *client;
    struct writer *out;
    size_t limit;      /* a table that is shared many times over can make a vast reply */
    bool has_booleans; /* after redis.setresp(3) */
    int depth;
};

static void write_top(struct writing *writing);

void write_script_error(struct client *client, const char *text, const char *suffix,
                        bool is_counted)
{
    struct buffer line = {0};
    buffer_append(&line, bytes_of(text));
    buffer_append(&line, bytes_of(suffix));
    if (is_counted)
        write_users_line(&client->output, '-', buffer_bytes(&line));
    else
        client_error(client, "%.*s", (int)line.len, line.data);
    buffer_free(&line);
}

static void write_boolean(const struct writing *writing, bool value)
{
    if (writing->has_booleans && writing->out->resp3)
        write_users_line(writing->out, '#', value ? BYTES("t") : BYTES("f"));
    else if (writing->has_booleans || value)
        write_integer(writing->out, value);
    else
        write_null(writing->out);
}

/* Each of these has the tagged table on the stack, then the field. They may leave more there. */

static bool write_err(struct writing *writing)
{
    lua_State *lua = writing->lua;
    const char *text = lua_tostring(lua, -1);
    lua_pushvalue(lua, -2);
    push_raw_field(lua, COUNTED_ERROR);
    write_script_error(writing->client, text, "", lua_toboolean(lua, -1));
    return true;
}

static bool write_ok(struct writing *writing)
{
    write_users_line(writing->out, '+', bytes_of(lua_tostring(writing->lua, -1)));
    return true;
}

static bool write_real(struct writing *writing)
{
    char space[DOUBLE_TEXT_MAX];
    write_double(writing->out, format_number(space, lua_tonumber(writing->lua, -1)));
    return true;
}

static bool write_big_number(struct writing *writing)
{
    struct writer line = {0};
    write_users_line(&line, '(', to_bytes(writing->lua, -1));
    struct bytes text = buffer_bytes(&line.buffer);
    if (writing->out->resp3)
        write_encoded(writing->out, &line);
    else
        write_bulk(writing->out, (struct bytes){text.data + 1, text.len - strlen("(\r\n")});
    buffer_free(&line.buffer);
    return true;
}

static bool write_verbatim_string(struct writing *writing)
{
    lua_State *lua = writing->lua;
    if (push_raw_field(lua, "format") != LUA_TSTRING)
        return false;
    const char *format = lua_tostring(lua, -1);
    lua_pushvalue(lua, -2);
    if (push_raw_field(lua, "string") != LUA_TSTRING)
        return false;
    struct bytes text = to_bytes(lua, -1);
    struct buffer *buffer = &writing->out->buffer;
    write_verbatim(writing->out, text);
    if (writing->out->resp3 && !writing->out->has_overflowed) {
        char *name = buffer->data + buffer->len - text.len - strlen("txt:\r\n");
        memset(name, ' ', FORMAT_LENGTH);
        memcpy(name, format, strnlen(format, FORMAT_LENGTH));
    }
    return true;
}

static bool write_keyed(struct writing *writing, bool is_map)
{
    lua_State *lua = writing->lua;
    size_t count = 0;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
        count++;
    (is_map ? write_map : write_set)(writing->out, count);
    for (lua_pushnil(lua); !writing->watchdog->stop && lua_next(lua, -2);) {
        lua_pushvalue(lua, -2);
        write_top(writing);
        if (is_map)
            write_top(writing);
        else
            lua_pop(lua, 1);
    }
    return true;
}

static bool write_pairs(struct writing *writing)
{
    return write_keyed(writing, true);
}

static bool write_keys(struct writing *writing)
{
    return write_keyed(writing, false);
}

/* For a short array, this is quicker than looking for each tag. */
static bool is_plainly_untagged(lua_State *lua)
{
    enum { SHORT = 4 };
    lua_pushnil(lua);
    for (int seen = 0; lua_next(lua, -2); seen++) {
        lua_pop(lua, 1);
        if (seen == SHORT || lua_type(lua, -1) == LUA_TSTRING) {
            lua_pop(lua, 1);
            return false;
        }
    }
    return true;
}

static bool write_tagged(struct writing *writing)
{
    static const struct {
        const char *name;
        int type;
        bool (*write)(struct writing *writing);
    } tags[] = {
        {"err", LUA_TSTRING, write_err},
        {"ok", LUA_TSTRING, write_ok},
        {"double", LUA_TNUMBER, write_real},
        {"big_number", LUA_TSTRING, write_big_number},
        {"verbatim_string", LUA_TTABLE, write_verbatim_string},
        {"map", LUA_TTABLE, write_pairs},
        {"set", LUA_TTABLE, write_keys},
    };
    lua_State *lua = writing->lua;
    int table = lua_gettop(lua);
    bool written = false;
    for (size_t i = 0; i < COUNT_OF(tags) && !written; i++) {
        written = push_raw_field(lua, tags[i].name) == tags[i].type && tags[i].write(writing);
        lua_settop(lua, table);
    }
    return written;
}

/* An array ends at its first nil. */
static void write_elements(struct writing *writing)
{
    lua_State *lua = writing->lua;
    int count = 0;
    for (; lua_rawgeti(lua, -1, count + 1), !lua_isnil(lua, -1); lua_pop(lua, 1))
        count++;
    lua_pop(lua, 1);
    write_array(writing->out, (size_t)count);
    for (int i = 1; i <= count && !writing->watchdog->stop; i++) {
        lua_rawgeti(lua, -1, i);
        write_top(writing);
    }
}

static void write_table(struct writing *writing)
{
    if (++writing->depth > DEPTH_MAX || !lua_checkstack(writing->lua, SLOTS_A_LEVEL))
        client_error(writing->client, "ERR reached lua stack limit");
    else if (is_plainly_untagged(writing->lua) || !write_tagged(writing))
        write_elements(writing);
    writing->depth--;
}

static void write_top(struct writing *writing)
{
    lua_State *lua = writing->lua;
    struct watchdog *watchdog = writing->watchdog;
    switch (lua_type(lua, -1)) {
    case LUA_TSTRING:
        write_bulk(writing->out, to_bytes(lua, -1));
        break;
    case LUA_TNUMBER:
        write_integer(writing->out, truncate_number(lua_tonumber(lua, -1)));
        break;
    case LUA_TBOOLEAN:
        write_boolean(writing, lua_toboolean(lua, -1));
        break;
    case LUA_TTABLE:
        write_table(writing);
        break;
    default:
        write_null(writing->out);
    }
    lua_pop(lua, 1);
    if (writing->out->buffer.len > writing->limit || writing->out->has_overflowed)
        watchdog_stop(watchdog, STOP_MEMORY);
    if ((watchdog->credit -= 8) < 0)
        watchdog_poll(watchdog);
}

bool write_value(struct interpreter *interpreter, struct client *client)
{
    struct watchdog *watchdog = &interpreter->watchdog;
    struct writer *out = &client->output;
    size_t start = out->buffer.len;
    write_top(&(struct writing){watchdog->lua, watchdog, client, out,
                                start + (size_t)client->engine->settings.lua_memory_limit,
                                interpreter->client.output.resp3});
    if (watchdog->stop)
        out->buffer.len = start;
    return !watchdog->stop;
}
