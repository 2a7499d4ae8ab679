/* What the engine knows of loaded modules. plugin/ runs them, and sets this up with the first. */
#pragma once

#include "base/bytes.h"

struct engine;

struct module_listing {
    const char *name, *path;
    uint32_t version, abi;
    const struct bytes *args;
    size_t arg_count;
    size_t item_count;
    struct module_listing *next;
};

/* The innermost that is running. Both are NULL if there is none. */
struct module_callback {
    const char *module, *name;
};

struct modules {
    struct module_callback running;
    struct module_listing *first;
    /* As a unit of the journal is about to end: runs what notices of expiry have queued. */
    void (*finish_unit)(struct engine *engine);
    /* Between requests: tells modules if the data has been loaded or the role has changed. */
    void (*follow_server)(struct engine *engine);
    /* Runs the earliest item, unless none is due or a key's deadline comes first. */
    bool (*expire_item)(struct engine *engine);
    /* They have nothing to do until the clock has passed this. */
    uint64_t (*next_deadline)(const struct engine *engine);
    void (*free)(struct engine *engine);
};

/* `modules` may be NULL. */
static inline const struct module_listing *modules_first(const struct modules *modules)
{
    return modules ? modules->first : NULL;
}
