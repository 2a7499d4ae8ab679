/* CONFIG: reading and changing settings. */
#include "commands/arguments.h"
#include "commands/families.h"
#include "engine/settings/settings_writer.h"

/* The name to reply with: as the client typed it, if it did. Empty if nothing asks for it. */
static struct bytes requested_name(const struct call *call, const char *name, bool is_hidden)
{
    for (size_t i = 2; name && i < call->argc; i++) {
        if (bytes_is(call->argv[i], name))
            return call->argv[i];
        if (!is_hidden && pattern_names(call->argv[i], name))
            return bytes_of(name);
    }
    return BYTES("");
}

/* Returns whether it did. */
static bool write_if_requested(const struct call *call, const struct setting *setting,
                               const char *name, struct writer *pairs)
{
    struct bytes requested = requested_name(call, name, setting->is_hidden);
    if (!requested.len)
        return false;
    struct buffer value = {0};
    setting_show(setting, &call->engine->settings, &value);
    write_bulk(pairs, requested);
    write_bulk(pairs, buffer_bytes(&value));
    buffer_free(&value);
    return true;
}

/* The usual request: one word that is a name, and so can match no other. */
static const struct setting *only_setting(const struct call *call)
{
    return call->argc == 3 ? setting_find(&call->engine->settings, call->argv[2]) : NULL;
}

static enum status get(struct call *call)
{
    struct writer pairs = {0};
    size_t count = 0;
    const struct setting *only = only_setting(call);
    for (const struct setting *setting = only ? only : setting_next(NULL); setting;
         setting = only ? NULL : setting_next(setting)) {
        count += write_if_requested(call, setting, setting->name, &pairs);
        count += write_if_requested(call, setting, setting->alias, &pairs);
    }
    write_map(call->out, count);
    write_encoded(call->out, &pairs);
    buffer_free(&pairs.buffer);
    return REPLIED;
}

/* Which of its names `word` is. */
static const char *name_meant(const struct setting *setting, struct bytes word)
{
    return bytes_is(word, setting->name) ? setting->name : setting->alias;
}

static enum status refuse(struct call *call, struct bytes name, struct bytes cause)
{
    return fail(call, "ERR CONFIG SET failed (possibly related to argument '%.*s') - %.*s",
                BYTES_SHOWN(name, ECHO_MAX), BYTES_SHOWN(cause, ECHO_MAX));
}

static bool has_value(const struct call *call, const struct setting *setting, struct bytes value)
{
    struct buffer shown = {0};
    setting_show(setting, &call->engine->settings, &shown);
    bool same = bytes_equal(buffer_bytes(&shown), value);
    buffer_free(&shown);
    return same;
}

/* The rows that a CONFIG SET names, one for each pair of words. */
struct request {
    size_t count;
    const struct setting *rows[SETTING_SLOTS]; /* no name may come twice */
};

static const struct bytes *pair_at(const struct call *call, size_t index)
{
    return &call->argv[2 + 2 * index];
}

static enum status add_row(struct call *call, struct request *request)
{
    const struct bytes *pair = pair_at(call, request->count);
    struct bytes name = pair[0];
    const struct setting *setting = setting_find(&call->engine->settings, name);
    if (!setting)
        return fail(call, "ERR Unknown option or number of arguments for CONFIG SET - '%.*s'",
                    BYTES_SHOWN(name, ECHO_MAX));
    if (setting->access == SETTING_AT_START)
        return refuse(call, name, BYTES("can't set immutable config"));
    if (setting->access == SETTING_PROTECTED ||
        (setting->access == SETTING_RELOADABLE && !has_value(call, setting, pair[1])))
        return refuse(call, name, BYTES("can't set protected config"));
    for (size_t i = 0; i < request->count; i++)
        if (request->rows[i] == setting && bytes_is(*pair_at(call, i), name_meant(setting, name)))
            return refuse(call, name, BYTES("duplicate parameter"));
    request->rows[request->count++] = setting;
    return OK;
}

static enum status change(struct call *call, const struct setting *setting,
                          const struct bytes *pair, struct settings *draft)
{
    struct buffer cause = {0};
    if (setting_parse(setting, draft, pair[1], &cause))
        return OK;
    enum status status = refuse(call, bytes_of(name_meant(setting, pair[0])), buffer_bytes(&cause));
    buffer_free(&cause);
    return status;
}

static void copy_named(const struct request *request, struct settings *to,
                       const struct settings *from)
{
    for (size_t i = 0; i < request->count; i++)
        setting_copy(request->rows[i], to, from);
}

