/* Settings files in memory. */
#pragma once

#include "engine/host.h"

enum { SIM_SETTINGS_FILES_MAX = 8 };

struct sim_files {
    struct files files;
    size_t count;
    struct {
        const char *path;
        struct buffer text; /* with a terminator */
    } list[SIM_SETTINGS_FILES_MAX];
};

void sim_files_init(struct sim_files *files);
void sim_files_free(struct sim_files *files);
/* `path` must last. Wildcards find files in the order in which they were first put. */
void sim_files_put(struct sim_files *files, const char *path, struct bytes text);
/* NULL if there is none. */
struct buffer *sim_files_get(struct sim_files *files, const char *path);
