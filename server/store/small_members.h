/* The small form of a collection: records packed into the key's own entry, oldest first.
 *
 *     value:   | count (2) | record | record | ...
 *     record:  | timed bit, name length (1) | value length (1) | name | value | deadline (6) |
 *
 * Only a timed record has the deadline. */
#pragma once

#include "store/key.h"
#include "store/member.h"

/* Gives an absent key an empty collection. */
void small_create(struct key *key, enum type type);
/* Whether the form can take this name and value, as a new member or in place of one. */
bool small_fits(const struct entry *entry, bool is_new, struct bytes name, struct bytes value);

size_t small_count(const struct entry *entry);
size_t small_count_due(const struct entry *entry, uint64_t until);
uint64_t small_earliest(const struct entry *entry);
uint64_t small_deadline(const struct member *member);
bool small_find(const struct entry *entry, struct bytes name, struct member *member);
void small_walk(const struct entry *entry, member_visitor *visit, void *context);

/* `old` is the member's record, or NULL if it is new. */
void small_put(struct key *key, const struct member *old, struct bytes name, struct bytes value,
               uint64_t deadline);
void small_set_deadline(struct key *key, const struct member *member, uint64_t deadline);
void small_remove(struct key *key, const struct member *member);
/* Removes every member with deadline <= `until`, after showing it to `visit`. */
size_t small_remove_due(struct key *key, uint64_t until, member_visitor *visit, void *context);
