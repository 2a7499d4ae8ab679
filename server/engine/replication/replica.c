#include "engine/replication/replica.h"

#include "base/memory.h"
#include "base/number.h"
#include "engine/engine.h"

#include <inttypes.h>

enum { REPLY_LINE_MAX = 1024, FIRST_REMINDER_US = 4 * US_PER_MS };

#define SEND(client, ...)                                                                          \
    write_words(&(client)->output, (struct bytes[]){__VA_ARGS__},                                  \
                COUNT_OF(((struct bytes[]){__VA_ARGS__})))

static void hang_up(struct engine *engine, enum uplink_state next)
{
    struct uplink *uplink = &engine->replication.uplink;
    if (uplink->client)
        client_close(uplink->client, CLIENT_DROPPED);
    intake_discard(engine);
    buffer_free(&uplink->unfinished);
    buffer_free(&uplink->fault);
    bool was_up = uplink->state == UPLINK_STREAMING;
    *uplink =
        (struct uplink){next, .down_since_us = was_up ? engine->now_us : uplink->down_since_us};
}

void uplink_start(struct engine *engine)
{
    engine->replication.uplink.state = UPLINK_DUE;
}

void uplink_stop(struct engine *engine)
{
    hang_up(engine, UPLINK_NONE);
}

void uplink_lose(struct engine *engine, const char *why)
{
    const struct endpoint *primary = &engine->settings.replicaof;
    bool was_up = engine->replication.uplink.state == UPLINK_STREAMING;
    if (!engine->shutting_down)
        engine_log(engine, LOG_WARNING, "%s the primary %s:%d: %s",
                   was_up ? "Lost" : "Cannot sync with", primary->host, primary->port, why);
    /* A primary that keeps hanging up is not called without a pause. */
    uint64_t age_us = engine_elapsed_us(engine, engine->replication.uplink.client->created_us);
    hang_up(engine, was_up && age_us >= US_PER_SECOND ? UPLINK_DUE : UPLINK_RESTING);
}

void uplink_fail(struct engine *engine, const char *format, ...)
{
    struct buffer fault = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&fault, format, args);
    va_end(args);
    engine_log(engine, LOG_WARNING,
               "REPLICATION HAS STOPPED, and the data no longer follows the primary's: %s. "
               "REPLICAOF starts it again",
               fault.data);
    hang_up(engine, UPLINK_STOPPED);
    engine->replication.uplink.fault = fault;
}

static void greet(struct engine *engine)
{
    const struct settings *settings = &engine->settings;
    struct uplink *uplink = &engine->replication.uplink;
    struct client *client = uplink->client = client_new_own(engine);
    client->is_uplink = client->is_replaying = true;
    client->replies = REPLIES_OFF;
    client_hold(client, HELD_REPLICATING);
    uplink->state = UPLINK_GREETING;

    uplink->awaits_login = *settings->masterauth;
    if (uplink->awaits_login && *settings->masteruser)
        SEND(client, BYTES("AUTH"), bytes_of(settings->masteruser), bytes_of(settings->masterauth));
    else if (uplink->awaits_login)
        SEND(client, BYTES("AUTH"), bytes_of(settings->masterauth));
    char digits[I64_TEXT_MAX];
    int64_t port = settings->announced_port                          ? settings->announced_port
                   : settings->tls.replication && settings->tls.port ? settings->tls.port
                                                                     : settings->port;
    SEND(client, BYTES("REPLCONF"), BYTES("listening-port"), format_i64(digits, port));
    if (*settings->announced_ip)
        SEND(client, BYTES("REPLCONF"), BYTES("ip-address"), bytes_of(settings->announced_ip));
    SEND(client, BYTES("REPLCONF"), BYTES("capa"), BYTES("eof"), BYTES("capa"), BYTES("psync2"),
         BYTES("capa"), BYTES("ebuckets"));
    /* Valkey sends field TTLs only to a replica that claims its version 9. Redis answers an error.
     */
    SEND(client, BYTES("REPLCONF"), BYTES("version"), BYTES("9.0.0"));
    uplink->replies_due = 3U + uplink->awaits_login + (*settings->announced_ip != '\0');
    engine->host->dial(engine->host, client, settings->replicaof.host, settings->replicaof.port);
}

