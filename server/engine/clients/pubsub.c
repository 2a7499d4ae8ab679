#include "engine/clients/pubsub.h"

#include "base/glob.h"
#include "engine/engine.h"

void pubsub_init(struct pubsub *pubsub, struct chance *chance)
{
    for (int kind = 0; kind < TOPIC_KINDS; kind++)
        registry_init(&pubsub->kinds[kind], chance);
}

void pubsub_free(struct pubsub *pubsub)
{
    buffer_free(&pubsub->channel);
    buffer_free(&pubsub->message);
}

static void recount(struct client *client)
{
    struct subscriber *subscriber = &client->subscriber;
    client->engine->pubsub.client_count -= subscriber->total != 0;
    subscriber->total = 0;
    for (int kind = 0; kind < TOPIC_KINDS; kind++)
        subscriber->total += subscriber->kinds[kind].count;
    client->engine->pubsub.client_count += subscriber->total != 0;
}

void pubsub_join(struct client *client, enum topic_kind kind, struct bytes name)
{
    registry_join(&client->engine->pubsub.kinds[kind], client, &client->subscriber.kinds[kind],
                  name);
    recount(client);
}

void pubsub_leave(struct client *client, enum topic_kind kind, struct bytes name)
{
    struct registry *registry = &client->engine->pubsub.kinds[kind];
    struct interest *interest = registry_interest(registry, client, name);
    if (interest)
        registry_leave(registry, &client->subscriber.kinds[kind], interest);
    recount(client);
}

void pubsub_leave_all(struct client *client)
{
    for (int kind = 0; kind < TOPIC_KINDS; kind++)
        registry_leave_all(&client->engine->pubsub.kinds[kind], &client->subscriber.kinds[kind]);
    recount(client);
}

static size_t deliver(const struct topic *topic, enum topic_kind kind, struct bytes channel,
                      struct bytes message)
{
    static const char *const labels[] = {"message", "pmessage", "smessage"};
    struct bytes label = bytes_of(labels[kind]);
    const struct interest *interest;
    TAILQ_FOREACH (interest, &topic->interests, topic_link) {
        struct writer *writer = client_push(interest->client);
        if (!writer)
            continue;
        write_push(writer, kind == TOPIC_PATTERN ? 4 : 3);
        write_bulk(writer, label);
        if (kind == TOPIC_PATTERN)
            write_bulk(writer, topic->name);
        write_bulk(writer, channel);
        write_bulk(writer, message);
    }
    return topic->count;
}

size_t pubsub_publish(struct pubsub *pubsub, enum topic_kind kind, struct bytes channel,
                      struct bytes message)
{
    const struct topic *topic = registry_topic(&pubsub->kinds[kind], channel);
    size_t deliveries = topic ? deliver(topic, kind, channel, message) : 0;
    if (kind == TOPIC_SHARD)
        return deliveries;
    TAILQ_FOREACH (topic, &pubsub->kinds[TOPIC_PATTERN].topics, link)
        if (glob_match(topic->name, channel))
            deliveries += deliver(topic, TOPIC_PATTERN, channel, message);
    return deliveries;
}
