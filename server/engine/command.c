#include "engine/command.h"

#include "base/number.h"

#include <assert.h>

static size_t first_slot(struct bytes name)
{
    size_t hash = 0;
    for (size_t i = 0; i < name.len; i++)
        hash = hash * 33 + (unsigned char)(name.data[i] | 0x20);
    return hash % COMMAND_SLOTS;
}

/* The slot that holds the name, or the free one where it belongs. */
static size_t slot_of(const struct command_table *table, struct bytes name)
{
    size_t slot = first_slot(name);
    while (table->slots[slot] && !bytes_is(name, table->slots[slot]->name))
        slot = (slot + 1) % COMMAND_SLOTS;
    return slot;
}

void command_table_init(struct command_table *table, const struct family *const *families)
{
    *table = (struct command_table){.families = families};
    for (; *families; families++) {
        for (const struct command *row = (*families)->rows; row->name; row++) {
            size_t slot = slot_of(table, bytes_of(row->name));
            assert(!table->slots[slot] && table->count < COMMAND_SLOTS / 2);
            table->slots[slot] = row;
            table->count++;
        }
    }
}

const struct command *command_find(const struct command_table *table, struct bytes name)
{
    return table->slots[slot_of(table, name)];
}

const struct command *command_find_sub(const struct command *parent, struct bytes name)
{
    size_t prefix = strlen(parent->name) + 1;
    for (const struct command *row = parent->subcommands; row && row->name; row++)
        if (bytes_is(name, row->name + prefix))
            return row;
    return NULL;
}

const struct command *command_resolve(const struct command_table *table, const struct bytes *argv,
                                      size_t argc)
{
    const struct command *command = command_find(table, argv[0]);
    return command && command->subcommands && argc > 1 ? command_find_sub(command, argv[1])
                                                       : command;
}

size_t command_count_rows(const struct command *rows)
{
    size_t count = 0;
    while (rows && rows[count].name)
        count++;
    return count;
}

bool command_takes(const struct command *command, size_t argc)
{
    return command->arity < 0 ? argc >= (size_t)-command->arity : argc == (size_t)command->arity;
}

/* The options before STREAMS have arguments, which may themselves be that word. */
static size_t after_streams(const struct bytes *argv, size_t argc, size_t at)
{
    while (at < argc && !bytes_is(argv[at], "streams"))
        at += bytes_is(argv[at], "group") ? 3 : bytes_is(argv[at], "noack") ? 1 : 2;
    return min_u64(at + 1, argc);
}

struct key_range command_keys(const struct command *command, const struct bytes *argv, size_t argc)
{
    struct key_spec spec = command->keys;
    struct key_range range = {spec.first, spec.first != 0, spec.step, spec.destination};
    if (spec.last == spec.first)
        return range;
    if (argc <= spec.first) {
        range.count = 0;
    } else if (spec.form == KEYS_IN_RANGE) {
        size_t last = (spec.last < 0 ? argc : 0) + (size_t)spec.last;
        range.count = (last - spec.first) / spec.step + 1;
    } else if (spec.form == KEYS_AFTER_STREAMS) {
        range.first = after_streams(argv, argc, spec.first);
        range.count = (argc - range.first) % 2 ? 0 : (argc - range.first) / 2;
    } else if (!bytes_to_u64(argv[spec.first - 1], &range.count) ||
               range.count > (argc - spec.first) / spec.step) {
        range.count = 0;
    }
    range.count += spec.destination;
    return range;
}
