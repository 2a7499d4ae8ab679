/* Adds the entries that routes have called for to their streams. */
#pragma once

#include "engine/engine.h"

/* No key may be in the middle of a change. The entries join the journal's current unit, which also
 * holds the removals that they tell of. */
void routing_deliver(struct engine *engine);
