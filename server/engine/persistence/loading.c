#include "engine/persistence/loading.h"

#include "engine/changes/commit.h"
#include "engine/engine.h"
#include "engine/persistence/log_start.h"
#include "engine/persistence/redis_log.h"

#include <inttypes.h>

enum { REPORT_US = 5 * US_PER_SECOND };

static void close_files(struct engine *engine)
{
    struct loading *loading = &engine->loading;
    data_files_keep(engine, &loading->survey.files, 0);
    data_files_keep(engine, &loading->snapshot, 0);
    data_files_keep(engine, &loading->redis_log, 0);
    file_loader_free(engine, &loading->loader);
}

static void enter(struct engine *engine, enum loading_phase phase)
{
    engine->loading.phase = phase;
    engine->loading.in_progress = phase != NOT_LOADING;
    engine->store.hides_dead = engine_hides_dead(engine);
}

static bool give_up(struct engine *engine)
{
    close_files(engine);
    engine->loading.phase = NOT_LOADING;
    engine->shutting_down = true;
    return false;
}

/* A server that saves nothing may share a directory that has no log. */
static bool claim_directory(struct engine *engine)
{
    struct disk *disk = engine->host->disk;
    struct log_numbers numbers;
    struct buffer text = {0};
    if (!engine->settings.appendonly && !engine->settings.save.count &&
        !log_find_numbers(disk, &numbers) && !numbers.highest_file)
        return true;
    bool claimed = disk->claim(disk, NULL, &text);
    if (claimed) {
        buffer_printf(&text, "%s" SAVING_SUFFIX, engine->settings.dbfilename);
        disk->remove(disk, text.data);
    } else {
        buffer_printf(&engine->loading.fault, "cannot use '%s': %s", engine->settings.dir,
                      text.data);
    }
    buffer_free(&text);
    return claimed;
}

bool loading_start(struct engine *engine)
{
    struct disk *disk = engine->host->disk;
    struct loading *loading = &engine->loading;
    const char *name = engine->settings.dbfilename;
    loading->started_us = loading->reported_us = engine->now_us;
    if (!claim_directory(engine) || !log_survey_start(engine, &loading->survey, &loading->fault) ||
        !redis_log_open(engine, &loading->redis_log, &loading->fault) ||
        (disk->has(disk, name) &&
         !data_files_add(engine, &loading->snapshot, name, SNAPSHOT_FILE, &loading->fault)))
        return give_up(engine);
    enter(engine, CHECKING_THE_LOG);
    return true;
}

static const char *last_name(const struct data_files *files)
{
    return files->list[files->count - 1].name;
}

static struct data_files *refuse_both(struct engine *engine, const struct data_files *a,
                                      const struct data_files *b)
{
    const char *dir = engine->settings.dir;
    buffer_printf(
        &engine->loading.fault,
        "cannot tell which is newer of '%s/%s' and '%s/%s', as neither came of the other. "
        "Move the one that you do not want out of the directory%s",
        dir, last_name(a), dir, last_name(b),
        a->list[a->count - 1].role == LOG_FILE ? "; the log is every file named ebuckets.*" : "");
    return NULL;
}

/* Gives the files that hold the newest state, and its position; NULL if that cannot be known. */
static struct data_files *choose(struct engine *engine, struct position *position)
{
    struct loading *loading = &engine->loading;
    struct data_files *log = &loading->survey.files, *snapshot = &loading->snapshot;
    struct position saved;
    bool is_ours = snapshot->count && file_read_position(snapshot->list->contents, &saved);
    uint64_t foreign[IMPORTS] = {is_ours ? 0 : data_files_fingerprint(snapshot),
                                 data_files_fingerprint(&loading->redis_log)};
    /* A log that never had a write stands in nobody's way. */
    bool is_alone = !snapshot->count && !loading->redis_log.count;
    struct data_files *newest =
        log->count && (loading->survey.position.changes || is_alone) ? log : NULL;
    *position = loading->survey.position;
    if (is_ours && !(newest && position_leads_to(&saved, position))) {
        if (newest && !position_leads_to(position, &saved))
            return refuse_both(engine, log, snapshot);
        newest = snapshot;
        *position = saved;
    }
    if (!newest) {
        *position = (struct position){chance_next(&engine->chance), foreign[0] || foreign[1]};
        memcpy(position->imported, foreign, sizeof foreign);
        return loading->redis_log.count ? &loading->redis_log : snapshot;
    }
    for (enum import i = 0; i < IMPORTS; i++)
        if (foreign[i] && foreign[i] != position->imported[i])
            return refuse_both(engine, newest, i == IMPORTED_LOG ? &loading->redis_log : snapshot);
    return newest;
}

static void begin_reading(struct engine *engine, struct data_files *files)
{
    struct loading *loading = &engine->loading;
    struct data_files chosen = *files;
    *files = (struct data_files){0};
    close_files(engine);
    loading->loader = (struct file_loader){chosen};
    loading->total_bytes = data_files_size(&chosen);
    enter(engine, READING_FILES);
}

static void report_if_data(const char *name, void *context)
{
    const char *suffix = strrchr(name, '.');
    if (suffix && (strcmp(suffix, ".rdb") == 0 || strcmp(suffix, ".aof") == 0) &&
        !bytes_start_with(bytes_of(name), BYTES("ebuckets.")))
        engine_log(context, LOG_WARNING,
                   "Starting with no data, though %s is here: neither dbfilename nor "
                   "appendfilename names it",
                   name);
}

