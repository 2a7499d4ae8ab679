/* Keyspace notifications: publishes a change in each form that notify-keyspace-events asks for. */
#pragma once

#include "engine/engine.h"

bool events_wanted(const struct engine *engine);
void events_announce(struct engine *engine, const struct change *change);
