/* CONFIG REWRITE: brings the settings file up to date, and changes no more of it than it must. */
#pragma once

#include "engine/host.h"
#include "engine/settings/settings.h"

/* Replaces `settings->file`, but only with a text that reads back as `settings`. On failure the
 * file is as it was, and the cause is appended to `error`. */
bool settings_rewrite(const struct settings *settings, struct files *files, struct buffer *error);
