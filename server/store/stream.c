#include "store/stream.h"

#include "base/hints.h"
#include "base/memory.h"
#include "base/number.h"
#include "store/placement.h"
#include "store/stream_group.h"

enum {
    BLOCK_ENTRIES = 100,
    BLOCK_SIZE = 4096,
    FREED_A_STEP = 32,
    SAMPLED_BLOCKS = 16,
    COMPACTED_A_STEP = 8
};

static struct stream_block *block_of(const struct avl_node *node)
{
    return AVL_ITEM(node, struct stream_block, node);
}

static struct stream_block *next_block(const struct stream_block *block, enum end end)
{
    return block_of(avl_next(&block->node, end));
}

static int block_order(const void *key, const struct avl_node *node)
{
    stream_id id = *(const stream_id *)key;
    const struct stream_block *block = block_of(node);
    return (id > block->last_id) - (id < block->first_id);
}

static struct stream_totals totals_of(const struct avl_node *node)
{
    return node ? block_of(node)->totals : (struct stream_totals){0};
}

/* The totals let a trim find its end without a walk. They may lag behind the entries of the first
 * block and the last, so that the usual adding and trimming need not touch them. */
static void add_up(struct avl_node *node)
{
    struct stream_totals front = totals_of(node->children[FRONT]),
                         back = totals_of(node->children[BACK]);
    block_of(node)->totals = (struct stream_totals){
        front.entries + block_of(node)->live_count + back.entries, front.blocks + 1 + back.blocks};
}

static void append_block(struct stream *stream, struct stream_block *block)
{
    avl_append(&stream->blocks, &block->node);
    avl_summarise(&block->node, add_up);
}

static void unlink_block(struct stream *stream, struct stream_block *block)
{
    avl_summarise(avl_remove(&stream->blocks, &block->node), add_up);
}

static void free_block(struct stream *stream, struct stream_block *block)
{
    stream->length -= block->live_count;
    unlink_block(stream, block);
    mem_free(block);
}

static void follow_deletions(struct stream *stream, struct stream_block *block)
{
    if (!block->live_count)
        free_block(stream, block);
    else if (&block->node != stream->blocks.ends[FRONT] &&
             &block->node != stream->blocks.ends[BACK])
        avl_summarise(&block->node, add_up);
}

static bool free_some_blocks(void *remains, struct graveyard *graveyard)
{
    struct avl_node *cut = remains;
    for (size_t i = 0; i < FREED_A_STEP && cut; i++)
        mem_free(block_of(avl_take_cut(&cut)));
    if (cut)
        graveyard_add(graveyard, cut, free_some_blocks);
    return true;
}

static struct stream *new_stream(void)
{
    return memset(mem_alloc_data(sizeof(struct stream)), 0, sizeof(struct stream));
}

static void *clone(const void *value)
{
    const struct stream *stream = value;
    struct stream *copy = mem_alloc_data(sizeof *copy);
    *copy = *stream;
    copy->blocks = copy->groups = (struct avl){0};
    for (const struct stream_block *block = block_of(stream->blocks.ends[FRONT]); block;
         block = next_block(block, BACK)) {
        struct stream_block *twin = memcpy(mem_alloc_data(block->capacity), block, block->capacity);
        append_block(copy, twin);
    }
    groups_clone(stream, copy);
    return copy;
}

static bool free_some(void *value, struct graveyard *graveyard)
{
    struct stream *stream = value;
    if (!groups_release_one(stream, graveyard))
        return false;
    mem_free(stream);
    return true;
}

static void release(void *value, struct graveyard *graveyard)
{
    struct stream *stream = value;
    free_some_blocks(stream->blocks.root, graveyard);
    if (!free_some(stream, graveyard))
        graveyard_add(graveyard, stream, free_some);
}

static size_t memory(const void *value)
{
    const struct stream *stream = value;
    size_t sampled = 0, bytes = 0;
    for (const struct stream_block *block = block_of(stream->blocks.ends[FRONT]);
         block && sampled < SAMPLED_BLOCKS; block = next_block(block, BACK), sampled++)
        bytes += block->capacity;
    return sizeof *stream + bytes * stream->blocks.count / max_u64(sampled, 1) +
           groups_memory(stream);
}

static void compact_block(struct stream *stream, struct stream_block *block)
{
    if (!mem_should_move(block))
        return;
    struct stream_block *twin = mem_duplicate(block);
    avl_replace(&stream->blocks, &block->node, &twin->node);
    mem_free(block);
}

