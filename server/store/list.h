/* List values. The key must be absent or a list, and a list that loses its last element is deleted.
 *
 * A short list lives in its key's own entry, as a count (2) and a strip. Others are deques. */
#pragma once

#include "ds/deque.h"
#include "store/key.h"

extern const struct large_value_ops large_list_ops;

size_t list_length(const struct key *key);
/* The place that has `index` elements in front of it, for deque_step. The list must exist. */
struct deque_cursor list_seek(const struct key *key, size_t index);
struct deque_cursor list_end(const struct key *key, enum end end);

/* No element that is passed in may point into the list. */
void list_push(struct key *key, enum end end, const struct bytes *elements, size_t count);
/* Drops so many from each end: no more than there are. */
void list_trim(struct key *key, size_t front, size_t back);
/* Puts `element` in front of the one at `index`, or in its place. */
void list_put(struct key *key, size_t index, bool replaces, struct bytes element);
/* Removes up to `most`, those nearest to `end`, and returns how many. */
size_t list_remove_equal(struct key *key, struct bytes unwanted, enum end end, size_t most);
