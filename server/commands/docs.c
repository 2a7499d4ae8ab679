#include "commands/docs.h"

#include "base/memory.h"
#include "commands/fields.h"
#include "commands/syntax.h"

#include <assert.h>
#include <ctype.h>

static void write_field(struct writer *out, const char *name, struct bytes value)
{
    write_text(out, name);
    write_bulk(out, value);
}

static void write_lowered(struct writer *out, const char *name, struct bytes value)
{
    write_field(out, name, value);
    char *end = out->buffer.data + out->buffer.len - strlen("\r\n");
    for (char *c = end - value.len; c < end; c++)
        *c = ascii_lower(*c);
}

static void write_flags(struct writer *out, const struct argument *argument)
{
    write_text(out, "flags");
    write_set(out, (size_t)argument->optional + argument->multiple + argument->multiple_token);
    if (argument->optional)
        write_status(out, "optional");
    if (argument->multiple)
        write_status(out, "multiple");
    if (argument->multiple_token)
        write_status(out, "multiple_token");
}

struct listing {
    struct writer *out;
    const struct command *row;
    size_t keys_seen;
};

static void write_arguments(struct listing *listing, const struct argument *first);

static void write_argument(struct listing *listing, const struct argument *argument)
{
    struct writer *out = listing->out;
    bool is_key = strcmp(argument->type, "key") == 0;
    bool has_flags = argument->optional || argument->multiple;
    write_map(out, (size_t)3 + is_key + (argument->token.len != 0) + has_flags);
    write_lowered(out, "name", argument->name);
    write_field(out, "type", bytes_of(argument->type));
    if (!argument->parts)
        write_lowered(out, "display_text", argument->word.len ? argument->word : argument->name);
    if (is_key) {
        /* Only a destination has a key spec to itself. */
        write_text(out, "key_spec_index");
        write_integer(out, listing->keys_seen++ && listing->row->keys.destination);
    }
    if (argument->token.len)
        write_field(out, "token", argument->token);
    if (has_flags)
        write_flags(out, argument);
    if (argument->parts)
        write_arguments(listing, argument->parts);
}

static void write_arguments(struct listing *listing, const struct argument *first)
{
    write_text(listing->out, "arguments");
    struct open_array arguments = write_array_start(listing->out);
    for (const struct argument *argument = first; argument; argument = argument->next) {
        write_argument(listing, argument);
        arguments.count++;
    }
    write_array_end(&arguments);
}

/* What redis-cli's `help @group` lists the row under. */
static const char *group_of(const struct command *row, const struct family *family)
{
    static const struct {
        const char *category, *group;
    } renamed[] = {
        {"keyspace", "generic"}, {"sortedset", "sorted-set"}, {"transaction", "transactions"}};
    if (family->module)
        return "module";
    if (!family->category)
        return (row->subcommands ? row->subcommands : row)->flags & CMD_PUBSUB ? "pubsub"
                                                                               : "server";
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (strcmp(family->category, renamed[i].category) == 0)
            return renamed[i].group;
    return family->category;
}

static void write_docs(struct writer *out, const struct command *row, const char *group)
{
    struct syntax syntax;
    bool is_well_formed = syntax_parse(&syntax, row->syntax);
    assert(is_well_formed);
    write_text(out, row->name);
    write_map(out, (size_t)2 + (syntax.first != NULL) + (row->subcommands != NULL));
    write_field(out, "summary", bytes_of(row->summary ? row->summary : ""));
    write_field(out, "group", bytes_of(group));
    if (syntax.first)
        write_arguments(&(struct listing){out, row}, syntax.first);
    if (!row->subcommands)
        return;
    write_text(out, "subcommands");
    write_map(out, command_count_rows(row->subcommands));
    for (const struct command *sub = row->subcommands; sub->name; sub++)
        write_docs(out, sub, group);
}

void docs_write(struct writer *out, const struct command *row, const struct family *family)
{
    write_docs(out, row, group_of(row, family));
}

enum status reply_help(struct call *call)
{
    const struct command *parent = command_find(&call->engine->commands, call->argv[0]);
    struct buffer line = {0};
    write_array(call->out, command_count_rows(parent->subcommands));
    for (const struct command *row = parent->subcommands; row->name; row++) {
        buffer_clear(&line);
        buffer_append(&line, bytes_of(row->name));
        for (char *c = line.data; c < line.data + line.len; c++)
            *c = (char)(*c == '|' ? ' ' : toupper((unsigned char)*c));
        syntax_show(row->syntax, &line);
        append_text(&line, ": ", bytes_of(row->summary));
        *buffer_reserve(&line, 0) = '\0';
        write_status(call->out, line.data);
    }
    buffer_free(&line);
    return REPLIED;
}
