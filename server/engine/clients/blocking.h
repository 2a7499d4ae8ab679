/* Clients that wait for a key. When one is written, their commands run again, oldest first,
 * before any other client's; a team goes together, in the place of its oldest.
 * A KEY_ANNOTATED wakes nobody unless it has a label. */
#pragma once

#include "engine/clients/registry.h"
#include "engine/requests/status.h"
#include "resp/writer.h"
#include "store/store.h"

struct call;
struct engine;

struct block {
    uint64_t deadline;        /* Unix ms, or NO_DEADLINE; then the reply is a null array */
    enum type type;           /* run again when a key has this type */
    bool or_when_gone;        /* also when it has not */
    size_t key_count;         /* how many of the row's keys, from the first; 0 for all */
    const struct bytes *argv; /* if not NULL, the words to run instead; as many, same keys */
    uint64_t look_again;      /* if not 0, a Unix ms at which to run again though nothing changed */
    const struct bytes
        *signal; /* if not NULL, wait for this and not for keys; needs or_when_gone */
    /* If not NULL: when one client of this team finds nothing in a key, nor would those behind it,
     * so they do not run. Needs or_when_gone. */
    const struct bytes *team;
    bool always_runs; /* even so, as it may have to change its `look_again` */
};

struct waiter {
    uint64_t timer_word;
    struct interests keys; /* none unless the client is blocked */
    struct interests teams;
    struct buffer team;
    struct writer request;
    uint64_t deadline;
    enum type type;
    bool or_when_gone;
    bool is_silent; /* the command came while replies were off */
};

struct blocking {
    struct registry keys;
    struct registry teams; /* for each queue in `keys`, where a team's clients stand in a row */
    ebuckets *timers;
    size_t client_count;
    size_t by_type[TYPE_STREAM + 1]; /* under TYPE_NONE, those who wait for any change */
    struct writer ready;             /* the registry's names of keys that have been written */
};

void blocking_init(struct blocking *blocking, struct chance *chance);
void blocking_free(struct blocking *blocking);

/* For a handler that has found nothing and written nothing, if call->may_block: return this.
 * A command that runs again and blocks again keeps its place and its deadline. */
enum status block(struct call *call, struct block how);

/* Ends a wait with `error`, or as a timeout if that is NULL. Returns false if there was none. */
bool blocking_abort(struct client *client, const char *error);
/* Ends a wait, if there is one, with no reply. */
void blocking_leave(struct client *client);

void blocking_follow(struct engine *engine, const struct change *change);
/* Those who wait for this signal run again, as if a key of theirs had been written. */
void blocking_signal(struct blocking *blocking, uint32_t db, struct bytes signal);
/* Between commands: serves those whose keys were written. */
void blocking_serve(struct engine *engine);
/* Times some clients out. Returns false if none was due. */
bool blocking_time_out(struct engine *engine);
