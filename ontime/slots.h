/* Atomic slot migration. Until an import is complete its keys belong to the source, which may yet
 * extend them, but both hosts would expire one that a module opened. */
#pragma once

#include "ontime/name.h"

#include <stdbool.h>

void slots_start(void);

/* Valkey leaves the keys of an unfinished import out of its counts. */
bool slots_hide_keys(void);

/* Whether this node may expire the key. */
bool slots_are_ours(struct name name);
