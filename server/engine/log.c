#include "engine/log.h"

#include "base/hints.h"
#include "base/number.h"
#include "engine/engine.h"

#include <errno.h>

enum {
    /* Space is taken ahead, so that a full disk refuses a write before it is made. */
    RESERVE_STEP = 1024 * 1024,
    RESERVE_SLACK = 16 * 1024, /* for effects that are longer than their request */
    LARGE_UNIT_SIZE = 1024 * 1024,
    SYNC_US = US_PER_SECOND,
    RETRY_US = 100 * US_PER_MS,
    /* More than this for a file that takes nothing, and a new base is the better way back. */
    STUCK_BYTES_MAX = 64 * 1024 * 1024,
};

static struct disk *disk_of(const struct engine *engine)
{
    return engine->host->disk;
}

void log_init(struct log *log)
{
    *log = (struct log){.file = NO_FILE,
                        .previous_file = NO_FILE,
                        .free_bytes = UINT64_MAX,
                        .room = SIZE_MAX,
                        .flushes = 1};
}

static void measure_room(struct log *log)
{
    uint64_t spoken_for = log->size + log->pending.buffer.len + RESERVE_SLACK;
    log->room = log->fault                    ? 0
                : log->state != LOG_APPENDING ? SIZE_MAX
                                              : log->reserved - min_u64(spoken_for, log->reserved);
}

static void set_fault(struct engine *engine, const char *fault)
{
    struct log *log = &engine->log;
    if (fault && !log->fault)
        engine_log(engine, LOG_WARNING, "Refusing writes until the log can be written again: %s",
                   fault);
    else if (!fault && log->fault)
        engine_log(engine, LOG_NOTICE, "Taking writes again");
    log->fault = fault;
    log->retry_us = engine->now_us + RETRY_US;
    measure_room(log);
}

/* ---- Records ---- */

static void open_record(struct log *log)
{
    buffer_extend(&log->pending.buffer, LOG_HEADER_SIZE);
    log->open_record = log->pending.buffer.len;
}

static void seal_record(struct log *log, enum record_kind kind)
{
    if (log->open_record)
        log_record_seal(
            &(struct log_record){kind, log->is_settled, log->changes,
                                 bytes_from(buffer_bytes(&log->pending.buffer), log->open_record)});
    log->open_record = 0;
}

static void add_position(struct engine *engine, enum record_kind kind, struct bytes lead)
{
    struct log *log = &engine->log;
    struct position position = store_position(&engine->store);
    log->changes = position.changes;
    log->db = NO_DB_SELECTED;
    open_record(log);
    buffer_append(&log->pending.buffer, lead);
    position_show(&position, &log->pending.buffer);
    seal_record(log, kind);
}

/* Writes a unit from where it is, as a copy would hold up every client for longer. After a failure
 * it is pending like any other, and the flush finds the fault. */
static RARE void take_large_unit(struct engine *engine, const struct unit *unit)
{
    struct log *log = &engine->log;
    struct disk *disk = disk_of(engine);
    struct buffer *pending = &log->pending.buffer;
    struct bytes body = buffer_bytes(&unit->commands.buffer);
    struct unit selection = {.first_db = unit->first_db, .last_db = unit->last_db};
    unit_append(&selection, false, &log->db, &log->pending);
    seal_record(log, RECORD_COMMANDS);
    log->changes = store_position(&engine->store).changes;
    log_record_describe(&(struct log_record){RECORD_COMMANDS, log->is_settled, log->changes, body},
                        buffer_extend(pending, LOG_HEADER_SIZE));
    if (disk->write(disk, log->file, log->size, buffer_bytes(pending)) ||
        disk->write(disk, log->file, log->size + pending->len, body)) {
        buffer_append(pending, body);
        return;
    }
    log->size += pending->len + body.len;
    pending->len = 0;
}

static FLATTEN void take_unit(struct engine *engine, const struct unit *unit)
{
    struct log *log = &engine->log;
    if (!unit->has_data)
        return;
    if (!log->open_record)
        open_record(log);
    if (unit->commands.buffer.len < LARGE_UNIT_SIZE || log->fault)
        unit_append(unit, false, &log->db, &log->pending);
    else
        take_large_unit(engine, unit);
    log->changes = store_position(&engine->store).changes;
    /* The primary is told how far its replica has come, and WAIT passes that on. */
    log->has_writers |= engine->caller && engine->caller->is_uplink;
    log->room -= min_u64(log->room, unit->commands.buffer.len);
}

static void enter(struct engine *engine, enum log_state state)
{
    struct log *log = &engine->log;
    log->state = state;
    journal_listen(engine, JOURNAL_LOG, state == LOG_APPENDING ? take_unit : NULL);
    if (state != LOG_APPENDING) {
        buffer_free(&log->pending.buffer);
        log->open_record = 0;
        log->lacks_base = state == LOG_DETACHED;
    }
    measure_room(log);
}

