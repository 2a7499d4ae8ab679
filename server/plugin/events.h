/* What modules are told: of expiry, of loaded data and of the server's role. */
#pragma once

#include "plugin/plugin.h"

void events_tell_of_expiry(struct expiry_observer *observer, const struct expiration *expiration);
const struct ebm_reply *events_describe_expiry(struct ebm *eb);

bool events_are_due(const struct plugins *plugins);
void events_follow_server(struct engine *engine);
