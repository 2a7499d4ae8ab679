#include "engine/persistence/log.h"

#include "base/number.h"
#include "engine/persistence/log_parts.h"

enum { RETRY_US = 100 * US_PER_MS };

void log_init(struct log *log)
{
    *log = (struct log){.file = NO_FILE,
                        .previous_file = NO_FILE,
                        .free_bytes = UINT64_MAX,
                        .room = SIZE_MAX,
                        .flushes = 1};
}

void log_set_fault(struct engine *engine, const char *fault)
{
    struct log *log = &engine->log;
    if (fault && !log->fault)
        engine_log(engine, LOG_WARNING, "Refusing writes until the log can be written again: %s",
                   fault);
    else if (!fault && log->fault)
        engine_log(engine, LOG_NOTICE, "Taking writes again");
    log->fault = fault;
    log->retry_us = engine->now_us + RETRY_US;
    log_measure_room(log);
}

void log_enter(struct engine *engine, enum log_state state)
{
    struct log *log = &engine->log;
    log->state = state;
    journal_listen(engine, JOURNAL_LOG, state == LOG_APPENDING ? log_take_unit : NULL);
    if (state != LOG_APPENDING) {
        buffer_free(&log->pending.buffer);
        log->open_record = 0;
        log->lacks_base = state == LOG_DETACHED;
    }
    log_measure_room(log);
}

void log_begin_detached(struct engine *engine, const char *failure)
{
    log_enter(engine, LOG_DETACHED);
    log_set_fault(engine, failure);
    engine->log.is_as_loaded = true;
}

void log_restart(struct engine *engine)
{
    engine->store.changes.made++;
    engine->log.is_as_loaded = false;
    if (engine->log.state == LOG_OFF)
        return;
    log_flush(engine);
    rewrite_cancel(engine);
    log_enter(engine, LOG_DETACHED);
}

bool log_awaits_base(const struct engine *engine)
{
    return engine->log.lacks_base && !engine->log.fault;
}

bool log_switch(struct engine *engine, bool on, struct buffer *error)
{
    struct log *log = &engine->log;
    struct log_numbers numbers;
    if (engine->loading.in_progress) {
        buffer_printf(error, "the data is still being loaded");
        return false;
    }
    if (!on) {
        log_flush(engine);
        rewrite_cancel(engine);
        if (log->state == LOG_APPENDING)
            log_sync_now(engine);
        log->fault = NULL;
        log->is_as_loaded = false;
        log_enter(engine, LOG_OFF);
        return true;
    }
    if (!log_disk(engine)->claim(log_disk(engine), engine->settings.dbfilename, error))
        return false;
    if (!log_find_numbers(log_disk(engine), &numbers) && numbers.highest_file > log->number) {
        buffer_printf(error, "another server has left a log here; restart to load it");
        return false;
    }
    log_enter(engine, LOG_DETACHED);
    return true;
}

bool log_finish(struct engine *engine)
{
    struct log *log = &engine->log;
    if (log->state == LOG_OFF || log->is_as_loaded || engine->loading.in_progress)
        return true;
    log_flush(engine);
    if (log->state == LOG_APPENDING && !engine->script_abandoned) {
        /* So that a snapshot saved just now does not seem the newer. */
        log->changes = store_position(&engine->store).changes;
        if (!log->open_record)
            log_open_record(log);
    }
    if (log->state == LOG_APPENDING) {
        log_write_pending(engine);
        log_sync_now(engine);
    }
    return !log->lacks_base || (!engine->script_abandoned && rewrite_run_now(engine));
}

void log_free(struct engine *engine)
{
    log_release_file(engine, &engine->log.file);
    log_release_file(engine, &engine->log.previous_file);
    buffer_free(&engine->log.pending.buffer);
}

static uint64_t retry_due_us(const struct log *log)
{
    return log->fault && !log->lacks_base ? log->retry_us : UINT64_MAX;
}

uint64_t log_due_us(const struct engine *engine)
{
    const struct log *log = &engine->log;
    if (log->sync_has_ended || (log->pending.buffer.len && !log->fault))
        return 0;
    return min_u64(min_u64(log_sync_due_us(engine), retry_due_us(log)), rewrite_due_us(engine));
}

void log_turn(struct engine *engine)
{
    struct log *log = &engine->log;
    /* A clock that steps back must not put anything off. */
    log->sync_started_us = min_u64(log->sync_started_us, engine->now_us);
    log->retry_us = min_u64(log->retry_us, engine->now_us + RETRY_US);
    if (log->sync_has_ended) {
        log->is_syncing = log->sync_has_ended = false;
        log_end_sync(engine, log->sync_result);
    }
    if (log->state == LOG_OFF || engine->shutting_down)
        return;
    if (retry_due_us(log) <= engine->now_us && !log_write_pending(engine))
        log_retry_reserving(engine);
    rewrite_turn(engine);
    log_flush(engine);
    log_sync_if_due(engine);
}
