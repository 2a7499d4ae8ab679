/* Client-side caching: tells a client when a key that it has read, or any key under a prefix that
 * it named, changes or expires. */
#pragma once

#include "engine/clients/registry.h"
#include "store/changes.h"

struct call;
struct engine;

enum tracking_mode {
    TRACK_ON = 1 << 0,
    TRACK_BROADCAST = 1 << 1,
    TRACK_OPT_IN = 1 << 2,
    TRACK_OPT_OUT = 1 << 3,
    TRACK_NO_LOOP = 1 << 4,
    TRACK_EXCEPTION = 1 << 5, /* CLIENT CACHING has spoken for the next command */
    TRACK_BROKEN = 1 << 6,    /* the client to redirect to is gone */
};

struct tracker {
    unsigned mode;
    uint64_t redirect; /* a client's id, or 0 */
    struct interests prefixes;
};

/* The client that is told instead: 0 for none, or -1 if there is no tracking. */
static inline int64_t tracker_redirect(const struct tracker *tracker)
{
    return tracker->mode ? (int64_t)tracker->redirect : -1;
}

/* For one client. Every write is checked against every prefix. */
enum { TRACKED_PREFIXES_MAX = 1024 };

struct tracking {
    /* Each key's value is the sorted ids of its readers, so a client that leaves costs nothing. */
    struct table keys;
    struct registry prefixes;
    size_t client_count;
};

void tracking_init(struct tracking *tracking, struct chance *chance);
/* A client that is tracking already changes its mode. */
void tracking_start(struct client *client, unsigned mode, uint64_t redirect);
void tracking_add_prefix(struct client *client, struct bytes prefix);
void tracking_stop(struct client *client);

/* Notes the keys of a read by `client`, or by its script. */
void tracking_remember(struct client *client, const struct call *call);
void tracking_follow(struct engine *engine, const struct change *change);
