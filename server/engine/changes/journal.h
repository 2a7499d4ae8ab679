/* Every change to the data, as ordinary commands that do the same whenever they are run. One
 * journal feeds the log and the replicas, a unit at a time. A unit is all that one request or one
 * step of background work did. */
#pragma once

#include "resp/writer.h"

struct engine;

#define NO_DB_SELECTED UINT32_MAX

struct unit {
    struct writer commands; /* with a SELECT wherever the database changes */
    size_t count;
    uint32_t first_db, last_db;
    bool has_data;       /* it is more than messages for subscribers */
    bool has_request;    /* it is more than what expired or was evicted */
    bool needs_ebuckets; /* Redis would not understand it */
};

enum journal_outlet { JOURNAL_LOG, JOURNAL_REPLICAS, JOURNAL_OUTLETS };
typedef void journal_listener(struct engine *engine, const struct unit *unit);

struct journal {
    bool wanted; /* while nobody listens, nothing is written */
    journal_listener *listeners[JOURNAL_OUTLETS];
    struct unit unit;
    size_t changes_seen; /* of the store's record */
};

/* `listener` is NULL to stop. */
void journal_listen(struct engine *engine, enum journal_outlet outlet, journal_listener *listener);

/* Precedes a request's own commands, as what has expired so far goes before those. */
void journal_start_request(struct engine *engine);
/* Starts such a command, whose words the caller writes; NULL if the journal is not wanted. */
struct writer *journal_command(struct engine *engine, uint32_t db, size_t word_count);
void journal_words(struct engine *engine, uint32_t db, const struct bytes *words, size_t count);
#define JOURNAL(engine, db, ...)                                                                   \
    do {                                                                                           \
        if ((engine)->journal.wanted) {                                                            \
            const struct bytes journalled[] = {__VA_ARGS__};                                       \
            journal_words(engine, db, journalled, sizeof journalled / sizeof *journalled);         \
        }                                                                                          \
    } while (0)
/* For replicas alone. */
void journal_message(struct engine *engine, uint32_t db, const struct bytes *words, size_t count);
void journal_needs_ebuckets(struct engine *engine);
/* Hands the unit to the listeners. */
void journal_end_unit(struct engine *engine);

/* For effects.c: starts a command where the unit stands. */
struct writer *unit_command(struct unit *unit, uint32_t db, size_t word_count);
/* Appends the unit to a stream in which `*db` is selected, and updates that. With `as_transaction`
 * a unit that could be seen in part gets MULTI and EXEC. */
void unit_append(const struct unit *unit, bool as_transaction, uint32_t *db, struct writer *stream);
