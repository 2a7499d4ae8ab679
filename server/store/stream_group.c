#include "store/stream_group.h"

#include "base/memory.h"
#include "base/number.h"
#include "store/placement.h"

#include <assert.h>

enum { FREED_A_STEP = 256, SAMPLED_GROUPS = 16 };

/* A command may touch thousands of pending entries, and one record serves for them all. */
static void annotate(const struct key *key)
{
    const struct changes *changes = &key->db->store->changes;
    const struct change *last = changes->count ? &changes->list[changes->count - 1] : NULL;
    if (!last || last->kind != KEY_ANNOTATED || !bytes_equal(change_key(last), key->name))
        record_as(key, KEY_ANNOTATED, NULL);
}

static int name_order(const void *key, const struct avl_node *node)
{
    return bytes_compare(*(const struct bytes *)key, AVL_ITEM(node, struct named, node)->name);
}

static int id_order(const void *key, const struct pending *pending)
{
    stream_id id = *(const stream_id *)key;
    return (id > pending->id) - (id < pending->id);
}

static int group_order(const void *key, const struct avl_node *node)
{
    return id_order(key, AVL_ITEM(node, struct pending, in_group));
}

static int consumer_order(const void *key, const struct avl_node *node)
{
    return id_order(key, AVL_ITEM(node, struct pending, in_consumer));
}

static int age_order(const void *key, const struct avl_node *node)
{
    return *(const uint64_t *)key < AVL_ITEM(node, struct pending, by_age)->delivered_at ? -1 : 1;
}

static struct avl_node *node_after(const struct avl *tree, const struct avl_node *previous)
{
    return previous ? avl_next(previous, BACK) : tree->ends[FRONT];
}

/* Adds a zeroed item of `size` bytes, which starts with a `struct named`. */
static void *add_named(struct avl *tree, size_t size, struct bytes name)
{
    struct named *named = mem_zalloc(size + name.len);
    named->name = (struct bytes){memcpy((char *)named + size, name.data, name.len), name.len};
    avl_insert(tree, &named->node, &name, name_order);
    return named;
}

struct group *group_find(const struct stream *stream, struct bytes name)
{
    return (struct group *)avl_find(&stream->groups, &name, name_order);
}

struct group *group_after(const struct stream *stream, const struct group *previous)
{
    return (struct group *)node_after(&stream->groups, (const struct avl_node *)previous);
}

struct consumer *consumer_find(const struct group *group, struct bytes name)
{
    return (struct consumer *)avl_find(&group->consumers, &name, name_order);
}

struct consumer *consumer_after(const struct group *group, const struct consumer *previous)
{
    return (struct consumer *)node_after(&group->consumers, (const struct avl_node *)previous);
}

static struct pending *in_group(const struct avl_node *node)
{
    return AVL_ITEM(node, struct pending, in_group);
}

static struct pending *seek_own(const struct consumer *consumer, stream_id id, enum end end)
{
    return AVL_ITEM(avl_seek(&consumer->pending, &id, consumer_order, end), struct pending,
                    in_consumer);
}

/* The nearest towards `end` that is not abandoned. Past a long run it asks the consumers. */
static struct pending *skip_abandoned(struct pending *pending, enum end end)
{
    for (size_t skipped = 0; pending && pending->consumer->has_departed; skipped++) {
        const struct group *group = pending->consumer->group;
        if (skipped < group->consumers.count) {
            pending = in_group(avl_next(&pending->in_group, end));
            continue;
        }
        struct pending *nearest = NULL;
        for (const struct consumer *consumer = NULL;
             (consumer = consumer_after(group, consumer));) {
            struct pending *own = seek_own(consumer, pending->id, end);
            if (own && (!nearest || (own->id < nearest->id) == (end == BACK)))
                nearest = own;
        }
        return nearest;
    }
    return pending;
}

struct pending *pending_find(const struct group *group, stream_id id)
{
    struct pending *pending = in_group(avl_find(&group->pending, &id, group_order));
    return pending && group->abandoned && pending->consumer->has_departed ? NULL : pending;
}

struct pending *pending_seek(const struct group *group, const struct consumer *consumer,
                             stream_id id)
{
    if (consumer)
        return seek_own(consumer, id, BACK);
    return skip_abandoned(in_group(avl_seek(&group->pending, &id, group_order, BACK)), BACK);
}

struct pending *pending_after(const struct pending *previous, const struct consumer *consumer)
{
    if (consumer)
        return AVL_ITEM(avl_next(&previous->in_consumer, BACK), struct pending, in_consumer);
    return skip_abandoned(in_group(avl_next(&previous->in_group, BACK)), BACK);
}

struct pending *pending_at_end(const struct group *group, enum end end)
{
    return skip_abandoned(in_group(group->pending.ends[end]), other_end(end));
}

