/* Keyspace notifications: publishes a change in each form that notify-keyspace-events asks for. */
#pragma once

#include "engine/engine.h"

bool events_wanted(const struct engine *engine);
/* `write_event` names a plain write, such as "incrby"; every other change has its own name. */
void events_announce(struct engine *engine, const struct change *change, const char *write_event);
