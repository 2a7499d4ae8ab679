/* Hosts and ports as users and replicas give them. */
#pragma once

#include "engine/settings/settings.h"

/* Each changes nothing if it returns false. A host may hold nothing that INFO or a settings file
 * would need to escape. */
bool endpoint_set_host(struct endpoint *endpoint, struct bytes host);
bool endpoint_set_port(struct endpoint *endpoint, struct bytes port);

extern const struct setting_kind setting_endpoint; /* "host port"; "no one" or empty for none */
