/* Works out the deadline of a plain `SET key value EX|PX n` from its words, which costs less than
 * asking the host. */
#pragma once

#include "ontime/host.h"

void foresight_start(void);

/* The deadline, if `key` is the very argument of the command that has just been filtered. Otherwise
 * EB_NONE. It is never later than the host's. */
uint64_t foresight_take(const struct host_string *key);

/* The command did not run at once, or wrote nothing. */
void foresight_drop(void);