/* The bookmark holds the first ID of the next block. */
static bool compact(void **value, struct bookmark *bookmark)
{
    struct stream *stream = *value = mem_compact(*value);
    stream_id id = stream_id_of(bookmark->major, bookmark->minor);
    struct stream_block *block = block_of(avl_seek(&stream->blocks, &id, block_order, BACK));
    for (size_t i = 0; block && i < COMPACTED_A_STEP; i++) {
        struct stream_block *next = next_block(block, BACK);
        compact_block(stream, block);
        block = next;
    }
    if (block)
        *bookmark = (struct bookmark){0, stream_id_ms(block->first_id), (uint64_t)block->first_id};
    return !block;
}

const struct large_value_ops stream_ops = {clone, release, memory, compact};

struct bytes format_stream_id(char *space, stream_id id)
{
    size_t len = format_u64(space, stream_id_ms(id)).len;
    space[len++] = '-';
    return (struct bytes){space, len + format_u64(space + len, (uint64_t)id).len};
}

const struct stream *stream_of(const struct key *key)
{
    static const struct stream empty;
    return key->entry ? entry_pointer(key->entry) : &empty;
}

/* Moves on from the cursor's index, which may be one outside its block, to a live entry. */
static void settle(struct stream_cursor *cursor, enum end end)
{
    while (cursor->block) {
        if (cursor->index >= cursor->block->count) {
            cursor->block = next_block(cursor->block, end);
            if (cursor->block)
                cursor->index = end == BACK ? cursor->block->first_live : cursor->block->count - 1u;
        } else if (stream_block_is_live(cursor->block, cursor->index)) {
            cursor->id = stream_block_id(cursor->block, cursor->index);
            return;
        } else {
            cursor->index += end == BACK ? 1 : SIZE_MAX;
        }
    }
}

void stream_advance(struct stream_cursor *cursor, enum end end)
{
    cursor->index += end == BACK ? 1 : SIZE_MAX;
    settle(cursor, end);
}

struct stream_cursor stream_seek(const struct stream *stream, stream_id id, enum end end)
{
    struct stream_cursor cursor = {.block =
                                       block_of(avl_seek(&stream->blocks, &id, block_order, end))};
    if (!cursor.block)
        return cursor;
    if (end == BACK)
        cursor.index = stream_block_seek(cursor.block, id);
    else if (id >= cursor.block->last_id)
        cursor.index = cursor.block->count - 1u;
    else
        cursor.index = stream_block_seek(cursor.block, id + 1) - 1;
    settle(&cursor, end);
    return cursor;
}

struct stream_cursor stream_find(const struct stream *stream, stream_id id)
{
    struct stream_cursor cursor = stream_seek(stream, id, BACK);
    return cursor.id == id ? cursor : (struct stream_cursor){0};
}

stream_id stream_end_id(const struct stream *stream, enum end end)
{
    return stream_seek(stream, end == FRONT ? 0 : STREAM_ID_MAX, other_end(end)).id;
}

struct stream *stream_create(struct key *key)
{
    if (!key->entry) {
        place_new(key, TYPE_STREAM, 0, sizeof(struct stream *));
        entry_set_pointer(key->entry, new_stream());
        key->entry->large = true;
        record(key, KEY_CREATED);
    }
    return entry_pointer(key->entry);
}

stream_id stream_next_id(const struct key *key)
{
    stream_id last = stream_of(key)->last_id, now = stream_id_of(key->db->store->clock, 0);
    return now > last ? now : last + 1;
}

/* `block` is the last, or NULL for a new last. */
static NOINLINE struct stream_block *resize_last(struct stream *stream, struct stream_block *block,
                                                 size_t size)
{
    size_t capacity = mem_size_class(size);
    if (block && block->capacity == capacity)
        return block;
    if (block)
        unlink_block(stream, block);
    block = stream_block_resize(block, capacity);
    append_block(stream, block);
    return block;
}

void stream_append(struct key *key, stream_id id, struct field_words fields)
{
    struct stream *stream = stream_create(key);
    struct stream_block *block = block_of(stream->blocks.ends[BACK]);
    struct stream_draft draft = stream_block_draft(block, id, fields);
    size_t size = stream_block_size(block, draft.size), expected = 0;
    if (block && (block->count == BLOCK_ENTRIES || size > BLOCK_SIZE)) {
        /* A block is likely to end up as large as the one before. */
        expected = min_u64(stream_block_size(block, 0), BLOCK_SIZE);
        resize_last(stream, block, stream_block_size(block, 0));
        block = NULL;
        draft = stream_block_draft(NULL, id, fields);
        size = stream_block_size(NULL, draft.size);
    }
    if (!block || size > block->capacity)
        block = resize_last(stream, block, max_u64(size, expected));
    stream_block_append(block, &draft);
    stream->last_id = id;
    stream->length++;
    stream->entries_added += stream->entries_added < INT64_MAX;
    record(key, KEY_WRITTEN);
}

