/* Compiled scripts by their SHA-1. Those that only EVAL has seen are dropped when there are many,
 * the least recently used first; those from SCRIPT LOAD stay. */
#pragma once

#include "script/interpreter.h"
#include "script/shebang.h"

struct script {
    TAILQ_ENTRY(script) link;
    int function;
    struct shebang shebang;
    bool is_pinned;
    char sha[SHA_LENGTH + 1];
};

struct scripts {
    struct interpreter interpreter;
    struct table by_sha;
    TAILQ_HEAD(script_list, script) pinned, evictable;
    size_t evictable_count;
};

/* `sha` may be in either letter case. NULL if it is unknown. */
struct script *cache_find(struct engine *engine, struct bytes sha);
/* Compiles the script unless it is known. */
enum status cache_load(struct call *call, struct bytes source, bool pin, struct script **script);
void cache_note_use(struct scripts *scripts, struct script *script);
/* Frees the Lua state too. */
void cache_flush(struct engine *engine);
