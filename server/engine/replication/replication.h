/* What a primary and a replica share: the history of the data, as one stream of commands. A primary
 * writes the stream from its journal, and a replica keeps its primary's bytes as they came. So an
 * id and an offset name the same data on every server, and any of them can serve the others. */
#pragma once

#include "engine/replication/backlog.h"
#include "engine/replication/primary.h"
#include "engine/replication/replica.h"
#include "engine/requests/status.h"
#include "resp/writer.h"

struct call;

struct replication {
    bool has_history; /* every change goes into the stream; until then none does */
    char id[HISTORY_ID_LEN + 1];
    /* The stream was that one's too, in the bytes before `former_end`. Empty for none. */
    char former_id[HISTORY_ID_LEN + 1];
    uint64_t former_end;
    uint64_t ids_made;

    struct backlog backlog;
    struct writer fresh; /* what this turn has added, and is not yet in the backlog */
    uint32_t db;         /* selected at the end of the stream */
    uint64_t plain_from; /* from this offset on, Redis understands all of it */

    uint64_t chores_us; /* when those of each second were last done */
    struct primary primary;
    struct uplink uplink;
};

static inline uint64_t replication_offset(const struct replication *replication)
{
    return replication->backlog.end + replication->fresh.buffer.len;
}

void replication_init(struct engine *engine);
void replication_free(struct engine *engine);

/* REPLICAOF. */
void replication_follow(struct engine *engine, const struct endpoint *primary);
void replication_promote(struct engine *engine);

/* For a server that is a replica, or that needs replicas to write. */
enum status replication_check(struct call *call);
/* For a client that is being freed. */
void replication_forget(struct client *client);
/* The bytes that it holds for replicas. */
size_t replication_memory(const struct engine *engine);

/* At the end of a turn. Only this gives replicas output, which the host sends after the log's. */
void replication_turn(struct engine *engine);
/* When that has work, in Unix µs: 0 for at once, and UINT64_MAX for never. */
uint64_t replication_due_us(const struct engine *engine);

/* ---- For the two sides ---- */

/* Writes HISTORY_ID_LEN letters that nobody can foresee, and a terminator. */
void history_make_id(struct engine *engine, char *id);
/* There must be none. */
void history_begin(struct engine *engine, const char *id, uint64_t offset, uint32_t db);
/* No replica can go on from where it is. */
void history_end(struct engine *engine, const char *why);
/* It goes on under another id. */
void history_rename(struct engine *engine, const char *id);
/* Whether a replica that has this many bytes of that history can be sent the rest. */
bool history_reaches(const struct replication *replication, struct bytes id, uint64_t offset);
/* Whether repl-timeout has passed since the client was last active. */
bool replication_has_timed_out(const struct client *client);
