#include "ds/stream_block.h"

#include "base/memory.h"

enum {
    HEADER_SIZE = offsetof(struct stream_block, entries),
    SLOT_SIZE = sizeof(uint16_t),
    SLOT_DELETED = 1 << 15,
    SLOT_HAS_NAMES = 1 << 14,
    SLOT_OFFSET = SLOT_HAS_NAMES - 1,
    MORE = 0x80,
};

static size_t varint_size(uint64_t value)
{
    return value < MORE ? 1 : (size_t)(70 - __builtin_clzll(value)) / 7;
}

static char *put_varint(char *at, uint64_t value)
{
    for (; value >= MORE; value >>= 7)
        *at++ = (char)(value | MORE);
    *at = (char)value;
    return at + 1;
}

static inline uint64_t take_varint(const char **at)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        uint8_t byte = (uint8_t) * (*at)++;
        value |= (uint64_t)(byte & (MORE - 1)) << shift;
        if (byte < MORE)
            return value;
    }
}

struct bytes packed_take(const char **at)
{
    size_t len = take_varint(at);
    *at += len;
    return (struct bytes){*at - len, len};
}

static uint16_t *slot_of(const struct stream_block *block, size_t index)
{
    return (uint16_t *)((char *)block + block->capacity) - 1 - index;
}

static const char *entry_at(const struct stream_block *block, size_t index)
{
    return (const char *)block + (*slot_of(block, index) & SLOT_OFFSET);
}

/* The sequence counts from the first entry's only within that one's millisecond. */
static stream_id relative(stream_id id, stream_id first)
{
    return id - (stream_id_ms(id) == stream_id_ms(first) ? first : first >> 64 << 64);
}

stream_id stream_block_id(const struct stream_block *block, size_t index)
{
    const char *at = entry_at(block, index);
    uint64_t ms = take_varint(&at), sequence = take_varint(&at);
    return stream_id_of(stream_id_ms(block->first_id) + ms,
                        sequence + (ms ? 0 : (uint64_t)block->first_id));
}

static const char *after_id(const char *entry)
{
    take_varint(&entry);
    take_varint(&entry);
    return entry;
}

struct packed_fields stream_block_fields(const struct stream_block *block, size_t index)
{
    bool has_names = *slot_of(block, index) & SLOT_HAS_NAMES;
    struct packed_fields fields = {.values = after_id(entry_at(block, index))};
    fields.names = has_names ? fields.values : after_id(block->entries);
    fields.count = take_varint(&fields.names);
    if (has_names) {
        fields.values = fields.names;
        for (size_t i = 0; i < fields.count; i++)
            packed_take(&fields.values);
    }
    return fields;
}

static bool has_first_names(const struct stream_block *block, struct field_words fields)
{
    const char *names = after_id(block->entries);
    if (2 * take_varint(&names) != fields.count)
        return false;
    for (size_t i = 0; i < fields.count; i += 2)
        if (!bytes_equal(packed_take(&names), fields.words[i]))
            return false;
    return true;
}

struct stream_draft stream_block_draft(const struct stream_block *block, stream_id id,
                                       struct field_words fields)
{
    bool has_names = !block || !has_first_names(block, fields);
    stream_id step = block ? relative(id, block->first_id) : 0;
    size_t size = SLOT_SIZE + varint_size(stream_id_ms(step)) + varint_size((uint64_t)step) +
                  (has_names ? varint_size(fields.count / 2) : 0);
    for (size_t i = !has_names; i < fields.count; i += 1 + !has_names)
        size += varint_size(fields.words[i].len) + fields.words[i].len;
    return (struct stream_draft){id, fields, has_names, size};
}

size_t stream_block_size(const struct stream_block *block, size_t extra)
{
    return (block ? block->used + block->count * (size_t)SLOT_SIZE : HEADER_SIZE) + extra;
}

struct stream_block *stream_block_resize(struct stream_block *block, size_t capacity)
{
    struct stream_block *resized = mem_alloc_data(capacity);
    if (block) {
        size_t slots_size = block->count * (size_t)SLOT_SIZE;
        memcpy(resized, block, block->used);
        memcpy((char *)resized + capacity - slots_size, slot_of(block, block->count - 1),
               slots_size);
        mem_free(block);
    } else {
        *resized = (struct stream_block){.used = HEADER_SIZE};
    }
    resized->capacity = capacity;
    return resized;
}

static char *put_alternate_words(char *at, struct field_words fields, size_t first)
{
    for (size_t i = first; i < fields.count; i += 2)
        at = bytes_put(put_varint(at, fields.words[i].len), fields.words[i]);
    return at;
}

void stream_block_append(struct stream_block *block, const struct stream_draft *draft)
{
    if (!block->count)
        block->first_id = draft->id;
    block->last_id = draft->id;
    *slot_of(block, block->count++) =
        (uint16_t)(block->used | (draft->has_names ? SLOT_HAS_NAMES : 0));
    block->live_count++;

    stream_id step = relative(draft->id, block->first_id);
    char *at = (char *)block + block->used;
    at = put_varint(put_varint(at, stream_id_ms(step)), (uint64_t)step);
    if (draft->has_names)
        at = put_alternate_words(put_varint(at, draft->fields.count / 2), draft->fields, 0);
    block->used = (size_t)(put_alternate_words(at, draft->fields, 1) - (char *)block);
}

bool stream_block_is_live(const struct stream_block *block, size_t index)
{
    return !(*slot_of(block, index) & SLOT_DELETED);
}

void stream_block_delete(struct stream_block *block, size_t index)
{
    *slot_of(block, index) |= SLOT_DELETED;
    block->live_count--;
    while (block->first_live < block->count && !stream_block_is_live(block, block->first_live))
        block->first_live++;
}

size_t stream_block_seek(const struct stream_block *block, stream_id id)
{
    if (id >= block->last_id)
        return block->count - (size_t)(id == block->last_id);
    size_t low = block->first_live, high = id <= block->first_id ? low : block->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (stream_block_id(block, middle) < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
