/* MONITOR: shows each command to the clients that asked. */
#pragma once

#include "engine/requests/call.h"

void monitor_start(struct client *client);
void monitor_stop(struct client *client);
void monitor_show(const struct call *call);