static void delete_entry(struct stream *stream, struct stream_block *block, size_t index)
{
    stream_block_delete(block, index);
    stream->length--;
}

size_t stream_delete(struct key *key, const stream_id *ids, size_t count)
{
    struct stream *stream = entry_pointer(key->entry);
    size_t old_length = stream->length;
    for (size_t i = 0; i < count; i++) {
        struct stream_cursor entry = stream_find(stream, ids[i]);
        if (!entry.block)
            continue;
        delete_entry(stream, entry.block, entry.index);
        follow_deletions(stream, entry.block);
        if (entry.id > stream->max_deleted_id)
            stream->max_deleted_id = entry.id;
    }
    if (stream->length != old_length)
        record(key, KEY_WRITTEN);
    return old_length - stream->length;
}

void stream_set_history(struct key *key, stream_id last_id, stream_id max_deleted_id,
                        uint64_t entries_added)
{
    struct stream *stream = entry_pointer(key->entry);
    stream->last_id = last_id;
    stream->max_deleted_id = max_deleted_id;
    stream->entries_added = entries_added;
    record(key, KEY_WRITTEN);
}

/* Returns false if no later entry can go either. */
static bool trim_within(struct stream *stream, struct stream_block *block, struct stream_trim *trim)
{
    for (size_t i = block->first_live; i < block->count; i++) {
        stream_id id = stream_block_id(block, i);
        if (stream->length <= trim->max_length && id >= trim->min_id)
            return false;
        if (!stream_block_is_live(block, i))
            continue;
        enum awaited awaited =
            trim->references == SPARE_REFERENCED ? groups_await(stream, id) : NOT_AWAITED;
        if (awaited == AWAITED_FROM_HERE)
            return false;
        if (awaited)
            continue;
        if (trim->references == DELETE_REFERENCES)
            groups_forget(stream, id);
        trim->last_removed = id;
        delete_entry(stream, block, i);
    }
    return true;
}

/* Whether a run from the first block, which ends with `last` and has `entries`, may go whole. */
static bool all_may_go(const struct stream *stream, const struct stream_trim *trim,
                       const struct stream_block *last, uint64_t entries)
{
    return stream->length - entries >= trim->max_length || last->last_id < trim->min_id;
}

/* Takes out the blocks that may go whole, in the time of a search. */
static void cut_blocks(struct stream *stream, const struct stream_trim *trim,
                       struct graveyard *graveyard)
{
    for (enum end end = FRONT; end <= BACK; end++)
        avl_summarise(stream->blocks.ends[end], add_up);
    struct stream_totals cut = {0};
    struct avl_node *first_kept = NULL;
    for (struct avl_node *node = stream->blocks.root; node;) {
        struct stream_totals front = totals_of(node->children[FRONT]);
        uint64_t entries = cut.entries + front.entries + block_of(node)->live_count;
        bool goes = entries <= trim->limit && all_may_go(stream, trim, block_of(node), entries);
        if (goes)
            cut = (struct stream_totals){entries, cut.blocks + front.blocks + 1};
        else
            first_kept = node;
        node = node->children[goes ? BACK : FRONT];
    }
    stream->length -= cut.entries;
    free_some_blocks(avl_cut(&stream->blocks, first_kept, cut.blocks, add_up), graveyard);
}

size_t stream_trim(struct key *key, struct stream_trim *trim)
{
    struct stream *stream = entry_pointer(key->entry);
    size_t old_length = stream->length, freed = 0;
    bool minds_groups = trim->references != KEEP_REFERENCES;
    struct stream_block *block = block_of(stream->blocks.ends[FRONT]);
    while (block && old_length - stream->length + block->live_count <= trim->limit) {
        bool may_go = all_may_go(stream, trim, block, block->live_count);
        if (may_go && !minds_groups) {
            struct stream_trim rest = *trim;
            rest.limit -= old_length - stream->length;
            if (++freed < FREED_A_STEP)
                free_block(stream, block);
            else
                cut_blocks(stream, &rest, &key->db->store->graveyard);
            block = block_of(stream->blocks.ends[FRONT]);
            continue;
        }
        if (minds_groups || !trim->whole_blocks)
            may_go &= trim_within(stream, block, trim);
        struct stream_block *next = may_go ? next_block(block, BACK) : NULL;
        follow_deletions(stream, block);
        block = next;
    }
    if (stream->length != old_length)
        record_as(key, KEY_WRITTEN, "xtrim");
    return old_length - stream->length;
}
