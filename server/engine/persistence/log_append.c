/* Gathers the journal's units into records, and writes them before the replies that rest on them.
 */
#include "base/hints.h"
#include "base/number.h"
#include "engine/persistence/log_parts.h"

enum {
    LARGE_UNIT_SIZE = 1024 * 1024,
    PENDING_KEPT_MAX = 1024 * 1024,
    /* More than this for a file that takes nothing, and a new base is the better way back. */
    STUCK_BYTES_MAX = 64 * 1024 * 1024,
};

void log_open_record(struct log *log)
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

void log_add_position(struct engine *engine, enum record_kind kind, struct bytes lead)
{
    struct log *log = &engine->log;
    struct position position = store_position(&engine->store);
    log->changes = position.changes;
    log->db = NO_DB_SELECTED;
    log_open_record(log);
    buffer_append(&log->pending.buffer, lead);
    position_show(&position, &log->pending.buffer);
    seal_record(log, kind);
}

/* Writes a unit from where it is, as a copy would hold up every client for longer. After a failure
 * it is pending like any other, and the flush finds the fault. */
static RARE void take_large_unit(struct engine *engine, const struct unit *unit)
{
    struct log *log = &engine->log;
    struct disk *disk = log_disk(engine);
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

FLATTEN void log_take_unit(struct engine *engine, const struct unit *unit)
{
    struct log *log = &engine->log;
    if (!unit->has_data)
        return;
    if (!log->open_record)
        log_open_record(log);
    if (unit->commands.buffer.len < LARGE_UNIT_SIZE || log->fault)
        unit_append(unit, false, &log->db, &log->pending);
    else
        take_large_unit(engine, unit);
    log->changes = store_position(&engine->store).changes;
    /* The primary is told how far its replica has come, and WAIT passes that on. */
    log->has_writers |= engine->caller && engine->caller->is_uplink;
    log->room -= min_u64(log->room, unit->commands.buffer.len);
}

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

int log_write_pending(struct engine *engine)
{
    struct log *log = &engine->log;
    seal_record(log, RECORD_COMMANDS);
    struct bytes records = buffer_bytes(&log->pending.buffer);
    int code =
        records.len ? log_disk(engine)->write(log_disk(engine), log->file, log->size, records) : 0;
    if (code) {
        if (records.len > STUCK_BYTES_MAX)
            log_enter(engine, LOG_DETACHED);
        log_set_fault(engine, failure_of(code));
        return code;
    }
    log->size += records.len;
    if (log->pending.buffer.capacity > PENDING_KEPT_MAX)
        buffer_free(&log->pending.buffer);
    log->pending.buffer.len = 0;
    log_measure_room(log);
    return 0;
}

void log_flush(struct engine *engine)
{
    struct log *log = &engine->log;
    if (!log->has_writers && (!log->pending.buffer.len || log->fault))
        return;
    int code = log_write_pending(engine);
    if (!code && log->has_writers && engine->settings.sync_policy == SYNC_ALWAYS)
        code = log_sync_now(engine);
    if (code)
        retract_replies(engine, code);
    log->has_writers = false;
    log->flushes++;
}
