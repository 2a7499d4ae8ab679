/* Runs one command: the checks that its row asks for, the handler, then the commit. */
#pragma once

#include "engine/requests/call.h"

/* For a client's own request, prepared and prefetched. Returns false if it must be run later. */
bool dispatch(struct call *call);

/* For a command inside a transaction or a script: it neither blocks nor waits, and time stands
 * still. The reply goes to `client`'s output. Returns REPLIED or FAILED. */
enum status dispatch_nested(struct client *client, const struct bytes *argv, size_t argc);
/* The same, after call_prepare, for a caller that has checks of its own. */
enum status dispatch_prepared(struct call *call, size_t probe_count);
/* The same with no refusals. The command must be known, and its arity right. */
enum status dispatch_admitted(struct call *call, size_t probe_count);

/* For the command of a blocked client. Returns BLOCKED if there is still nothing for it. */
enum status dispatch_again(struct client *client, const struct bytes *argv, size_t argc);
