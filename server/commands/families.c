#include "commands/families.h"

const struct family *const command_families[] = {
    &string_family,   &counter_family,    &lcs_family,    &key_family,
    &database_family, &key_ttl_family,    &hash_family,   &hash_ttl_family,
    &pubsub_family,   &connection_family, &client_family, &config_family,
    &info_family,     &catalog_family,    &server_family, NULL,
};
