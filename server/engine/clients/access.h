/* Who may connect, and what a client may do before it has given the password. */
#pragma once

#include "engine/requests/call.h"
#include "engine/settings/passwords.h"

/* Refuses a client from another host while there is no password, unless that was asked for. */
bool access_admit(struct client *client);

/* These two are for a client that `is_stranger`. */

/* Looks at its next request, whole or not. Returns false if it has closed the client. */
bool access_screen(struct client *client);
enum status access_check(struct call *call);

enum status access_log_in(struct call *call, struct bytes user, struct bytes password);
void access_log_out(struct client *client);

/* For a request that cannot run. Returns whether it is HTTP, and then drops the client. */
bool access_drop_http(struct call *call);
