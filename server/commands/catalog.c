/* COMMAND: what the rows say about themselves. */
#include "base/memory.h"
#include "commands/arguments.h"
#include "commands/families.h"

struct words {
    size_t count;
    const char *list[16];
};

static void add_if(struct words *words, bool condition, const char *word)
{
    if (condition)
        words->list[words->count++] = word;
}

static void write_names(struct writer *out, const char *prefix, const struct words *words)
{
    write_set(out, words->count);
    for (size_t i = 0; i < words->count; i++) {
        char text[32];
        if (*prefix)
            stpcpy(stpcpy(text, prefix), words->list[i]);
        write_status(out, *prefix ? text : words->list[i]);
    }
}

/* Whether the other words decide where the keys are. */
static bool has_movable_keys(const struct command *row)
{
    return row->keys.form != KEYS_IN_RANGE;
}

static struct words flags_of(const struct command *row, const struct family *family)
{
    static const char *const names[] = {"write",    "readonly",     "denyoom",     "admin",
                                        "pubsub",   "noscript",     "loading",     "stale",
                                        "fast",     "no_auth",      "no_multi",    "allow_busy",
                                        "blocking", "skip_monitor", "skip_slowlog"};
    struct words flags = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_if(&flags, row->flags & 1U << i, names[i]);
    add_if(&flags, row->flags & CMD_NO_ASYNC_LOADING, "no_async_loading");
    add_if(&flags, row->flags & CMD_SCRIPT, "no_mandatory_keys");
    add_if(&flags, family->module, "module");
    add_if(&flags, has_movable_keys(row), "movablekeys");
    return flags;
}

static struct words categories_of(const struct command *row, const struct family *family)
{
    struct words categories = {0};
    add_if(&categories, row->flags & CMD_READ, "read");
    add_if(&categories, row->flags & CMD_WRITE, "write");
    add_if(&categories, family->category && row->run, family->category);
    add_if(&categories, row->flags & CMD_PUBSUB, "pubsub");
    add_if(&categories, row->flags & CMD_ADMIN, "admin");
    add_if(&categories, true, row->flags & CMD_FAST ? "fast" : "slow");
    add_if(&categories, row->flags & CMD_BLOCKING, "blocking");
    add_if(&categories, row->flags & (CMD_ADMIN | CMD_DANGEROUS), "dangerous");
    return categories;
}

/* The most that the command may do to any of its keys. */
static struct words key_flags_of(const struct command *row)
{
    if (row->flags & CMD_PUBSUB)
        return (struct words){1, {"not_key"}};
    return row->flags & (CMD_WRITE | CMD_MAY_WRITE) ? (struct words){3, {"RW", "access", "update"}}
                                                    : (struct words){2, {"RO", "access"}};
}

static void write_pair(struct writer *out, const char *name, int64_t value)
{
    write_text(out, name);
    write_integer(out, value);
}

static void start_rule(struct writer *out, const char *name, const char *type, size_t pairs)
{
    write_text(out, name);
    write_map(out, 2);
    write_text(out, "type");
    write_text(out, type);
    write_text(out, "spec");
    write_map(out, pairs);
}

static void write_range_rule(struct writer *out, int64_t last, int64_t step, int64_t limit)
{
    start_rule(out, "find_keys", "range", 3);
    write_pair(out, "lastkey", last);
    write_pair(out, "keystep", step);
    write_pair(out, "limit", limit);
}

static void write_key_spec(struct writer *out, const struct command *row, struct key_spec keys)
{
    struct words flags = key_flags_of(row);
    write_map(out, 3);
    write_text(out, "flags");
    write_names(out, "", &flags);
    if (keys.form == KEYS_AFTER_STREAMS) {
        start_rule(out, "begin_search", "keyword", 2);
        write_text(out, "keyword");
        write_text(out, "STREAMS");
        write_pair(out, "startfrom", keys.first);
        write_range_rule(out, -1, keys.step, 2);
        return;
    }
    start_rule(out, "begin_search", "index", 1);
    write_pair(out, "index", keys.first - (keys.form == KEYS_COUNTED));
    if (keys.form == KEYS_IN_RANGE) {
        write_range_rule(out, keys.last < 0 ? keys.last : keys.last - keys.first, keys.step, 0);
        return;
    }
    start_rule(out, "find_keys", "keynum", 3);
    write_pair(out, "keynumidx", 0);
    write_pair(out, "firstkey", 1);
    write_pair(out, "keystep", keys.step);
}

