#include "engine/persistence/log_rewrite.h"

#include "base/number.h"
#include "engine/engine.h"

#include <inttypes.h>

enum { FIRST_RETRY_US = US_PER_SECOND / 2, URGENT_DOUBLINGS = 2, DOUBLINGS = 11 };
enum {
    CRAMPED_SIZE_MIN = 1024 * 1024,
    GROWTH_MIN = 1024, /* more than a file has before its first command */
};

uint64_t rewrite_log_size(const struct engine *engine)
{
    return engine->rewrite.earlier_size + engine->log.size;
}

static uint64_t size_of(struct disk *disk, const char *name)
{
    struct bytes contents;
    if (disk->open(disk, name, &contents))
        return 0;
    disk->close(disk, contents);
    return contents.len;
}

void rewrite_measure(struct engine *engine)
{
    struct log_rewrite *rewrite = &engine->rewrite;
    struct disk *disk = engine->host->disk;
    struct log_numbers numbers;
    log_find_numbers(disk, &numbers);
    rewrite->base_size = size_of(disk, log_base_name(numbers.highest_base).text);
    rewrite->earlier_size = rewrite->base_size;
    for (uint64_t n = max_u64(numbers.lowest_file, numbers.highest_base);
         n && n < engine->log.number; n++)
        rewrite->earlier_size += size_of(disk, log_file_name(n).text);
}

static bool has_outgrown(const struct engine *engine)
{
    uint64_t size = rewrite_log_size(engine), base = engine->rewrite.base_size;
    uint64_t percent = (uint64_t)engine->settings.rewrite_percent;
    /* A log that has filled the disk has left no room for its base. */
    uint64_t least = min_u64((uint64_t)engine->settings.rewrite_min_size,
                             max_u64(engine->log.free_bytes, CRAMPED_SIZE_MIN));
    return size > least && size - base > GROWTH_MIN && percent &&
           (size - base) * (__uint128_t)100 >= (__uint128_t)base * percent;
}

uint64_t rewrite_due_us(const struct engine *engine)
{
    const struct log_rewrite *rewrite = &engine->rewrite;
    const struct log *log = &engine->log;
    if (rewrite->in_progress)
        return rewrite->has_ended ? 0 : UINT64_MAX;
    if (log->state == LOG_OFF || engine->saving.in_progress || !log_may_switch_files(log) ||
        (engine->loading.in_progress && engine->loading.phase != AWAITING_A_BASE))
        return UINT64_MAX;
    if (rewrite->scheduled)
        return 0;
    if (!log->lacks_base && (log->fault || !has_outgrown(engine)))
        return UINT64_MAX;
    uint64_t doublings = min_u64(rewrite->failures, log->lacks_base ? URGENT_DOUBLINGS : DOUBLINGS);
    return doublings ? rewrite->ended_us + ((uint64_t)FIRST_RETRY_US << (doublings - 1)) : 0;
}

static void finish(struct engine *engine, const char *failure)
{
    struct log_rewrite *rewrite = &engine->rewrite;
    rewrite->in_progress = rewrite->has_ended = false;
    rewrite->ended_us = engine->now_us;
    rewrite->last_seconds =
        (int64_t)(engine_elapsed_us(engine, rewrite->started_us) / US_PER_SECOND);
    log_note_base(engine, failure);
    rewrite->failures = failure || engine->log.lacks_base ? rewrite->failures + 1 : 0;
    if (!failure)
        log_remove_outside(engine->host->disk, engine->log.number, engine->log.number);
    rewrite_measure(engine);
    if (failure) {
        engine_log(engine, LOG_WARNING, "Cannot compact the log: %s", failure);
        return;
    }
    rewrite->count++;
    engine_log(engine, LOG_NOTICE, "Compacted the log into %s, of %" PRIu64 " bytes",
               log_base_name(engine->log.number).text, rewrite->base_size);
}

static int begin(struct engine *engine, disk_saver *save)
{
    struct log_rewrite *rewrite = &engine->rewrite;
    rewrite->scheduled = false;
    rewrite->started_us = engine->now_us;
    uint64_t size = rewrite_log_size(engine), number = engine->log.number;
    int code = log_switch_files(engine);
    if (engine->log.number != number)
        rewrite->earlier_size = size;
    return code ? code
                : save(engine->host->disk, log_base_name(engine->log.number).text, &engine->store);
}

void rewrite_turn(struct engine *engine)
{
    struct log_rewrite *rewrite = &engine->rewrite;
    rewrite->ended_us = min_u64(rewrite->ended_us, engine->now_us);
    if (rewrite_due_us(engine) > engine->now_us)
        return;
    if (rewrite->has_ended) {
        finish(engine, rewrite->failure);
        return;
    }
    int code = begin(engine, engine->host->disk->start_saving);
    rewrite->in_progress = !code;
    if (code)
        finish(engine, strerror(code));
}

bool rewrite_run_now(struct engine *engine)
{
    log_restart(engine);
    int code = begin(engine, engine->host->disk->save);
    finish(engine, failure_of(code));
    return !code;
}

void rewrite_cancel(struct engine *engine)
{
    struct log_rewrite *rewrite = &engine->rewrite;
    if (rewrite->in_progress && !rewrite->has_ended)
        engine->host->disk->cancel_saving(engine->host->disk);
    rewrite->in_progress = rewrite->has_ended = rewrite->scheduled = false;
}
