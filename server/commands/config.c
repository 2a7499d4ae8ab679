/* CONFIG: reading and changing settings. */
#include "commands/arguments.h"
#include "commands/families.h"

/* The name to reply with: as the client typed it, if it did. Empty if nothing asks for it. */
static struct bytes requested_name(const struct call *call, const struct setting *setting)
{
    for (size_t i = 2; i < call->argc; i++) {
        if (bytes_is(call->argv[i], setting->name))
            return call->argv[i];
        if (pattern_names(call->argv[i], setting->name))
            return bytes_of(setting->name);
    }
    return BYTES("");
}

static enum status get(struct call *call)
{
    struct writer pairs = {0};
    struct buffer scratch = {0};
    size_t count = 0;
    for (const struct setting *setting = setting_rows; setting->name; setting++) {
        struct bytes name = requested_name(call, setting);
        if (!name.len)
            continue;
        buffer_clear(&scratch);
        setting_show(setting, &call->engine->settings, &scratch);
        write_bulk(&pairs, name);
        write_bulk(&pairs, buffer_bytes(&scratch));
        count++;
    }
    write_map(call->out, count);
    buffer_append(&call->out->buffer, buffer_bytes(&pairs.buffer));
    buffer_free(&pairs.buffer);
    buffer_free(&scratch);
    return REPLIED;
}

static enum status refuse(struct call *call, struct bytes name, struct bytes cause)
{
    return fail(call, "ERR CONFIG SET failed (possibly related to argument '%.*s') - %.*s",
                BYTES_SHOWN(name, ECHO_MAX), BYTES_SHOWN(cause, ECHO_MAX));
}

static enum status check_name(struct call *call, size_t at)
{
    struct bytes name = call->argv[at];
    const struct setting *setting = setting_find(name);
    if (!setting)
        return fail(call, "ERR Unknown option or number of arguments for CONFIG SET - '%.*s'",
                    BYTES_SHOWN(name, ECHO_MAX));
    if (setting->access == SETTING_AT_START)
        return refuse(call, name, BYTES("can't set immutable config"));
    if (setting->access == SETTING_PROTECTED)
        return refuse(call, name, BYTES("can't set protected config"));
    for (size_t i = 2; i < at; i += 2)
        if (bytes_is(call->argv[i], setting->name))
            return refuse(call, name, BYTES("duplicate parameter"));
    return OK;
}

static enum status change(struct call *call, const struct bytes *pair, struct settings *settings)
{
    const struct setting *setting = setting_find(pair[0]);
    struct buffer cause = {0};
    enum status status = setting_parse(setting, settings, pair[1], &cause)
                             ? OK
                             : refuse(call, bytes_of(setting->name), buffer_bytes(&cause));
    buffer_free(&cause);
    return status;
}

static enum status set(struct call *call)
{
    if (call->argc % 2)
        return ERR_SYNTAX;
    for (size_t i = 2; i < call->argc; i += 2)
        TRY(check_name(call, i));
    struct settings settings = call->engine->settings;
    for (size_t i = 2; i < call->argc; i += 2)
        TRY(change(call, &call->argv[i], &settings));
    call->engine->settings = settings;
    return reply_ok(call);
}

static enum status resetstat(struct call *call)
{
    call->engine->stats = (struct engine_stats){0};
    call->engine->store.stats = (struct store_stats){0};
    return reply_ok(call);
}

static enum status rewrite(struct call *call)
{
    return fail(call, "ERR The server is running without a config file");
}

enum { ADMINISTERS = CMD_ADMIN | CMD_NO_SCRIPT | CMD_NO_DATA };

static const struct command config_rows[] = {
    {"config|get", get, -3, ADMINISTERS, .summary = "pattern ...: show the settings that match"},
    {"config|set", set, -4, ADMINISTERS,
     .summary = "(name value) ...: change all of these or none"},
    {"config|resetstat", resetstat, 2, ADMINISTERS, .summary = ": zero the counters of INFO"},
    {"config|rewrite", rewrite, 2, ADMINISTERS, .summary = ": fails, as there is no settings file"},
    HELP_ROW("config"),
    {0},
};

static const struct command rows[] = {
    {"config", NULL, -2, .subcommands = config_rows},
    {0},
};

const struct family config_family = {NULL, rows};
