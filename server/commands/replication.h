#pragma once

#include "engine/engine.h"

/* Appends the fields of INFO replication. */
void replication_describe(const struct engine *engine, struct buffer *text);
