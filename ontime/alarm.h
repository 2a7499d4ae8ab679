/* The wall clock, and a timer on it that wakes the host's event loop. The host's own timers count
 * whole milliseconds from when they are set, which would double the lag. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ALARM_AT_ONCE = 1 }; /* a time long past */

/* Returns false, and logs why, if it cannot. */
bool alarm_start(void);
void alarm_stop(void);

/* Makes the loop take a turn no later than the start of the millisecond `ms`. */
void alarm_by(uint64_t ms);

uint64_t clock_us(void);

/* The latest deadline that the host takes as passed: a key lives through its last millisecond. */
uint64_t clock_passed_ms(void);
