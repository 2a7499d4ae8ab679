#include "engine/persistence/file_loader.h"

#include "engine/engine.h"

static const struct data_file *current(const struct file_loader *loader)
{
    return &loader->files.list[loader->at];
}

static size_t offset_in_file(const struct file_loader *loader)
{
    if (loader->stage == IN_COMMANDS)
        return (size_t)(loader->commands.data - current(loader)->contents.data);
    return loader->stage == IN_SNAPSHOT ? loader->snapshot.offset : 0;
}

size_t file_loader_bytes_done(const struct file_loader *loader)
{
    return loader->bytes_done + offset_in_file(loader);
}

static void begin_commands(struct engine *engine, struct file_loader *loader, size_t offset)
{
    const struct data_file *file = current(loader);
    loader->records = log_reader_of(bytes_from(file->contents, offset));
    loader->commands = loader->records.contents;
    if (file->role == LOG_FILE)
        loader->commands.len = 0;
    loader->stage = IN_COMMANDS;
    replay_init(&loader->replay, engine);
}

static void begin_file(struct engine *engine, struct file_loader *loader)
{
    const struct data_file *file = current(loader);
    bool has_preamble = file->role == REDIS_LOG_FILE && !loader->at &&
                        (bytes_start_with(file->contents, BYTES("REDIS")) ||
                         bytes_start_with(file->contents, BYTES("VALKEY")));
    engine_log(engine, LOG_NOTICE, "Loading %s/%s", engine->settings.dir, file->name);
    if (file->role == SNAPSHOT_FILE || has_preamble) {
        loader->snapshot = (struct file_reader){file->contents, .is_preamble = has_preamble};
        loader->stage = IN_SNAPSHOT;
    } else {
        begin_commands(engine, loader, 0);
    }
}

static void end_file(struct file_loader *loader)
{
    replay_free(&loader->replay);
    loader->bytes_done += current(loader)->contents.len;
    loader->stage = FILE_UNREAD;
    loader->at++;
}

static bool read_snapshot(struct engine *engine, struct file_loader *loader, struct buffer *fault)
{
    struct buffer cause = {0};
    enum file_progress progress = file_read_step(&loader->snapshot, &engine->store, &cause);
    if (progress == FILE_REFUSED)
        data_fault(engine, fault, current(loader)->name, "%s", cause.data);
    else if (progress == FILE_LOADED && loader->snapshot.is_preamble)
        begin_commands(engine, loader, loader->snapshot.offset);
    else if (progress == FILE_LOADED)
        end_file(loader);
    buffer_free(&cause);
    return progress != FILE_REFUSED;
}

static bool refuse_command(struct engine *engine, const struct file_loader *loader,
                           struct bytes cause, struct buffer *fault)
{
    if (bytes_start_with(cause, BYTES("ERR ")))
        cause = bytes_from(cause, strlen("ERR "));
    if (bytes_start_with(cause, BYTES("DB index")))
        return data_fault(engine, fault, current(loader)->name,
                          "it uses a database beyond the setting 'databases', which is %zu, at "
                          "offset %zu",
                          engine->store.db_count, offset_in_file(loader));
    return data_fault(engine, fault, current(loader)->name, "%.*s, at offset %zu", (int)cause.len,
                      cause.data, offset_in_file(loader));
}

/* Only the last of Redis's files can have been cut short by a crash. */
static bool end_commands(struct engine *engine, struct file_loader *loader, struct buffer *fault)
{
    const struct data_file *file = current(loader);
    bool is_ours = file->role == LOG_FILE;
    size_t whole = is_ours ? loader->records.offset : offset_in_file(loader);
    bool is_torn = whole < file->contents.len || loader->replay.client.transaction.is_open;
    if (is_torn && !is_ours && loader->at + 1 < loader->files.count)
        return refuse_command(engine, loader, BYTES("it is cut short"), fault);
    if (is_torn)
        engine_log(engine, LOG_WARNING,
                   "Dropped the torn tail of %s: a write was left unfinished at offset %zu of %zu",
                   file->name, whole, file->contents.len);
    end_file(loader);
    return true;
}

static bool read_commands(struct engine *engine, struct file_loader *loader, struct buffer *fault)
{
    enum replay_progress progress = replay_step(&loader->replay, &loader->commands);
    if (progress == REPLAY_FAILED)
        return refuse_command(engine, loader, buffer_bytes(&loader->replay.client.replay_fault),
                              fault);
    if (progress == REPLAY_UNFINISHED)
        return true;
    if (current(loader)->role != LOG_FILE)
        return end_commands(engine, loader, fault);
    if (loader->commands.len)
        return refuse_command(engine, loader, BYTES("a record ends inside a command"), fault);
    struct log_record record;
    if (log_read(&loader->records, &record) != READ_RECORD)
        return end_commands(engine, loader, fault);
    if (record.kind == RECORD_COMMANDS)
        loader->commands = record.body;
    return true;
}

enum file_progress file_loader_step(struct engine *engine, struct file_loader *loader,
                                    struct buffer *fault)
{
    if (loader->at == loader->files.count)
        return FILE_LOADED;
    if (loader->stage == FILE_UNREAD)
        begin_file(engine, loader);
    bool is_sound =
        (loader->stage == IN_SNAPSHOT ? read_snapshot : read_commands)(engine, loader, fault);
    return is_sound ? FILE_UNFINISHED : FILE_REFUSED;
}

void file_loader_free(struct engine *engine, struct file_loader *loader)
{
    replay_free(&loader->replay);
    data_files_keep(engine, &loader->files, 0);
    loader->stage = FILE_UNREAD;
}
