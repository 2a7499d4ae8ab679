/* Hash fields, on a host that tells their deadlines: Redis from 8.0. */
#pragma once

#include "ontime/host.h"

/* Leads the host to expire the due fields of a hash in the selected database, unless there are so
 * many that it would stall: the host's own cycle takes those in slices. */
void fields_nudge(struct host_string *name);
