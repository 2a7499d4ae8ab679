#include "ds/deque.h"

#include "base/hints.h"
#include "base/memory.h"
#include "base/number.h"

enum { FREED_AT_ONCE = 32, SAMPLED_CHUNKS = 64, COMPACTED_AT_ONCE = 8 };

/* Far from both ends of the range, which no number of pushes can then reach. */
#define FIRST_ORIGIN ((uint64_t)1 << 63)

static struct chunk *end_chunk(const struct deque *deque, enum end end)
{
    return &deque->chunks[end == FRONT ? 0 : deque->chunk_count - 1];
}

static void free_array(struct deque *deque)
{
    if (deque->chunks - deque->room[FRONT] != &deque->only)
        mem_free(deque->chunks - deque->room[FRONT]);
}

/* Copies `count` descriptors into a new array, with `room` at each end. */
static void adopt(struct deque *deque, const struct chunk *chunks, size_t count, size_t room)
{
    struct chunk *array = mem_alloc_data((count + 2 * room) * sizeof *array);
    memcpy(array + room, chunks, count * sizeof *array);
    free_array(deque);
    deque->chunks = array + room;
    deque->chunk_count = count;
    deque->room[FRONT] = deque->room[BACK] = (uint32_t)room;
}

static void refit_array(struct deque *deque)
{
    adopt(deque, deque->chunks, deque->chunk_count, 1 + deque->chunk_count / 4);
}

static struct deque *new_without_chunks(void)
{
    struct deque *deque = mem_alloc_data(sizeof *deque);
    *deque = (struct deque){.chunks = &deque->only};
    return deque;
}

struct deque *deque_new(struct strip strip)
{
    struct deque *deque = new_without_chunks();
    deque->only = chunk_copy_of(strip);
    deque->only.origin = FIRST_ORIGIN;
    deque->chunk_count = 1;
    deque->length = strip.count;
    return deque;
}

struct deque *deque_clone(const struct deque *deque)
{
    struct deque *clone = new_without_chunks();
    adopt(clone, deque->chunks, deque->chunk_count, 0);
    clone->length = deque->length;
    for (size_t i = 0; i < deque->chunk_count; i++) {
        clone->chunks[i] = chunk_copy_of(chunk_strip(&deque->chunks[i]));
        clone->chunks[i].origin = deque->chunks[i].origin;
    }
    return clone;
}

bool deque_free_some(struct deque *deque)
{
    for (size_t i = 0; i < FREED_AT_ONCE && deque->chunk_count; i++)
        mem_free(deque->chunks[--deque->chunk_count].block);
    if (deque->chunk_count)
        return false;
    free_array(deque);
    mem_free(deque);
    return true;
}

bool deque_compact(struct deque **place, struct bookmark *bookmark)
{
    struct chunk *array = (*place)->chunks - (*place)->room[FRONT];
    bool has_array = array != &(*place)->only;
    struct deque *deque = *place = mem_compact(*place);
    array = has_array ? mem_compact(array) : &deque->only;
    deque->chunks = array + deque->room[FRONT];
    size_t end = min_u64(bookmark->major + COMPACTED_AT_ONCE, deque->chunk_count);
    for (; bookmark->major < end; bookmark->major++)
        deque->chunks[bookmark->major].block = mem_compact(deque->chunks[bookmark->major].block);
    return bookmark->major >= deque->chunk_count;
}

size_t deque_memory(const struct deque *deque)
{
    size_t count = deque->chunk_count, sampled = min_u64(count, SAMPLED_CHUNKS), bytes = 0;
    for (size_t i = 0; i < sampled; i++)
        bytes += deque->chunks[i * count / sampled].capacity;
    size_t slots = deque->room[FRONT] + count + deque->room[BACK];
    return sizeof *deque + slots * sizeof(struct chunk) + bytes * count / max_u64(sampled, 1);
}

static enum end nearer_end(const struct deque *deque, size_t from, size_t to)
{
    return from < deque->chunk_count - to ? FRONT : BACK;
}

/* Makes the slots from `from` up to `to` into `count` slots, by moving those towards `end`. It
 * can add only one. What the new slots hold is undefined. */
