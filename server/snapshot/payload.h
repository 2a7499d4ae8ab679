/* What DUMP gives and RESTORE takes:
 *
 *     | type (1) | body | RDB version (2) | CRC-64 of all that (8) | */
#pragma once

#include "snapshot/value.h"

/* The key must be present, and the sink empty. */
void payload_write(struct sink *sink, const struct key *key);
/* Ends the sink's type and body with the version and the checksum. */
void payload_seal(struct sink *sink, unsigned version);

struct payload {
    struct source source;
    unsigned version;
};

/* Returns false if the version is unknown or the checksum wrong. */
bool payload_open(struct payload *payload, struct bytes bytes);
/* As value_read. */
void payload_read(struct payload *payload, struct key *draft);
