/* What the rest of the server needs to know about each type of value. */
#pragma once

#include "ds/bookmark.h"
#include "ds/entry.h"

struct graveyard;

enum type { TYPE_NONE, TYPE_STRING, TYPE_HASH, TYPE_SET, TYPE_ZSET, TYPE_LIST, TYPE_STREAM };

/* For the structure that a `large` entry points to. */
struct large_value_ops {
    void *(*clone)(const void *value);
    /* Frees it, handing whatever would take long to the graveyard. */
    void (*release)(void *value, struct graveyard *graveyard);
    /* In bounded time, so it may be an estimate. */
    size_t (*memory)(const void *value);
    /* Takes a step of compaction, which may move the structure. Returns true after the last. */
    bool (*compact)(void **value, struct bookmark *bookmark);
};

struct value_type {
    const char *name;
    char event_class;
    const char *small_encoding, *large_encoding; /* Redis's names for the nearest of its forms */
    const struct large_value_ops *large;
    struct {
        const char *deleted, *expired, *timed, *persisted;
    } member_events;
};

extern const struct value_type value_types[];

/* Whether it is held in the container of members.h. */
static inline bool type_has_members(enum type type)
{
    return type >= TYPE_HASH && type <= TYPE_ZSET;
}

static inline const char *type_name(enum type type)
{
    return value_types[type].name;
}
