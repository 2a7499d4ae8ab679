/* The append-only log: the journal's units, written before any reply and synced by policy. */
#pragma once

#include "engine/persistence/log_survey.h"
#include "resp/writer.h"

struct client;
struct engine;

enum sync_policy { SYNC_ALWAYS, SYNC_EVERY_SECOND, SYNC_NEVER };

enum log_state {
    LOG_OFF,
    /* The files do not lead to the data in memory. Nothing is appended until a new one is begun,
     * with a base. */
    LOG_DETACHED,
    LOG_APPENDING,
};

enum { NO_FILE = -1 };

struct log {
    enum log_state state;
    uint64_t number;         /* of the newest file */
    int file, previous_file; /* the second only until it is synced */
    uint64_t size, reserved, synced;
    uint64_t free_bytes; /* on the disk, when space was last reserved */
    bool is_in_folder;   /* its name is synced */
    bool lacks_base;     /* a crash would lose all since the log was detached */
    bool is_baseless;    /* the newest file needs a base, and none has been written */
    bool is_as_loaded;   /* it lacks its first base, and so no write has been taken */
    bool is_settled;

    struct writer pending; /* records that are not yet in the file */
    size_t open_record;    /* where the body of the last starts, if it is not sealed; else 0 */
    uint64_t changes;      /* as of the last unit */
    uint32_t db;
    bool has_writers; /* some client's reply rests on what is pending */
    uint64_t flushes;

    /* A write of fewer bytes needs no further check. */
    size_t room;
    const char *fault; /* why writes are refused, or NULL */
    uint64_t retry_us;

    bool is_syncing, sync_has_ended; /* in the background */
    int sync_result;
    uint64_t syncing_size, sync_started_us;
};

/* What a client has been answered on the strength of the next flush. */
struct log_stake {
    uint64_t flush;
    size_t reply_start, reply_end;
};

void log_init(struct log *log);
void log_free(struct engine *engine);
/* For data that was replaced behind the journal's back, as by a primary's snapshot. */
void log_restart(struct engine *engine);
/* Whether a base is being written, for want of which a crash would lose every write. */
bool log_awaits_base(const struct engine *engine);
/* Before appendonly changes. Appends the cause of a refusal to `error`. */
bool log_switch(struct engine *engine, bool on, struct buffer *error);
/* Makes all durable before a stop. Returns false if something acknowledged is not. */
bool log_finish(struct engine *engine);

/* Returns NULL if a write of about this size can be stored, or else why not. */
const char *log_admit(struct engine *engine, size_t size);
/* After a request that wrote, whose reply starts here in the client's output. */
void log_note_writer(struct client *client, size_t reply_start);
/* Before the host sends any output. If it fails, the replies that rest on it become errors. */
void log_flush(struct engine *engine);

/* Does what is due. No command may be running. */
void log_turn(struct engine *engine);
/* When that has work, in Unix µs: 0 for at once, and UINT64_MAX for never. */
uint64_t log_due_us(const struct engine *engine);
/* For the host, at any time: the sync in the background is over. */
void log_report_sync(struct engine *engine, int code);

/* ---- For log_start.c. What returns an int gives 0 or an errno. ---- */

/* Goes on in this file, behind its first `size` bytes. */
int log_resume(struct engine *engine, uint64_t number, uint64_t size);
int log_begin_empty(struct engine *engine);
/* For data that no file of the log leads to. */
void log_begin_detached(struct engine *engine, const char *failure);

/* ---- For log_rewrite.c ---- */

bool log_may_switch_files(const struct log *log);
/* Goes on in a new file. Returns 0 or an errno. */
int log_switch_files(struct engine *engine);
/* The base for the present file is durable, unless there is a `failure`. */
void log_note_base(struct engine *engine, const char *failure);
