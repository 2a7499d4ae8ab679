/* The expiry rule, on access and on time. Both ways go through the same mutators. */
#pragma once

#include "store/key.h"

/* Removes what is dead in a key that is being opened, or hides what would take long to remove. */
void expiry_apply(struct key *key);
/* Removes all that is dead in a key that was opened with a backlog, however long that takes. */
void expiry_settle(struct key *key);
/* Expires about `most` of the members whose deadline is before `end`, and returns how many. */
size_t expiry_reap_members(struct key *key, uint64_t end, size_t most);
/* Whether the key is past its deadline, or all its members are. */
bool expiry_is_dead(const struct db *db, const struct entry *entry);

/* There is no step to take until the clock has passed this, which may be NO_DEADLINE. */
uint64_t expiry_next(const struct store *store);
/* Expires the earliest dead things of all databases for some microseconds.
 * Returns false if nothing was due. */
bool expiry_step(struct store *store);
