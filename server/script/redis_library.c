/* The `redis` table. */
#include "base/memory.h"
#include "base/number.h"
#include "engine/requests/dispatch.h"
#include "engine/requests/unsupported.h"
#include "script/conversion.h"
#include "script/libraries.h"
#include "script/values.h"

#include <math.h>
#include <stdlib.h>

enum { REPL_NONE, REPL_AOF, REPL_REPLICA, REPL_ALL };

#define NO_WORDS "ERR Please specify at least one argument for this redis lib call"
#define BAD_WORDS "ERR Lua redis lib command arguments must be strings or integers"

static int raise_error(lua_State *lua, const char *message)
{
    push_tagged(lua, "err", bytes_of(message));
    return lua_error(lua);
}

/* All the digits, which Lua's own conversion to a string would cut to 14. */
static struct bytes format_argument(char *space, double number)
{
    int64_t whole = truncate_number(number);
    return (double)whole == number && fabs(number) <= 0x1p62 ? format_i64(space, whole)
                                                             : format_number(space, number);
}

/* The arguments as words, in the scratch buffer. NULL if one is neither a string nor a number. */
static const struct bytes *read_words(lua_State *lua, size_t count)
{
    struct bytes *words =
        buffer_extend(scratch_start(lua), count * (sizeof *words + DOUBLE_TEXT_MAX));
    char *space = (char *)(words + count);
    for (int i = 0; i < (int)count; i++, space += DOUBLE_TEXT_MAX) {
        int type = lua_type(lua, i + 1);
        if (type == LUA_TSTRING)
            words[i] = to_bytes(lua, i + 1);
        else if (type == LUA_TNUMBER)
            words[i] = format_argument(space, lua_tonumber(lua, i + 1));
        else
            return NULL;
    }
    return words;
}

static const char *refusal(const struct interpreter *interpreter, const struct command *command,
                           size_t count)
{
    const struct run *run = &interpreter->run;
    const struct engine *engine = interpreter->client.engine;
    if (!command)
        return "ERR Unknown Redis command called from script";
    if (!command_takes(command, count))
        return "ERR Wrong number of args calling Redis command from script";
    if (command->flags & CMD_NO_SCRIPT)
        return "ERR This Redis command is not allowed from script";
    if (run->is_read_only && command->flags & (CMD_WRITE | CMD_MAY_WRITE))
        return "ERR Write commands are not allowed from read-only scripts.";
    /* The journal holds them all until the script ends, even those that it has since undone. */
    if (command->flags & (CMD_WRITE | CMD_MAY_WRITE) &&
        engine->journal.unit.commands.buffer.len > (size_t)engine->settings.lua_memory_limit)
        return "ERR The script's writes, which are logged and replicated as one, are past "
               "lua-memory-limit";
    return NULL;
}

/* A script that has written must be able to finish. */
static bool lacks_room(const struct run *run, const struct call *call)
{
    return call->engine->cap.is_full && call->command->flags & CMD_GROWS && !run->allows_oom &&
           !run->has_written;
}

/* Leaves the reply in the output of the script's client. */
static void run_command(struct interpreter *interpreter, const struct bytes *words, size_t count)
{
    struct client *client = &interpreter->client;
    struct call call;
    struct probe probes[CALL_PROBES];
    size_t probe_count = call_prepare(&call, client, words, count, probes);
    if (!call.command && unsupported_check(&call) != OK)
        return;
    const char *refused = refusal(interpreter, call.command, count);
    if (refused || lacks_room(&interpreter->run, &call)) {
        if (refused)
            client_error(client, "%s", refused);
        else
            memory_cap_refuse(&call);
        if (call.command)
            meter_row(&call.engine->meter, call.command)->rejected++;
        return;
    }
    interpreter->run.has_written |= call.command->flags & CMD_WRITE;
    dispatch_prepared(&call, probe_count);
}

/* Pushes the reply, and returns whether it is an error. */
static bool push_outcome(lua_State *lua)
{
    watchdog_glance(lua);
    struct interpreter *interpreter = interpreter_of(lua);
    size_t count = (size_t)lua_gettop(lua);
    const struct bytes *words = count ? read_words(lua, count) : NULL;
    if (!words) {
        push_tagged(lua, "err", count ? BYTES(BAD_WORDS) : BYTES(NO_WORDS));
        return true;
    }
    struct buffer *reply = &interpreter->client.output.buffer;
    buffer_clear(reply);
    struct writer *out = &interpreter->client.output;
    out->ceiling = (size_t)interpreter->client.engine->settings.lua_memory_limit;
    run_command(interpreter, words, count);
    if (out->has_overflowed) {
        out->has_overflowed = false;
        buffer_free(reply);
        client_error(&interpreter->client, "ERR The reply is longer than lua-memory-limit allows");
    }
    push_reply(lua, buffer_bytes(reply));
    return *reply->data == '-';
}

static int redis_call(lua_State *lua)
{
    return push_outcome(lua) ? lua_error(lua) : 1;
}

static int redis_pcall(lua_State *lua)
{
    push_outcome(lua);
    return 1;
}

/* There is no access control, so whatever exists is allowed. */
static int acl_check_cmd(lua_State *lua)
{
    size_t count = (size_t)lua_gettop(lua);
    const struct bytes *words = count ? read_words(lua, count) : NULL;
    if (!words)
        return raise_error(lua, count ? BAD_WORDS : NO_WORDS);
    const struct command *command =
        command_resolve(&watchdog_of(lua)->engine->commands, words, count);
    if (!command)
        return raise_error(lua, "ERR Invalid command passed to redis.acl_check_cmd()");
    if (!command_takes(command, count))
        return raise_error(lua, "ERR Wrong number of args for redis.acl_check_cmd()");
    lua_pushboolean(lua, true);
    return 1;
}

