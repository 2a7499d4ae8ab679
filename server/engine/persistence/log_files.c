/* Which file the log goes on in: one that was there, or a new one behind it or behind a base. */
#include "engine/persistence/log_parts.h"

void log_release_file(struct engine *engine, int *file)
{
    if (*file != NO_FILE)
        log_disk(engine)->release(log_disk(engine), *file);
    *file = NO_FILE;
}

static int open_file(struct engine *engine, uint64_t number, uint64_t size)
{
    struct log *log = &engine->log;
    int file, code = log_disk(engine)->open_log(log_disk(engine), log_file_name(number).text, size,
                                                &file);
    if (code)
        return code;
    if (log->state == LOG_APPENDING)
        log->previous_file = log->file;
    else
        log_release_file(engine, &log->file);
    log->file = file;
    log->number = number;
    log->size = log->reserved = size;
    log->synced = 0;
    log->is_in_folder = false;
    log_enter(engine, LOG_APPENDING);
    return 0;
}

static int begin_file(struct engine *engine, uint64_t basis)
{
    struct log *log = &engine->log;
    int code = open_file(engine, log->number + !log->is_baseless, 0);
    if (code)
        return code;
    log->is_baseless = basis == BASIS_OWN_BASE;
    log->is_settled = basis == BASIS_NO_DATA;
    buffer_append(&log->pending.buffer, LOG_MAGIC);
    log_add_position(engine, RECORD_OPENING, (struct bytes){(const char *)&basis, sizeof basis});
    return 0;
}

bool log_may_switch_files(const struct log *log)
{
    return !log->is_syncing && (log->state == LOG_DETACHED || log->is_in_folder);
}

int log_switch_files(struct engine *engine)
{
    struct log *log = &engine->log;
    log_flush(engine);
    int code = log->state == LOG_APPENDING ? log_write_pending(engine) : 0;
    /* One file without its base is enough to leave lying about. */
    if (log->is_baseless)
        log_disk(engine)->remove(log_disk(engine), log_base_name(log->number).text);
    log_release_file(engine, &log->previous_file);
    if (!code)
        code = begin_file(engine, log->lacks_base ? BASIS_OWN_BASE : log->size);
    return code ? code : log_write_pending(engine);
}

void log_note_base(struct engine *engine, const char *failure)
{
    struct log *log = &engine->log;
    log->is_baseless &= failure != NULL;
    if (failure && log->lacks_base) {
        log_enter(engine, LOG_DETACHED);
        log_set_fault(engine, failure);
    } else if (!failure && log->state == LOG_APPENDING) {
        log->lacks_base = log->is_as_loaded = false;
        log_settle_if_durable(log);
    }
}

int log_resume(struct engine *engine, uint64_t number, uint64_t size)
{
    int code = open_file(engine, number, size);
    if (code)
        return code;
    engine->log.is_settled = true;
    log_add_position(engine, RECORD_STINT, BYTES(""));
    return 0;
}

int log_begin_empty(struct engine *engine)
{
    return begin_file(engine, BASIS_NO_DATA);
}
