/* Finds the append-only files that Redis or Valkey has left in the directory. */
#pragma once

#include "engine/persistence/data_files.h"

/* Opens them in order; there may be none. A refusal appends its cause to `fault`. */
bool redis_log_open(struct engine *engine, struct data_files *files, struct buffer *fault);
