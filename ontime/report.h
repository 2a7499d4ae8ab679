/* The module's section of INFO. */
#pragma once

#include <stddef.h>
#include <stdint.h>

void report_start(void);

/* Records the lag of keys that have just been removed. */
void report_removals(uint64_t deadline, size_t count);
