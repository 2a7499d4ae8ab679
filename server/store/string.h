/* String values. Except for string_set, the key must be absent or a string. */
#pragma once

#include "store/key.h"

/* Empty for an absent key. Good until the key is written. */
struct bytes string_get(const struct key *key);

/* `deadline` may be NO_DEADLINE or KEEP_DEADLINE; one that has come deletes the key.
 * Setting replaces whatever is there, while updating gives a string its next value. */
void string_set(struct key *key, struct bytes value, uint64_t deadline);
void string_update(struct key *key, struct bytes value, uint64_t deadline);
/* Sets a long value that lies in `share`, with no copy. Takes over the caller's hold on that. */
void string_set_shared(struct key *key, struct bytes value, struct share *share, uint64_t deadline);

/* Writes at `offset`, filling any gap with zeroes, and returns the new length. */
size_t string_write(struct key *key, size_t offset, struct bytes part);

/* Replaces whatever is there with a string of `len` bytes that has no deadline, and returns them
 * for the caller to fill. What fits of a string that was there is kept. */
char *string_set_unfilled(struct key *key, size_t len);
