/* The small form of a collection: records packed into the key's own entry.
 *
 *     value:   | count (2) | record | record | ...
 *     record:  | timed bit, name length (1) | value length (1) | name | value | deadline (6) |
 *
 * Only a timed record has the deadline. A sorted set is in order of score. Otherwise the oldest
 * is first, except that a set keeps its integers ascending: programs count on that in Redis. */
#pragma once

#include "ds/order_tree.h"
#include "store/key.h"
#include "store/member.h"

/* As in Redis, where programs count on such a hash, or set of integers, being compact. */
enum { SMALL_COUNT_MAX = 512 };

/* Gives an absent key an empty collection. */
void small_create(struct key *key, enum type type);
/* Whether the form can take this member as one of `count`. */
bool small_takes(enum type type, size_t count, struct bytes name, struct bytes value);
/* Whether the collection can take this name and value, as a new member or in place of one. */
bool small_fits(const struct entry *entry, bool is_new, struct bytes name, struct bytes value);

size_t small_count(const struct entry *entry);
size_t small_count_due(const struct entry *entry, uint64_t until);
uint64_t small_earliest(const struct entry *entry);
uint64_t small_deadline(const struct member *member);
bool small_find(const struct entry *entry, struct bytes name, struct member *member);
void small_walk(const struct entry *entry, member_visitor *visit, void *context);

/* A position counts records from 0. */
struct member small_at(const struct entry *entry, size_t position);
size_t small_position(const struct entry *entry, const struct member *member);
/* These two are for a sorted set. */
size_t small_count_before(const struct entry *entry, const struct order_bound *bound);
void small_walk_range(const struct entry *entry, struct rank_range range, bool downwards,
                      member_visitor *visit, void *context);

/* `old` is the member's record, or NULL if it is new. */
void small_put(struct key *key, const struct member *old, struct bytes name, struct bytes value,
               uint64_t deadline);
void small_set_deadline(struct key *key, const struct member *member, uint64_t deadline);
void small_remove(struct key *key, const struct member *member);
void small_remove_range(struct key *key, struct rank_range range);
/* Removes every member with deadline <= `until`, after showing it to `visit`. */
size_t small_remove_due(struct key *key, uint64_t until, member_visitor *visit, void *context);

bool small_is_numeral(struct bytes name);
/* An order of all names in which integers ascend. */
int small_compare_numerals(struct bytes a, struct bytes b);

/* An entry with room for `count` members, whose names and values come to `text_size`. Write them
 * in order, from `*first`: small_write returns where the next goes. */
struct entry *small_build(struct bytes key_name, size_t count, size_t text_size, char **first);
char *small_write(char *record, struct bytes name, struct bytes value);
