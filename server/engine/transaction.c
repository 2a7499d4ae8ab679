#include "engine/transaction.h"

#include "engine/engine.h"

void transaction_queue(struct client *client, unsigned flags, const struct bytes *argv, size_t argc)
{
    struct transaction *transaction = &client->transaction;
    write_words(&transaction->queue, argv, argc);
    transaction->flags |= flags;
    transaction->count++;
    client_check_input(client, 0);
}

void transaction_discard(struct client *client)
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

/* With `if_marked`, a key that was absent when it was watched does not count. */
static void spoil(const struct topic *topic, bool if_marked)
{
    const struct interest *interest;
    TAILQ_FOREACH (interest, &topic->interests, topic_link)
        interest->client->transaction.is_spoiled |= interest->mark || !if_marked;
}

void watch_follow(struct engine *engine, const struct change *change)
{
    struct registry *watched = &engine->watched;
    const struct topic *topic;
    if (change->kind != DB_REPLACED) {
        topic = registry_topic(watched, registry_key_name(watched, change->db, change_key(change)));
        if (topic)
            spoil(topic, change->kind == KEY_EXPIRED);
        return;
    }
    TAILQ_FOREACH (topic, &watched->topics, link) {
        uint32_t db;
        struct bytes key = registry_split_key_name(topic->name, &db);
        if (db == change->db)
            spoil(topic, key_peek_type(&engine->store.dbs[db], key) == TYPE_NONE);
    }
}
