/* Puts modules into an engine. */
#pragma once

#include "engine/engine.h"
#include "plugin/ebuckets_module.h"

/* Before the engine has data or clients. `words` are the file's path and the arguments, and are
 * copied. On failure it appends the cause to `error`, and the engine is only fit to be freed. */
bool plugin_install(struct engine *engine, const struct ebm_module *module,
                    const struct bytes *words, size_t count, struct buffer *error);
