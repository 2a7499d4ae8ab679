/* A position is like a rank, but counts the dead too. */
#include "store/ranks.h"

#include "store/large_members.h"
#include "store/score.h"
#include "store/small_members.h"

static void walk_positions(const struct key *key, struct rank_range range, bool downwards,
                           member_visitor *visit, void *context)
{
    if (key->entry->large)
        large_walk_range(entry_pointer(key->entry), range, downwards, visit, context);
    else
        small_walk_range(key->entry, range, downwards, visit, context);
}

struct census {
    const struct key *key;
    size_t dead;
    struct order_bound bound;
};

static void count_if_hidden(const struct member *member, void *context)
{
    struct census *census = context;
    census->dead += members_is_hidden(census->key, member);
}

static void set_bound(const struct member *member, void *bound)
{
    *(struct order_bound *)bound =
        (struct order_bound){score_unpack(member->value), member->name, BY_BOTH, true};
}

static void count_if_before(const struct member *member, void *context)
{
    struct census *census = context;
    census->dead += order_precedes(score_unpack(member->value), member->name, &census->bound);
}

static size_t dead_before(const struct key *key, size_t position)
{
    if (!key->backlog || !position)
        return 0;
    struct census census = {key};
    if (key->entry->large) {
        walk_positions(key, (struct rank_range){position - 1, 1}, false, set_bound, &census.bound);
        large_walk_due(entry_pointer(key->entry), key->db->store->now - 1, count_if_before,
                       &census);
    } else {
        walk_positions(key, (struct rank_range){0, position}, false, count_if_hidden, &census);
    }
    return census.dead;
}

/* Each dead member before a position puts the rank one further on. */
static size_t position_of_rank(const struct key *key, size_t rank)
{
    struct census census = {key};
    size_t end = rank;
    for (size_t short_by = dead_before(key, rank) + 1; short_by; short_by = census.dead) {
        census.dead = 0;
        walk_positions(key, (struct rank_range){end, short_by}, false, count_if_hidden, &census);
        end += short_by;
    }
    return end - 1;
}

size_t ranks_of(const struct key *key, const struct member *member)
{
    size_t position = key->entry->large ? large_position(entry_pointer(key->entry), member)
                                        : small_position(key->entry, member);
    return position - dead_before(key, position);
}

size_t ranks_before(const struct key *key, const struct order_bound *bound)
{
    if (!key->entry)
        return 0;
    const struct large_members *large = key->entry->large ? entry_pointer(key->entry) : NULL;
    size_t position =
        large ? order_count_before(&large->order, bound) : small_count_before(key->entry, bound);
    return position - dead_before(key, position);
}

void ranks_walk(const struct key *key, struct rank_range range, bool downwards,
                member_visitor *visit, void *context)
{
    if (!range.count)
        return;
    if (!key->backlog) {
        walk_positions(key, range, downwards, visit, context);
        return;
    }
    size_t first = position_of_rank(key, range.first);
    size_t last = position_of_rank(key, range.first + range.count - 1);
    walk_positions(key, (struct rank_range){first, last - first + 1}, downwards,
                   members_visit_unless_hidden, &(struct member_filter){key, visit, context});
}
