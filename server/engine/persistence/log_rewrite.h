/* Replaces the log's older files with a snapshot, its base. The log goes on in a new file at once,
 * and the old files are removed only when the base is durable, so every step leaves a whole state.
 */
#pragma once

#include "base/buffer.h"

struct engine;

struct log_rewrite {
    bool scheduled, in_progress, has_ended;
    const char *failure; /* as the host reported it */
    unsigned failures;   /* in a row */
    uint64_t started_us, ended_us, count;
    int64_t last_seconds;
    uint64_t base_size, earlier_size; /* the second is of all but the newest file, base included */
};

uint64_t rewrite_log_size(const struct engine *engine);
/* Reads the sizes from the files. */
void rewrite_measure(struct engine *engine);

void rewrite_turn(struct engine *engine);
uint64_t rewrite_due_us(const struct engine *engine);
/* While every client waits. */
bool rewrite_run_now(struct engine *engine);
void rewrite_cancel(struct engine *engine);
