#include "script/interpreter.h"

#include "base/memory.h"
#include "script/conversion.h"
#include "script/dialect.h"
#include "script/libraries.h"
#include "script/sandbox.h"
#include "script/values.h"

#include <openssl/evp.h>

#define CHUNK_NAME "@user_script"

/* What stays at the bottom of the Lua stack. */
enum { GLOBALS = 1, KEYS_NAME, ARGV_NAME, ERROR_HANDLER, RESIDENT = ERROR_HANDLER };

enum {
    ERROR_LEVELS = 16,
    WORDS_MAX = 1 << 26, /* a larger table would be an error that nothing catches */
    /* Growth that is worth a full collection, which an idle server would never get round to. */
    MUCH_GARBAGE = 4 * 1024 * 1024,
};

static int note_error_line(lua_State *lua)
{
    lua_Debug frame;
    for (int level = 0; level < ERROR_LEVELS && lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sl", &frame);
        if (frame.currentline > 0 && !strcmp(frame.source, CHUNK_NAME)) {
            interpreter_of(lua)->run.error_line = frame.currentline;
            break;
        }
    }
    return 1;
}

void interpreter_init(struct interpreter *interpreter, struct engine *engine)
{
    *interpreter = (struct interpreter){
        .client = {.engine = engine, .peer = {.address = "lua", .descriptor = -1}},
        .sha1 = mem_require(EVP_MD_fetch(NULL, "SHA1", NULL)),
        .digest = mem_require(EVP_MD_CTX_new()),
        .random_state = FIRST_RANDOM_STATE,
    };
    watchdog_init(&interpreter->watchdog, engine);
    lua_State *lua = interpreter->watchdog.lua;
    sandbox_open(lua);
    lua_pushliteral(lua, "KEYS");
    lua_pushliteral(lua, "ARGV");
    lua_pushcfunction(lua, note_error_line);
}

void interpreter_free(struct interpreter *interpreter)
{
    lua_close(interpreter->watchdog.lua);
    buffer_free(&interpreter->client.output.buffer);
    buffer_free(&interpreter->scratch);
    EVP_MD_CTX_free(interpreter->digest);
    EVP_MD_free(interpreter->sha1);
}

void interpreter_sha(struct interpreter *interpreter, struct bytes text, char sha[SHA_LENGTH + 1])
{
    unsigned char digest[SHA_LENGTH / 2];
    if (!EVP_DigestInit_ex2(interpreter->digest, interpreter->sha1, NULL) ||
        !EVP_DigestUpdate(interpreter->digest, text.data, text.len) ||
        !EVP_DigestFinal_ex(interpreter->digest, digest, NULL))
        mem_exhausted();
    for (size_t i = 0; i < SHA_LENGTH; i++)
        sha[i] = "0123456789abcdef"[digest[i / 2] >> (i % 2 ? 0 : 4) & 0xF];
    sha[SHA_LENGTH] = '\0';
}

enum status interpreter_compile(struct interpreter *interpreter, struct call *call,
                                struct bytes source, int *function)
{
    lua_State *lua = interpreter->watchdog.lua;
    if (dialect_compile(lua, source, CHUNK_NAME, true)) {
        *function = luaL_ref(lua, LUA_REGISTRYINDEX);
        return OK;
    }
    client_error(call->client, "ERR Error compiling script (new function): %.*s", ECHO_MAX,
                 lua_tostring(lua, -1));
    lua_pop(lua, 1);
    return FAILED;
}

void interpreter_forget(struct interpreter *interpreter, int function)
{
    luaL_unref(interpreter->watchdog.lua, LUA_REGISTRYINDEX, function);
}

static void set_words(lua_State *lua, int name, const struct bytes *words, size_t count)
{
    lua_pushvalue(lua, name);
    lua_createtable(lua, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        push_bytes(lua, words[i]);
        lua_rawseti(lua, -2, (int)i + 1);
    }
    lua_rawset(lua, GLOBALS);
}

/* Pushes the text of the error on top, and returns whether it is already in the statistics. */
static bool describe_error(lua_State *lua)
{
    if (!lua_istable(lua, -1)) {
        const char *text = lua_isstring(lua, -1)     ? lua_tostring(lua, -1)
                           : !lua_isboolean(lua, -1) ? luaL_typename(lua, -1)
                           : lua_toboolean(lua, -1)  ? "true"
                                                     : "false";
        lua_pushfstring(lua, "ERR %s", text);
        return false;
    }
    push_raw_field(lua, COUNTED_ERROR);
    bool is_counted = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    push_raw_field(lua, "err");
    if (!lua_isstring(lua, -1))
        lua_pushliteral(lua, "ERR unknown error");
    return is_counted;
}

static void report_error(struct interpreter *interpreter, struct client *client, const char *sha)
{
    struct watchdog *watchdog = &interpreter->watchdog;
    lua_State *lua = watchdog->lua;
    if (watchdog->stop)
        lua_pushstring(lua, watchdog_reason(watchdog));
    bool is_counted = describe_error(lua);
    const char *text = lua_tostring(lua, -1);
    int line = interpreter->run.error_line;
    const char *place = line ? lua_pushfstring(lua, " script: %s, on " CHUNK_NAME ":%d.", sha, line)
                             : lua_pushfstring(lua, " script: %s", sha);
    write_script_error(client, text, place, is_counted);
}

static void clean_up(struct interpreter *interpreter, size_t heap_before)
{
    lua_State *lua = interpreter->watchdog.lua;
    lua_settop(lua, RESIDENT);
    buffer_clear(&interpreter->client.output.buffer);
    buffer_clear(&interpreter->scratch);
    if (interpreter->run.changed_json_settings)
        json_restore_settings(lua);
    if (interpreter->watchdog.heap > heap_before + heap_before / 2 + MUCH_GARBAGE) {
        set_words(lua, KEYS_NAME, NULL, 0);
        set_words(lua, ARGV_NAME, NULL, 0);
        /* Each collection halves the string table and Lua's own buffer. */
        for (size_t heap = SIZE_MAX; interpreter->watchdog.heap + MUCH_GARBAGE / 4 < heap;) {
            heap = interpreter->watchdog.heap;
            lua_gc(lua, LUA_GCCOLLECT, 0);
        }
    }
}

enum status interpreter_run(struct interpreter *interpreter, struct call *call,
                            const struct invocation *invocation)
{
    struct watchdog *watchdog = &interpreter->watchdog;
    lua_State *lua = watchdog->lua;
    size_t heap_before = watchdog->heap, key_count = invocation->key_count;
    if (invocation->word_count > WORDS_MAX)
        return fail(call, "ERR A script takes at most %d keys and arguments", WORDS_MAX);
    interpreter->run = (struct run){.is_read_only = invocation->is_read_only,
                                    .allows_oom = invocation->allows_oom};
    interpreter->client.db = call->client->db;
    interpreter->client.output.resp3 = false;
    set_words(lua, KEYS_NAME, invocation->words, key_count);
    set_words(lua, ARGV_NAME, invocation->words + key_count, invocation->word_count - key_count);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, invocation->function);

    size_t reply_start = call->out->buffer.len;
    watchdog_begin(watchdog);
    bool ran = lua_pcall(lua, 0, 1, ERROR_HANDLER) == LUA_OK;
    watchdog_end(watchdog);
    if (!ran || !write_value(interpreter, call->client))
        report_error(interpreter, call->client, invocation->sha);
    clean_up(interpreter, heap_before);
    return call->out->has_overflowed || call->out->buffer.data[reply_start] == '-' ? FAILED
                                                                                   : REPLIED;
}
