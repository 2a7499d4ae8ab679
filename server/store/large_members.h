/* The large form of a collection: an entry for each member, in a table and an index of its own,
 * and for a sorted set in a tree as well. */
#pragma once

#include "ds/order_tree.h"
#include "ds/table.h"
#include "store/deadline.h"
#include "store/member.h"
#include "store/types.h"

struct large_members {
    struct table table;
    ebuckets *deadlines;
    struct order_tree order; /* with no root unless this is a sorted set */
};

extern const struct large_value_ops large_members_ops;

enum { LARGE_BUILDER_DELAY = 8 };

/* Makes a collection. It is quickest with a sorted set's members in order, either way. */
struct large_builder {
    struct large_members *large;
    size_t count;
    bool may_repeat; /* the caller's to set, unless the names are known to differ */
    bool did_repeat; /* once ended; the later one was left out */
    /* The latest wait for their buckets to come into cache. */
    struct waiting_member {
        struct entry *entry;
        uint64_t hash, deadline;
    } waiting[LARGE_BUILDER_DELAY];
};

/* `count` is about how many members there will be. */
void large_build_start(struct large_builder *builder, struct chance *chance, bool is_sorted,
                       size_t count);
void large_build_add(struct large_builder *builder, const struct member *member, uint64_t deadline);
struct large_members *large_build_end(struct large_builder *builder);

uint64_t large_deadline(const struct member *member);
/* If the name is absent, sets `member->hash` and a NULL place. */
bool large_find(const struct large_members *large, struct bytes name, struct member *member);
/* As members_get_batch. */
size_t large_find_batch(const struct large_members *large, const struct bytes *names, size_t count,
                        struct sighting *sightings);
/* Picks `count` times, with the cache misses overlapped. */
void large_random(const struct large_members *large, struct member *picks, size_t count);
void large_walk(const struct large_members *large, member_visitor *visit, void *context);
uint64_t large_scan(const struct large_members *large, uint64_t cursor, size_t count,
                    member_visitor *visit, void *context);
void large_walk_due(const struct large_members *large, uint64_t until, member_visitor *visit,
                    void *context);
/* These two are for a sorted set. A position counts its members from 0, the dead included. */
size_t large_position(const struct large_members *large, const struct member *member);
void large_walk_range(const struct large_members *large, struct rank_range range, bool downwards,
                      member_visitor *visit, void *context);

/* The name must be absent. */
void large_add(struct large_members *large, uint64_t hash, struct bytes name, struct bytes value,
               uint64_t deadline);

/* These take a member from large_find. */
void large_update(struct large_members *large, const struct member *member, struct bytes value,
                  uint64_t deadline);
void large_set_deadline(struct large_members *large, const struct member *member,
                        uint64_t deadline);
void large_remove(struct large_members *large, const struct member *member);

void large_remove_range(struct large_members *large, struct rank_range range);
/* Not for a sorted set. */
void large_remove_if(struct large_members *large, member_test *should_go, void *context);
/* Removes up to `most` members with deadline <= `until`, after showing each to `visit`. */
size_t large_remove_due(struct large_members *large, uint64_t until, size_t most,
                        member_visitor *visit, void *context);