static void resize_slots(struct deque *deque, size_t from, size_t to, size_t count, enum end end)
{
    ptrdiff_t growth = (ptrdiff_t)count - (ptrdiff_t)(to - from);
    if (growth > 0 && !deque->room[end])
        refit_array(deque);
    struct chunk *chunks = deque->chunks;
    if (end == FRONT) {
        deque->chunks -= growth;
        memmove(deque->chunks, chunks, from * sizeof *chunks);
    } else {
        memmove(chunks + from + count, chunks + to, (deque->chunk_count - to) * sizeof *chunks);
    }
    deque->room[end] -= (uint32_t)growth;
    deque->chunk_count += (size_t)growth;
    if (deque->room[end] > 2 * deque->chunk_count + FREED_AT_ONCE)
        refit_array(deque);
}

static void insert_chunk(struct deque *deque, size_t slot, struct chunk chunk)
{
    resize_slots(deque, slot, slot, 1, nearer_end(deque, slot, slot));
    deque->chunks[slot] = chunk;
}

/* After edits of the chunks from `from` up to `to`: joins small ones, drops the empty, renumbers.
 */
static void settle(struct deque *deque, size_t from, size_t to)
{
    from -= from > 0;
    to += to < deque->chunk_count;
    struct chunk *chunks = deque->chunks;
    size_t kept = from;
    for (size_t i = from; i < to; i++) {
        if (!chunks[i].count)
            mem_free(chunks[i].block);
        else if (kept > from &&
                 chunk_size(&chunks[kept - 1]) + chunk_size(&chunks[i]) < CHUNK_SIZE * 3 / 4)
            chunk_join(&chunks[kept - 1], &chunks[i]);
        else
            chunks[kept++] = chunks[i];
    }
    for (size_t i = from; i < kept; i++)
        if (chunk_size(&chunks[i]) < chunks[i].capacity / 2 && i && i + 1 < deque->chunk_count)
            chunk_shrink(&chunks[i]);
    enum end end = nearer_end(deque, from, to);
    resize_slots(deque, kept, to, 0, end);

    chunks = deque->chunks;
    if (end == FRONT) {
        for (size_t i = kept; i--;)
            chunks[i].origin = chunks[i + 1].origin - chunks[i].count;
    } else {
        for (size_t i = from; i < deque->chunk_count; i++)
            chunks[i].origin = i ? chunks[i - 1].origin + chunks[i - 1].count : FIRST_ORIGIN;
    }
}

static NOINLINE void push_in_new_chunk(struct deque *deque, enum end end, struct bytes element)
{
    struct chunk *full = end_chunk(deque, end);
    size_t cost = strip_cost(element.len);
    /* The longer the deque, the less a chunk's spare room matters. */
    size_t capacity = min_u64(deque->chunk_count * CHUNK_SIZE / 4, chunk_limit(cost));
    struct chunk chunk = chunk_new(max_u64(capacity, cost + 1), end);
    chunk_push(&chunk, end, element);
    chunk.origin = full->origin + (end == BACK ? full->count : 0);
    if (full->count) {
        chunk_shrink(full);
        insert_chunk(deque, end == BACK ? deque->chunk_count : 0, chunk);
    } else {
        mem_free(full->block);
        *full = chunk;
    }
}

void deque_push(struct deque *deque, enum end end, struct bytes element)
{
    if (!chunk_push(end_chunk(deque, end), end, element))
        push_in_new_chunk(deque, end, element);
    deque->chunks[0].origin -= end == FRONT;
    deque->length++;
}

void deque_append(struct deque *deque, const struct bytes *elements, size_t count)
{
    for (size_t done = 0; done < count;) {
        size_t taken = chunk_fill(end_chunk(deque, BACK), elements + done, count - done);
        deque->length += taken;
        done += taken;
        if (done < count)
            deque_push(deque, BACK, elements[done++]);
    }
}

