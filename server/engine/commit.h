/* The one place where the store's record of changes has its consequences. */
#pragma once

#include "engine/engine.h"

/* Runs after every command and every step of expiry. `write_event` names a command's writes. */
void commit(struct engine *engine, const char *write_event);
