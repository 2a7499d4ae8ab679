/* Modules for ebuckets-server. A module is a shared object that defines `ebuckets_module`, and it
 * links against nothing: the server's functions come in the `struct ebm` that each callback gets.
 *
 * Threads   Callbacks run on the server's one thread, and every client waits meanwhile. Use `eb`
 *           only inside a callback.
 * Time      is Unix milliseconds, and stands still during a callback. A thing is due once the
 *           clock has passed its deadline.
 * Memory    What the server passes or returns lasts until the callback returns. What you pass is
 *           copied, except for `ebuckets_module` and the item kinds, which must be static.
 * Data      changes only through `call`. The log and the replicas get the effects of one callback
 *           as one atomic unit of ordinary commands, so they never need the module. */
#ifndef EBUCKETS_MODULE_H
#define EBUCKETS_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Goes up with every change that a built module could notice. */
#define EBM_ABI 1

struct ebm;

/* Any bytes, with no terminator. */
struct ebm_text {
    const char *data;
    size_t len;
};

#define EBM_TEXT(literal) ((struct ebm_text){"" literal, sizeof(literal) - 1})

enum ebm_type { EBM_ANY_TYPE, EBM_STRING, EBM_HASH, EBM_SET, EBM_ZSET, EBM_LIST, EBM_STREAM };

/* ---- Commands ---- */

enum {
    EBM_WRITES = 1,    /* without this a command may only read, and so runs on replicas too */
    EBM_GROWS = 2,     /* it writes, and is refused while memory is full */
    EBM_FAST = 4,      /* it takes a microsecond or so */
    EBM_BLOCKS = 8,    /* it may call `wait` */
    EBM_NO_SCRIPT = 16 /* scripts and modules may not call it */
};

struct ebm_request {
    const struct ebm_text *words; /* the command's name comes first */
    size_t count;
    bool was_woken; /* it runs again after `wait` */
};

struct ebm_command {
    const char *name; /* letters, digits and ._- */
    /* It must give exactly one reply, or wait. Nothing is rolled back, so check, then write. */
    void (*run)(struct ebm *eb, const struct ebm_request *request);
    int arity; /* in words, the name included; negative for "at least" */
    unsigned flags;
    struct {
        int first, last, step; /* words; all 0 for no keys; a negative `last` is from the end */
        enum ebm_type type;    /* a key of another type gives WRONGTYPE, and `run` is not called */
    } keys;
    const char *syntax, *summary; /* for COMMAND DOCS, and optional: "key [PX ms:int] member..." */
};

/* What a called command answered, in the forms of RESP2. */
struct ebm_reply {
    enum { EBM_NULL, EBM_INTEGER, EBM_BULK, EBM_STATUS, EBM_ERROR, EBM_ARRAY } type;
    int64_t integer;
    struct ebm_text text; /* of a bulk, status or error; this one has a terminator too */
    const struct ebm_reply *elements;
    size_t count;
};

/* ---- Expiry ---- */

struct ebm_expiry {
    uint32_t db;
    enum ebm_type type;
    uint64_t deadline;
    struct ebm_text key;
    struct ebm_text member; /* its data is NULL if the whole key goes */
    struct ebm_text value;  /* a string, a field's value or a score; otherwise its data is NULL */
};

/* Something of your own that falls due. Its kind, database and name identify it. Items live only
 * in the memory of a primary: keep what they stand for in keys, and rebuild them at EBM_PRIMARY. */
struct ebm_item {
    uint32_t db;
    uint64_t deadline;
    struct ebm_text name, value;
};

struct ebm_item_kind {
    /* The item is already unscheduled, and its database is selected. Whatever this schedules comes
     * after it: an earlier deadline is raised to one millisecond past its own. */
    void (*on_due)(struct ebm *eb, const struct ebm_item *item);
};

enum ebm_event {
    EBM_LOADED,  /* all the data has been loaded or replaced, and there are no items; may read */
    EBM_PRIMARY, /* after EBM_LOADED on a primary, and on promotion; may write and set items */
    EBM_REPLICA  /* after EBM_LOADED on a replica, and on demotion, which drops all items */
};

/* ---- The server ---- */

enum ebm_level { EBM_LOG_DEBUG, EBM_LOG_VERBOSE, EBM_LOG_NOTICE, EBM_LOG_WARNING };

#define EBM_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

struct ebm {
    void *state; /* yours */
    uint32_t database_count;