/* The keys that stand in the same place in every request. */
static struct key_spec fixed_keys(const struct command *row)
{
    if (row->keys.destination)
        return (struct key_spec)KEYS(1, 1, 1);
    return has_movable_keys(row) ? (struct key_spec){0} : row->keys;
}

static void write_key_specs(struct writer *out, const struct command *row)
{
    write_set(out, (size_t)row->keys.destination + (row->keys.first != 0));
    if (row->keys.destination)
        write_key_spec(out, row, fixed_keys(row));
    if (row->keys.first)
        write_key_spec(out, row, row->keys);
}

static void write_row(struct writer *out, const struct command *row, const struct family *family)
{
    struct words flags = flags_of(row, family), categories = categories_of(row, family);
    struct key_spec keys = fixed_keys(row);
    write_array(out, 10);
    write_text(out, row->name);
    write_integer(out, row->arity);
    write_names(out, "", &flags);
    write_integer(out, keys.first);
    write_integer(out, keys.last);
    write_integer(out, keys.step);
    write_names(out, "@", &categories);
    write_set(out, 0);
    write_key_specs(out, row);
    size_t count = command_count_rows(row->subcommands);
    (count ? write_array : write_set)(out, count);
    for (size_t i = 0; i < count; i++)
        write_row(out, &row->subcommands[i], family);
}

/* Steps through every row, each subcommand after its parent. All zeroes is before the first. */
struct walk {
    const struct family *const *family;
    const struct command *parent, *row;
};

static bool walk_next(const struct call *call, struct walk *walk)
{
    if (!walk->family) {
        walk->family = call->engine->commands.families;
        walk->parent = (*walk->family)->rows;
    } else {
        walk->row = walk->row == walk->parent ? walk->parent->subcommands : walk->row + 1;
        if (walk->row && walk->row->name)
            return true;
        if (!(++walk->parent)->name)
            walk->parent = *++walk->family ? (*walk->family)->rows : NULL;
    }
    walk->row = walk->parent;
    return walk->row;
}

/* A family's rows are one array, so it is the one that starts nearest below the row. */
static const struct family *const *family_of(const struct command_table *table,
                                             const struct command *row)
{
    const struct family *const *nearest = table->families;
    uintptr_t least = UINTPTR_MAX;
    for (const struct family *const *family = nearest; *family; family++) {
        uintptr_t gap = (uintptr_t)row - (uintptr_t)(*family)->rows;
        if (gap < least) {
            least = gap;
            nearest = family;
        }
    }
    return nearest;
}

/* Its row is NULL if there is no such name. */
static struct walk walk_to(const struct call *call, struct bytes name)
{
    const struct command_table *table = &call->engine->commands;
    const char *bar = memchr(name.data, '|', name.len);
    size_t len = bar ? (size_t)(bar - name.data) : name.len;
    struct bytes words[] = {{name.data, len}, bytes_from(name, len + (bar != NULL))};
    const struct command *parent = command_find(table, words[0]);
    if (!parent || (bar && !parent->subcommands))
        return (struct walk){0};
    return (struct walk){family_of(table, parent), parent,
                         command_resolve(table, words, bar ? 2 : 1)};
}

static void write_all(const struct call *call, struct writer *out)
{
    write_array(out, call->engine->commands.count);
    for (struct walk walk = {0}; walk_next(call, &walk);)
        if (walk.row == walk.parent)
            write_row(out, walk.row, *walk.family);
}

/* Some clients ask on every connection, so the reply is kept. Commands are only ever added. */
static enum status describe_all(struct call *call)
{
    struct catalog *kept = &call->engine->catalog;
    struct writer *out = call->out;
    if (kept->count != call->engine->commands.count || kept->reply.resp3 != out->resp3) {
        kept->count = call->engine->commands.count;
        kept->reply.resp3 = out->resp3;
        buffer_clear(&kept->reply.buffer);
        write_all(call, &kept->reply);
    }
    write_encoded(out, &kept->reply);
    return REPLIED;
}

static enum status describe(struct call *call)
{
    if (call->argc == 2)
        return describe_all(call);
    write_array(call->out, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++) {
        struct walk walk = walk_to(call, call->argv[i]);
        if (walk.row)
            write_row(call->out, walk.row, *walk.family);
        else
            write_null(call->out);
    }
    return REPLIED;
}

