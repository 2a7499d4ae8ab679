#include "engine/clients/registry.h"

#include "base/memory.h"
#include "ds/map.h"

void registry_init(struct registry *registry, struct chance *chance)
{
    *registry = (struct registry){0};
    table_init(&registry->by_name, chance);
    table_init(&registry->pairs, chance);
    TAILQ_INIT(&registry->topics);
}

void registry_free(struct registry *registry)
{
    buffer_free(&registry->key_name);
}

/* An interest's name among the pairs is its first two fields. */
static struct bytes identity(const struct interest *interest)
{
    return (struct bytes){(const char *)interest, offsetof(struct interest, topic_link)};
}

struct topic *registry_topic(const struct registry *registry, struct bytes name)
{
    return map_get(&registry->by_name, name);
}

static struct interest *find_pair(const struct registry *registry, struct client *client,
                                  struct topic *topic)
{
    struct interest wanted = {.client = client, .topic = topic};
    return topic ? map_get(&registry->pairs, identity(&wanted)) : NULL;
}

struct interest *registry_interest(const struct registry *registry, struct client *client,
                                   struct bytes name)
{
    return find_pair(registry, client, registry_topic(registry, name));
}

static struct topic *add_topic(struct registry *registry, struct bytes name)
{
    struct topic *topic = mem_alloc(sizeof *topic);
    *topic = (struct topic){.name = map_add(&registry->by_name, name, topic)};
    TAILQ_INIT(&topic->interests);
    TAILQ_INSERT_TAIL(&registry->topics, topic, link);
    return topic;
}

struct interest *registry_join(struct registry *registry, struct client *client,
                               struct interests *own, struct bytes name)
{
    struct topic *topic = registry_topic(registry, name);
    struct interest *interest = find_pair(registry, client, topic);
    if (interest)
        return interest;
    if (!topic)
        topic = add_topic(registry, name);
    if (!own->count)
        TAILQ_INIT(&own->list);

    interest = mem_alloc(sizeof *interest);
    *interest = (struct interest){.client = client, .topic = topic};
    map_add(&registry->pairs, identity(interest), interest);
    TAILQ_INSERT_TAIL(&topic->interests, interest, topic_link);
    TAILQ_INSERT_TAIL(&own->list, interest, client_link);
    topic->count++;
    registry->client_count += !own->count++;
    return interest;
}

void registry_move_behind(struct interest *interest, struct interest *ahead)
{
    TAILQ_REMOVE(&interest->topic->interests, interest, topic_link);
    TAILQ_INSERT_AFTER(&interest->topic->interests, ahead, interest, topic_link);
}

void registry_leave(struct registry *registry, struct interests *own, struct interest *interest)
{
    struct topic *topic = interest->topic;
    map_remove(&registry->pairs, identity(interest));
    TAILQ_REMOVE(&topic->interests, interest, topic_link);
    TAILQ_REMOVE(&own->list, interest, client_link);
    mem_free(interest);
    registry->client_count -= !--own->count;
    if (--topic->count)
        return;
    TAILQ_REMOVE(&registry->topics, topic, link);
    map_remove(&registry->by_name, topic->name);
    mem_free(topic);
}

void registry_leave_all(struct registry *registry, struct interests *own)
{
    for (struct interest *interest = TAILQ_FIRST(&own->list), *next; interest; interest = next) {
        next = TAILQ_NEXT(interest, client_link);
        registry_leave(registry, own, interest);
    }
}

struct bytes registry_key_name(struct registry *registry, uint32_t db, struct bytes key)
{
    buffer_clear(&registry->key_name);
    buffer_append(&registry->key_name, (struct bytes){(const char *)&db, sizeof db});
    buffer_append(&registry->key_name, key);
    return buffer_bytes(&registry->key_name);
}

struct bytes registry_split_key_name(struct bytes name, uint32_t *db)
{
    memcpy(db, name.data, sizeof *db);
    return bytes_from(name, sizeof *db);
}
