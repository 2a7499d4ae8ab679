/* The container of every collection whose members can expire. The key must be absent, which reads
 * as empty, or a collection. Putting creates the key, and the last member to go takes it along. */
#pragma once

#include "store/key.h"
#include "store/member.h"

size_t members_count(const struct key *key);
/* If the name is absent, `member->place` is NULL. */
bool members_get(const struct key *key, struct bytes name, struct member *member);
/* Looks up to SOUGHT_AT_ONCE names up together, and returns how many it saw. The members are only
 * to be read. The key must be present. */
size_t members_get_batch(const struct key *key, const struct bytes *names, size_t count,
                         struct sighting *sightings);
uint64_t members_deadline(const struct key *key, const struct member *member);
/* Whether a walk is sure to give integers, ascending; a search then takes O(log n). */
bool members_ascend(const struct key *key);
void members_walk(const struct key *key, member_visitor *visit, void *context);
/* As table_scan; a small collection is visited whole. */
uint64_t members_scan(const struct key *key, uint64_t cursor, size_t count, member_visitor *visit,
                      void *context);
/* The same for a present key that will not change meanwhile: a small one comes in pages too. */
uint64_t members_page(const struct key *key, uint64_t cursor, size_t count, member_visitor *visit,
                      void *context);
/* Where members ascend: the cursor for the page that starts with `name`, or else after it. */
uint64_t members_seek(const struct key *key, struct bytes name);

/* Returns whether the member is new. `deadline` is ahead, NO_DEADLINE or KEEP_DEADLINE. */
bool members_put(struct key *key, enum type type, struct bytes name, struct bytes value,
                 uint64_t deadline);
/* The same with no second search: `old` is what members_get has just made of the name. */
void members_put_over(struct key *key, enum type type, struct member *old, struct bytes name,
                      struct bytes value, uint64_t deadline);
/* These two take a member from members_get. NO_DEADLINE makes it last, and a deadline that has
 * come removes it. */
void members_set_deadline(struct key *key, const struct member *member, uint64_t deadline);
void members_remove(struct key *key, const struct member *member);
/* For a sorted set. */
void members_remove_ranks(struct key *key, struct rank_range range);
/* For a set: asks about each member once. At least one must stay. */
void members_remove_if(struct key *key, member_test *should_go, void *context);
/* Removes them all, and leaves the freeing for later. The key must be present. */
void members_clear(struct key *key);

/* Inside the store. */

bool members_is_hidden(const struct key *key, const struct member *member);

struct member_filter {
    const struct key *key;
    member_visitor *visit;
    void *context;
};

void members_visit_unless_hidden(const struct member *member, void *member_filter);

size_t members_count_due(const struct entry *entry, uint64_t until);
size_t members_count_live(const struct entry *entry, uint64_t now);
/* Expires members with deadline <= `until`: all of a small collection's, up to `most` of a large
 * one's. Returns how many. The key need not be in the index of collections. Observers are told that
 * the deadline was `until`, so while there are any it must be the earliest. */
size_t members_expire(struct key *key, uint64_t until, size_t most);