struct pending *pending_younger(const struct group *group, const struct pending *previous)
{
    struct pending *pending;
    do
        previous = pending =
            AVL_ITEM(node_after(&group->pending_by_age, previous ? &previous->by_age : NULL),
                     struct pending, by_age);
    while (pending && pending->consumer->has_departed);
    return pending;
}

static void assign(struct group *group, struct pending *pending, struct delivery delivery)
{
    assert(delivery.consumer);
    if (pending->consumer != delivery.consumer) {
        if (pending->consumer)
            avl_remove(&pending->consumer->pending, &pending->in_consumer);
        avl_insert(&delivery.consumer->pending, &pending->in_consumer, &pending->id,
                   consumer_order);
    }
    pending->consumer = delivery.consumer;
    pending->delivered_at = delivery.at;
    pending->deliveries = delivery.count;
    avl_insert(&group->pending_by_age, &pending->by_age, &delivery.at, age_order);
}

static void free_pending(struct group *group, struct pending *pending)
{
    avl_remove(&group->pending, &pending->in_group);
    avl_remove(&group->pending_by_age, &pending->by_age);
    avl_remove(&pending->consumer->pending, &pending->in_consumer);
    group->abandoned -= pending->consumer->has_departed;
    mem_free(pending);
}

static void add_pending(struct group *group, stream_id id, struct delivery delivery)
{
    struct pending *abandoned =
        group->abandoned ? in_group(avl_find(&group->pending, &id, group_order)) : NULL;
    if (abandoned)
        free_pending(group, abandoned);
    struct pending *pending = mem_alloc(sizeof *pending);
    pending->id = id;
    pending->consumer = NULL;
    avl_insert(&group->pending, &pending->in_group, &id, group_order);
    assign(group, pending, delivery);
}

void pending_add(struct key *key, struct group *group, stream_id id, struct delivery delivery)
{
    add_pending(group, id, delivery);
    annotate(key);
}

void pending_update(struct key *key, struct group *group, struct pending *pending,
                    struct delivery delivery)
{
    avl_remove(&group->pending_by_age, &pending->by_age);
    assign(group, pending, delivery);
    annotate(key);
}

void pending_remove(struct key *key, struct group *group, struct pending *pending)
{
    free_pending(group, pending);
    annotate(key);
}

static struct consumer *add_consumer(struct group *group, struct bytes name)
{
    struct consumer *consumer = add_named(&group->consumers, sizeof *consumer, name);
    consumer->group = group;
    return consumer;
}

struct consumer *consumer_greet(struct key *key, struct group *group, struct bytes name)
{
    struct consumer *consumer = consumer_find(group, name);
    if (!consumer) {
        consumer = add_consumer(group, name);
        consumer->active_at = NEVER_ACTIVE;
        record_as(key, KEY_ANNOTATED, "xgroup-createconsumer");
    }
    consumer->seen_at = key->db->store->clock;
    annotate(key);
    return consumer;
}

void consumer_note_active(struct key *key, struct consumer *consumer)
{
    consumer->active_at = key->db->store->clock;
    annotate(key);
}

static void depart(struct group *group, struct consumer *consumer)
{
    avl_remove(&group->consumers, &consumer->named.node);
    avl_append(&group->departed, &consumer->named.node);
    consumer->has_departed = true;
    group->abandoned += consumer->pending.count;
}

/* Frees the consumers that have departed, and then the group if it is destroyed. */
static bool free_some(void *remains, struct graveyard *graveyard)
{
    (void)graveyard;
    struct group *group = remains;
    for (size_t i = 0; i < FREED_A_STEP; i++) {
        struct consumer *consumer = (struct consumer *)group->departed.ends[FRONT];
        /* No tree of a destroyed group is searched again, so none is kept in shape. */
        if (group->is_destroyed && group->pending.root) {
            mem_free(in_group(avl_take_cut(&group->pending.root)));
        } else if (consumer && consumer->pending.count && !group->is_destroyed) {
            free_pending(group, seek_own(consumer, 0, BACK));
        } else if (consumer) {
            avl_remove(&group->departed, &consumer->named.node);
            mem_free(consumer);
        } else if (!group->is_destroyed) {
            group->has_grave = false;
            return true;
        } else if (group->consumers.count) {
            depart(group, consumer_after(group, NULL));
        } else {
            mem_free(group);
            return true;
        }
    }
    return false;
}

static void start_freeing(struct group *group, struct graveyard *graveyard)
{
    if (group->has_grave || free_some(group, graveyard))
        return;
    group->has_grave = true;
    graveyard_add(graveyard, group, free_some);
}

void consumer_delete(struct key *key, struct group *group, struct consumer *consumer)
{
    depart(group, consumer);
    start_freeing(group, &key->db->store->graveyard);
    record(key, KEY_ANNOTATED);
}

