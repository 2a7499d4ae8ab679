#include "store/draft.h"

#include "store/expiry.h"

void draft_begin(struct draft *draft, const struct key *target)
{
    struct store *store = target->db->store;
    *draft = (struct draft){
        {&store->drafts, target->name, target->hash}, store->changes.wanted, store->changes.made};
    store->changes.wanted = 0;
    store->drafts.number = target->db->number;
}

static void resume_recording(const struct draft *draft)
{
    struct changes *changes = &draft->key.db->store->changes;
    changes->wanted = draft->kinds_wanted;
    changes->made = draft->changes_made;
}

void draft_discard(struct draft *draft)
{
    key_delete(&draft->key);
    resume_recording(draft);
}

/* They never lived here, so they do not count as expired. */
static void drop_dead_members(struct key *key)
{
    struct store *store = key->db->store;
    if (!type_has_members(key_type(key)) || key_next_deadline(key) > store->now)
        return;
    size_t dropped = expiry_reap_members(key, store->now, SIZE_MAX);
    store->stats.expired_members -= dropped;
}

void draft_publish(struct draft *draft, struct key *target, uint64_t deadline)
{
    drop_dead_members(&draft->key);
    if (draft->key.entry)
        key_set_deadline(&draft->key, deadline);
    resume_recording(draft);
    if (draft->key.entry)
        key_restore(&draft->key, target);
    else
        key_delete(target);
}
