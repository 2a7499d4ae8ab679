#include "plugin/install.h"

#include "base/memory.h"
#include "base/number.h"
#include "plugin/calls.h"
#include "plugin/events.h"
#include "plugin/frame.h"
#include "plugin/handler.h"
#include "plugin/items.h"
#include "plugin/replies.h"
#include "plugin/rows.h"

#include <inttypes.h>

static uint64_t now(struct ebm *eb)
{
    return plugin_of(eb)->all->engine->store.clock;
}

static struct ebm_text number(struct ebm *eb, int64_t value)
{
    char digits[I64_TEXT_MAX];
    return replies_text(frame_of(eb), EBM_BULK, format_i64(digits, value))->text;
}

static bool to_integer(struct ebm_text text, int64_t *value)
{
    return bytes_to_i64(bytes_of_text(text), value);
}

static bool is_keyword(struct ebm_text text, const char *keyword)
{
    return bytes_is(bytes_of_text(text), keyword);
}

EBM_PRINTF(3) static void log_line(struct ebm *eb, enum ebm_level level, const char *format, ...)
{
    struct buffer line = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&line, format, args);
    va_end(args);
    /* A client's words must not forge a line. */
    for (size_t i = 0; i < line.len; i++)
        if ((unsigned char)line.data[i] < ' ')
            line.data[i] = ' ';
    engine_log(plugin_of(eb)->all->engine, (enum log_level)min_u64(level, LOG_WARNING),
               "Module %s: %.*s", plugin_of(eb)->listing.name,
               BYTES_SHOWN(buffer_bytes(&line), ECHO_MAX));
    buffer_free(&line);
}

static struct ebm api_for(const struct engine *engine)
{
    struct ebm api = {
        .database_count = (uint32_t)engine->store.db_count,
        .call = calls_run,
        .keep = replies_keep,
        .release = replies_release,
        .set_item = items_set,
        .cancel_item = items_cancel,
        .describe_expiry = events_describe_expiry,
        .now = now,
        .number = number,
        .to_integer = to_integer,
        .is = is_keyword,
        .log = log_line,
    };
    handler_offer(&api);
    return api;
}

static uint64_t next_deadline(const struct engine *engine)
{
    const struct plugins *plugins = plugins_of(engine);
    if (events_are_due(plugins))
        return 0;
    return engine->expires_on_access_only ? NO_DEADLINE : items_next_deadline(plugins);
}

static void free_plugin(struct plugin *plugin)
{
    struct frame frame = {plugin, MAY_NOTHING, plugin->all->engine->store.dbs};
    if (plugin->has_started && plugin->module->stop) {
        plugin->module->stop(frame_enter(&frame, "stop"));
        frame_leave(&frame);
    }
    rows_free(plugin);
    mem_free(plugin->words);
    mem_free(plugin);
}

static void free_all(struct engine *engine)
{
    struct plugins *plugins = plugins_of(engine);
    items_free(plugins);
    while (plugins->count)
        free_plugin(plugins->list[--plugins->count]);
    if (plugins->observer.notice)
        observer_remove(&engine->store, &plugins->observer);
    replies_free(&plugins->kept);
    buffer_free(&plugins->client.output.buffer);
    buffer_free(&plugins->queue.buffer);
    buffer_free(&plugins->item_name);
    mem_free(plugins->families);
    mem_free(plugins);
    engine->modules = NULL;
}

static void set_up(struct engine *engine)
{
    struct plugins *plugins = mem_zalloc(sizeof *plugins);
    plugins->hooks = (struct modules){.finish_unit = calls_run_queued,
                                      .follow_server = events_follow_server,
                                      .expire_item = items_expire_one,
                                      .next_deadline = next_deadline,
                                      .free = free_all};
    plugins->engine = engine;
    plugins->client = (struct client){
        .engine = engine, .db = engine->store.dbs, .peer = {.address = "module", .descriptor = -1}};
    items_init(plugins);
    engine->modules = &plugins->hooks;
}

#define refuse(error, ...) (buffer_printf(error, __VA_ARGS__), false)

/* Nothing past `abi` may be read until that is known to be ours. */
static bool check(const struct plugins *plugins, const struct ebm_module *module,
                  struct buffer *error)
{
    if (module->abi != EBM_ABI)
        return refuse(error,
                      "it was built for version %" PRIu32 " of the module interface, and this "
                      "server has version %d. Build it again with this server's ebuckets_module.h",
                      module->abi, EBM_ABI);
    if (!module->name || !rows_is_name(module->name))
        return refuse(error, "it needs a name of 1 to 64 letters, digits and ._-");
    for (const struct module_listing *other = plugins->hooks.first; other; other = other->next)
        if (strcmp(other->name, module->name) == 0)
            return refuse(error, "a module called '%s' is already loaded, from '%s'", other->name,
                          other->path);
    return plugins->count < PLUGINS_MAX ||
           refuse(error, "at most %d modules can be loaded", PLUGINS_MAX);
}

/* In one block, each with a terminator. */
static struct bytes *copy_words(const struct bytes *words, size_t count)
{
    size_t size = count * sizeof *words;
    for (size_t i = 0; i < count; i++)
        size += words[i].len + 1;
    struct bytes *copies = mem_zalloc(size);
    char *text = (char *)(copies + count);
    for (size_t i = 0; i < count; i++) {
        copies[i] = (struct bytes){text, words[i].len};
        text = bytes_put(text, words[i]) + 1;
    }
    return copies;
}

static bool start(struct plugin *plugin, struct buffer *error)
{
    const struct module_listing *listing = &plugin->listing;
    struct frame frame = {plugin, MAY_NOTHING, plugin->all->engine->store.dbs};
    struct ebm *eb = frame_enter(&frame, "start");
    const char *refusal = listing->arg_count ? "it takes no arguments" : NULL;
    if (plugin->module->start)
        refusal =
            plugin->module->start(eb, (const struct ebm_text *)listing->args, listing->arg_count);
    if (refusal)
        buffer_printf(error, "it did not start: %s", refusal);
    frame_leave(&frame);
    return plugin->has_started = !refusal;
}

bool plugin_install(struct engine *engine, const struct ebm_module *module,
                    const struct bytes *words, size_t count, struct buffer *error)
{
    if (!engine->modules)
        set_up(engine);
    struct plugins *plugins = plugins_of(engine);
    if (!check(plugins, module, error))
        return false;

    struct plugin *plugin = mem_alloc(sizeof *plugin);
    struct bytes *copies = copy_words(words, count);
    *plugin = (struct plugin){
        .api = api_for(engine),
        .all = plugins,
        .module = module,
        .listing = {module->name, copies->data, module->version, module->abi, copies + 1,
                    count - 1},
        .words = copies,
        .place = (uint8_t)plugins->count,
    };
    *(plugin->place ? &plugins->list[plugin->place - 1]->listing.next : &plugins->hooks.first) =
        &plugin->listing;
    plugins->list[plugins->count++] = plugin;
    if (!rows_add(plugin, error) || !start(plugin, error))
        return false;

    if (module->on_expiry && !plugins->observer.notice) {
        plugins->observer.notice = events_tell_of_expiry;
        observer_add(&engine->store, &plugins->observer);
    }
    engine_log(engine, LOG_NOTICE, "Loaded the module '%s' from %s", module->name, copies->data);
    return true;
}
