/* The one place where the store's record of changes has its consequences: watches, caches,
 * blocked clients and events. */
#pragma once

#include "engine/engine.h"

/* Runs after every command and every step of expiry. */
void commit(struct engine *engine);
