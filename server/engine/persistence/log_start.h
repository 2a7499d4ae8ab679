/* Takes up the log once the data is loaded: where it left off, or with new files. */
#pragma once

#include "engine/persistence/log_survey.h"

/* Returns false, appending to `fault`, if the server must not start. */
bool log_start(struct engine *engine, const struct log_survey *survey, bool is_from_log,
               struct buffer *fault);
