/* Who listens to which channels, and the delivery of messages to them. */
#pragma once

#include "base/buffer.h"
#include "ds/table.h"

#include <sys/queue.h>

struct client;

enum topic_kind { TOPIC_CHANNEL, TOPIC_PATTERN, TOPIC_SHARD, TOPIC_KINDS };

TAILQ_HEAD(subscription_list, subscription);

/* A channel or pattern that has subscribers. */
struct topic {
    struct bytes name;
    size_t count;
    struct subscription_list subscriptions;
    TAILQ_ENTRY(topic) link;
};

struct subscription {
    struct client *client;
    struct topic *topic;
    TAILQ_ENTRY(subscription) topic_link, client_link;
};

struct topics {
    struct table by_name;
    TAILQ_HEAD(, topic) list;
};

struct pubsub {
    struct topics topics[TOPIC_KINDS];
    struct table subscriptions;     /* by client and topic */
    struct buffer channel, message; /* room for building an event */
};

/* A client's side of its subscriptions. */
struct subscriber {
    size_t total;
    size_t counts[TOPIC_KINDS];
    struct subscription_list lists[TOPIC_KINDS];
};

void pubsub_init(struct pubsub *pubsub, struct chance *chance);
void pubsub_free(struct pubsub *pubsub);
void subscriber_init(struct subscriber *subscriber);

/* Joining twice, or leaving what was not joined, does nothing. */
void pubsub_join(struct client *client, enum topic_kind kind, struct bytes name);
void pubsub_leave(struct client *client, enum topic_kind kind, struct bytes name);
void pubsub_leave_all(struct client *client);

/* NULL if it has no subscriber. */
const struct topic *pubsub_topic(const struct pubsub *pubsub, enum topic_kind kind,
                                 struct bytes name);
/* `kind` is TOPIC_CHANNEL, which patterns hear too, or TOPIC_SHARD. Returns the deliveries. */
size_t pubsub_publish(struct pubsub *pubsub, enum topic_kind kind, struct bytes channel,
                      struct bytes message);
