/* Opens the shared objects that loadmodule names. They stay open until the process ends. */
#pragma once

#include "engine/engine.h"

/* Before loading_start. Returns false, with the loading's fault set, if the server must not start.
 */
bool module_files_load(struct engine *engine);
