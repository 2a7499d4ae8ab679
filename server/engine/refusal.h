/* The checks that a command passes before it runs or is queued. */
#pragma once

#include "engine/call.h"

/* OK, or the error. */
enum status refusal_check(struct call *call);

/* For a handler: the error for a subcommand that has words it cannot take. */
enum status refuse_subcommand_use(struct call *call);
