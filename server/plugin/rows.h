/* Checks a module's commands, and makes them rows of the engine's table. */
#pragma once

#include "plugin/plugin.h"

/* Whether it is fit to name a module or a command, in INFO too. */
bool rows_is_name(const char *name);

/* The plugin is the last in the list. On failure appends the cause to `error`. */
bool rows_add(struct plugin *plugin, struct buffer *error);
void rows_free(struct plugin *plugin);
