/* Reading a sorted set in order. Ranks count the live members from 0, lowest score first. The key
 * may be absent. With a backlog each call is still exact, and costs as much as the backlog. */
#pragma once

#include "ds/order_tree.h"
#include "store/members.h"

/* Whether the reader had better wait, as the backlog is about to go. */
static inline bool ranks_should_wait(const struct key *key)
{
    return key->backlog && key->entry && !key->db->store->hides_dead;
}

/* Takes a member from members_get. */
size_t ranks_of(const struct key *key, const struct member *member);
size_t ranks_before(const struct key *key, const struct order_bound *bound);
void ranks_walk(const struct key *key, struct rank_range range, bool downwards,
                member_visitor *visit, void *context);
