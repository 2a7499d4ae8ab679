/* EVAL and SCRIPT; and FUNCTION, for a server on which no function ever exists. */
#include "commands/arguments.h"
#include "commands/families.h"
#include "engine/requests/refusal.h"
#include "script/cache.h"

#define NO_SCRIPT "NOSCRIPT No matching script. Please use EVAL."
#define NOT_BUSY "NOTBUSY No scripts in execution right now."

enum { FIRST_KEY = 3 };

static enum status parse_key_count(struct call *call, size_t *count)
{
    int64_t number;
    TRY(parse_integer(call->argv[2], &number));
    if (number > (int64_t)(call->argc - FIRST_KEY))
        return fail(call, "ERR Number of keys can't be greater than number of args");
    if (number < 0)
        return fail(call, "ERR Number of keys can't be negative");
    *count = (size_t)number;
    return OK;
}

static enum status run(struct call *call, struct script *script, size_t key_count)
{
    struct scripts *scripts = call->engine->scripts;
    bool must_only_read = call->command->flags & CMD_READ;
    if (must_only_read && script->shebang.access == ACCESS_WRITES)
        return fail(call, "ERR Can not execute a script with write flag using *_ro command.");
    if (call->engine->cap.is_full && shebang_needs_room(script->shebang))
        return fail(call, "OOM allow-oom flag is not set on the script, can not run it when used "
                          "memory > 'maxmemory'");
    cache_note_use(scripts, script);
    struct invocation invocation = {
        .function = script->function,
        .sha = script->sha,
        .is_read_only = must_only_read || script->shebang.access == ACCESS_READS,
        .allows_oom = script->shebang.allows_oom,
        .words = call->argv + FIRST_KEY,
        .key_count = key_count,
        .word_count = call->argc - FIRST_KEY,
    };
    return interpreter_run(&scripts->interpreter, call, &invocation);
}

static enum status eval(struct call *call)
{
    size_t key_count;
    struct script *script;
    TRY(parse_key_count(call, &key_count));
    TRY(cache_load(call, call->argv[1], false, &script));
    return run(call, script, key_count);
}

static enum status evalsha(struct call *call)
{
    if (call->argv[1].len != SHA_LENGTH)
        return fail(call, NO_SCRIPT);
    size_t key_count;
    TRY(parse_key_count(call, &key_count));
    struct script *script = cache_find(call->engine, call->argv[1]);
    return script ? run(call, script, key_count) : fail(call, NO_SCRIPT);
}

static unsigned flags_of(struct shebang shebang)
{
    return shebang_needs_room(shebang) ? CMD_GROWS : 0;
}

static unsigned flags_in_source(const struct call *call)
{
    struct bytes source = call->argc > 1 ? call->argv[1] : BYTES("");
    struct shebang shebang;
    return shebang_parse(NULL, &source, &shebang) == OK ? flags_of(shebang) : 0;
}

static unsigned flags_in_cache(const struct call *call)
{
    const struct script *script = call->argc > 1 ? cache_find(call->engine, call->argv[1]) : NULL;
    return script ? flags_of(script->shebang) : 0;
}

static enum status script_load(struct call *call)
{
    struct script *script;
    TRY(cache_load(call, call->argv[2], true, &script));
    return reply_bulk(call, bytes_of(script->sha));
}

static enum status script_exists(struct call *call)
{
    write_array(call->out, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++)
        write_integer(call->out, cache_find(call->engine, call->argv[i]) != NULL);
    return REPLIED;
}

static bool has_flush_mode(const struct call *call)
{
    return call->argc == 2 || (call->argc == 3 && (bytes_is(call->argv[2], "sync") ||
                                                   bytes_is(call->argv[2], "async")));
}

static enum status script_flush(struct call *call)
{
    if (!has_flush_mode(call))
        return fail(call, "ERR SCRIPT FLUSH only support SYNC|ASYNC option");
    cache_flush(call->engine);
    return reply_ok(call);
}

static enum status script_kill(struct call *call)
{
    if (!call->engine->busy_client)
        return fail(call, NOT_BUSY);
    struct interpreter *interpreter = &call->engine->scripts->interpreter;
    if (interpreter->run.has_written)
        return fail(call, "UNKILLABLE Sorry the script already executed write commands against the "
                          "dataset. You can either wait the script termination or kill the server "
                          "in a hard way using the SHUTDOWN NOSAVE command.");
    watchdog_stop(&interpreter->watchdog, STOP_KILLED);
    return reply_ok(call);
}

static enum status script_debug(struct call *call)
{
    if (bytes_is(call->argv[2], "no"))
        return reply_ok(call);
    if (bytes_is(call->argv[2], "yes") || bytes_is(call->argv[2], "sync"))
        return fail(call, "ERR This server has no Lua debugger");
    return fail(call, "ERR Use SCRIPT DEBUG YES/SYNC/NO");
}

static enum status function_flush(struct call *call)
{
    if (call->argc > 3)
        return refuse_subcommand_use(call);
    return has_flush_mode(call) ? reply_ok(call)
                                : fail(call, "ERR FUNCTION FLUSH only supports SYNC|ASYNC option");
}