/* Setting a certificate's file to the name that it has is how a renewed one is loaded. */
static enum status offer_to_host(struct call *call, const struct request *request,
                                 const struct settings *draft)
{
    struct host *host = call->engine->host;
    const struct bytes *blamed = NULL;
    bool renew_tls = false;
    for (size_t i = 0; i < request->count && !renew_tls; i++) {
        const char *name = request->rows[i]->name;
        renew_tls = bytes_start_with(bytes_of(name), BYTES("tls-"));
        if (renew_tls || strcmp(name, "maxclients") == 0)
            blamed = pair_at(call, i);
    }
    if (!blamed || !host->adopt)
        return OK;
    struct settings whole = call->engine->settings;
    copy_named(request, &whole, draft);
    struct buffer cause = {0};
    enum status status = host->adopt(host, &whole, renew_tls, &cause)
                             ? OK
                             : refuse(call, *blamed, buffer_bytes(&cause));
    buffer_free(&cause);
    return status;
}

static enum status switch_log(struct call *call, bool on)
{
    struct buffer cause = {0};
    enum status status =
        on == call->engine->settings.appendonly || log_switch(call->engine, on, &cause)
            ? OK
            : refuse(call, BYTES("appendonly"), buffer_bytes(&cause));
    buffer_free(&cause);
    return status;
}

static void put_in_force(struct engine *engine, const struct request *request,
                         const struct settings *draft)
{
    struct settings *settings = &engine->settings;
    for (size_t i = 0; i < request->count; i++) {
        const struct setting *setting = request->rows[i];
        if (setting->is_inert)
            engine_log_inert(engine, &draft->inert, &settings->inert);
        setting_copy(setting, settings, draft);
        /* The new password is the only one, whatever a "user" line gave. */
        if (setting->offset == offsetof(struct settings, requirepass))
            settings->user.count = 0;
    }
    settings_settle(settings);
    memory_cap_configure(engine);
    limits_configure(engine);
    idle_configure(engine);
    meter_trim_slow_log(&engine->meter, (size_t)settings->slowlog_max_len);
}

static enum status set(struct call *call)
{
    if (call->argc % 2)
        return ERR_SYNTAX;
    struct request request;
    for (request.count = 0; request.count < call->argc / 2 - 1;)
        TRY(add_row(call, &request));
    /* All change or none, so they change in a draft. It holds no more than it must, as the whole
     * is tens of KB. */
    struct settings draft;
    draft.appendonly = call->engine->settings.appendonly;
    copy_named(&request, &draft, &call->engine->settings);
    for (size_t i = 0; i < request.count; i++)
        TRY(change(call, request.rows[i], pair_at(call, i), &draft));
    TRY(offer_to_host(call, &request, &draft));
    TRY(switch_log(call, draft.appendonly));
    put_in_force(call->engine, &request, &draft);
    return reply_ok(call);
}

static enum status resetstat(struct call *call)
{
    call->engine->stats = (struct engine_stats){0};
    call->engine->store.stats = (struct store_stats){0};
    meter_reset_totals(&call->engine->meter);
    return reply_ok(call);
}

static enum status rewrite(struct call *call)
{
    struct engine *engine = call->engine;
    const char *path = engine->settings.file;
    if (!*path)
        return fail(call, "ERR The server is running without a config file");
    struct buffer cause = {0};
    if (settings_rewrite(&engine->settings, engine->host->files, &cause)) {
        engine_log(engine, LOG_NOTICE, "Rewrote '%s'", path);
        return reply_ok(call);
    }
    engine_log(engine, LOG_WARNING, "Cannot rewrite '%s': %.*s", path, (int)cause.len, cause.data);
    client_error(call->client, "ERR Rewriting config file: %.*s", (int)cause.len, cause.data);
    buffer_free(&cause);
    return FAILED;
}

enum { ADMINISTERS = CMD_ADMIN | CMD_NO_SCRIPT | CMD_NO_DATA };

static const struct command config_rows[] = {
    {"config|get", get, -3, ADMINISTERS, DOC("parameter...", "Show the settings that match")},
    {"config|set", set, -4, ADMINISTERS | CMD_SECRET,
     DOC("data=<parameter value>...", "Change all of these settings or none")},
    {"config|resetstat", resetstat, 2, ADMINISTERS, DOC("", "Zero the counters of INFO")},
    {"config|rewrite", rewrite, 2, ADMINISTERS,
     DOC("", "Put the present settings in the settings file")},
    HELP_ROW("config"),
    {0},
};

static const struct command rows[] = {
    {"config", NULL, -2, .subcommands = config_rows, DOC("", "Read and change settings")},
    {0},
};

const struct family config_family = {NULL, rows};
