/* The checks that a command passes before it runs or is queued. */
#pragma once

#include "engine/requests/call.h"

/* OK, or the error. */
enum status refusal_check(struct call *call);
/* The part of that which asks whether the log can take a write. */
enum status refusal_check_log(struct call *call);

/* For a handler: the error for a subcommand that has words it cannot take. */
enum status refuse_subcommand_use(struct call *call);
