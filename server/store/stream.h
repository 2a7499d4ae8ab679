/* Stream values. The key must be absent or a stream, and a stream may be empty. */
#pragma once

#include "ds/stream_block.h"
#include "store/key.h"

struct stream {
    stream_id last_id, max_deleted_id;
    uint64_t length, entries_added;
    struct avl blocks; /* each has a live entry */
    struct avl groups;
};

/* An entry. Good until the stream's entries are written. */
struct stream_cursor {
    stream_id id;
    struct stream_block *block; /* NULL if there is no such entry */
    size_t index;
};

extern const struct large_value_ops stream_ops;

enum { STREAM_ID_TEXT_MAX = 41 };
struct bytes format_stream_id(char *space, stream_id id);

/* An absent key reads as an empty stream. */
const struct stream *stream_of(const struct key *key);
/* The entry at `id`, or else the nearest from there towards `end`. */
struct stream_cursor stream_seek(const struct stream *stream, stream_id id, enum end end);
struct stream_cursor stream_find(const struct stream *stream, stream_id id);
void stream_advance(struct stream_cursor *cursor, enum end end);
/* The ID of the entry at that end, or 0 if there is none. */
stream_id stream_end_id(const struct stream *stream, enum end end);

/* Makes an absent key an empty stream. */
struct stream *stream_create(struct key *key);
/* The ID for an entry that is added now; 0 if the stream has used them all. */
stream_id stream_next_id(const struct key *key);
/* Creates the stream if need be. `id` must be above its last. */
void stream_append(struct key *key, stream_id id, struct field_words fields);
/* Returns how many of them were there. */
size_t stream_delete(struct key *key, const stream_id *ids, size_t count);
void stream_set_history(struct key *key, stream_id last_id, stream_id max_deleted_id,
                        uint64_t entries_added);

/* What trimming does about entries that groups still refer to. */
enum references { KEEP_REFERENCES, DELETE_REFERENCES, SPARE_REFERENCED };

struct stream_trim {
    stream_id min_id;    /* entries go while they are below this, */
    uint64_t max_length; /* or while there are more than this */
    uint64_t limit;      /* no block is started that could take the number removed past this */
    bool whole_blocks;   /* keeping references, no block is removed in part */
    enum references references;
    stream_id last_removed; /* a result, where references are minded */
};

/* Returns how many entries it removed. */
size_t stream_trim(struct key *key, struct stream_trim *trim);
