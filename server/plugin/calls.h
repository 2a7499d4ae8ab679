/* The commands that modules call: at once, or from a notice of expiry through a queue. */
#pragma once

#include "plugin/plugin.h"

const struct ebm_reply *calls_run(struct ebm *eb, const char *pattern, const struct ebm_text *words,
                                  size_t count);
/* Empties the queue. No key may be in the middle of a change. */
void calls_run_queued(struct engine *engine);
