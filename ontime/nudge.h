/* Opens keys that are due, which makes the host expire them in its usual way. */
#pragma once

#include "ontime/host.h"

/* Nudges a few of the earliest keys that are due at `passed`, and returns how many. The host must
 * be free to expire: a primary, and not paused. */
size_t nudge_some(uint64_t passed);

/* Is told of each `expired` event. Returns true if it is the answer to a nudge. */
bool nudge_claims(const struct host_string *name);