static enum status function_list(struct call *call)
{
    bool has_code = false, has_name = false;
    for (size_t i = 2; i < call->argc; i++) {
        if (!has_code && bytes_is(call->argv[i], "withcode"))
            has_code = true;
        else if (has_name || !bytes_is(call->argv[i], "libraryname"))
            return fail(call, "ERR Unknown argument %.*s", BYTES_SHOWN(call->argv[i], ECHO_MAX));
        else if (++i == call->argc)
            return fail(call, "ERR library name argument was not given");
        else
            has_name = true;
    }
    write_array(call->out, 0);
    return REPLIED;
}

static enum status refuse_functions(struct call *call)
{
    return fail(call, "ERR This server has no functions. Use EVAL, or SCRIPT LOAD and EVALSHA.");
}

enum {
    /* Locks and limiters, the usual scripts, touch their keys' deadlines. */
    EVALUATES = CMD_NO_SCRIPT | CMD_STALE | CMD_SCRIPT | CMD_TIMING,
    CHANGES_FUNCTIONS = CMD_WRITE | CMD_NO_SCRIPT,
    INTERRUPTS = CMD_NO_SCRIPT | CMD_ALLOW_BUSY,
};

#define FLUSH_MODE "flush-type=[ASYNC|SYNC]"
#define INVOCATION " numkeys:int [key...] [arg...]"
#define KEYS_OF_SCRIPT COUNTED_KEYS(FIRST_KEY, 1)
#define REFUSED "Fail, as there are no functions"

static const struct command script_rows[] = {
    {"script|load", script_load, 3, CMD_NO_SCRIPT | CMD_STALE,
     DOC("script", "Keep a script for EVALSHA, and show its SHA-1")},
    {"script|exists", script_exists, -3, CMD_NO_SCRIPT,
     DOC("sha1...", "Tell which of these scripts are kept")},
    {"script|flush", script_flush, -2, CMD_NO_SCRIPT, DOC(FLUSH_MODE, "Forget every script")},
    {"script|kill", script_kill, 2, INTERRUPTS,
     DOC("", "Stop the running script, unless it has written")},
    {"script|debug", script_debug, 3, CMD_NO_SCRIPT,
     DOC("mode=<YES|SYNC|NO>", "Take only NO, as there is no debugger")},
    HELP_ROW("script"),
    {0},
};

static const struct command function_rows[] = {
    {"function|flush", function_flush, -2, CHANGES_FUNCTIONS,
     DOC(FLUSH_MODE, "Succeed, with nothing to remove")},
    {"function|list", function_list, -2, CMD_NO_SCRIPT,
     DOC("[LIBRARYNAME library-name-pattern] [WITHCODE]", "Show an empty list")},
    {"function|load", refuse_functions, -3, CHANGES_FUNCTIONS | CMD_GROWS,
     DOC("[REPLACE] function-code", REFUSED)},
    {"function|restore", refuse_functions, -3, CHANGES_FUNCTIONS | CMD_GROWS,
     DOC("serialized-value policy=[FLUSH|APPEND|REPLACE]", REFUSED)},
    {"function|delete", refuse_functions, 3, CHANGES_FUNCTIONS, DOC("library-name", REFUSED)},
    {"function|dump", refuse_functions, 2, CMD_NO_SCRIPT, DOC("", REFUSED)},
    {"function|stats", refuse_functions, 2, INTERRUPTS, DOC("", REFUSED)},
    {"function|kill", refuse_functions, 2, INTERRUPTS, DOC("", REFUSED)},
    HELP_ROW("function"),
    {0},
};

static const struct command rows[] = {
    {"eval", eval, -3, EVALUATES | CMD_MAY_WRITE, KEYS_OF_SCRIPT, .declared_flags = flags_in_source,
     DOC("script" INVOCATION, "Run a Lua script as one step")},
    {"evalsha", evalsha, -3, EVALUATES | CMD_MAY_WRITE, KEYS_OF_SCRIPT,
     .declared_flags = flags_in_cache,
     DOC("sha1" INVOCATION, "Run a script that the server has kept")},
    {"eval_ro", eval, -3, EVALUATES | CMD_READ, KEYS_OF_SCRIPT, .declared_flags = flags_in_source,
     DOC("script" INVOCATION, "Run a Lua script that may not write")},
    {"evalsha_ro", evalsha, -3, EVALUATES | CMD_READ, KEYS_OF_SCRIPT,
     .declared_flags = flags_in_cache,
     DOC("sha1" INVOCATION, "Run a kept script, which may not write")},
    {"script", NULL, -2, .subcommands = script_rows, DOC("", "Keep, forget and stop scripts")},
    {"fcall", refuse_functions, -3, EVALUATES | CMD_MAY_WRITE, KEYS_OF_SCRIPT,
     DOC("function" INVOCATION, REFUSED)},
    {"fcall_ro", refuse_functions, -3, EVALUATES | CMD_READ, KEYS_OF_SCRIPT,
     DOC("function" INVOCATION, REFUSED)},
    {"function", NULL, -2, .subcommands = function_rows,
     DOC("", "Answer as a server that has no functions")},
    {0},
};

const struct family script_family = {"scripting", rows};
