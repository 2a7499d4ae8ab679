#include "store/draft.h"

#include "store/members.h"

void draft_begin(struct draft *draft, const struct key *target)
{
    struct store *store = target->db->store;
    *draft = (struct draft){{&store->drafts, target->name, target->hash}, store->changes.wanted};
    store->changes.wanted = false;
}

void draft_discard(struct draft *draft)
{
    key_delete(&draft->key);
    draft->key.db->store->changes.wanted = draft->was_recording;
}

/* They never lived here, so they do not count as expired. */
static void drop_dead_members(struct key *key)
{
    struct store *store = key->db->store;
    if (!type_has_members(key_type(key)) || key_next_deadline(key) > store->now)
        return;
    size_t dropped = members_expire(key, store->now - 1, SIZE_MAX);
    store->stats.expired_members -= dropped;
}

void draft_publish(struct draft *draft, struct key *target, uint64_t deadline)
{
    drop_dead_members(&draft->key);
    if (draft->key.entry)
        key_set_deadline(&draft->key, deadline);
    target->db->store->changes.wanted = draft->was_recording;
    if (draft->key.entry)
        key_restore(&draft->key, target);
    else
        key_delete(target);
}
