/* Finds the newest state in the directory and loads it, a step at a time, while clients get
 * LOADING. */
#pragma once

#include "engine/persistence/file_loader.h"
#include "engine/persistence/log_survey.h"

struct engine;

enum loading_phase { NOT_LOADING, CHECKING_THE_LOG, READING_FILES, AWAITING_A_BASE };

struct loading {
    bool in_progress;
    enum loading_phase phase;
    struct log_survey survey;
    struct data_files snapshot, redis_log;
    bool is_from_log;
    struct file_loader loader;
    size_t total_bytes;
    uint64_t started_us, reported_us;
    uint64_t keys_loaded, keys_expired;
    /* Why the server cannot go on, or empty. It then stops, and saves nothing. */
    struct buffer fault;
};

/* Once, before any client is served. Returns false, with the fault set, if it must not start. */
bool loading_start(struct engine *engine);
/* Returns false if there is no more to do for now. */
bool loading_step(struct engine *engine);
bool loading_has_work(const struct engine *engine);
/* Replaces all the data with the same from the snapshot or from the log, in one go. */
void loading_repeat(struct engine *engine, enum file_role source);
void loading_free(struct engine *engine);
