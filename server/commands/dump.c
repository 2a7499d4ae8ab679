/* DUMP and RESTORE. */
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/times.h"
#include "snapshot/payload.h"
#include "store/draft.h"

static enum status dump(struct call *call)
{
    if (!call->key->entry)
        return reply_null(call);
    struct sink sink = {0};
    payload_write(&sink, call->key);
    enum status status = sink.failed ? fail(call, "ERR a part of the value is too long for DUMP")
                                     : reply_bulk(call, buffer_bytes(&sink.bytes));
    buffer_free(&sink.bytes);
    return status;
}

struct restore_options {
    bool replaces;
    enum time_form time_form;
    struct usage_history history;
};

static enum status parse_options(struct call *call, struct restore_options *options)
{
    struct usage_history *history = &options->history;
    for (size_t i = 4; i < call->argc; i++) {
        struct bytes word = call->argv[i];
        bool has_value = i + 1 < call->argc;
        if (bytes_is(word, "replace")) {
            options->replaces = true;
        } else if (bytes_is(word, "absttl")) {
            options->time_form = AT_MS;
        } else if (bytes_is(word, "idletime") && has_value && history->frequency == USAGE_UNKNOWN) {
            TRY(parse_integer(call->argv[++i], &history->idle_seconds));
            if (history->idle_seconds < 0)
                return fail(call, "ERR Invalid IDLETIME value, must be >= 0");
        } else if (bytes_is(word, "freq") && has_value && history->idle_seconds == USAGE_UNKNOWN) {
            TRY(parse_integer(call->argv[++i], &history->frequency));
            if (history->frequency < 0 || history->frequency > UINT8_MAX)
                return fail(call, "ERR Invalid FREQ value, must be >= 0 and <= 255");
        } else {
            return ERR_SYNTAX;
        }
    }
    return OK;
}

static enum status parse_ttl(struct call *call, enum time_form form, uint64_t *deadline)
{
    int64_t ttl;
    TRY(parse_integer(call->argv[2], &ttl));
    if (ttl < 0)
        return fail(call, "ERR Invalid TTL value, must be >= 0");
    return ttl ? parse_key_time(call, call->argv[2], form, deadline) : OK;
}

static enum status restore(struct call *call)
{
    struct key *key = call->key;
    struct restore_options options = {false, IN_MS, {USAGE_UNKNOWN, USAGE_UNKNOWN}};
    TRY(parse_options(call, &options));
    if (key->entry && !options.replaces)
        return fail(call, "BUSYKEY Target key name already exists.");
    uint64_t deadline = NO_DEADLINE;
    TRY(parse_ttl(call, options.time_form, &deadline));
    struct payload payload;
    if (!payload_open(&payload, call->argv[3]))
        return fail(call, "ERR DUMP payload version or checksum are wrong");

    struct draft draft;
    draft_begin(&draft, key);
    payload_read(&payload, &draft.key);
    if (payload.source.failed) {
        draft_discard(&draft);
        const char *unsupported = payload.source.unsupported;
        return unsupported ? fail(call, "ERR Bad data format: this server has no %s", unsupported)
                           : fail(call, "ERR Bad data format");
    }
    draft_publish(&draft, key, deadline);
    if (key->entry)
        usage_restore(&call->engine->store.usage, key->entry, options.history);
    return reply_ok(call);
}

static const struct command rows[] = {
    {"dump", dump, 2, CMD_READ, ANY_KEY, DOC("key", "Encode a key's value for RESTORE")},
    {"restore", restore, -4, CMD_WRITE | CMD_GROWS | CMD_DANGEROUS | CMD_TIMING, ANY_KEY,
     .journal = AS_VALUE,
     DOC("key ttl:int serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds:int] "
         "[FREQ frequency:int]",
         "Make a key from what DUMP gave, here or in Redis or Valkey")},
    {0},
};

const struct family dump_family = {"keyspace", rows};
