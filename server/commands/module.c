/* MODULE. Native code is loaded only at start, by whoever starts the server. */
#include "commands/module.h"

#include "commands/families.h"

enum status reply_modules(struct call *call)
{
    struct writer *out = call->out;
    struct open_array list = write_array_start(out);
    for (const struct module_listing *module = modules_first(call->engine->modules); module;
         module = module->next, list.count++) {
        write_map(out, 4);
        write_text(out, "name");
        write_text(out, module->name);
        write_text(out, "ver");
        write_integer(out, module->version);
        write_text(out, "path");
        write_text(out, module->path);
        write_text(out, "args");
        write_words(out, module->args, module->arg_count);
    }
    write_array_end(&list);
    return REPLIED;
}

static enum status refuse(struct call *call)
{
    return fail(call, "ERR Modules are loaded only as the server starts, with --loadmodule or a "
                      "loadmodule line in its settings file");
}

enum { MANAGES = CMD_ADMIN | CMD_NO_SCRIPT, CHANGES = MANAGES | CMD_NO_ASYNC_LOADING };

#define REFUSED "Fail, as modules are loaded only at start"

static const struct command module_rows[] = {
    {"module|list", reply_modules, 2, MANAGES, DOC("", "List the loaded modules")},
    {"module|load", refuse, -3, CHANGES, DOC("path [arg...]", REFUSED)},
    {"module|loadex", refuse, -3, CHANGES,
     DOC("path configs=[CONFIG <name value>]... [ARGS args...]", REFUSED)},
    {"module|unload", refuse, 3, CHANGES, DOC("name", REFUSED)},
    HELP_ROW("module"),
    {0},
};

static const struct command rows[] = {
    {"module", NULL, -2, .subcommands = module_rows, DOC("", "Inspect the loaded modules")},
    {0},
};

const struct family module_family = {NULL, rows};
