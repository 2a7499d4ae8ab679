/* Deadlines are Unix milliseconds. A thing is dead once now > deadline, so that a lock of
 * 100 ms lasts a full 100 ms. */
#pragma once

#include <ebuckets.h>
#include <stdint.h>

/* Later than any other, which is also how GT and LT see it. */
#define NO_DEADLINE EB_NONE
/* For a write that leaves the deadline as it is. */
#define KEEP_DEADLINE (NO_DEADLINE - 1)

#define KEY_DEADLINE_MAX ((uint64_t)INT64_MAX)
#define MEMBER_DEADLINE_MAX (((uint64_t)1 << 46) - 1)

enum { MS_PER_SECOND = 1000 };
