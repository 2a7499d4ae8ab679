/* A stream's consumer groups. A function that takes the key writes, and records KEY_ANNOTATED. */
#pragma once

#include "store/stream.h"

enum { UNKNOWN_COUNT = -1 };
#define NEVER_ACTIVE UINT64_MAX

struct named {
    struct avl_node node;
    struct bytes name;
};

struct group {
    struct named named;
    int64_t entries_read; /* up to last_id, or UNKNOWN_COUNT */
    stream_id last_id;    /* delivered */
    struct avl consumers, pending, pending_by_age;
    /* Deleted consumers whose pending entries are still being freed. Those entries are abandoned:
     * they are in the trees above, and the functions below pass over them. */
    struct avl departed;
    size_t abandoned;
    bool is_destroyed, has_grave;
};

struct consumer {
    struct named named;
    struct group *group;
    uint64_t seen_at, active_at; /* Unix ms of the last attempt, and of the last success */
    struct avl pending;
    bool has_departed;
};

/* An entry that was delivered and not yet acknowledged. The stream may have lost it since. */
struct pending {
    stream_id id;
    struct avl_node in_group, in_consumer, by_age;
    struct consumer *consumer;
    uint64_t delivered_at, deliveries;
};

/* Each of these gives NULL if there is none. Groups and consumers come in the order of their
 * names, from the first if `previous` is NULL. */
struct group *group_find(const struct stream *stream, struct bytes name);
struct group *group_after(const struct stream *stream, const struct group *previous);
struct consumer *consumer_find(const struct group *group, struct bytes name);
struct consumer *consumer_after(const struct group *group, const struct consumer *previous);
struct pending *pending_find(const struct group *group, stream_id id);
/* In the order of IDs, among a consumer's or, if that is NULL, all the group's. */
struct pending *pending_seek(const struct group *group, const struct consumer *consumer,
                             stream_id id);
struct pending *pending_after(const struct pending *previous, const struct consumer *consumer);
/* The lowest ID of the group, or the highest. */
struct pending *pending_at_end(const struct group *group, enum end end);
/* From the longest idle. */
struct pending *pending_younger(const struct group *group, const struct pending *previous);

static inline size_t group_pending_count(const struct group *group)
{
    return group->pending.count - group->abandoned;
}

static inline uint64_t ms_since(uint64_t then, uint64_t now)
{
    return now > then ? now - then : 0;
}

/* How many entries the group has yet to be given, or UNKNOWN_COUNT if deletions hide that. */
int64_t group_lag(const struct stream *stream, const struct group *group);

/* The name must be new. Creates the stream if need be. */
void group_create(struct key *key, struct bytes name, stream_id last_id, int64_t entries_read);
void group_destroy(struct key *key, struct group *group);
void group_set_position(struct key *key, struct group *group, stream_id last_id,
                        int64_t entries_read);
/* Moves the position on to the next entry, which has this ID. */
void group_advance(struct key *key, struct group *group, stream_id id);

/* Finds or creates it, and notes that it was seen. */
struct consumer *consumer_greet(struct key *key, struct group *group, struct bytes name);
void consumer_note_active(struct key *key, struct consumer *consumer);
void consumer_delete(struct key *key, struct group *group, struct consumer *consumer);

struct delivery {
    struct consumer *consumer;
    uint64_t at, count;
};

void pending_add(struct key *key, struct group *group, stream_id id, struct delivery delivery);
void pending_update(struct key *key, struct group *group, struct pending *pending,
                    struct delivery delivery);
void pending_remove(struct key *key, struct group *group, struct pending *pending);

/* ---- For stream.c ---- */

/* Whether some group has yet to read or to acknowledge the entry. */
enum awaited { NOT_AWAITED, AWAITED, AWAITED_FROM_HERE /* and so is every later one */ };
enum awaited groups_await(const struct stream *stream, stream_id id);
void groups_forget(struct stream *stream, stream_id id);
void groups_clone(const struct stream *from, struct stream *to);
/* Returns true if none is left. */
bool groups_release_one(struct stream *stream, struct graveyard *graveyard);
size_t groups_memory(const struct stream *stream);
