/* Each family's rows stand beside their handlers. */
#pragma once

#include "engine/call.h"

extern const struct family string_family, counter_family, lcs_family, key_family, database_family,
    key_ttl_family, hash_family, hash_ttl_family, pubsub_family, connection_family, client_family,
    config_family, info_family, catalog_family, server_family;

/* All of them, ending with NULL. */
extern const struct family *const command_families[];
