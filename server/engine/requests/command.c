#include "engine/requests/command.h"

#include "base/number.h"

#include <assert.h>

/* The first and last four bytes, with letters in lower case. */
static uint64_t signature_of(struct bytes name)
{
    const uint64_t lower = 0x2020202020202020;
    const unsigned char *at = (const unsigned char *)name.data;
    if (name.len < 4)
        return name.len ? at[0] | at[name.len / 2] << 8 | at[name.len - 1] << 16 | lower : 0;
    uint32_t first, last;
    memcpy(&first, at, sizeof first);
    memcpy(&last, at + name.len - sizeof last, sizeof last);
    return first | (uint64_t)last << 32 | lower;
}

/* The slot that holds the name, or the free one where it belongs. */
static const struct command_slot *slot_of(const struct command_table *table, struct bytes name)
{
    uint64_t signature = signature_of(name);
    for (size_t at = signature * 0x9e3779b97f4a7c15 >> 48;; at++) {
        const struct command_slot *slot = &table->slots[at % COMMAND_SLOTS];
        if (!slot->row || (slot->signature == signature && slot->len == name.len &&
                           (slot->is_certain || bytes_is(name, slot->row->name))))
            return slot;
    }
}

void command_table_init(struct command_table *table, const struct family *const *families)
{
    *table = (struct command_table){.families = families};
    for (; *families; families++) {
        for (const struct command *row = (*families)->rows; row->name; row++) {
            struct bytes name = bytes_of(row->name);
            struct command_slot *slot = (struct command_slot *)slot_of(table, name);
            assert(!slot->row && table->count < COMMANDS_MAX);
            bool is_certain =
                name.len <= 8 && !row->name[strspn(row->name, "abcdefghijklmnopqrstuvwxyz")];
            *slot = (struct command_slot){signature_of(name), (uint32_t)name.len, is_certain, row};
            table->count++;
        }
    }
}

const struct command *command_find(const struct command_table *table, struct bytes name)
{
    return slot_of(table, name)->row;
}

static const struct command *find_sub(const struct command *parent, struct bytes name)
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
    return command && command->subcommands && argc > 1 ? find_sub(command, argv[1]) : command;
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
static size_t after_streams(const struct bytes *argv, size_t argc)
{
    size_t at = 1;
    while (at < argc && !bytes_is(argv[at], "streams"))
        at += bytes_is(argv[at], "group") ? 3 : bytes_is(argv[at], "noack") ? 1 : 2;
    return min_u64(at + 1, argc);
}

struct key_range command_keys(const struct command *command, const struct bytes *argv, size_t argc)
{
    struct key_spec spec = command->keys;
    struct key_range range = {spec.first, spec.first != 0, spec.step, spec.destination};
    if (spec.opens || !spec.first)
        return range;
    if (spec.form == KEYS_IN_RANGE) {
        size_t last = (spec.last < 0 ? argc : 0) + (size_t)spec.last;
        range.count = argc <= spec.first ? 0 : (uint32_t)(last - spec.first) / spec.step + 1;
    } else if (spec.form == KEYS_AFTER_STREAMS) {
        range.first = after_streams(argv, argc);
        range.count = (argc - range.first) % 2 ? 0 : (argc - range.first) / 2;
    } else if (!bytes_to_u64(argv[spec.first - 1], &range.count) ||
               range.count > (argc - spec.first) / spec.step) {
        range.count = 0;
    }
    range.count += spec.destination;
    return range;
}
