#include "engine/replication/backlog.h"

#include "base/memory.h"
#include "base/number.h"

enum { BLOCK_SIZE = 64 * 1024, BLOCKS_A_TRIM = 64 };

static size_t block_count(const struct backlog *backlog)
{
    return backlog->blocks.len / sizeof(char *) - backlog->freed;
}

static char *block_at(const struct backlog *backlog, size_t index)
{
    return ((char **)backlog->blocks.data)[backlog->freed + index];
}

void backlog_append(struct backlog *backlog, struct bytes text)
{
    while (text.len) {
        size_t held = backlog->end - backlog->start, used = held % BLOCK_SIZE;
        if (!used)
            *(char **)buffer_extend(&backlog->blocks, sizeof(char *)) = mem_alloc(BLOCK_SIZE);
        size_t size = min_u64(text.len, BLOCK_SIZE - used);
        memcpy(block_at(backlog, held / BLOCK_SIZE) + used, text.data, size);
        backlog->end += size;
        text = bytes_from(text, size);
    }
}

struct bytes backlog_read(const struct backlog *backlog, uint64_t offset)
{
    size_t at = offset - backlog->start;
    return (struct bytes){block_at(backlog, at / BLOCK_SIZE) + at % BLOCK_SIZE,
                          min_u64(backlog->end - offset, BLOCK_SIZE - at % BLOCK_SIZE)};
}

bool backlog_trim(struct backlog *backlog, uint64_t offset)
{
    for (int i = 0; i < BLOCKS_A_TRIM && backlog->start + BLOCK_SIZE <= offset; i++) {
        mem_free(block_at(backlog, 0));
        backlog->freed++;
        backlog->start += BLOCK_SIZE;
    }
    if (backlog->freed > block_count(backlog)) {
        buffer_erase(&backlog->blocks, 0, backlog->freed * sizeof(char *));
        backlog->freed = 0;
    }
    return backlog->start + BLOCK_SIZE <= offset;
}

void backlog_reset(struct backlog *backlog, uint64_t offset)
{
    for (size_t i = 0; i < block_count(backlog); i++)
        mem_free(block_at(backlog, i));
    buffer_free(&backlog->blocks);
    *backlog = (struct backlog){offset, offset};
}

size_t backlog_memory(const struct backlog *backlog)
{
    return block_count(backlog) * BLOCK_SIZE;
}
