/* SAVE, BGSAVE, LASTSAVE and BGREWRITEAOF. */
#include "commands/snapshot.h"

#include "commands/families.h"

#define IN_PROGRESS_ERROR "ERR Background save already in progress"

static enum status save_by(struct call *call, bool (*way)(struct engine *, struct buffer *))
{
    struct buffer cause = {0};
    enum status status = way(call->engine, &cause)
                             ? OK
                             : fail(call, "ERR Cannot save '%s': %.*s",
                                    call->engine->settings.dbfilename, (int)cause.len, cause.data);
    buffer_free(&cause);
    return status;
}

static enum status save(struct call *call)
{
    if (call->engine->saving.in_progress)
        return fail(call, IN_PROGRESS_ERROR);
    TRY(save_by(call, saving_save));
    return reply_ok(call);
}

static enum status bgsave(struct call *call)
{
    if (call->argc > 2 || (call->argc == 2 && !bytes_is(call->argv[1], "schedule")))
        return ERR_SYNTAX;
    if (call->engine->saving.in_progress)
        return fail(call, IN_PROGRESS_ERROR);
    /* A snapshot must not hold half of a transaction, and one child at a time is enough. */
    if (!call->may_block || call->engine->rewrite.in_progress) {
        call->engine->saving.scheduled = true;
        return reply_status(call, "Background saving scheduled");
    }
    TRY(save_by(call, saving_start));
    return reply_status(call, "Background saving started");
}

static enum status lastsave(struct call *call)
{
    return reply_integer(call, (int64_t)(call->engine->saving.saved_us / US_PER_SECOND));
}

static enum status bgrewriteaof(struct call *call)
{
    struct engine *engine = call->engine;
    if (engine->rewrite.in_progress)
        return fail(call, "ERR Background append only file rewriting already in progress");
    if (!engine->log.state)
        return fail(call, "ERR There is no log to compact, as appendonly is no");
    engine->rewrite.scheduled = true;
    return reply_status(call, engine->saving.in_progress || !call->may_block
                                  ? "Background append only file rewriting scheduled"
                                  : "Background append only file rewriting started");
}

static enum status write_out(struct call *call, enum file_role file)
{
    struct engine *engine = call->engine;
    if (file == SNAPSHOT_FILE)
        return save_by(call, saving_save);
    if (!engine->log.state || engine->journal.unit.count)
        return fail(call, engine->log.state
                              ? "ERR The log cannot be loaded after a write in the same transaction"
                              : "ERR There is no log to load, as appendonly is no");
    return log_finish(engine) && !engine->log.lacks_base && !engine->log.fault
               ? OK
               : fail(call, "ERR The log cannot be written");
}

enum status snapshot_reload(struct call *call, enum file_role source)
{
    struct engine *engine = call->engine;
    if (engine->loading.in_progress)
        return ERR_LOADING;
    TRY(write_out(call, source));
    loading_repeat(engine, source);
    return engine->loading.fault.len ? fail(call, "ERR %s", engine->loading.fault.data)
                                     : reply_ok(call);
}

enum { SAVES = CMD_ADMIN | CMD_NO_SCRIPT | CMD_NO_ASYNC_LOADING };

static const struct command rows[] = {
    {"save", save, 1, SAVES | CMD_NO_MULTI, DOC("", "Write a snapshot while every client waits")},
    {"bgsave", bgsave, -1, SAVES, DOC("[SCHEDULE]", "Write a snapshot in the background")},
    {"bgrewriteaof", bgrewriteaof, 1, SAVES, DOC("", "Compact the log in the background")},
    {"lastsave", lastsave, 1, CMD_NO_DATA | CMD_FAST | CMD_DANGEROUS,
     DOC("", "Show when the latest snapshot was finished")},
    {0},
};

const struct family snapshot_family = {NULL, rows};