static void report_unloaded(struct engine *engine, const struct data_files *chosen)
{
    const struct data_files *snapshot = &engine->loading.snapshot;
    if (!snapshot->count && !engine->store.position.changes)
        engine->host->disk->list(engine->host->disk, ".", report_if_data, engine);
    if (!snapshot->count || chosen == snapshot)
        return;
    if (chosen == &engine->loading.redis_log)
        engine_log(engine, LOG_WARNING,
                   "Passing over %s for %s, as Redis does with appendonly yes. If the snapshot is "
                   "the newer, copy it to an empty directory now: a save would replace it",
                   last_name(snapshot), last_name(chosen));
    else
        engine_log(engine, LOG_NOTICE, "Passing over %s, as the log is at least as new",
                   last_name(snapshot));
}

static bool follow_survey(struct engine *engine)
{
    struct loading *loading = &engine->loading;
    struct log_survey *survey = &loading->survey;
    for (size_t i = survey->kept; i < survey->files.count; i++)
        engine_log(engine, LOG_WARNING,
                   "Dropped %s: its start, or what it continues, never reached the disk",
                   survey->files.list[i].name);
    data_files_keep(engine, &survey->files, survey->kept);
    struct data_files *files = choose(engine, &engine->store.position);
    if (!files)
        return false;
    report_unloaded(engine, files);
    loading->is_from_log = files == &survey->files;
    begin_reading(engine, files);
    return true;
}

static void report_progress(struct engine *engine)
{
    struct loading *loading = &engine->loading;
    if (engine_elapsed_us(engine, loading->reported_us) < REPORT_US)
        return;
    loading->reported_us = engine->now_us;
    engine_log(engine, LOG_NOTICE, "Loaded %zu%%",
               100 * file_loader_bytes_done(&loading->loader) / loading->total_bytes);
}

static void note_loaded(struct engine *engine, uint64_t changes)
{
    struct loading *loading = &engine->loading;
    struct store *store = &engine->store;
    store->changes.made = changes;
    uint64_t held = 0, due = 0;
    for (const struct db *db = store->dbs; db < store->dbs + store->db_count; db++) {
        held += db->keyspace.table.count;
        due += ebCountDue(db->keyspace.keys[0], store->clock - 1) +
               ebCountDue(db->keyspace.keys[1], store->clock - 1);
    }
    loading->keys_loaded = held - due;
    loading->keys_expired = due;
    if (loading->loader.files.count)
        engine_log(engine, LOG_NOTICE,
                   "Loaded %" PRIu64 " keys in %.3f s, and %" PRIu64 " that are due to expire",
                   loading->keys_loaded,
                   (double)engine_elapsed_us(engine, loading->started_us) / US_PER_SECOND, due);
    close_files(engine);
}

static bool finish(struct engine *engine)
{
    struct loading *loading = &engine->loading;
    struct store *store = &engine->store;
    note_loaded(engine, store->position.changes);
    engine->saving.changes_saved = store->changes.made;
    position_begin_stint(&store->position, chance_next(&engine->chance) | 1);
    /* What was replayed was counted when it happened. */
    engine->stats.commands = 0;
    store->stats = (struct store_stats){0};
    meter_reset_totals(&engine->meter);
    if (!log_start(engine, &loading->survey, loading->is_from_log, &loading->fault))
        return give_up(engine);
    enter(engine, log_awaits_base(engine) ? AWAITING_A_BASE : NOT_LOADING);
    return false;
}

bool loading_has_work(const struct engine *engine)
{
    enum loading_phase phase = engine->loading.phase;
    return phase == AWAITING_A_BASE ? !log_awaits_base(engine) : phase != NOT_LOADING;
}

bool loading_step(struct engine *engine)
{
    struct loading *loading = &engine->loading;
    if (loading->phase == CHECKING_THE_LOG) {
        enum survey_progress progress = log_survey_step(engine, &loading->survey, &loading->fault);
        if (progress == SURVEY_UNFINISHED)
            return true;
        if (progress == SURVEY_REFUSED || !follow_survey(engine))
            return give_up(engine);
    }
    if (loading->phase == READING_FILES) {
        enum file_progress progress = file_loader_step(engine, &loading->loader, &loading->fault);
        if (progress != FILE_UNFINISHED)
            return progress == FILE_LOADED ? finish(engine) : give_up(engine);
        report_progress(engine);
        return true;
    }
    if (loading_has_work(engine))
        enter(engine, NOT_LOADING);
    return false;
}

static struct data_files *open_again(struct engine *engine, enum file_role source)
{
    struct loading *loading = &engine->loading;
    loading->survey = (struct log_survey){0};
    if (source == LOG_FILE)
        return log_survey_start(engine, &loading->survey, &loading->fault) ? &loading->survey.files
                                                                           : NULL;
    return data_files_add(engine, &loading->snapshot, engine->settings.dbfilename, source,
                          &loading->fault)
               ? &loading->snapshot
               : NULL;
}

void loading_repeat(struct engine *engine, enum file_role source)
{
    struct loading *loading = &engine->loading;
    struct client *caller = engine->caller;
    uint64_t changes = engine->store.changes.made;
    bool was_journalled = engine->journal.wanted;
    loading->started_us = engine->now_us;
    struct data_files *files = open_again(engine, source);
    enum file_progress progress = files ? FILE_UNFINISHED : FILE_REFUSED;
    if (files) {
        begin_reading(engine, files);
        store_flush(&engine->store);
        commit(engine);
    }
    engine->journal.wanted = false;
    while (progress == FILE_UNFINISHED)
        progress = file_loader_step(engine, &loading->loader, &loading->fault);
    engine->journal.wanted = was_journalled;
    engine->caller = caller;
    if (progress == FILE_REFUSED) {
        give_up(engine);
        return;
    }
    note_loaded(engine, changes);
    enter(engine, NOT_LOADING);
}

void loading_free(struct engine *engine)
{
    close_files(engine);
    buffer_free(&engine->loading.fault);
}
