/* All of the module's work, a slice of it each time that the host's loop is about to sleep. */
#pragma once

#include <stdbool.h>

void cycle_start(void);

/* If so, the tracker may be in the middle of a step. */
bool cycle_is_working(void);

/* Says that there is new work. */
void cycle_wake(void);
