/* Inside the codec: the body of each type of value, as value.h reads and writes it. */
#pragma once

#include "snapshot/value.h"

void rdb_list_read(struct source *source, enum rdb_type type, struct key *draft);
void rdb_list_write(struct sink *sink, const struct key *key);

/* Fails unless `type` is a hash's, a set's or a sorted set's. */
void rdb_members_read(struct source *source, uint8_t type, unsigned version, struct key *draft);
struct value_plan rdb_members_plan(const struct key *key);
void rdb_members_write(struct sink *sink, const struct key *key, struct value_plan plan);

void rdb_stream_read(struct source *source, enum rdb_type type, struct key *draft);
void rdb_stream_write(struct sink *sink, const struct key *key);