/* How many entries were ever added up to `id`, where the stream's ends tell that. */
static int64_t entries_up_to(const struct stream *stream, stream_id id)
{
    int64_t added = (int64_t)stream->entries_added;
    if (!added || id == stream->last_id || (!stream->length && id < stream->last_id))
        return added;
    stream_id first = stream_end_id(stream, FRONT), deleted = stream->max_deleted_id;
    if (id > stream->last_id || id > first || (id && id < deleted) || deleted >= first)
        return UNKNOWN_COUNT;
    return added - (int64_t)stream->length + (id == first);
}

/* Whether its count of entries read stays right as it reads on. */
static bool is_counting(const struct stream *stream, const struct group *group)
{
    return group->entries_read != UNKNOWN_COUNT &&
           (!stream->max_deleted_id || stream->max_deleted_id < group->last_id);
}

int64_t group_lag(const struct stream *stream, const struct group *group)
{
    stream_id first = stream_end_id(stream, FRONT);
    if (!stream->length || (group->last_id < first && stream->max_deleted_id < first))
        return (int64_t)stream->length;
    int64_t read =
        is_counting(stream, group) ? group->entries_read : entries_up_to(stream, group->last_id);
    int64_t added = (int64_t)stream->entries_added;
    return read == UNKNOWN_COUNT || read > added ? UNKNOWN_COUNT : added - read;
}

void group_advance(struct key *key, struct group *group, stream_id id)
{
    const struct stream *stream = stream_of(key);
    if (is_counting(stream, group) && id != stream_end_id(stream, FRONT))
        group->entries_read += group->entries_read < INT64_MAX;
    else
        group->entries_read = entries_up_to(stream, id);
    group->last_id = id;
    annotate(key);
}

void group_set_position(struct key *key, struct group *group, stream_id last_id,
                        int64_t entries_read)
{
    group->last_id = last_id;
    group->entries_read = entries_read;
    record(key, KEY_ANNOTATED);
}

void group_create(struct key *key, struct bytes name, stream_id last_id, int64_t entries_read)
{
    struct group *group = add_named(&stream_create(key)->groups, sizeof *group, name);
    group_set_position(key, group, last_id, entries_read);
}

static void release(struct stream *stream, struct group *group, struct graveyard *graveyard)
{
    avl_remove(&stream->groups, &group->named.node);
    group->is_destroyed = true;
    start_freeing(group, graveyard);
}

void group_destroy(struct key *key, struct group *group)
{
    release(entry_pointer(key->entry), group, &key->db->store->graveyard);
    record(key, KEY_ANNOTATED);
}

bool groups_release_one(struct stream *stream, struct graveyard *graveyard)
{
    if (stream->groups.count)
        release(stream, group_after(stream, NULL), graveyard);
    return !stream->groups.count;
}

enum awaited groups_await(const struct stream *stream, stream_id id)
{
    for (const struct group *group = NULL; (group = group_after(stream, group));) {
        if (group->last_id < id)
            return AWAITED_FROM_HERE;
        if (pending_find(group, id))
            return AWAITED;
    }
    return NOT_AWAITED;
}

void groups_forget(struct stream *stream, stream_id id)
{
    for (struct group *group = NULL; (group = group_after(stream, group));) {
        struct pending *pending = pending_find(group, id);
        if (pending)
            free_pending(group, pending);
    }
}

static void clone_group(const struct group *group, struct group *copy)
{
    copy->last_id = group->last_id;
    copy->entries_read = group->entries_read;
    for (const struct consumer *consumer = NULL; (consumer = consumer_after(group, consumer));) {
        struct consumer *twin = add_consumer(copy, consumer->named.name);
        twin->seen_at = consumer->seen_at;
        twin->active_at = consumer->active_at;
    }
    for (const struct pending *pending = NULL; (pending = pending_younger(group, pending));)
        add_pending(copy, pending->id,
                    (struct delivery){consumer_find(copy, pending->consumer->named.name),
                                      pending->delivered_at, pending->deliveries});
}

void groups_clone(const struct stream *from, struct stream *to)
{
    for (const struct group *group = NULL; (group = group_after(from, group));)
        clone_group(group, add_named(&to->groups, sizeof *group, group->named.name));
}

size_t groups_memory(const struct stream *stream)
{
    size_t sampled = 0, bytes = 0;
    for (const struct group *group = NULL;
         sampled < SAMPLED_GROUPS && (group = group_after(stream, group)); sampled++)
        bytes += sizeof *group + group->named.name.len +
                 group->consumers.count * sizeof(struct consumer) +
                 group_pending_count(group) * sizeof(struct pending);
    return bytes * stream->groups.count / max_u64(sampled, 1);
}
