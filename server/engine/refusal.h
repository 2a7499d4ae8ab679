/* The checks that a command passes before it runs or is queued. */
#pragma once

#include "engine/call.h"

/* OK, or the error. */
enum status refusal_check(struct call *call);
