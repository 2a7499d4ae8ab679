/* How the stream commands read IDs and write entries. */
#pragma once

#include "engine/requests/call.h"
#include "store/stream_group.h"

/* "ms-sequence", or "ms" alone for `missing_sequence`. */
bool bytes_to_stream_id(struct bytes text, uint64_t missing_sequence, stream_id *id);
enum status parse_stream_id(struct bytes text, stream_id *id);
/* Also takes "-" and "+". */
enum status parse_stream_position(struct bytes text, uint64_t missing_sequence, stream_id *id);
/* One end of an interval, which "(" in front leaves out. */
enum status parse_stream_bound(struct call *call, struct bytes text, enum end end, stream_id *id);
/* A negative number counts as 0. */
enum status parse_stream_count(struct bytes text, size_t *count);

/* The group that word `at` names, in call->key. */
enum status require_group(struct call *call, size_t at, struct group **group);
/* The same, as XGROUP and XINFO word the error; the key must be present. */
enum status require_group_of_subcommand(struct call *call, struct group **group);

void write_stream_id(struct writer *out, stream_id id);
/* An entry's ID and fields, as the first two of an array that has `extra` more. */
void write_stream_entry(struct writer *out, const struct stream_cursor *entry, size_t extra);
/* An array of entries from `entry` towards `end`, as far as `bound`: up to `most`, unless that is
 * 0. */
void write_stream_entries(struct writer *out, struct stream_cursor entry, enum end end,
                          stream_id bound, size_t most);