static void ask_to_sync(struct engine *engine)
{
    struct replication *replication = &engine->replication;
    struct client *client = replication->uplink.client;
    char digits[I64_TEXT_MAX];
    struct bytes next = format_u64(digits, replication_offset(replication) + 1);
    if (replication->has_history)
        SEND(client, BYTES("PSYNC"), bytes_of(replication->id), next);
    else
        SEND(client, BYTES("PSYNC"), BYTES("?"), BYTES("-1"));
    client_set_pending(client);
    replication->uplink.state = UPLINK_ASKING;
}

static void begin_streaming(struct engine *engine, uint64_t reminder_gap_us)
{
    struct replication *replication = &engine->replication;
    struct uplink *uplink = &replication->uplink;
    uplink->state = UPLINK_STREAMING;
    uplink->owes_ack = true;
    uplink->reminded_us = engine->now_us;
    uplink->reminder_gap_us = reminder_gap_us;
    if (replication->db != NO_DB_SELECTED)
        uplink->client->db = &engine->store.dbs[replication->db];
    client_release(uplink->client, HELD_REPLICATING);
}

/* Takes `word` and an id off the line. */
static bool take_id(struct bytes *line, struct bytes word, char *id)
{
    if (!bytes_start_with(*line, word) || line->len < word.len + HISTORY_ID_LEN)
        return false;
    *bytes_put(id, (struct bytes){line->data + word.len, HISTORY_ID_LEN}) = '\0';
    *line = bytes_from(*line, word.len + HISTORY_ID_LEN);
    return strspn(id, "0123456789abcdef") == HISTORY_ID_LEN;
}

static bool hear_verdict(struct engine *engine, struct bytes line)
{
    struct replication *replication = &engine->replication;
    struct intake *intake = &replication->uplink.intake;
    if (take_id(&line, BYTES("+FULLRESYNC "), intake->id)) {
        replication->uplink.state = UPLINK_AWAITING;
        return line.len && bytes_to_u64(bytes_from(line, 1), &intake->offset) &&
               intake->offset < INT64_MAX / 2;
    }
    if (!replication->has_history || !take_id(&line, BYTES("+CONTINUE "), intake->id))
        return false;
    if (strcmp(intake->id, replication->id) != 0)
        history_rename(engine, intake->id);
    engine_log(engine, LOG_NOTICE, "Following the primary from offset %" PRIu64,
               replication_offset(replication));
    begin_streaming(engine, 0);
    return true;
}

static bool hear_line(struct engine *engine, struct bytes line)
{
    struct uplink *uplink = &engine->replication.uplink;
    if (uplink->state == UPLINK_ASKING)
        return hear_verdict(engine, line);
    if (uplink->state == UPLINK_AWAITING) {
        uplink->state = UPLINK_RECEIVING;
        return intake_start(engine, line);
    }
    /* A primary need not know every option. If it refuses us, it will say so to PSYNC too. */
    if (line.data[0] != '+' &&
        (line.data[0] != '-' || uplink->awaits_login || bytes_start_with(line, BYTES("-DENIED"))))
        return false;
    uplink->awaits_login = false;
    if (!--uplink->replies_due)
        ask_to_sync(engine);
    return true;
}

static void reject_line(struct engine *engine, struct bytes line)
{
    /* An error may quote the request, and so the password. */
    const char *quote = memchr(line.data, '\'', line.len);
    if (quote && engine->replication.uplink.awaits_login)
        line.len = (size_t)(quote - line.data);
    struct buffer why = {0};
    buffer_printf(&why, "it answered %.*s", BYTES_SHOWN(line, REPLY_LINE_MAX));
    uplink_lose(engine, why.data);
    buffer_free(&why);
}

