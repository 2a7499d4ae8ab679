/* Reads files of any role into the store, in order and a step at a time. */
#pragma once

#include "engine/persistence/data_files.h"
#include "engine/persistence/replay.h"
#include "snapshot/file.h"
#include "snapshot/log_record.h"

/* Starts as all zeroes but for `files`, which it takes over. */
struct file_loader {
    struct data_files files;
    size_t at;
    enum { FILE_UNREAD, IN_SNAPSHOT, IN_COMMANDS } stage;
    struct file_reader snapshot;
    struct log_reader records;
    struct bytes commands; /* of the file, or of its current record, that have yet to run */
    struct replay replay;
    size_t bytes_done; /* in the files before this one */
};

/* A refusal appends its cause to `fault`, and leaves data that must not be served. */
enum file_progress file_loader_step(struct engine *engine, struct file_loader *loader,
                                    struct buffer *fault);
size_t file_loader_bytes_done(const struct file_loader *loader);
void file_loader_free(struct engine *engine, struct file_loader *loader);
