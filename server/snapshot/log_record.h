/* A file of the log. docs/log-format.md has the layout.
 *
 *     file:    | EBUCKETS LOG 1 \r\n | record | record | ...
 *     record:  | header's CRC (4) | body's CRC (4) | changes (8) | length (6) | flag | kind | body
 * |
 *
 * No record ends in a zero byte, so one that a zero-filled tail has reached looks cut short. */
#pragma once

#include "base/buffer.h"

#define LOG_MAGIC BYTES("EBUCKETS LOG 1\r\n")
enum { LOG_HEADER_SIZE = 24 };

enum record_kind {
    RECORD_OPENING = 'O',  /* the first: a basis of 8 bytes, then a position */
    RECORD_STINT = 'S',    /* a position, from a server that has just started */
    RECORD_COMMANDS = 'C', /* whole units of the journal */
};

/* What a file's changes apply to, unless it is the file before, which is then given by its size. */
enum { BASIS_NO_DATA, BASIS_OWN_BASE };

struct log_record {
    enum record_kind kind;
    bool is_settled;  /* the basis was durable when this was written */
    uint64_t changes; /* the position's, once this is applied */
    struct bytes body;
};

/* Fills in its header. */
void log_record_describe(const struct log_record *record, char *header);
/* The same, where there is room for that in front of the body. */
void log_record_seal(const struct log_record *record);

struct log_reader {
    struct bytes contents; /* without any zeroes at its end */
    size_t offset;         /* all before it is whole */
};

enum log_reading { READ_RECORD, READ_END, READ_DAMAGE, READ_OTHER_VERSION };

struct log_reader log_reader_of(struct bytes contents);
/* What remains at READ_END is a torn tail. */
enum log_reading log_read(struct log_reader *reader, struct log_record *record);
