/* What the stream commands put in the journal, since they depend on the clock and on how entries
 * lie in blocks. Each takes the key as the change has left it. */
#pragma once

#include "engine/requests/call.h"
#include "store/stream_group.h"

/* `trim` is NULL if nothing was trimmed. */
void journal_stream_append(struct engine *engine, const struct key *key, struct field_words fields,
                           const struct stream_trim *trim);
void journal_stream_trim(struct engine *engine, const struct key *key,
                         const struct stream_trim *trim);

void journal_group_position(struct engine *engine, const struct key *key,
                            const struct group *group);
void journal_delivery(struct engine *engine, const struct key *key, const struct group *group,
                      stream_id id, struct delivery delivery);

/* These two make the change as well. */
struct consumer *greet_consumer(struct engine *engine, struct key *key, struct group *group,
                                struct bytes name);
void drop_pending(struct engine *engine, struct key *key, struct group *group,
                  struct pending *pending);
