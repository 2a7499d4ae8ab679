#include "plugin/rows.h"

#include "base/memory.h"
#include "base/quoting.h"
#include "commands/syntax.h"
#include "plugin/handler.h"

#include <stdlib.h>

enum {
    NAME_LEN_MAX = 64,
    KNOWN_FLAGS = EBM_WRITES | EBM_GROWS | EBM_FAST | EBM_BLOCKS | EBM_NO_SCRIPT,
};

bool rows_is_name(const char *name)
{
    size_t len = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-");
    return len && len <= NAME_LEN_MAX && !name[len];
}

/* Every request that passes the arity must have its first key, and its last no earlier. */
static bool keys_fit(const struct ebm_command *command)
{
    int first = command->keys.first, last = command->keys.last, step = command->keys.step;
    int64_t words = llabs(command->arity);
    if (!first)
        return !last && !step && !command->keys.type;
    if (first < 0 || first > INT8_MAX || last < INT8_MIN || last > INT8_MAX || step < 1 ||
        step > INT8_MAX)
        return false;
    return last < 0 ? first <= words + last : first <= last && last < words;
}

static const char *fault_in(const struct ebm_command *command)
{
    struct syntax syntax;
    if (!rows_is_name(command->name))
        return "needs a name of 1 to 64 letters, digits and ._-";
    if (!command->run)
        return "has no function";
    if (!command->arity || command->arity < -INT32_MAX)
        return "needs an arity, which counts its name";
    if (command->flags & ~(unsigned)KNOWN_FLAGS || (unsigned)command->keys.type > EBM_STREAM)
        return "has an unknown flag or type";
    if (!keys_fit(command))
        return "has key positions that do not fit its arity";
    return syntax_parse(&syntax, command->syntax) ? NULL : "has a malformed syntax";
}

static unsigned flags_of(unsigned flags)
{
    return (flags & (EBM_WRITES | EBM_GROWS) ? CMD_WRITE : CMD_READ) |
           (flags & EBM_GROWS ? CMD_GROWS : 0) | (flags & EBM_FAST ? CMD_FAST : 0) |
           (flags & EBM_BLOCKS ? CMD_BLOCKING : 0) | (flags & EBM_NO_SCRIPT ? CMD_NO_SCRIPT : 0);
}

static struct command row_of(const struct plugin *plugin, const struct ebm_command *command)
{
    char *name = mem_zalloc(strlen(command->name) + 1);
    for (size_t i = 0; command->name[i]; i++)
        name[i] = ascii_lower(command->name[i]);
    return (struct command){
        name,
        handler_run,
        command->arity,
        flags_of(command->flags),
        KEYS((uint8_t)command->keys.first, (int8_t)command->keys.last, (uint8_t)command->keys.step),
        .variant = plugin->place,
        .journal = BY_HANDLER,
        DOC(command->syntax, command->summary),
    };
}

/* Who has a command of this name already: "" for the server, or NULL for nobody. */
static const char *owner_of(const struct plugins *plugins, struct bytes name)
{
    for (size_t i = 0; i < plugins->count; i++)
        for (const struct command *row = plugins->list[i]->rows; row && row->name; row++)
            if (bytes_is(name, row->name))
                return plugins->list[i]->listing.name;
    return command_find(&plugins->engine->commands, name) ? "" : NULL;
}

static bool check(const struct plugin *plugin, const struct ebm_command *command,
                  struct buffer *error)
{
    const char *fault = fault_in(command), *owner = owner_of(plugin->all, bytes_of(command->name));
    if (!fault && !owner)
        return true;
    buffer_append(error, BYTES("its command "));
    quote_word(error, bytes_of(command->name));
    if (fault)
        buffer_printf(error, " %s", fault);
    else if (*owner)
        buffer_printf(error, " has the name of one in the module '%s'", owner);
    else
        buffer_printf(error, " has the name of a built-in one");
    return false;
}

static void add_family(struct plugins *plugins, const struct family *family)
{
    struct command_table *table = &plugins->engine->commands;
    size_t count = 0;
    while (table->families[count])
        count++;
    const struct family **families = mem_zalloc((count + 2) * sizeof(void *));
    memcpy(families, table->families, count * sizeof(void *));
    families[count] = family;
    command_table_init(table, families);
    mem_free(plugins->families);
    plugins->families = families;
}

bool rows_add(struct plugin *plugin, struct buffer *error)
{
    const struct ebm_command *commands = plugin->module->commands;
    size_t count = 0, room = COMMANDS_MAX - plugin->all->engine->commands.count;
    while (commands && count <= room && commands[count].name)
        count++;
    if (count > room) {
        buffer_printf(error, "there is room for only %zu more commands", room);
        return false;
    }
    plugin->rows = mem_zalloc((count + 1) * sizeof *plugin->rows);
    for (size_t i = 0; i < count; i++) {
        if (!check(plugin, &commands[i], error))
            return false;
        plugin->rows[i] = row_of(plugin, &commands[i]);
    }
    plugin->family = (struct family){.rows = plugin->rows, .module = plugin->listing.name};
    if (count)
        add_family(plugin->all, &plugin->family);
    return true;
}

void rows_free(struct plugin *plugin)
{
    for (struct command *row = plugin->rows; row && row->name; row++)
        mem_free((char *)row->name);
    mem_free(plugin->rows);
}
