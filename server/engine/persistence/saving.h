/* When snapshots are saved, and what follows from a failure. */
#pragma once

#include "base/buffer.h"

struct engine;

struct saving {
    uint64_t changes_saved; /* the store's count, as of the latest snapshot */
    uint64_t saved_us;      /* when that was finished, or else when the server started */
    uint64_t saves;

    /* Of saving in the background. */
    bool scheduled, in_progress;
    bool has_ended;      /* the host has reported, and the next turn is to act on it */
    bool failed;         /* and no save has succeeded since */
    const char *failure; /* as reported */
    uint64_t changes_at_start, started_us;
    int64_t last_seconds; /* how long the latest took, or -1 */

    bool stop_requested;
};

/* On failure these two log the cause, and append it to `error` unless that is NULL. A save in the
 * background is abandoned for the first, and must not be in progress for the second. */
bool saving_save(struct engine *engine, struct buffer *error);
bool saving_start(struct engine *engine, struct buffer *error);
void saving_cancel(struct engine *engine);
/* After FLUSHALL, so that what it removed is not left in the snapshot that the rules keep. */
void saving_follow_flush(struct engine *engine, bool is_whole_unit);
/* For the host, at any time: the save in the background is over. `failure` is static text, or NULL
 * for success. */
void saving_report(struct engine *engine, const char *failure);

/* Saves first if `saves`. If that fails, returns false and keeps serving, unless `forced`. */
bool saving_shut_down(struct engine *engine, bool saves, bool forced);
/* For the host, at any time: shut down as SHUTDOWN does, once no script must be waited for. */
void saving_request_stop(struct engine *engine);

/* Does what is due. No command may be running. */
void saving_turn(struct engine *engine);
/* When that has work, in Unix µs: 0 for at once, and UINT64_MAX for never. */
uint64_t saving_due_us(const struct engine *engine);

uint64_t saving_unsaved_changes(const struct engine *engine);
bool saving_stops_writes(const struct engine *engine);
