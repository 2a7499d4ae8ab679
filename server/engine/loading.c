#include "engine/loading.h"

#include "base/memory.h"
#include "engine/engine.h"

#include <inttypes.h>

static bool give_up(struct engine *engine, const char *action, const char *name,
                    struct buffer *cause)
{
    buffer_printf(&engine->loading.fault, "cannot %s '%s/%s': %.*s", action, engine->settings.dir,
                  name, (int)cause->len, cause->data);
    buffer_free(cause);
    engine->shutting_down = true;
    return false;
}

/* A log is newer than the snapshot beside it, so to load that alone would lose writes. */
static bool check_for_logs(struct engine *engine)
{
    static const char *const names[] = {"appendonlydir", "appendonly.aof"};
    struct disk *disk = engine->host->disk;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!disk->has(disk, names[i]))
            continue;
        struct buffer cause = {0};
        buffer_printf(&cause,
                      "this server reads no append-only log, and one may hold writes that '%s' "
                      "lacks. Run SAVE on the server that wrote it, stop that server, and move "
                      "'%s' out of the directory",
                      engine->settings.dbfilename, names[i]);
        return give_up(engine, "load", names[i], &cause);
    }
    return true;
}

static bool open_file(struct engine *engine)
{
    struct disk *disk = engine->host->disk;
    const char *name = engine->settings.dbfilename;
    struct loading *loading = &engine->loading;
    struct buffer cause = {0};
    loading->reader = (struct file_reader){0};
    loading->started_us = engine->now_us;
    loading->in_progress = disk->open(disk, name, &loading->reader.contents, &cause);
    return loading->in_progress || give_up(engine, "load", name, &cause);
}

static void close_file(struct engine *engine)
{
    if (engine->loading.in_progress)
        engine->host->disk->close(engine->host->disk, engine->loading.reader.contents);
    engine->loading.in_progress = false;
}

bool loading_start(struct engine *engine)
{
    struct disk *disk = engine->host->disk;
    const char *name = engine->settings.dbfilename;
    if (!check_for_logs(engine) || (disk->has(disk, name) && !open_file(engine)))
        return false;
    struct buffer cause = {0};
    if (engine->settings.save.count && !disk->claim(disk, name, &cause))
        return give_up(engine, "save to", name, &cause);
    if (engine->loading.in_progress)
        engine_log(engine, LOG_NOTICE, "Loading %s/%s", engine->settings.dir, name);
    return true;
}

bool loading_step(struct engine *engine)
{
    struct file_reader *reader = &engine->loading.reader;
    struct buffer cause = {0};
    enum file_progress progress = file_read_step(reader, &engine->store, &cause);
    if (progress == FILE_UNFINISHED)
        return true;
    close_file(engine);
    if (progress == FILE_REFUSED)
        return give_up(engine, "load", engine->settings.dbfilename, &cause);
    engine_log(engine, LOG_NOTICE,
               "Loaded %" PRIu64 " keys in %.3f s, and %" PRIu64 " that are due to expire",
               reader->keys_loaded,
               (double)engine_elapsed_us(engine, engine->loading.started_us) / US_PER_SECOND,
               reader->keys_expired);
    return false;
}

void loading_repeat(struct engine *engine)
{
    if (!open_file(engine))
        return;
    store_flush(&engine->store);
    while (loading_step(engine))
        continue;
    engine->saving.changes_saved = engine->store.changes.made;
}

void loading_free(struct engine *engine)
{
    close_file(engine);
    buffer_free(&engine->loading.fault);
}
