/* The command row. It drives arity, key positions, the type check, prefetch and COMMAND. */
#pragma once

#include "base/bytes.h"
#include "engine/status.h"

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

    CMD_DANGEROUS = 1 << 12,
    CMD_SUBSCRIBED = 1 << 13, /* open to a RESP2 client that is subscribed */
    CMD_TIMING = 1 << 14,     /* reads or moves a deadline, so that is worth prefetching */
    CMD_NO_VALUE = 1 << 15,   /* leaves the value alone, so that is not */

    CMD_NO_DATA = CMD_LOADING | CMD_STALE,
};

/* Where the keys are among the words. */
struct key_spec {
    uint8_t first; /* 0 if there is none */
    int8_t last; /* negative counts from the end; 0 means that the word before `first` is a count */
    uint8_t step;
    bool opens;   /* dispatch opens the first key as call->key */
    uint8_t type; /* and refuses any type but this one; TYPE_NONE leaves that to the handler */
};

// clang-format off
#define ONE_KEY(type) {1, 1, 1, true, type}
#define ANY_KEY ONE_KEY(TYPE_NONE)
#define KEYS(first, last, step) {first, last, step, false, TYPE_NONE}
#define COUNTED_KEYS(first, step) KEYS(first, 0, step)
// clang-format on

struct command {
    const char *name; /* lower case; "config|get" for a subcommand */
    enum status (*run)(struct call *call);
    int arity; /* in words, the name included; negative for "at least" */
    unsigned flags;
    struct key_spec keys;
    int8_t member;     /* the word that names a member to prefetch; negative counts from the end */
    int variant;       /* for a handler that serves several rows */
    const char *event; /* what a write is announced as */
    const struct command *subcommands;
    const char *summary; /* of a subcommand, for HELP: its arguments, a colon, what it does */
};

/* Rows end with one that has no name. */
struct family {
    const char *category; /* for COMMAND, or NULL */
    const struct command *rows;
};

enum { COMMAND_SLOTS = 1024 };

struct command_table {
    const struct family *const *families;
    size_t count;
    const struct command *slots[COMMAND_SLOTS];
};

void command_table_init(struct command_table *table, const struct family *const *families);
const struct command *command_find(const struct command_table *table, struct bytes name);
const struct command *command_find_sub(const struct command *parent, struct bytes name);
/* The row for a request: a subcommand's if it names one, or NULL if the command is unknown. */
const struct command *command_resolve(const struct command_table *table, const struct bytes *argv,
                                      size_t argc);

bool command_takes(const struct command *command, size_t argc);

struct key_range {
    size_t first, step, count;
};

/* The arity must be right. A bad count of keys gives none. */
struct key_range command_keys(const struct command *command, const struct bytes *argv, size_t argc);
