/* The record of what a command or a step of expiry did. The store's mutators write it and the
 * engine's commit reads it, so no handler announces anything. */
#pragma once

#include "base/buffer.h"

enum change_kind {
    DB_REPLACED, /* flushed or swapped; it has no key */
    KEY_MISSED,
    KEY_CREATED,
    KEY_WRITTEN,
    KEY_ANNOTATED, /* written in a way that spoils no WATCH, as a stream's groups are */
    KEY_OVERWRITTEN,
    KEY_RETYPED,
    KEY_DELETED,
    KEY_EXPIRED,
    KEY_EVICTED,
    KEY_TIMED,
    KEY_PERSISTED,
    KEY_RENAMED_FROM,
    KEY_RENAMED_TO,
    KEY_MOVED_FROM,
    KEY_MOVED_TO,
    KEY_COPIED_TO,
    KEY_RESTORED,
    MEMBERS_WRITTEN,
    MEMBERS_REMOVED,
    MEMBERS_DELETED, /* by a deadline that had come */
    MEMBERS_EXPIRED,
    MEMBERS_TIMED,
    MEMBERS_PERSISTED,
};

#define KIND(kind) ((uint32_t)1 << (kind))
#define EVERY_KIND UINT32_MAX
#define MEMBER_KINDS (EVERY_KIND << MEMBERS_WRITTEN)
/* What goes with no request asking for it. */
#define REMOVAL_KINDS (KIND(KEY_EXPIRED) | KIND(KEY_EVICTED) | KIND(MEMBERS_EXPIRED))

struct change {
    enum change_kind kind;
    uint8_t type;
    uint32_t db;
    const char *label;
    size_t key_len;
    struct buffer names; /* the key, then each member behind its length */
    size_t member_count;
};

struct changes {
    uint32_t wanted;   /* the kinds to record: those that somebody listens for */
    uint64_t made;     /* ever, recorded or not: see change_counts */
    uint64_t expiries; /* since the server started */
    /* What the command calls its writes, such as "incrby"; NULL if they are not announced. */
    const char *label;
    struct change *list;
    size_t count, capacity;
};

void changes_add(struct changes *changes, enum change_kind kind, uint8_t type, uint32_t db,
                 struct bytes key);
/* Members of one key that change alike share one change. */
void changes_add_member(struct changes *changes, enum change_kind kind, uint8_t type, uint32_t db,
                        struct bytes key, struct bytes member);
void changes_clear(struct changes *changes);
void changes_free(struct changes *changes);

/* Whether a snapshot is the staler for it. A snapshot has the deadlines, so expiry does not count,
 * and nor does what only ever comes with another change. */
static inline bool change_counts(enum change_kind kind)
{
    return kind != KEY_MISSED && kind != KEY_EXPIRED && kind != MEMBERS_EXPIRED &&
           kind != KEY_CREATED && kind != KEY_OVERWRITTEN && kind != KEY_RETYPED &&
           kind != KEY_RENAMED_FROM && kind != KEY_MOVED_FROM;
}

static inline void changes_count(struct changes *changes, enum change_kind kind)
{
    changes->made += change_counts(kind);
    changes->expiries += kind == KEY_EXPIRED || kind == MEMBERS_EXPIRED;
}

static inline bool change_is_expiry(const struct change *change)
{
    return change->kind == KEY_EXPIRED || change->kind == MEMBERS_EXPIRED;
}

struct bytes change_key(const struct change *change);
/* Steps through a change's members; `*offset` starts at 0. */
bool change_next_member(const struct change *change, size_t *offset, struct bytes *member);
