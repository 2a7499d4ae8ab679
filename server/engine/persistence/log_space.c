/* Takes space on the disk ahead, so that a full one refuses a write before it is made. */
#include "base/hints.h"
#include "base/number.h"
#include "engine/persistence/log_parts.h"

enum {
    RESERVE_STEP = 1024 * 1024,
    RESERVE_SLACK = 16 * 1024, /* for effects that are longer than their request */
};

void log_measure_room(struct log *log)
{
    uint64_t spoken_for = log->size + log->pending.buffer.len + RESERVE_SLACK;
    log->room = log->fault                    ? 0
                : log->state != LOG_APPENDING ? SIZE_MAX
                                              : log->reserved - min_u64(spoken_for, log->reserved);
}

static uint64_t size_needed(const struct log *log, size_t write_size)
{
    return log->size + log->pending.buffer.len + RESERVE_SLACK + write_size + 1;
}

static int reserve(struct engine *engine, size_t size)
{
    struct log *log = &engine->log;
    struct disk *disk = log_disk(engine);
    uint64_t needed = size_needed(log, size);
    int code = 0;
    for (int step = RESERVE_STEP; step >= 0 && log->reserved < needed; step -= RESERVE_STEP) {
        code = disk->reserve(disk, log->file, log->size, needed + (uint64_t)step);
        log->reserved = code ? log->reserved : needed + (uint64_t)step;
        log->free_bytes = disk->free_bytes(disk);
    }
    return code;
}

/* A reservation that fails may keep all that it found, which for a large one is the whole disk. */
static bool is_too_large(struct engine *engine, size_t size)
{
    const struct log *log = &engine->log;
    uint64_t lacking = max_u64(size_needed(log, size), log->reserved) - log->reserved;
    return size > RESERVE_STEP && lacking > log_disk(engine)->free_bytes(log_disk(engine));
}

NOINLINE const char *log_admit(struct engine *engine, size_t size)
{
    struct log *log = &engine->log;
    if (log->fault || log->state != LOG_APPENDING)
        return log->fault;
    bool is_refused = is_too_large(engine, size);
    log_set_fault(engine, failure_of(reserve(engine, is_refused ? 0 : size)));
    return is_refused && !log->fault ? "this one is larger than the space left on the disk"
                                     : log->fault;
}

void log_retry_reserving(struct engine *engine)
{
    log_set_fault(engine, failure_of(reserve(engine, RESERVE_SLACK)));
}