/* ---- Syncing ---- */

static void release(struct engine *engine, int *file)
{
    if (*file != NO_FILE)
        disk_of(engine)->release(disk_of(engine), *file);
    *file = NO_FILE;
}

static void settle_if_durable(struct log *log)
{
    if (log->is_settled || log->lacks_base || log->previous_file != NO_FILE)
        return;
    log->is_settled = true;
    if (!log->open_record)
        open_record(log);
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
static void end_sync(struct engine *engine, int code)
{
    struct log *log = &engine->log;
    release(engine, &log->previous_file);
    if (log->state != LOG_APPENDING)
        return;
    if (code) {
        enter(engine, LOG_DETACHED);
        set_fault(engine, failure_of(code));
        return;
    }
    log->synced = log->syncing_size;
    log->is_in_folder = true;
    settle_if_durable(log);
}

static int sync_now(struct engine *engine)
{
    struct log *log = &engine->log;
    int code = disk_of(engine)->sync(disk_of(engine), begin_sync(engine));
    /* The sync that is under way still needs its files, and may be the one to hear of a failure. */
    if (!log->is_syncing || code)
        end_sync(engine, code);
    return code;
}

void log_report_sync(struct engine *engine, int code)
{
    engine->log.sync_has_ended = true;
    engine->log.sync_result = code;
}

static uint64_t sync_due_us(const struct engine *engine)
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

/* ---- Writing ---- */

void log_note_writer(struct client *client, size_t reply_start)
{
    struct log *log = &client->engine->log;
    if (log->state != LOG_APPENDING)
        return;
    log->has_writers = true;
    if (client->stake.flush != log->flushes)
        client->stake = (struct log_stake){log->flushes, reply_start, client->output.buffer.len};
}

/* A lone reply can be exchanged. With more behind it, the client could not tell what is what. */
static RARE void retract_replies(struct engine *engine, int code)
{
    struct client *client;
    TAILQ_FOREACH (client, &engine->clients, link) {
        struct log_stake stake = client->stake;
        if (stake.flush != engine->log.flushes)
            continue;
        if (client == engine->busy_client) {
            client_close(client, CLIENT_DROPPED);
            continue;
        }
        if (client->output.buffer.len != stake.reply_end || stake.reply_start == stake.reply_end)
            client_close(client, CLIENT_CLOSING);
        output_cut(client, stake.reply_start);
        client_error(client, "MISCONF The write could not be logged, and a crash may undo it: %s",
                     strerror(code));
    }
}

static int write_pending(struct engine *engine)
{
    struct log *log = &engine->log;
    seal_record(log, RECORD_COMMANDS);
    struct bytes records = buffer_bytes(&log->pending.buffer);
    int code =
        records.len ? disk_of(engine)->write(disk_of(engine), log->file, log->size, records) : 0;
    if (code) {
        if (records.len > STUCK_BYTES_MAX)
            enter(engine, LOG_DETACHED);
        set_fault(engine, failure_of(code));
        return code;
    }
    log->size += records.len;
    if (log->pending.buffer.capacity > RESERVE_STEP)
        buffer_free(&log->pending.buffer);
    log->pending.buffer.len = 0;
    measure_room(log);
    return 0;
}

void log_flush(struct engine *engine)
{
    struct log *log = &engine->log;
    if (!log->has_writers && (!log->pending.buffer.len || log->fault))
        return;
    int code = write_pending(engine);
    if (!code && log->has_writers && engine->settings.sync_policy == SYNC_ALWAYS)
        code = sync_now(engine);
    if (code)
        retract_replies(engine, code);
    log->has_writers = false;
    log->flushes++;
}

static uint64_t size_needed(const struct log *log, size_t write_size)
{
    return log->size + log->pending.buffer.len + RESERVE_SLACK + write_size + 1;
}

static int reserve(struct engine *engine, size_t size)
{
    struct log *log = &engine->log;
    struct disk *disk = disk_of(engine);
    uint64_t needed = size_needed(log, size);
    int code = 0;
    for (int step = RESERVE_STEP; step >= 0 && log->reserved < needed; step -= RESERVE_STEP) {
        code = disk->reserve(disk, log->file, log->size, needed + (uint64_t)step);
        log->reserved = code ? log->reserved : needed + (uint64_t)step;
        log->free_bytes = disk->free_bytes(disk);
    }
    return code;
}

/* A reservation that fails may keep all that it found, which for a large one is the whole disk. */
static bool is_too_large(struct engine *engine, size_t size)
{
    const struct log *log = &engine->log;
    uint64_t lacking = max_u64(size_needed(log, size), log->reserved) - log->reserved;
    return size > RESERVE_STEP && lacking > disk_of(engine)->free_bytes(disk_of(engine));
}

NOINLINE const char *log_admit(struct engine *engine, size_t size)
{
    struct log *log = &engine->log;
    if (log->fault || log->state != LOG_APPENDING)
        return log->fault;
    bool is_refused = is_too_large(engine, size);
    set_fault(engine, failure_of(reserve(engine, is_refused ? 0 : size)));
    return is_refused && !log->fault ? "this one is larger than the space left on the disk"
                                     : log->fault;
}

/* ---- Files ---- */

static int open_file(struct engine *engine, uint64_t number, uint64_t size)
{
    struct log *log = &engine->log;
    int file,
        code = disk_of(engine)->open_log(disk_of(engine), log_file_name(number).text, size, &file);
    if (code)
        return code;
    if (log->state == LOG_APPENDING)
        log->previous_file = log->file;
    else
        release(engine, &log->file);
    log->file = file;
    log->number = number;
    log->size = log->reserved = size;
    log->synced = 0;
    log->is_in_folder = false;
    enter(engine, LOG_APPENDING);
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
    add_position(engine, RECORD_OPENING, (struct bytes){(const char *)&basis, sizeof basis});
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
    int code = log->state == LOG_APPENDING ? write_pending(engine) : 0;
    /* One file without its base is enough to leave lying about. */
    if (log->is_baseless)
        disk_of(engine)->remove(disk_of(engine), log_base_name(log->number).text);
    release(engine, &log->previous_file);
    if (!code)
        code = begin_file(engine, log->lacks_base ? BASIS_OWN_BASE : log->size);
    return code ? code : write_pending(engine);
}

void log_note_base(struct engine *engine, const char *failure)
{
    struct log *log = &engine->log;
    log->is_baseless &= failure != NULL;
    if (failure && log->lacks_base) {
        enter(engine, LOG_DETACHED);
        set_fault(engine, failure);
    } else if (!failure && log->state == LOG_APPENDING) {
        log->lacks_base = log->is_as_loaded = false;
        settle_if_durable(log);
    }
}

int log_resume(struct engine *engine, uint64_t number, uint64_t size)
{
    int code = open_file(engine, number, size);
    if (code)
        return code;
    engine->log.is_settled = true;
    add_position(engine, RECORD_STINT, BYTES(""));
    return 0;
}

int log_begin_empty(struct engine *engine)
{
    return begin_file(engine, BASIS_NO_DATA);
}

void log_begin_detached(struct engine *engine, const char *failure)
{
    enter(engine, LOG_DETACHED);
    set_fault(engine, failure);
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
    enter(engine, LOG_DETACHED);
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
            sync_now(engine);
        log->fault = NULL;
        log->is_as_loaded = false;
        enter(engine, LOG_OFF);
        return true;
    }
    if (!disk_of(engine)->claim(disk_of(engine), engine->settings.dbfilename, error))
        return false;
    if (!log_find_numbers(disk_of(engine), &numbers) && numbers.highest_file > log->number) {
        buffer_printf(error, "another server has left a log here; restart to load it");
        return false;
    }
    enter(engine, LOG_DETACHED);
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
            open_record(log);
    }
    if (log->state == LOG_APPENDING) {
        write_pending(engine);
        sync_now(engine);
    }
    return !log->lacks_base || (!engine->script_abandoned && rewrite_run_now(engine));
}

