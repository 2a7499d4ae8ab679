/* Redis's commands that this server leaves out on purpose. They have no rows. */
#pragma once

#include "engine/requests/call.h"

#define NO_CLUSTER_ERROR "ERR This instance has cluster support disabled"

/* For a command that has no row: OK, unless it is one of those. */
enum status unsupported_check(struct call *call);
