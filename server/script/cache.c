#include "script/cache.h"

#include "base/memory.h"
#include "ds/map.h"

enum { EVICTABLE_MAX = 500 };

static struct bytes sha_of(const struct script *script)
{
    return (struct bytes){script->sha, SHA_LENGTH};
}

static void enlist(struct scripts *scripts, struct script *script)
{
    TAILQ_INSERT_TAIL(script->is_pinned ? &scripts->pinned : &scripts->evictable, script, link);
    scripts->evictable_count += !script->is_pinned;
}

static void delist(struct scripts *scripts, struct script *script)
{
    TAILQ_REMOVE(script->is_pinned ? &scripts->pinned : &scripts->evictable, script, link);
    scripts->evictable_count -= !script->is_pinned;
}

static void drop(struct scripts *scripts, struct script *script)
{
    delist(scripts, script);
    map_remove(&scripts->by_sha, sha_of(script));
    interpreter_forget(&scripts->interpreter, script->function);
    mem_free(script);
}

static void free_scripts(struct scripts *scripts)
{
    while (!TAILQ_EMPTY(&scripts->pinned))
        drop(scripts, TAILQ_FIRST(&scripts->pinned));
    while (!TAILQ_EMPTY(&scripts->evictable))
        drop(scripts, TAILQ_FIRST(&scripts->evictable));
    interpreter_free(&scripts->interpreter);
    mem_free(scripts);
}

static struct scripts *open_scripts(struct engine *engine)
{
    if (engine->scripts)
        return engine->scripts;
    struct scripts *scripts = mem_zalloc(sizeof *scripts);
    interpreter_init(&scripts->interpreter, engine);
    table_init(&scripts->by_sha, &engine->chance);
    TAILQ_INIT(&scripts->pinned);
    TAILQ_INIT(&scripts->evictable);
    engine->free_scripts = free_scripts;
    return engine->scripts = scripts;
}

struct script *cache_find(struct engine *engine, struct bytes sha)
{
    if (!engine->scripts || sha.len != SHA_LENGTH)
        return NULL;
    char lowered[SHA_LENGTH];
    for (size_t i = 0; i < SHA_LENGTH; i++)
        lowered[i] = ascii_lower(sha.data[i]);
    return map_get(&engine->scripts->by_sha, (struct bytes){lowered, SHA_LENGTH});
}

static struct script *add(struct engine *engine, const struct script *compiled)
{
    struct scripts *scripts = engine->scripts;
    struct script *script = mem_alloc(sizeof *script);
    *script = *compiled;
    map_add(&scripts->by_sha, sha_of(script), script);
    enlist(scripts, script);
    if (scripts->evictable_count > EVICTABLE_MAX) {
        drop(scripts, TAILQ_FIRST(&scripts->evictable));
        engine->stats.evicted_scripts++;
    }
    engine->script_count = scripts->by_sha.count;
    return script;
}

enum status cache_load(struct call *call, struct bytes source, bool pin, struct script **script)
{
    struct scripts *scripts = open_scripts(call->engine);
    struct script fresh = {.is_pinned = pin};
    interpreter_sha(&scripts->interpreter, source, fresh.sha);
    *script = map_get(&scripts->by_sha, sha_of(&fresh));
    if (!*script) {
        TRY(shebang_parse(call->client, &source, &fresh.shebang));
        TRY(interpreter_compile(&scripts->interpreter, call, source, &fresh.function));
        *script = add(call->engine, &fresh);
    } else if (pin) {
        delist(scripts, *script);
        (*script)->is_pinned = true;
        enlist(scripts, *script);
    }
    return OK;
}

void cache_note_use(struct scripts *scripts, struct script *script)
{
    delist(scripts, script);
    enlist(scripts, script);
}

void cache_flush(struct engine *engine)
{
    if (engine->scripts)
        free_scripts(engine->scripts);
    engine->scripts = NULL;
    engine->script_count = 0;
}
