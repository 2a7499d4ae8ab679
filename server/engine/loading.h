/* Loads the snapshot, a step at a time, while clients get LOADING. */
#pragma once

#include "snapshot/file.h"

struct engine;

struct loading {
    bool in_progress;
    struct file_reader reader;
    uint64_t started_us;
    /* Why the server cannot go on, or empty. It then stops, and saves nothing. */
    struct buffer fault;
};

/* Once, before any client is served. Returns false, with the fault set, if it must not start. */
bool loading_start(struct engine *engine);
/* Returns false once the loading is over, for better or worse. */
bool loading_step(struct engine *engine);
/* Replaces all the data with the file's, in one go. */
void loading_repeat(struct engine *engine);
void loading_free(struct engine *engine);
