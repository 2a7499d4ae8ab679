/* Log lines for syslog(3), whose header has macros with the names of our levels. */
#pragma once

#include "base/bytes.h"

/* `facility` is the index of one of syslog-facility's choices. `name` must last. */
void syslog_open(const char *name, int facility);
/* `level` is an enum log_level. */
void syslog_send(int level, struct bytes line);