/* Returns false if no whole line is at hand. An empty one only shows that the primary is alive. */
static bool read_line(struct engine *engine)
{
    struct client *client = engine->replication.uplink.client;
    struct bytes line = bytes_from(buffer_bytes(&client->input), client->consumed);
    const char *end = memchr(line.data, '\n', line.len);
    if (!end) {
        if (line.len > REPLY_LINE_MAX)
            reject_line(engine, line);
        return false;
    }
    line.len = (size_t)(end - line.data);
    client->consumed += line.len + 1;
    line.len -= line.len && end[-1] == '\r';
    if (line.len && !hear_line(engine, line))
        reject_line(engine, line);
    return true;
}

/* Returns whether it has more to do with what is at hand. */
static bool load_some(struct engine *engine)
{
    struct buffer error = {0};
    enum intake_progress progress = intake_step(engine, &error);
    if (progress == INTAKE_DONE)
        begin_streaming(engine, FIRST_REMINDER_US);
    else if (progress == INTAKE_REFUSED)
        uplink_fail(engine, "its snapshot cannot be loaded: %s", error.data);
    buffer_free(&error);
    return progress == INTAKE_BUSY;
}

static bool is_syncing(const struct uplink *uplink)
{
    return uplink->state >= UPLINK_GREETING && uplink->state <= UPLINK_RECEIVING;
}

static bool has_news(const struct uplink *uplink)
{
    const struct client *client = uplink->client;
    return is_syncing(uplink) && client->state == CLIENT_OPEN &&
           (uplink->is_busy || client->input_ended ||
            client->input.len - client->consumed != uplink->seen_input);
}

static void read_news(struct engine *engine)
{
    struct uplink *uplink = &engine->replication.uplink;
    struct client *client = uplink->client;
    client->last_active_us = engine->now_us;
    while (is_syncing(uplink) && uplink->state != UPLINK_RECEIVING && read_line(engine))
        continue;
    bool is_busy = uplink->state == UPLINK_RECEIVING && load_some(engine);
    uplink->is_busy = is_busy;
    client_set_pending(client);
    if (!is_syncing(uplink))
        return;
    uplink->seen_input = client->input.len - client->consumed;
    if (!is_busy && client->input_ended)
        uplink_lose(engine, "it has closed the connection");
}

static uint64_t reminder_due_us(const struct uplink *uplink)
{
    bool reminds = uplink->state == UPLINK_STREAMING && uplink->reminder_gap_us &&
                   uplink->reminder_gap_us < US_PER_SECOND;
    return reminds ? uplink->reminded_us + uplink->reminder_gap_us : UINT64_MAX;
}

void uplink_turn(struct engine *engine, bool is_new_second)
{
    struct uplink *uplink = &engine->replication.uplink;
    if (uplink->state == UPLINK_DUE || (uplink->state == UPLINK_RESTING && is_new_second))
        greet(engine);
    if (has_news(uplink))
        read_news(engine);
    struct client *client = uplink->client;
    if (!client)
        return;
    client_release(client, HELD_BUSY);
    if (engine->now_us >= reminder_due_us(uplink)) {
        uplink->owes_ack = true;
        uplink->reminded_us = engine->now_us;
        uplink->reminder_gap_us *= 2;
    }
    if (is_new_second && !client_is_waiting(client) && replication_has_timed_out(client)) {
        uplink_lose(engine, "it has been silent for longer than repl-timeout");
    } else if (uplink->state == UPLINK_STREAMING && (uplink->owes_ack || is_new_second)) {
        char digits[I64_TEXT_MAX];
        SEND(client, BYTES("REPLCONF"), BYTES("ACK"),
             format_u64(digits, replication_offset(&engine->replication)));
        uplink->owes_ack = false;
        client_set_pending(client);
    } else if (uplink->state == UPLINK_RECEIVING && is_new_second) {
        buffer_append(&client->output.buffer, BYTES("\n"));
        client_set_pending(client);
    }
}

uint64_t uplink_due_us(const struct engine *engine)
{
    const struct uplink *uplink = &engine->replication.uplink;
    if (engine->loading.in_progress || engine->shutting_down)
        return UINT64_MAX;
    return uplink->state == UPLINK_DUE || has_news(uplink) ? 0 : reminder_due_us(uplink);
}