/* If not, it pushes the error to return. */
static bool has_one_string(lua_State *lua)
{
    if (lua_gettop(lua) == 1 && lua_type(lua, 1) == LUA_TSTRING)
        return true;
    push_tagged(lua, "err", BYTES("ERR wrong number or type of arguments"));
    return false;
}

static int status_reply(lua_State *lua)
{
    if (has_one_string(lua))
        push_tagged(lua, "ok", to_bytes(lua, 1));
    return 1;
}

/* The first word is the error's code, unless it is the only one. */
static int error_reply(lua_State *lua)
{
    if (!has_one_string(lua))
        return 1;
    const char *text = lua_tostring(lua, 1);
    text += *text == '-';
    const char *space = strchr(text, ' '), *message = space ? space + 1 : text;
    struct buffer *error = scratch_start(lua);
    buffer_append(error, space ? (struct bytes){text, (size_t)(message - text)} : BYTES("ERR "));
    buffer_append(error, bytes_of(message + strspn(message, "\r\n")));
    while (strchr("\r\n", error->data[error->len - 1]))
        error->len--;
    push_tagged(lua, "err", buffer_bytes(error));
    return 1;
}

static int sha1hex(lua_State *lua)
{
    if (lua_gettop(lua) != 1)
        return raise_error(lua, "ERR wrong number of arguments");
    struct bytes text = to_bytes(lua, 1);
    watchdog_spend(watchdog_of(lua), lua, text.len);
    char sha[SHA_LENGTH + 1];
    interpreter_sha(interpreter_of(lua), text, sha);
    lua_pushstring(lua, sha);
    return 1;
}

static int redis_log(lua_State *lua)
{
    int count = lua_gettop(lua);
    if (count < 2)
        return raise_error(lua, "ERR redis.log() requires two arguments or more.");
    if (!lua_isnumber(lua, 1))
        return raise_error(lua, "ERR First argument must be a number (log level).");
    int64_t level = truncate_number(lua_tonumber(lua, 1));
    if (level < LOG_DEBUG || level > LOG_WARNING)
        return raise_error(lua, "ERR Invalid log level.");
    struct buffer *line = scratch_start(lua);
    for (int i = 2; i <= count && line->len < ECHO_MAX; i++)
        if (lua_isstring(lua, i))
            buffer_printf(line, "%s%.*s", i > 2 ? " " : "", ECHO_MAX, lua_tostring(lua, i));
    engine_log(watchdog_of(lua)->engine, (enum log_level)level, "%.*s",
               BYTES_SHOWN(buffer_bytes(line), ECHO_MAX));
    return 0;
}

static int setresp(lua_State *lua)
{
    if (lua_gettop(lua) != 1)
        return raise_error(lua, "ERR redis.setresp() requires one argument.");
    int64_t version = truncate_number(lua_tonumber(lua, 1));
    if (version != 2 && version != 3)
        return raise_error(lua, "ERR RESP version must be 2 or 3.");
    interpreter_of(lua)->client.output.resp3 = version == 3;
    return 0;
}

/* The choice has no effect: a write left out would make the log and the replicas diverge. */
static int set_repl(lua_State *lua)
{
    if (lua_gettop(lua) != 1)
        return raise_error(lua, "ERR redis.set_repl() requires one argument.");
    if (truncate_number(lua_tonumber(lua, 1)) & ~(int64_t)REPL_ALL)
        return raise_error(lua,
                           "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or "
                           "REPL_NONE.");
    return 0;
}

static int replicate_commands(lua_State *lua)
{
    lua_pushboolean(lua, true);
    return 1;
}

/* These two do what Redis's do outside its debugger. */
static int breakpoint(lua_State *lua)
{
    lua_pushboolean(lua, false);
    return 1;
}

static int debug(lua_State *lua)
{
    (void)lua;
    return 0;
}

/* 8.8.0 is 0x080800. */
static int version_number(const char *text)
{
    int number = 0;
    for (char *end; *text; text = end + (*end == '.'))
        number = number << 8 | (int)strtol(text, &end, 10);
    return number;
}

int open_redis_library(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"call", redis_call},
        {"pcall", redis_pcall},
        {"acl_check_cmd", acl_check_cmd},
        {"status_reply", status_reply},
        {"error_reply", error_reply},
        {"sha1hex", sha1hex},
        {"log", redis_log},
        {"setresp", setresp},
        {"set_repl", set_repl},
        {"replicate_commands", replicate_commands},
        {"breakpoint", breakpoint},
        {"debug", debug},
        {0},
    };
    const struct {
        const char *name;
        int value;
    } constants[] = {
        {"LOG_DEBUG", LOG_DEBUG},       {"LOG_VERBOSE", LOG_VERBOSE},
        {"LOG_NOTICE", LOG_NOTICE},     {"LOG_WARNING", LOG_WARNING},
        {"REPL_NONE", REPL_NONE},       {"REPL_AOF", REPL_AOF},
        {"REPL_REPLICA", REPL_REPLICA}, {"REPL_SLAVE", REPL_REPLICA},
        {"REPL_ALL", REPL_ALL},         {"REDIS_VERSION_NUM", version_number(REDIS_VERSION)},
    };
    push_tagged(lua, "REDIS_VERSION", BYTES(REDIS_VERSION));
    luaL_setfuncs(lua, functions, 0);
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        lua_pushinteger(lua, constants[i].value);
        lua_setfield(lua, -2, constants[i].name);
    }
    return 1;
}
