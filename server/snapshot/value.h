/* One value in RDB's encoding: a type byte and a body. In a file the key's name is between them. */
#pragma once

#include "snapshot/format.h"
#include "snapshot/sink.h"
#include "snapshot/source.h"
#include "store/key.h"

/* Reads a body into a draft (store/draft.h), which is of no use if the source fails. `version` is
 * the payload's or the file's. */
void value_read(struct source *source, uint8_t type, unsigned version, struct key *draft);

/* How a present key is to be written. Good until the key or the clock changes. */
struct value_plan {
    enum rdb_type type;
    uint64_t earliest; /* of its live members' deadlines */
};

struct value_plan value_plan(const struct key *key);
void value_write(struct sink *sink, const struct key *key, struct value_plan plan);
