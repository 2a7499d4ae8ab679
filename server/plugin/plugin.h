/* The state that the files of this folder share. "Plugin" is the server's side of a module. */
#pragma once

#include "engine/requests/call.h"
#include "plugin/ebuckets_module.h"
#include "store/observer.h"

enum { PLUGINS_MAX = 64, NESTING_MAX = 16 };

struct plugin {
    struct ebm api; /* first, so that a module's `eb` leads here */
    struct plugins *all;
    const struct ebm_module *module;
    struct module_listing listing;
    struct family family;
    struct command *rows;
    struct bytes *words; /* its path and arguments */
    bool has_started;
    uint8_t place; /* in the list */
    uint64_t complained_us;
};

/* What a callback may do to the data. */
enum access { MAY_NOTHING, MAY_READ, MAY_QUEUE, MAY_WRITE };

LIST_HEAD(held_replies, held_reply);

/* A command's reply, or its wait, as far as the module has given it. */
struct answer {
    size_t owed; /* how many more replies complete it */
    bool has_excess;
    bool waits, has_signal;
    struct bytes signal;
    uint64_t timeout_ms;
};

/* One running callback. */
struct frame {
    struct plugin *plugin;
    enum access access;
    struct db *db;
    struct call *call; /* if it is a command */
    struct answer answer;
    const struct expiration *expiration; /* if it is a notice */
    struct held_replies replies;
    struct frame *outer;
    struct module_callback interrupted;
};

enum known_role { ROLE_UNTOLD, ROLE_PRIMARY, ROLE_REPLICA };

struct plugins {
    struct modules hooks; /* first, so that engine->modules leads here */
    struct engine *engine;
    struct plugin *list[PLUGINS_MAX];
    size_t count;
    const struct family **families; /* the built-in ones, then the modules' */

    struct frame *frame;
    struct client client; /* runs what modules call */
    unsigned call_depth;
    struct held_replies kept;
    uint64_t signals_sent;

    struct expiry_observer observer;
    struct writer queue;  /* the commands that notices have called */
    unsigned queue_round; /* queued commands can cause notices in their turn */

    struct table items;
    ebuckets *item_index;
    struct buffer item_name;   /* scratch */
    uint64_t earliest_allowed; /* for a new item's deadline */

    bool told_of_data;
    uint64_t load_told; /* when the load that they were told of began */
    enum known_role role;
};

static inline struct plugin *plugin_of(struct ebm *eb)
{
    return (struct plugin *)eb;
}

static inline struct plugins *plugins_of(const struct engine *engine)
{
    return (struct plugins *)engine->modules;
}

static inline struct frame *frame_of(struct ebm *eb)
{
    return plugin_of(eb)->all->frame;
}

static inline struct bytes bytes_of_text(struct ebm_text text)
{
    return (struct bytes){text.len ? text.data : "", text.len};
}

static inline struct ebm_text text_of(struct bytes bytes)
{
    return (struct ebm_text){bytes.data, bytes.len};
}

_Static_assert(sizeof(struct ebm_text) == sizeof(struct bytes) &&
                   offsetof(struct ebm_text, len) == offsetof(struct bytes, len),
               "words reach a module without a copy");
_Static_assert((int)EBM_STRING == TYPE_STRING && (int)EBM_HASH == TYPE_HASH &&
                   (int)EBM_SET == TYPE_SET && (int)EBM_ZSET == TYPE_ZSET &&
                   (int)EBM_LIST == TYPE_LIST && (int)EBM_STREAM == TYPE_STREAM &&
                   (int)EBM_LOG_DEBUG == LOG_DEBUG && (int)EBM_LOG_WARNING == LOG_WARNING,
               "and so do types and log levels");
