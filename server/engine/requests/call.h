/* One running command, as its handler sees it. A handler checks everything, then writes, then
 * replies: nothing is rolled back. */
#pragma once

#include "engine/engine.h"
#include "store/key.h"
#include "store/prefetch.h"

enum {
    CALL_PROBES = 32,
    ECHO_MAX = 4096, /* how much of a bad argument an error repeats */
};

struct call {
    struct engine *engine;
    struct client *client;
    struct writer *out;
    const struct command *command; /* NULL if unknown */
    const struct bytes *argv;
    size_t argc;
    size_t size;     /* of the request in bytes, where that is known */
    struct key *key; /* the first, if the row opens it */
    bool may_block;  /* false inside a transaction or a script */

    struct key_range keys;
    struct probe *probes; /* a prefetched window on the keys, of up to CALL_PROBES */
    size_t first_probed;
};

/* Finds the row and the keys, and describes the first of those in `probes`, which the caller is
 * to prefetch. Returns how many probes it filled. */
size_t call_prepare(struct call *call, struct client *client, const struct bytes *argv, size_t argc,
                    struct probe *probes);

/* Opens the row's `index`th key, in the client's database or in another. */
void call_open(struct call *call, size_t index, struct key *key);
void call_open_in(struct call *call, size_t index, struct db *db, struct key *key);
/* The same, but it never counts as a use of the key. */
void call_inspect(struct call *call, size_t index, struct db *db, struct key *key);

/* The row's flags, with those of the transaction or the script that it runs. */
unsigned call_flags(const struct call *call);

/* A word as others may see it, which a password is not. */
struct bytes call_public_word(const struct call *call, size_t index);

/* Announces the writes that follow as `event`, instead of the row's. */
static inline void call_label(struct call *call, const char *event)
{
    call->engine->store.changes.label = event;
}

static inline uint64_t call_now(const struct call *call)
{
    return call->engine->store.clock;
}

/* Each of these is a whole reply. */
enum status reply_ok(struct call *call);
enum status reply_status(struct call *call, const char *text);
enum status reply_integer(struct call *call, int64_t value);
enum status reply_bulk(struct call *call, struct bytes text);
enum status reply_null(struct call *call);
enum status reply_null_array(struct call *call);
/* Frees `text`. */
enum status reply_verbatim(struct call *call, struct buffer *text);
#define fail(call, ...) (client_error((call)->client, __VA_ARGS__), FAILED)