static enum status docs(struct call *call)
{
    size_t count = call->argc == 2 ? call->engine->commands.count : 0;
    for (size_t i = 2; i < call->argc; i++)
        count += walk_to(call, call->argv[i]).row != NULL;
    write_map(call->out, count);
    for (struct walk walk = {0}; call->argc == 2 && walk_next(call, &walk);)
        if (walk.row == walk.parent)
            docs_write(call->out, walk.row, *walk.family);
    for (size_t i = 2; i < call->argc; i++) {
        struct walk walk = walk_to(call, call->argv[i]);
        if (walk.row)
            docs_write(call->out, walk.row, *walk.family);
    }
    return REPLIED;
}

static enum status count(struct call *call)
{
    return reply_integer(call, (int64_t)call->engine->commands.count);
}

static bool passes_filter(const struct call *call, const struct walk *walk)
{
    if (call->argc == 2)
        return true;
    if (bytes_is(call->argv[3], "pattern"))
        return pattern_names(call->argv[4], walk->row->name);
    const char *module = (*walk->family)->module;
    if (bytes_is(call->argv[3], "module"))
        return module && bytes_equal(call->argv[4], bytes_of(module));
    struct words categories = categories_of(walk->row, *walk->family);
    for (size_t i = 0; i < categories.count; i++)
        if (bytes_is(call->argv[4], categories.list[i]))
            return true;
    return false;
}

static enum status list(struct call *call)
{
    const struct bytes *argv = call->argv;
    if (call->argc != 2 && !(call->argc == 5 && bytes_is(argv[2], "filterby") &&
                             (bytes_is(argv[3], "pattern") || bytes_is(argv[3], "aclcat") ||
                              bytes_is(argv[3], "module"))))
        return ERR_SYNTAX;
    struct open_array names = write_array_start(call->out);
    for (struct walk walk = {0}; walk_next(call, &walk);) {
        if (passes_filter(call, &walk)) {
            write_text(call->out, walk.row->name);
            names.count++;
        }
    }
    write_array_end(&names);
    return REPLIED;
}

enum { NAMES_ONLY, WITH_FLAGS };

static enum status getkeys(struct call *call)
{
    const struct bytes *argv = call->argv + 2;
    size_t argc = call->argc - 2;
    const struct command *row = command_resolve(&call->engine->commands, argv, argc);
    if (!row)
        return fail(call, "ERR Invalid command specified");
    if (!row->keys.first || row->flags & CMD_PUBSUB)
        return fail(call, "ERR The command has no key arguments");
    if (!command_takes(row, argc))
        return fail(call, "ERR Invalid number of arguments specified for command");
    struct key_range keys = command_keys(row, argv, argc);
    if (!keys.count && !(row->flags & CMD_SCRIPT))
        return fail(call, "ERR Invalid arguments specified for command");

    struct words flags = key_flags_of(row);
    bool with_flags = call->command->variant == WITH_FLAGS;
    write_array(call->out, keys.count);
    for (size_t i = 0; i < keys.count; i++) {
        if (with_flags)
            write_array(call->out, 2);
        write_bulk(call->out, argv[key_word(&keys, i)]);
        if (with_flags)
            write_names(call->out, "", &flags);
    }
    return REPLIED;
}

static const struct command command_rows[] = {
    {"command|count", count, 2, CMD_NO_DATA, DOC("", "Count the commands")},
    {"command|info", describe, -2, CMD_NO_DATA,
     DOC("[command-name...]", "Show the arity, flags and key positions of commands")},
    {"command|docs", docs, -2, CMD_NO_DATA,
     DOC("[command-name...]", "Show the arguments and summaries of commands")},
    {"command|list", list, -2, CMD_NO_DATA,
     DOC("filterby=[FILTERBY <MODULE module-name|ACLCAT category|PATTERN pattern>]",
         "List the names of commands")},
    {"command|getkeys", getkeys, -3, CMD_NO_DATA, .variant = NAMES_ONLY,
     DOC("command [arg...]", "Pick out a request's keys")},
    {"command|getkeysandflags", getkeys, -3, CMD_NO_DATA, .variant = WITH_FLAGS,
     DOC("command [arg...]", "Pick out a request's keys, with how each may be used")},
    HELP_ROW("command"),
    {0},
};

static const struct command rows[] = {
    {"command", describe_all, -1, CMD_NO_DATA, .subcommands = command_rows,
     DOC("", "Describe every command")},
    {0},
};

const struct family catalog_family = {"connection", rows};
