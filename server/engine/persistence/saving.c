#include "engine/persistence/saving.h"

#include "base/number.h"
#include "engine/engine.h"

enum { RETRY_US = 5 * US_PER_SECOND };

uint64_t saving_unsaved_changes(const struct engine *engine)
{
    return engine->store.changes.made - engine->saving.changes_saved;
}

bool saving_stops_writes(const struct engine *engine)
{
    return engine->saving.failed && engine->settings.save.count &&
           engine->settings.stop_writes_on_bgsave_error;
}

static void note_success(struct engine *engine, uint64_t changes)
{
    struct saving *saving = &engine->saving;
    saving->changes_saved = changes;
    saving->saved_us = engine_read_clock(engine);
    saving->saves++;
    saving->failed = false;
    engine_log(engine, LOG_NOTICE, "Saved %s", engine->settings.dbfilename);
}

static void note_failure(struct engine *engine, const char *cause, struct buffer *error)
{
    engine_log(engine, LOG_WARNING, "Cannot save '%s/%s': %s", engine->settings.dir,
               engine->settings.dbfilename, cause);
    if (error)
        buffer_append(error, bytes_of(cause));
}

static bool attempt(struct engine *engine, disk_saver *save, struct buffer *error)
{
    struct disk *disk = engine->host->disk;
    const char *name = engine->settings.dbfilename;
    struct buffer unclaimed = {0};
    const char *cause = engine->loading.in_progress ? "it has not been loaded in full"
                        : disk->claim(disk, name, &unclaimed)
                            ? failure_of(save(disk, name, &engine->store))
                            : unclaimed.data;
    if (cause)
        note_failure(engine, cause, error);
    buffer_free(&unclaimed);
    return !cause;
}

bool saving_save(struct engine *engine, struct buffer *error)
{
    saving_cancel(engine);
    if (!attempt(engine, engine->host->disk->save, error))
        return false;
    note_success(engine, engine->store.changes.made);
    return true;
}

bool saving_start(struct engine *engine, struct buffer *error)
{
    struct saving *saving = &engine->saving;
    saving->scheduled = false;
    saving->started_us = engine->now_us;
    saving->changes_at_start = engine->store.changes.made;
    saving->in_progress = attempt(engine, engine->host->disk->start_saving, error);
    saving->failed |= !saving->in_progress;
    return saving->in_progress;
}

void saving_cancel(struct engine *engine)
{
    struct saving *saving = &engine->saving;
    if (saving->in_progress && !saving->has_ended) {
        engine->host->disk->cancel_saving(engine->host->disk);
        engine_log(engine, LOG_NOTICE, "Abandoned the save in the background");
    }
    saving->in_progress = saving->has_ended = false;
}

void saving_follow_flush(struct engine *engine, bool is_whole_unit)
{
    saving_cancel(engine);
    if (!engine->settings.save.count || engine->loading.in_progress)
        return;
    /* A restart must never find half of a transaction. */
    if (is_whole_unit)
        saving_save(engine, NULL);
    else
        engine->saving.scheduled = true;
}

void saving_report(struct engine *engine, const char *failure)
{
    if (engine->rewrite.in_progress) {
        engine->rewrite.has_ended = true;
        engine->rewrite.failure = failure;
    } else {
        engine->saving.has_ended = true;
        engine->saving.failure = failure;
    }
}

static void finish(struct engine *engine)
{
    struct saving *saving = &engine->saving;
    saving->in_progress = saving->has_ended = false;
    saving->last_seconds = (int64_t)(engine_elapsed_us(engine, saving->started_us) / US_PER_SECOND);
    saving->failed = saving->failure;
    if (saving->failed)
        note_failure(engine, saving->failure, NULL);
    else
        note_success(engine, saving->changes_at_start);
}

bool saving_shut_down(struct engine *engine, bool saves, bool forced)
{
    engine->script_abandoned = engine->busy_client;
    /* Until they are loaded the files are all the data, and nothing has been written. */
    bool is_saved = saves && (engine->loading.in_progress || saving_save(engine, NULL));
    bool is_logged = log_finish(engine);
    if (!(saves ? is_saved : is_logged) && !forced) {
        engine_log(engine, LOG_WARNING,
                   "Not shutting down, as data would be lost; SHUTDOWN FORCE would do so anyway");
        return false;
    }
    saving_cancel(engine);
    rewrite_cancel(engine);
    engine->shutting_down = true;
    return true;
}

void saving_request_stop(struct engine *engine)
{
    /* The log has whole units only, so with nothing else to save a script may be cut short. */
    if (engine->busy_client && !engine->settings.save.count && !engine->log.lacks_base)
        saving_shut_down(engine, false, true);
    else
        engine->saving.stop_requested = true;
}

static uint64_t next_start_us(const struct engine *engine)
{
    const struct saving *saving = &engine->saving;
    const struct save_rules *rules = &engine->settings.save;
    if (saving->scheduled)
        return 0;
    /* Whatever the rules say, as writes may be refused until a save succeeds. */
    if (saving->failed && rules->count)
        return saving->started_us + RETRY_US;
    uint64_t unsaved = saving_unsaved_changes(engine), due_us = UINT64_MAX;
    for (const struct save_rule *rule = rules->list; rule < rules->list + rules->count; rule++)
        if (unsaved && unsaved >= rule->changes)
            due_us = min_u64(due_us, saving->saved_us + rule->seconds * US_PER_SECOND);
    return due_us;
}

uint64_t saving_due_us(const struct engine *engine)
{
    const struct saving *saving = &engine->saving;
    if (saving->has_ended || saving->stop_requested)
        return 0;
    bool must_wait =
        saving->in_progress || engine->rewrite.in_progress || engine->loading.in_progress;
    return must_wait ? UINT64_MAX : next_start_us(engine);
}

void saving_turn(struct engine *engine)
{
    struct saving *saving = &engine->saving;
    /* A clock that steps back must not put off the next save. */
    saving->saved_us = min_u64(saving->saved_us, engine->now_us);
    saving->started_us = min_u64(saving->started_us, engine->now_us);
    if (engine->shutting_down || saving_due_us(engine) > engine->now_us)
        return;
    if (saving->has_ended) {
        finish(engine);
    } else if (saving->stop_requested) {
        saving->stop_requested = false;
        saving_shut_down(engine, engine->settings.save.count, false);
    } else {
        saving_start(engine, NULL);
    }
}
