/* Reads a key's deadline from the host: the earlier of its own and, where the host tells it, its
 * first field's. EB_NONE if it has none. */
#pragma once

#include "ontime/tracker.h"

uint64_t look_at(struct host_key *key);

/* Where the host may be hiding a dead key, one that cannot be found is taken as just due. */
uint64_t look_up(const struct database *database, struct name name);
uint64_t look_up_string(const struct database *database, struct host_string *name);
