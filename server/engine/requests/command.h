/* The command row. It drives arity, key positions, the type check, prefetch and COMMAND. */
#pragma once

#include "base/bytes.h"
#include "engine/requests/status.h"

struct call;

enum command_flag {
    /* COMMAND shows these, under Redis's names. */
    CMD_WRITE = 1 << 0,
    CMD_READ = 1 << 1,
    CMD_GROWS = 1 << 2, /* denyoom */
    CMD_ADMIN = 1 << 3,
    CMD_PUBSUB = 1 << 4,
    CMD_NO_SCRIPT = 1 << 5,
    CMD_LOADING = 1 << 6,
    CMD_STALE = 1 << 7,
    CMD_FAST = 1 << 8,
    CMD_NO_AUTH = 1 << 9,
    CMD_NO_MULTI = 1 << 10,
    CMD_ALLOW_BUSY = 1 << 11,

    CMD_BLOCKING = 1 << 12,
    CMD_SCRIPT = 1 << 13,     /* skip_monitor: it is shown before the commands that it runs */
    CMD_NO_SLOWLOG = 1 << 14, /* skip_slowlog */

    CMD_DANGEROUS = 1 << 15,
    CMD_SUBSCRIBED = 1 << 16, /* open to a RESP2 client that is subscribed */
    CMD_UNQUEUED = 1 << 17,   /* runs at once, even after MULTI */
    CMD_EXEC = 1 << 18,
    CMD_MAY_WRITE = 1 << 19, /* waits out a pause, as a write does */
    CMD_SECRET = 1 << 20,    /* may carry a password */
    CMD_NO_TOUCH = 1 << 21,  /* does not count as a use of its keys */
    CMD_BRIEF = 1 << 22,     /* as quick as CMD_FAST, though Redis does not call it so */
    CMD_TIMING = 1 << 23,    /* may move a deadline, so its place in the index is prefetched */
    CMD_NO_VALUE = 1 << 24,  /* leaves the value alone, so that is not */

    CMD_NO_ASYNC_LOADING = 1 << 29, /* only for COMMAND to show */
    CMD_DEBUG = 1 << 30,            /* only with enable-debug-command */

    CMD_NO_DATA = CMD_LOADING | CMD_STALE,
};

enum key_form {
    KEYS_IN_RANGE,      /* from `first` to `last` */
    KEYS_COUNTED,       /* as many as the word before `first` says */
    KEYS_AFTER_STREAMS, /* the first half of what follows STREAMS, which is at or after `first` */
};

/* Where the keys are among the words. */
struct key_spec {
    uint8_t first; /* 0 if there is none */
    int8_t last;   /* negative counts from the end */
    uint8_t step;
    bool opens;   /* dispatch opens the first key as call->key */
    uint8_t type; /* and refuses any type but this one; TYPE_NONE leaves that to the handler */
    uint8_t form;
    bool destination; /* word 1 is a key too, and counts as the first */
};

// clang-format off
#define KEY_AT(word, type) {word, word, 1, true, type}
#define ONE_KEY(type) KEY_AT(1, type)
#define ANY_KEY ONE_KEY(TYPE_NONE)
#define KEYS(first, last, step) {first, last, step}
#define COUNTED_KEYS(first, step) {first, 0, step, .form = KEYS_COUNTED}
#define DESTINATION_AND_COUNTED_KEYS {3, 0, 1, .form = KEYS_COUNTED, .destination = true}
#define STREAM_KEYS(first) {first, 0, 1, .form = KEYS_AFTER_STREAMS}
// clang-format on

/* How a write that changed something goes into the journal. */
enum journal_form {
    AS_SENT, /* it does the same to the same data, at any time and in Redis too */
    /* These say what has become of its keys, or DEL for one that is gone. */
    AS_STRING,   /* SET */
    AS_DEADLINE, /* PEXPIREAT or PERSIST */
    AS_VALUE,    /* RESTORE */
    AS_MEMBERS,  /* HSETEX, HPEXPIREAT, HDEL and their kin, from the record of changes */
    BY_HANDLER,
};

struct command {
    const char *name; /* lower case; "config|get" for a subcommand */
    enum status (*run)(struct call *call);
    int arity; /* in words, the name included; negative for "at least" */
    unsigned flags;
    struct key_spec keys;
    int8_t member;     /* the word that names a member to prefetch; negative counts from the end */
    uint8_t ranking;   /* an enum ranking, for that member */
    int variant;       /* for a handler that serves several rows */
    const char *event; /* what a write is announced as */
    /* The deadline that the key is likely to get, for prefetching; 0 if none. */
    uint64_t (*guess_deadline)(const struct call *call);
    /* The flags that the script declares, for a row that runs one. */
    unsigned (*declared_flags)(const struct call *call);
    const struct command *subcommands;
    const char *syntax; /* of its arguments: see commands/syntax.h */
    const char *summary;
    enum journal_form journal;
};

#define DOC(arguments, what) .syntax = (arguments), .summary = (what)

/* Rows end with one that has no name. */
struct family {
    const char *category; /* for COMMAND, or NULL */
    const struct command *rows;
    const char *module; /* its name, or NULL if they are built in */
};

enum { COMMAND_SLOTS = 1024, COMMANDS_MAX = COMMAND_SLOTS / 2 };

/* A name of up to eight letters is told from every other by these two numbers alone. */
struct command_slot {
    uint64_t signature;
    uint32_t len;
    bool is_certain;
    const struct command *row;
};

struct command_table {
    const struct family *const *families;
    size_t count;
    struct command_slot slots[COMMAND_SLOTS];
};

void command_table_init(struct command_table *table, const struct family *const *families);
const struct command *command_find(const struct command_table *table, struct bytes name);
/* The row for a request: a subcommand's if it names one, or NULL if the command is unknown. */
const struct command *command_resolve(const struct command_table *table, const struct bytes *argv,
                                      size_t argc);

/* `rows` may be NULL. */
size_t command_count_rows(const struct command *rows);
bool command_takes(const struct command *command, size_t argc);

struct key_range {
    size_t first, count;
    uint8_t step;
    bool destination;
};

/* Which word the `index`th key is. */
static inline size_t key_word(const struct key_range *keys, size_t index)
{
    return index < keys->destination ? 1 : keys->first + (index - keys->destination) * keys->step;
}

/* The arity must be right. A bad count of keys gives none, beyond a destination. */
struct key_range command_keys(const struct command *command, const struct bytes *argv, size_t argc);
