/* Reads the deadlines of all the host's keys, a little at a time, for when events were missed. */
#pragma once

#include <stdbool.h>

/* Starts from the beginning, even if a scan is under way. */
void scan_start(void);
void scan_stop(void);

/* Returns false if there was nothing left to read. */
bool scan_some(void);
