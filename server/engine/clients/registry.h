/* Which clients wait on which names, and the reverse: for channels, watched keys, blocking keys
 * and tracked prefixes. Both directions keep the order of joining. */
#pragma once

#include "base/buffer.h"
#include "ds/table.h"

#include <sys/queue.h>

struct client;

TAILQ_HEAD(interest_list, interest);

/* A name that has at least one client. */
struct topic {
    struct bytes name;
    size_t count;
    struct interest_list interests;
    TAILQ_ENTRY(topic) link;
};

struct interest {
    struct client *client;
    struct topic *topic;
    TAILQ_ENTRY(interest) topic_link, client_link;
    bool mark; /* the user's; starts false */
};

/* One client's side of one registry. */
struct interests {
    size_t count;
    struct interest_list list;
};

struct registry {
    struct table by_name;
    struct table pairs; /* the interests, by client and topic */
    TAILQ_HEAD(, topic) topics;
    size_t client_count;
    struct buffer key_name;
};

void registry_init(struct registry *registry, struct chance *chance);
void registry_free(struct registry *registry);

/* Each of these two gives NULL if there is none. */
struct topic *registry_topic(const struct registry *registry, struct bytes name);
struct interest *registry_interest(const struct registry *registry, struct client *client,
                                   struct bytes name);

/* `own` may start as all zeroes. Joining twice gives the first interest again. */
struct interest *registry_join(struct registry *registry, struct client *client,
                               struct interests *own, struct bytes name);
/* Both are of one topic. */
void registry_move_behind(struct interest *interest, struct interest *ahead);
void registry_leave(struct registry *registry, struct interests *own, struct interest *interest);
void registry_leave_all(struct registry *registry, struct interests *own);

/* A key's name in a registry has its database in front. It lasts until the next such call. */
struct bytes registry_key_name(struct registry *registry, uint32_t db, struct bytes key);
struct bytes registry_split_key_name(struct bytes name, uint32_t *db);