    /* Runs a command, and never returns NULL. `pattern` is split at blanks, each ? in it takes the
     * next of `words`, and the rest of those follow. It takes what a script may call, does not
     * block, and nests at most 16 deep. SELECT lasts until the callback returns. */
    const struct ebm_reply *(*call)(struct ebm *eb, const char *pattern,
                                    const struct ebm_text *words, size_t count);
    /* For a whole reply, not an element. One that is kept lasts until it is released; any other
     * may be released early, as a long loop should. To release NULL does nothing. */
    void (*keep)(struct ebm *eb, const struct ebm_reply *reply);
    void (*release)(struct ebm *eb, const struct ebm_reply *reply);

    /* For commands. An array's elements are the `count` replies that follow. */
    void (*reply_null)(struct ebm *eb);
    void (*reply_integer)(struct ebm *eb, int64_t value);
    void (*reply_bulk)(struct ebm *eb, struct ebm_text text);
    void (*reply_status)(struct ebm *eb, const char *text);
    void (*reply_error)(struct ebm *eb, const char *format, ...) EBM_PRINTF(2); /* "ERR why" */
    void (*reply_array)(struct ebm *eb, size_t count);
    void (*reply_map)(struct ebm *eb, size_t pairs);
    void (*reply_with)(struct ebm *eb, const struct ebm_reply *reply);

    /* In place of a reply: runs the command again when `signal` is sent in this database or, if
     * that is NULL, when one of its keys changes. The reply is null after `timeout_ms` (0 for
     * never), and at once in a transaction, script or call. A woken command may wait again, for the
     * same thing and until the same time, unless it has just written or sent a signal. */
    void (*wait)(struct ebm *eb, const struct ebm_text *signal, uint64_t timeout_ms);

    /* These three return false, and do nothing, in a callback that may not write. */
    bool (*signal)(struct ebm *eb, struct ebm_text signal);
    /* Schedules an item in this database, replacing any of the same kind and name. Also false for
     * a deadline from 2^52 up. */
    bool (*set_item)(struct ebm *eb, const struct ebm_item_kind *kind, struct ebm_text name,
                     uint64_t deadline, struct ebm_text value);
    /* Also false if there was none. */
    bool (*cancel_item)(struct ebm *eb, const struct ebm_item_kind *kind, struct ebm_text name);

    /* In on_expiry: the names and values that an expiry route would add to its stream, which for a
     * whole collection include its size and contents. Elsewhere an error. */
    const struct ebm_reply *(*describe_expiry)(struct ebm *eb);

    uint64_t (*now)(struct ebm *eb);
    struct ebm_text (*number)(struct ebm *eb, int64_t value);
    bool (*to_integer)(struct ebm_text text, int64_t *value);
    /* Whether `text` spells the lower-case `keyword`, in any letter case. */
    bool (*is)(struct ebm_text text, const char *keyword);
    void (*log)(struct ebm *eb, enum ebm_level level, const char *format, ...) EBM_PRINTF(3);
};

/* As in EBM_CALL(eb, "SET ? ? PX ?", key, value, eb->number(eb, 500)). */
#define EBM_CALL(eb, pattern, ...)                                                                 \
    (eb)->call(eb, pattern, (const struct ebm_text[]){__VA_ARGS__},                                \
               sizeof((const struct ebm_text[]){__VA_ARGS__}) / sizeof(struct ebm_text))

/* ---- The module. All but `abi` and `name` is optional. ---- */

struct ebm_module {
    uint32_t abi;     /* EBM_ABI */
    uint32_t version; /* your own, for MODULE LIST */
    const char *name; /* letters, digits and ._- */

    /* Before any data is loaded, with the words after the file's name, which last until `stop`.
     * Returns NULL, or why the server must not start. Neither of these can call commands. */
    const char *(*start)(struct ebm *eb, const struct ebm_text *args, size_t count);
    void (*stop)(struct ebm *eb);

    const struct ebm_command *commands; /* ends with one that has no name */

    /* On a primary, just before a key or member goes, which may be inside a `call` of your own.
     * Here `call` only queues its command, and answers QUEUED. The queue runs when the request or
     * the step of expiry ends, before any other, and in the same atomic unit as the removal. */
    void (*on_expiry)(struct ebm *eb, const struct ebm_expiry *expiry);
    void (*on_event)(struct ebm *eb, enum ebm_event event);
};

extern __attribute__((visibility("default"))) const struct ebm_module ebuckets_module;

#ifdef __cplusplus
}
#endif

#endif
