/* A run of a stream's entries in one allocation.
 *
 *     block:  | header | entry | entry | ... spare room ... | slot | slot |
 *     entry:  | ms | sequence | count of fields, names | values |
 *
 * Slots run backwards from the end, and hold an entry's offset and flags. Numbers are varints, and
 * each name or value follows its length. An ID is relative to the block's first. An entry whose
 * names are those of the first entry leaves them out. A deleted entry keeps its bytes. */
#pragma once

#include "base/bytes.h"
#include "ds/avl.h"

/* Unix ms in the high half, and a sequence number in the low. */
typedef __uint128_t stream_id;
#define STREAM_ID_MAX (~(stream_id)0)

static inline stream_id stream_id_of(uint64_t ms, uint64_t sequence)
{
    return (stream_id)ms << 64 | sequence;
}

static inline uint64_t stream_id_ms(stream_id id)
{
    return (uint64_t)(id >> 64);
}

struct stream_block {
    stream_id first_id, last_id; /* deleted or not */
    struct avl_node node;
    struct stream_totals {
        uint64_t entries, blocks;
    } totals;              /* of its subtree; the owner's */
    size_t used, capacity; /* with the header; `used` leaves out the slots */
    uint8_t count, live_count, first_live;
    char entries[];
};

/* Names and values by turns. */
struct field_words {
    const struct bytes *words;
    size_t count;
};

/* An entry, measured for a block. */
struct stream_draft {
    stream_id id;
    struct field_words fields;
    bool has_names;
    size_t size; /* with its slot */
};

/* `block` is NULL for the first entry of a new one. */
struct stream_draft stream_block_draft(const struct stream_block *block, stream_id id,
                                       struct field_words fields);
/* The size of the block, or of a new one, with `extra` bytes more and no spare room. */
size_t stream_block_size(const struct stream_block *block, size_t extra);
/* Makes a block if given NULL. One that is given must be in no tree, and may move. */
struct stream_block *stream_block_resize(struct stream_block *block, size_t capacity);
/* There must be room. */
void stream_block_append(struct stream_block *block, const struct stream_draft *draft);
void stream_block_delete(struct stream_block *block, size_t index);

bool stream_block_is_live(const struct stream_block *block, size_t index);
stream_id stream_block_id(const struct stream_block *block, size_t index);
/* The first entry at or after `id`, of those from the first live one on; or the count. */
size_t stream_block_seek(const struct stream_block *block, stream_id id);

struct packed_fields {
    size_t count;
    const char *names, *values;
};

struct packed_fields stream_block_fields(const struct stream_block *block, size_t index);
/* Reads a name or a value, and moves on to the next. */
struct bytes packed_take(const char **at);
