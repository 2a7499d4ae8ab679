#include "store/observer.h"

#include "base/hints.h"
#include "store/string.h"

static struct expiry_observer **link_to(struct store *store, const struct expiry_observer *observer)
{
    struct expiry_observer **link = &store->observers;
    while (*link != observer)
        link = &(*link)->next;
    return link;
}

void observer_add(struct store *store, struct expiry_observer *observer)
{
    observer->next = NULL;
    *link_to(store, NULL) = observer;
}

void observer_remove(struct store *store, struct expiry_observer *observer)
{
    *link_to(store, observer) = observer->next;
}

NOINLINE void observers_tell(const struct key *key, struct expiration expiration)
{
    struct store *store = key->db->store;
    if (store->hides_dead || store->now != store->clock)
        return;
    expiration.db = &store->dbs[key->db->number]; /* a draft has its target's number */
    expiration.name = key->name;
    for (struct expiry_observer *observer = store->observers; observer; observer = observer->next)
        observer->notice(observer, &expiration);
}

NOINLINE void observers_tell_of_key(const struct key *key, uint64_t deadline)
{
    if (key_type(key) == TYPE_STRING)
        observe_string(key, string_get(key), deadline);
    else
        observers_tell(
            key, (struct expiration){.type = key_type(key), .deadline = deadline, .whole = key});
}
