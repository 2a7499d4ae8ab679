/* A whole RDB file:
 *
 *     | REDIS0011 or VALKEY080 | records | RDB_END | CRC-64 of all that (8, from version 5) | */
#pragma once

#include "store/store.h"

/* Takes the file a piece at a time. Returns 0, or an errno that ends the writing. */
typedef int file_output(void *context, struct bytes piece);

/* Writes all that has not been removed, dead or not, and changes nothing. Returns 0 or an errno. */
int file_write(struct store *store, file_output *output, void *context);
/* With a note of the database that is selected in the stream that follows. */
int file_write_for_replica(struct store *store, uint32_t stream_db, file_output *output,
                           void *context);
#define STREAM_DB_NOTE "repl-stream-db"

#define POSITION_NOTE "ebuckets-position"
/* Returns false for a file that another kind of server wrote. */
bool file_read_position(struct bytes contents, struct position *position);

/* Starts as all zeroes but for `contents`. */
struct file_reader {
    struct bytes contents;
    bool is_preamble; /* commands may follow its end */
    size_t offset;
    uint64_t checksum; /* of all before the offset */
    unsigned version;  /* 0 until the header is read */
    size_t db;
    uint32_t stream_db;
    /* For a file that is still arriving: more will follow `contents`, and this many bytes went
     * before them. */
    bool is_partial;
    uint64_t discarded;
};

enum file_progress {
    FILE_UNFINISHED,
    FILE_LOADED,
    FILE_REFUSED,
    FILE_CUT_SHORT, /* the record at the offset needs more of a partial file */
};

/* Adds the next few keys to the store, recording no change. What is dead is added too: a log or a
 * primary may yet extend it, and otherwise it expires as anything does. A refusal appends its cause
 * and offset to `error`, and leaves a part of the file in the store, which must not be served. */
enum file_progress file_read_step(struct file_reader *reader, struct store *store,
                                  struct buffer *error);
