/* Each family's rows stand beside their handlers. A new family adds one line here. */
#pragma once

#include "commands/docs.h"
#include "engine/requests/call.h"

// clang-format off
#define FAMILIES(X) \
    X(string_family) \
    X(counter_family) \
    X(lcs_family) \
    X(key_family) \
    X(dump_family) \
    X(snapshot_family) \
    X(database_family) \
    X(key_ttl_family) \
    X(expiry_family) \
    X(hash_family) \
    X(hash_ttl_family) \
    X(set_family) \
    X(set_algebra_family) \
    X(set_ttl_family) \
    X(zset_family) \
    X(zset_range_family) \
    X(zset_pop_family) \
    X(zset_algebra_family) \
    X(zset_ttl_family) \
    X(list_family) \
    X(list_pop_family) \
    X(bit_family) \
    X(stream_family) \
    X(stream_read_family) \
    X(stream_group_family) \
    X(stream_pending_family) \
    X(stream_info_family) \
    X(pubsub_family) \
    X(transaction_family) \
    X(script_family) \
    X(connection_family) \
    X(client_family) \
    X(replication_family) \
    X(config_family) \
    X(acl_family) \
    X(info_family) \
    X(observation_family) \
    X(object_family) \
    X(memory_family) \
    X(debug_family) \
    X(module_family) \
    X(catalog_family) \
    X(server_family)
// clang-format on

#define DECLARE_FAMILY(name) extern const struct family name;
FAMILIES(DECLARE_FAMILY)

/* All of them, ending with NULL. */
extern const struct family *const command_families[];