/* The chunk that holds the element at `*index`, or else the last; makes the index that chunk's. */
static size_t find_slot(const struct deque *deque, size_t *index)
{
    const struct chunk *chunks = deque->chunks;
    uint64_t number = chunks[0].origin + *index;
    size_t slot = 0;
    if (number >= end_chunk(deque, BACK)->origin)
        slot = deque->chunk_count - 1;
    else if (*index >= chunks[0].count)
        for (size_t span = deque->chunk_count; span > 1; span -= span / 2)
            slot += chunks[slot + span / 2].origin <= number ? span / 2 : 0;
    *index = number - chunks[slot].origin;
    return slot;
}

static struct deque *drop_chunks(struct deque *deque, enum end end, size_t count)
{
    size_t from = end == FRONT ? 0 : deque->chunk_count - count;
    struct deque *remains = NULL;
    if (count > FREED_AT_ONCE) {
        remains = new_without_chunks();
        adopt(remains, deque->chunks + from, count, 0);
    } else {
        for (size_t i = 0; i < count; i++)
            mem_free(deque->chunks[from + i].block);
    }
    resize_slots(deque, from, from + count, 0, end);
    return remains;
}

struct deque *deque_drop(struct deque *deque, enum end end, size_t count)
{
    size_t outermost_kept = end == FRONT ? count : deque->length - count - 1;
    size_t slot = find_slot(deque, &outermost_kept);
    struct chunk *chunk = &deque->chunks[slot];
    chunk_drop(chunk, end, end == FRONT ? outermost_kept : chunk->count - outermost_kept - 1);
    chunk->origin += end == FRONT ? outermost_kept : 0;
    deque->length -= count;
    size_t whole = end == FRONT ? slot : deque->chunk_count - slot - 1;
    return whole ? drop_chunks(deque, end, whole) : NULL;
}

/* Leaves an empty chunk at `index` of the one in `slot`, and returns the empty one's slot. */
static size_t open_gap(struct deque *deque, size_t slot, size_t index)
{
    if (index && index < deque->chunks[slot].count)
        insert_chunk(deque, slot + 1, chunk_split(&deque->chunks[slot], index));
    slot += index > 0;
    insert_chunk(deque, slot, chunk_new(1, BACK));
    return slot;
}

void deque_put(struct deque *deque, size_t index, bool replaces, struct bytes element)
{
    size_t slot = find_slot(deque, &index), count_before = deque->chunk_count;
    struct chunk *chunk = &deque->chunks[slot];
    struct strip_edit edit = strip_plan(chunk_strip(chunk), index, replaces, &element);
    size_t size = chunk_size(chunk) - edit.old_size + edit.new_size;
    if (size > max_u64(chunk_size(chunk), chunk_limit(edit.new_size)) && chunk->count > replaces) {
        edit = strip_plan(chunk_strip(chunk), index, replaces, NULL);
        chunk_edit(chunk, &edit);
        chunk->count -= replaces;
        size_t gap = open_gap(deque, slot, index);
        chunk = &deque->chunks[gap];
        edit = strip_plan(chunk_strip(chunk), 0, 0, &element);
        chunk->count = replaces;
    }
    chunk_edit(chunk, &edit);
    chunk->count += !replaces;
    deque->length += !replaces;
    if (!replaces || deque->chunk_count != count_before)
        settle(deque, slot, slot + 1 + deque->chunk_count - count_before);
    else if (size < chunk->capacity / 2)
        chunk_shrink(chunk);
}

size_t deque_remove_equal(struct deque *deque, struct bytes unwanted, enum end end, size_t most)
{
    size_t removed = 0, from = deque->chunk_count, to = 0;
    for (size_t i = 0; i < deque->chunk_count && removed < most; i++) {
        size_t slot = end == FRONT ? i : deque->chunk_count - 1 - i;
        size_t count = chunk_remove_equal(&deque->chunks[slot], unwanted, end, most - removed);
        if (!count)
            continue;
        removed += count;
        from = min_u64(from, slot);
        to = max_u64(to, slot + 1);
    }
    deque->length -= removed;
    if (removed)
        settle(deque, from, to);
    return removed;
}

struct deque_cursor deque_seek(const struct deque *deque, size_t index)
{
    const struct chunk *chunk = &deque->chunks[find_slot(deque, &index)];
    struct strip strip = chunk_strip(chunk);
    return (struct deque_cursor){strip_seek(strip, index), strip, chunk};
}
