#include "engine/persistence/log_start.h"

#include "engine/engine.h"

#include <errno.h>

/* A crash of the process alone leaves earlier files whole, and yet perhaps not synced. */
static int sync_earlier_files(struct engine *engine, const struct log_survey *survey)
{
    struct disk *disk = engine->host->disk;
    int file, code = 0;
    for (uint64_t number = survey->first_number; !code && number < survey->last_number; number++) {
        code = disk->open_log(disk, log_file_name(number).text, KEEP_SIZE, &file);
        if (code)
            break;
        code = disk->sync(disk, (struct sync_list){{file}, 1, .with_folder = true});
        disk->release(disk, file);
    }
    return code;
}

/* What is not the log's own must be gone for good before anything is added. */
static int remove_strays(struct engine *engine, const struct log_survey *survey, uint64_t first,
                         uint64_t last)
{
    struct disk *disk = engine->host->disk;
    log_remove_outside(disk, first, last);
    return survey->numbers.highest_file > last
               ? disk->sync(disk, (struct sync_list){.with_folder = true})
               : 0;
}

static int resume(struct engine *engine, const struct log_survey *survey)
{
    int code = remove_strays(engine, survey, survey->first_number, survey->last_number);
    if (!code && !survey->is_settled)
        code = sync_earlier_files(engine, survey);
    engine->log.number = survey->last_number;
    return code ? code : log_resume(engine, survey->last_number, survey->last_size);
}

static int begin_afresh(struct engine *engine, const struct log_survey *survey)
{
    int code = remove_strays(engine, survey, 1, 0);
    engine->log.number = 0;
    return code ? code : log_begin_empty(engine);
}

bool log_start(struct engine *engine, const struct log_survey *survey, bool is_from_log,
               struct buffer *fault)
{
    engine->log.number = survey->numbers.highest_file;
    if (!engine->settings.appendonly)
        return true;
    int code = is_from_log && survey->last_size ? resume(engine, survey)
               : !engine->store.changes.made    ? begin_afresh(engine, survey)
                                                : 0;
    if (code && code != ENOSPC && code != EDQUOT) {
        buffer_printf(fault,
                      "cannot write the log in '%s': %s. Choose another --dir, or keep no log "
                      "with --appendonly no",
                      engine->settings.dir, strerror(code));
        return false;
    }
    if (engine->log.state == LOG_OFF)
        log_begin_detached(engine, failure_of(code));
    rewrite_measure(engine);
    return true;
}
