#include "ds/chunk.h"

#include "base/hints.h"
#include "base/memory.h"
#include "base/number.h"

struct chunk chunk_new(size_t capacity, enum end end)
{
    capacity = mem_size_class(capacity);
    uint32_t joint = end == FRONT ? (uint32_t)capacity - 1 : 0;
    struct chunk chunk = {mem_alloc_data(capacity), 0, joint, joint, 0, (uint32_t)capacity};
    chunk.block[joint] = 0;
    return chunk;
}

struct chunk chunk_copy_of(struct strip strip)
{
    size_t size = (size_t)(strip.last - strip.first) + 1;
    struct chunk chunk = chunk_new(size, BACK);
    memcpy(chunk.block, strip.first, size);
    chunk.last = (uint32_t)size - 1;
    chunk.count = (uint32_t)strip.count;
    return chunk;
}

static void relocate(struct chunk *chunk, size_t capacity, size_t first)
{
    size_t size = chunk_size(chunk);
    char *block = capacity == chunk->capacity ? chunk->block : mem_alloc_data(capacity);
    memmove(block + first, chunk->block + chunk->first, size);
    if (block != chunk->block)
        mem_free(chunk->block);
    chunk->block = block;
    chunk->capacity = (uint32_t)capacity;
    chunk->first = (uint32_t)first;
    chunk->last = (uint32_t)(first + size - 1);
}

void chunk_shrink(struct chunk *chunk)
{
    size_t capacity = mem_size_class(chunk_size(chunk));
    if (capacity < chunk->capacity)
        relocate(chunk, capacity, 0);
}

static size_t room_at(const struct chunk *chunk, enum end end)
{
    return end == FRONT ? chunk->first : chunk->capacity - chunk->last - 1;
}

/* Each move wins room in proportion to the bytes moved, which keeps pushes O(1). */
static NOINLINE bool make_room(struct chunk *chunk, enum end end, size_t cost)
{
    size_t needed = chunk_size(chunk) + cost, wanted = needed + needed / 16;
    if (wanted > chunk_limit(cost))
        return false;
    size_t capacity = mem_size_class(wanted), spare = capacity - needed;
    /* A chunk that is pushed at both ends keeps some room at each. */
    size_t behind = room_at(chunk, other_end(end)) ? spare / 8 : 0;
    relocate(chunk, capacity, end == BACK ? behind : spare - behind + cost);
    return true;
}

bool chunk_push(struct chunk *chunk, enum end end, struct bytes element)
{
    size_t cost = strip_cost(element.len);
    if (room_at(chunk, end) < cost && !make_room(chunk, end, cost))
        return false;
    if (end == FRONT) {
        struct strip_edit edit = {.after = (uint8_t)chunk->block[chunk->first],
                                  .element = &element};
        chunk->first -= (uint32_t)cost;
        strip_patch(chunk->block + chunk->first, &edit);
    } else {
        struct strip_edit edit = {.before = (uint8_t)chunk->block[chunk->last],
                                  .element = &element};
        strip_patch(chunk->block + chunk->last, &edit);
        chunk->last += (uint32_t)cost;
    }
    chunk->count++;
    return true;
}

FLATTEN size_t chunk_fill(struct chunk *chunk, const struct bytes *elements, size_t count)
{
    char *joint = chunk->block + chunk->last;
    size_t taken = 0;
    for (size_t room = room_at(chunk, BACK), cost;
         taken < count && (cost = strip_cost(elements[taken].len)) <= room; room -= cost) {
        struct bytes element = elements[taken++];
        strip_patch(joint, &(struct strip_edit){.before = (uint8_t)*joint, .element = &element});
        joint += cost;
    }
    chunk->last = (uint32_t)(joint - chunk->block);
    chunk->count += (uint32_t)taken;
    return taken;
}

void chunk_drop(struct chunk *chunk, enum end end, size_t count)
{
    struct joint joint =
        strip_seek(chunk_strip(chunk), end == FRONT ? count : chunk->count - count);
    *joint.at = (char)(end == FRONT ? joint_after(joint) : joint.before);
    *(end == FRONT ? &chunk->first : &chunk->last) = (uint32_t)(joint.at - chunk->block);
    chunk->count -= (uint32_t)count;
}

void chunk_edit(struct chunk *chunk, const struct strip_edit *edit)
{
    size_t tail = chunk_size(chunk) - edit->offset - edit->old_size;
    size_t size = edit->offset + edit->new_size + tail;
    if (chunk->first + size > chunk->capacity)
        relocate(chunk, max_u64(chunk->capacity, mem_size_class(size)), 0);
    char *at = chunk->block + chunk->first + edit->offset;
    if (edit->new_size != edit->old_size)
        memmove(at + edit->new_size, at + edit->old_size, tail);
    strip_patch(at, edit);
    chunk->last = (uint32_t)(chunk->first + size - 1);
}

size_t chunk_remove_equal(struct chunk *chunk, struct bytes unwanted, enum end end, size_t most)
{
    struct strip strip = chunk_strip(chunk);
    size_t removed = strip_remove_equal(&strip, unwanted, end, most);
    chunk->last = (uint32_t)(strip.last - chunk->block);
    chunk->count = (uint32_t)strip.count;
    return removed;
}

struct chunk chunk_split(struct chunk *chunk, size_t count)
{
    struct strip strip = chunk_strip(chunk);
    struct joint joint = strip_seek(strip, count);
    struct chunk rest = chunk_copy_of((struct strip){joint.at, strip.last, strip.count - count});
    rest.block[0] = (char)joint_after(joint);
    chunk_drop(chunk, BACK, rest.count);
    return rest;
}

void chunk_join(struct chunk *chunk, const struct chunk *next)
{
    size_t added = chunk_size(next) - 1;
    if (room_at(chunk, BACK) < added)
        relocate(chunk, mem_size_class(chunk_size(chunk) + added), 0);
    char *joint = chunk->block + chunk->last;
    *joint = (char)(*joint ^ next->block[next->first]);
    memcpy(joint + 1, next->block + next->first + 1, added);
    chunk->last += (uint32_t)added;
    chunk->count += next->count;
    mem_free(next->block);
}
