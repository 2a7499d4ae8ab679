/* The small form of a collection: records packed into the key's own entry.
 *
 *     value:   | count (2) | record | record | ...
 *     record:  | timed bit, name length (1) | value length (1) | name | value | deadline (6) |
 *
 * Only a timed record has the deadline. A sorted set is in order of score. Otherwise the oldest
 * is first, except that a set keeps its integers ascending: programs count on that in Redis.
 *
 * A set of nothing but untimed integers is flagged as numeric, in its count. Its only zero bytes
 * are the value lengths, so a record can be found from anywhere: searches bisect the bytes. */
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
/* If the name is absent, leaves a hint for small_put in `member->hash`. */
bool small_find(const struct entry *entry, struct bytes name, struct member *member);
void small_walk(const struct entry *entry, member_visitor *visit, void *context);
/* As members_page and members_seek. */
uint64_t small_page(const struct entry *entry, uint64_t cursor, size_t count, member_visitor *visit,
                    void *context);
uint64_t small_seek(const struct entry *entry, struct bytes name);
bool small_is_numeric(const struct entry *entry);
struct member small_random(const struct entry *entry, struct chance *chance);

/* A position counts records from 0. */
size_t small_position(const struct entry *entry, const struct member *member);
/* These two are for a sorted set. */
size_t small_count_before(const struct entry *entry, const struct order_bound *bound);
void small_walk_range(const struct entry *entry, struct rank_range range, bool downwards,
                      member_visitor *visit, void *context);

/* `old` is what small_find has just made of the name. */
void small_put(struct key *key, const struct member *old, struct bytes name, struct bytes value,
               uint64_t deadline);
void small_set_deadline(struct key *key, const struct member *member, uint64_t deadline);
void small_remove(struct key *key, const struct member *member);
void small_remove_range(struct key *key, struct rank_range range);
/* Asks about each member in turn, and returns how many it removed. */
size_t small_remove_if(struct key *key, member_test *should_go, void *context);

/* An entry with room for `count` members, whose names and values come to `text_size`. Write them
 * in order, from `*first`: small_write returns where the next goes. */
struct entry *small_build(struct bytes key_name, size_t count, size_t text_size, bool is_numeric,
                          char **first);
char *small_write(char *record, struct bytes name, struct bytes value);
/* For records that are gathered first, and copied there together. */
void small_append(struct buffer *records, struct bytes name, struct bytes value);
struct member small_read(char *record);
