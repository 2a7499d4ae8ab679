#include "engine/clients/transaction.h"

#include "base/hints.h"
#include "engine/engine.h"

NOINLINE void transaction_queue(struct client *client, unsigned flags, const struct bytes *argv,
                                size_t argc)
{
    struct transaction *transaction = &client->transaction;
    write_words(&transaction->queue, argv, argc);
    transaction->flags |= flags;
    transaction->count++;
    client_check_input(client, 0);
}

NOINLINE void transaction_discard(struct client *client)
{
    watch_release(client);
    buffer_free(&client->transaction.queue.buffer);
    client->transaction = (struct transaction){0};
}

void watch_key(struct client *client, const struct key *key)
{
    struct registry *watched = &client->engine->watched;
    struct transaction *transaction = &client->transaction;
    struct bytes name = registry_key_name(watched, key->db->number, key->name);
    registry_join(watched, client, &transaction->watched, name)->mark |= key->entry != NULL;
    uint64_t deadline = key_next_deadline(key);
    if (!transaction->spoils_after || deadline < transaction->spoils_after)
        transaction->spoils_after = deadline;
}

void watch_release(struct client *client)
{
    registry_leave_all(&client->engine->watched, &client->transaction.watched);
    client->transaction.is_spoiled = false;
    client->transaction.spoils_after = 0;
}

bool watch_is_spoiled(const struct client *client)
{
    const struct transaction *transaction = &client->transaction;
    return transaction->is_spoiled ||
           (transaction->spoils_after && client->engine->store.now > transaction->spoils_after);
}

/* Its watches have done their work, so the writes that follow need not visit them. */
static void spoil(struct client *client)
{
    watch_release(client);
    client->transaction.is_spoiled = true;
}

static void follow_key(struct registry *watched, const struct change *change)
{
    const struct topic *topic =
        registry_topic(watched, registry_key_name(watched, change->db, change_key(change)));
    for (const struct interest *at = topic ? TAILQ_FIRST(&topic->interests) : NULL, *next; at;
         at = next) {
        next = TAILQ_NEXT(at, topic_link);
        /* A key that was dead when it was watched has not changed by being removed. */
        if (at->mark || change->kind != KEY_EXPIRED)
            spoil(at->client);
    }
}

/* Whether a key that it watches in a replaced database was there before, or is now. */
static bool is_affected(const struct client *client, const struct db *db)
{
    const struct interest *interest;
    TAILQ_FOREACH (interest, &client->transaction.watched.list, client_link) {
        uint32_t number;
        struct bytes key = registry_split_key_name(interest->topic->name, &number);
        if (number == db->number && (interest->mark || key_peek_type(db, key) != TYPE_NONE))
            return true;
    }
    return false;
}

void watch_follow(struct engine *engine, const struct change *change)
{
    if (change->kind != DB_REPLACED) {
        follow_key(&engine->watched, change);
        return;
    }
    struct client *client;
    TAILQ_FOREACH (client, &engine->clients, link)
        if (is_affected(client, &engine->store.dbs[change->db]))
            spoil(client);
}
