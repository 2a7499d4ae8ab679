/* Files that are open for loading, in the order in which they are read. */
#pragma once

#include "base/buffer.h"

struct engine;

enum file_role { SNAPSHOT_FILE, LOG_FILE, REDIS_LOG_FILE };

struct data_file {
    char *name;
    struct bytes contents;
    enum file_role role;
};

struct data_files {
    struct data_file *list;
    size_t count;
};

/* Appends "cannot load 'DIR/NAME': " and the cause to `fault`. Returns false. */
__attribute__((format(printf, 4, 5))) bool data_fault(const struct engine *engine,
                                                      struct buffer *fault, const char *name,
                                                      const char *format, ...);

bool data_files_add(struct engine *engine, struct data_files *files, const char *name,
                    enum file_role role, struct buffer *fault);
/* Closes all but the first `count`. */
void data_files_keep(struct engine *engine, struct data_files *files, size_t count);
size_t data_files_size(const struct data_files *files);
/* Tells these files from any others without reading them whole; 0 if there are none. */
uint64_t data_files_fingerprint(const struct data_files *files);