void log_free(struct engine *engine)
{
    release(engine, &engine->log.file);
    release(engine, &engine->log.previous_file);
    buffer_free(&engine->log.pending.buffer);
}

/* ---- Time ---- */

static uint64_t retry_due_us(const struct log *log)
{
    return log->fault && !log->lacks_base ? log->retry_us : UINT64_MAX;
}

uint64_t log_due_us(const struct engine *engine)
{
    const struct log *log = &engine->log;
    if (log->sync_has_ended || (log->pending.buffer.len && !log->fault))
        return 0;
    return min_u64(min_u64(sync_due_us(engine), retry_due_us(log)), rewrite_due_us(engine));
}

void log_turn(struct engine *engine)
{
    struct log *log = &engine->log;
    /* A clock that steps back must not put anything off. */
    log->sync_started_us = min_u64(log->sync_started_us, engine->now_us);
    log->retry_us = min_u64(log->retry_us, engine->now_us + RETRY_US);
    if (log->sync_has_ended) {
        log->is_syncing = log->sync_has_ended = false;
        end_sync(engine, log->sync_result);
    }
    if (log->state == LOG_OFF || engine->shutting_down)
        return;
    if (retry_due_us(log) <= engine->now_us && !write_pending(engine))
        set_fault(engine, failure_of(reserve(engine, RESERVE_SLACK)));
    rewrite_turn(engine);
    log_flush(engine);
    if (sync_due_us(engine) > engine->now_us)
        return;
    if (engine->settings.sync_policy == SYNC_ALWAYS) {
        sync_now(engine);
    } else {
        log->is_syncing = true;
        disk_of(engine)->start_syncing(disk_of(engine), begin_sync(engine));
    }
}
