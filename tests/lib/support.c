#include "support.h"

#include <stdlib.h>
#include <string.h>

uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15); /* SplitMix64 */
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

struct heap heap;

union header {
    size_t size;
    max_align_t alignment;
};

void *heap_realloc(void *block, size_t size)
{
    size_t attempt = heap.attempts++;
    if (attempt >= heap.fail_from && attempt < heap.fail_to) {
        heap.failures++;
        return NULL;
    }
    union header *header = malloc(sizeof *header + size);
    assert(header && size);
    header->size = size;
    heap.blocks++;
    heap.bytes += size;
    if (block) {
        size_t old_size = ((union header *)block - 1)->size;
        memcpy(header + 1, block, old_size < size ? old_size : size);
        heap_free(block);
    }
    return header + 1;
}

void heap_free(void *block)
{
    union header *header = (union header *)block - 1;
    heap.blocks--;
    heap.bytes -= header->size;
    free(header);
}

void *heap_move(void *block)
{
    union header *header = (union header *)block - 1, *twin = malloc(sizeof *header + header->size);
    assert(twin);
    memcpy(twin, header, sizeof *header + header->size);
    free(header);
    return twin + 1;
}

void heap_fail(size_t after, size_t count)
{
    heap.attempts = heap.failures = 0;
    heap.fail_from = after;
    heap.fail_to = count > SIZE_MAX - after ? SIZE_MAX : after + count;
}

static uint64_t get_word(const eItem item)
{
    return __builtin_bswap64(((struct item *)item)->word);
}

static void set_word(eItem item, uint64_t word)
{
    ((struct item *)item)->word = __builtin_bswap64(word);
}

const EBucketsType by_offset = {
    .metaOffset = offsetof(struct item, word), .reallocFn = heap_realloc, .freeFn = heap_free};
const EBucketsType by_accessors = {.getExpireMeta = get_word,
                                   .setExpireMeta = set_word,
                                   .reallocFn = heap_realloc,
                                   .freeFn = heap_free};

struct fixture fixture_new(size_t count, uint64_t stride)
{
    struct fixture fixture = {ebCreate(&by_offset), calloc(count, sizeof(struct item))};
    assert(fixture.eb && fixture.items);
    for (size_t i = 0; i < count; i++) {
        fixture.items[i] = (struct item){.deadline = tick(i * stride), .index = i};
        assert(ebAdd(fixture.eb, &fixture.items[i], fixture.items[i].deadline) == EB_OK);
    }
    return fixture;
}

void fixture_free(struct fixture fixture)
{
    assert(ebCheck(fixture.eb) == EB_OK);
    ebDestroy(fixture.eb);
    free(fixture.items);
}

int keep_going(eItem item, void *ctx)
{
    (void)item;
    (void)ctx;
    return EB_CONTINUE;
}
