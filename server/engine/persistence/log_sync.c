/* Makes the log's files durable, at once or in the background, as appendfsync says. */
#include "engine/persistence/log_parts.h"

enum { SYNC_US = US_PER_SECOND };

void log_settle_if_durable(struct log *log)
{
    if (log->is_settled || log->lacks_base || log->previous_file != NO_FILE)
        return;
    log->is_settled = true;
    if (!log->open_record)
        log_open_record(log);
}

static struct sync_list begin_sync(struct engine *engine)
{
    struct log *log = &engine->log;
    log->syncing_size = log->size;
    log->sync_started_us = engine->now_us;
    if (log->previous_file == NO_FILE)
        return (struct sync_list){{log->file}, 1, !log->is_in_folder};
    return (struct sync_list){{log->previous_file, log->file}, 2, true};
}

/* After a failed sync the system may have dropped any of the file's pages, and may not say so
 * again. Only a new base can be trusted. */
void log_end_sync(struct engine *engine, int code)
{
    struct log *log = &engine->log;
    log_release_file(engine, &log->previous_file);
    if (log->state != LOG_APPENDING)
        return;
    if (code) {
        log_enter(engine, LOG_DETACHED);
        log_set_fault(engine, failure_of(code));
        return;
    }
    log->synced = log->syncing_size;
    log->is_in_folder = true;
    log_settle_if_durable(log);
}

int log_sync_now(struct engine *engine)
{
    struct log *log = &engine->log;
    int code = log_disk(engine)->sync(log_disk(engine), begin_sync(engine));
    /* The sync that is under way still needs its files, and may be the one to hear of a failure. */
    if (!log->is_syncing || code)
        log_end_sync(engine, code);
    return code;
}

void log_report_sync(struct engine *engine, int code)
{
    engine->log.sync_has_ended = true;
    engine->log.sync_result = code;
}

uint64_t log_sync_due_us(const struct engine *engine)
{
    const struct log *log = &engine->log;
    if (log->is_syncing || log->state != LOG_APPENDING)
        return UINT64_MAX;
    if (!log->is_in_folder)
        return 0;
    if (log->synced == log->size || engine->settings.sync_policy == SYNC_NEVER)
        return UINT64_MAX;
    return log->sync_started_us + SYNC_US;
}

void log_sync_if_due(struct engine *engine)
{
    if (log_sync_due_us(engine) > engine->now_us)
        return;
    if (engine->settings.sync_policy == SYNC_ALWAYS) {
        log_sync_now(engine);
    } else {
        engine->log.is_syncing = true;
        log_disk(engine)->start_syncing(log_disk(engine), begin_sync(engine));
    }
}
