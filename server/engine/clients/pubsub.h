/* Who listens to which channels, and the delivery of messages to them. */
#pragma once

#include "engine/clients/registry.h"

enum topic_kind { TOPIC_CHANNEL, TOPIC_PATTERN, TOPIC_SHARD, TOPIC_KINDS };

struct pubsub {
    struct registry kinds[TOPIC_KINDS];
    size_t client_count;
    struct buffer channel, message; /* room for building an event */
};

struct subscriber {
    size_t total;
    struct interests kinds[TOPIC_KINDS];
};

void pubsub_init(struct pubsub *pubsub, struct chance *chance);
void pubsub_free(struct pubsub *pubsub);

/* Joining twice, or leaving what was not joined, does nothing. */
void pubsub_join(struct client *client, enum topic_kind kind, struct bytes name);
void pubsub_leave(struct client *client, enum topic_kind kind, struct bytes name);
void pubsub_leave_all(struct client *client);

/* `kind` is TOPIC_CHANNEL, which patterns hear too, or TOPIC_SHARD. Returns the deliveries. */
size_t pubsub_publish(struct pubsub *pubsub, enum topic_kind kind, struct bytes channel,
                      struct bytes message);
