/* Works round a fault of Valkey 9.1.0. It sends a module each keyspace event in the context of the
 * running client, selects the event's database in that client, and never selects the old one
 * again. After MOVE or COPY, say, the client is left in the destination. */
#pragma once

#include "ontime/host.h"
#include "ontime/name.h"

/* Returns false, and logs why, if the host has the fault and it cannot be repaired. */
bool reselect_start(struct host_context *loading);
bool reselect_is_needed(void);
void reselect_stop(void);

/* Puts the client back in its own database, and returns the one that the event is about. */
int reselect_after_event(struct host_context *context, struct name key);
