/* The Lua state that all scripts share, and one run of a script in it. */
#pragma once

#include "engine/requests/call.h"
#include "script/watchdog.h"

#include <openssl/types.h>

enum { SHA_LENGTH = 40 };

struct interpreter {
    struct watchdog watchdog; /* first, as it is what a Lua state knows */
    struct client client;     /* runs the script's commands; it is in none of the engine's lists */
    struct buffer scratch;    /* for a library function that calls no Lua code */
    EVP_MD *sha1;
    EVP_MD_CTX *digest;
    uint64_t random_state;

    struct run {
        bool is_read_only, allows_oom, has_written;
        bool changed_json_settings;
        bool is_seeded; /* math.random then follows `random_state` here, for this script alone */
        uint64_t random_state;
        int error_line;
    } run;
};

struct invocation {
    int function; /* from interpreter_compile */
    const char *sha;
    bool is_read_only, allows_oom;
    const struct bytes *words; /* keys, then arguments */
    size_t key_count, word_count;
};

void interpreter_init(struct interpreter *interpreter, struct engine *engine);
void interpreter_free(struct interpreter *interpreter);

enum status interpreter_compile(struct interpreter *interpreter, struct call *call,
                                struct bytes source, int *function);
void interpreter_forget(struct interpreter *interpreter, int function);
enum status interpreter_run(struct interpreter *interpreter, struct call *call,
                            const struct invocation *invocation);

/* In lower-case hex, with a terminator. */
void interpreter_sha(struct interpreter *interpreter, struct bytes text, char sha[SHA_LENGTH + 1]);

static inline struct interpreter *interpreter_of(lua_State *lua)
{
    return (struct interpreter *)watchdog_of(lua);
}

/* Empties the scratch buffer. Unlike a local one, it does not leak if an error is raised. */
static inline struct buffer *scratch_start(lua_State *lua)
{
    struct buffer *scratch = &interpreter_of(lua)->scratch;
    buffer_clear(scratch);
    return scratch;
}

/* Pushes its contents as a string. */
static inline void scratch_push(lua_State *lua)
{
    struct buffer *scratch = &interpreter_of(lua)->scratch;
    lua_pushlstring(lua, buffer_bytes(scratch).data, scratch->len);
    buffer_clear(scratch);
}
