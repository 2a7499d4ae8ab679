#include "engine/pubsub.h"

#include "base/glob.h"
#include "base/memory.h"
#include "ds/map.h"
#include "engine/engine.h"

void pubsub_init(struct pubsub *pubsub, struct chance *chance)
{
    *pubsub = (struct pubsub){0};
    table_init(&pubsub->subscriptions, chance);
    for (int kind = 0; kind < TOPIC_KINDS; kind++) {
        table_init(&pubsub->topics[kind].by_name, chance);
        TAILQ_INIT(&pubsub->topics[kind].list);
    }
}

void pubsub_free(struct pubsub *pubsub)
{
    buffer_free(&pubsub->channel);
    buffer_free(&pubsub->message);
}

void subscriber_init(struct subscriber *subscriber)
{
    for (int kind = 0; kind < TOPIC_KINDS; kind++)
        TAILQ_INIT(&subscriber->lists[kind]);
}

/* A subscription's name in the map is its first two fields. */
static struct bytes identity(const struct subscription *subscription)
{
    return (struct bytes){(const char *)subscription, offsetof(struct subscription, topic_link)};
}

static struct topic *add_topic(struct topics *topics, struct bytes name)
{
    struct topic *topic = mem_zalloc(sizeof *topic);
    topic->name = map_add(&topics->by_name, name, topic);
    TAILQ_INIT(&topic->subscriptions);
    TAILQ_INSERT_TAIL(&topics->list, topic, link);
    return topic;
}

static struct subscription *find_subscription(struct client *client, struct topic *topic)
{
    struct subscription wanted = {.client = client, .topic = topic};
    return map_get(&client->engine->pubsub.subscriptions, identity(&wanted));
}

void pubsub_join(struct client *client, enum topic_kind kind, struct bytes name)
{
    struct pubsub *pubsub = &client->engine->pubsub;
    struct topic *topic = map_get(&pubsub->topics[kind].by_name, name);
    if (!topic)
        topic = add_topic(&pubsub->topics[kind], name);
    else if (find_subscription(client, topic))
        return;

    struct subscription *subscription = mem_alloc(sizeof *subscription);
    *subscription = (struct subscription){.client = client, .topic = topic};
    map_add(&pubsub->subscriptions, identity(subscription), subscription);
    TAILQ_INSERT_TAIL(&topic->subscriptions, subscription, topic_link);
    TAILQ_INSERT_TAIL(&client->subscriber.lists[kind], subscription, client_link);
    topic->count++;
    client->subscriber.counts[kind]++;
    client->subscriber.total++;
}

void pubsub_leave(struct client *client, enum topic_kind kind, struct bytes name)
{
    struct pubsub *pubsub = &client->engine->pubsub;
    struct topics *topics = &pubsub->topics[kind];
    struct topic *topic = map_get(&topics->by_name, name);
    struct subscription *subscription = topic ? find_subscription(client, topic) : NULL;
    if (!subscription)
        return;

    map_remove(&pubsub->subscriptions, identity(subscription));
    TAILQ_REMOVE(&topic->subscriptions, subscription, topic_link);
    TAILQ_REMOVE(&client->subscriber.lists[kind], subscription, client_link);
    mem_free(subscription);
    client->subscriber.counts[kind]--;
    client->subscriber.total--;
    if (--topic->count)
        return;
    TAILQ_REMOVE(&topics->list, topic, link);
    map_remove(&topics->by_name, topic->name);
    mem_free(topic);
}

void pubsub_leave_all(struct client *client)
{
    for (int kind = 0; kind < TOPIC_KINDS; kind++)
        while (client->subscriber.counts[kind])
            pubsub_leave(client, kind, TAILQ_FIRST(&client->subscriber.lists[kind])->topic->name);
}

const struct topic *pubsub_topic(const struct pubsub *pubsub, enum topic_kind kind,
                                 struct bytes name)
{
    return map_get(&pubsub->topics[kind].by_name, name);
}

static size_t deliver(const struct topic *topic, enum topic_kind kind, struct bytes channel,
                      struct bytes message)
{
    static const char *const labels[] = {"message", "pmessage", "smessage"};
    struct bytes label = bytes_of(labels[kind]);
    const struct subscription *subscription;
    TAILQ_FOREACH (subscription, &topic->subscriptions, topic_link) {
        struct writer *writer = client_push(subscription->client);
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
    const struct topic *topic = pubsub_topic(pubsub, kind, channel);
    size_t deliveries = topic ? deliver(topic, kind, channel, message) : 0;
    if (kind == TOPIC_SHARD)
        return deliveries;
    TAILQ_FOREACH (topic, &pubsub->topics[TOPIC_PATTERN].list, link)
        if (glob_match(topic->name, channel))
            deliveries += deliver(topic, TOPIC_PATTERN, channel, message);
    return deliveries;
}
