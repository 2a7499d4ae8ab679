/* Reads the four containers that RDB packs into a string. Each is a sequence of items.
 *
 *     listpack: | size (4) | count (2) | item, its size backwards | ... | 0xff |
 *     ziplist:  | size (4) | last's offset (4) | count (2) | previous size, item | ... | 0xff |
 *     zipmap:   | pairs (1) | length, name | length, padding's length, value, padding | ... | 0xff
 * | intset:   | width (4) | count (4) | integers, ascending | */
#pragma once

#include "base/number.h"
#include "snapshot/source.h"

enum blob_form { NO_BLOB, LISTPACK, ZIPLIST, ZIPMAP, INTSET };

enum { BLOB_END = 0xff, BLOB_UNCOUNTED = UINT16_MAX };

struct blob {
    struct source items; /* its faults reach the outer source on closing */
    enum blob_form form;
    size_t stated_count, count;
    size_t item_size, last_size; /* an intset's width, or a ziplist's latest and last items' */
    int64_t previous;            /* in an intset */
};

/* Room for an item that is stored as a number. */
struct digits {
    char text[I64_TEXT_MAX];
};

/* Takes a string from `source`, and may keep it in `space`. */
struct blob blob_open(struct source *source, enum blob_form form, struct buffer *space);
/* Fails `source` unless the blob was sound and has been read to its end. */
void blob_close(struct blob *blob, struct source *source);

static inline bool blob_has_more(const struct blob *blob)
{
    return blob->items.rest.len;
}

struct bytes blob_text(struct blob *blob, struct digits *digits);
int64_t blob_integer(struct blob *blob);
