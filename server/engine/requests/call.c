#include "engine/requests/call.h"

#include "base/hints.h"
#include "base/number.h"

static void fill_probe(const struct call *call, size_t word, struct probe *probe)
{
    const struct command *command = call->command;
    struct db *db = call->client->db;
    size_t member = (command->member < 0 ? call->argc : 0) + (size_t)command->member;
    probe->db = db;
    probe->name = call->argv[word];
    probe->member = command->member && member && member < call->argc ? &call->argv[member] : NULL;
    probe->new_deadline =
        command->guess_deadline && prefetch_wants_deadline(db) ? command->guess_deadline(call) : 0;
    probe->reads_value = !(command->flags & CMD_NO_VALUE);
    probe->uses_deadline = command->flags & CMD_TIMING;
    probe->ranking = command->ranking;
    probe->likely = NULL;
}

static size_t fill_probes(struct call *call, size_t first)
{
    call->first_probed = first;
    if (call->command->keys.opens) {
        fill_probe(call, call->keys.first, call->probes);
        return 1;
    }
    size_t count = min_u64(call->keys.count - first, CALL_PROBES);
    for (size_t i = 0; i < count; i++)
        fill_probe(call, key_word(&call->keys, first + i), &call->probes[i]);
    return count;
}

size_t call_prepare(struct call *call, struct client *client, const struct bytes *argv, size_t argc,
                    struct probe *probes)
{
    const struct command *command = command_resolve(&client->engine->commands, argv, argc);
    bool fits = command && command_takes(command, argc);
    /* Field by field, which spares every request a zeroing of the whole. */
    call->engine = client->engine;
    call->client = client;
    call->out = &client->output;
    call->command = command;
    call->argv = argv;
    call->argc = argc;
    call->size = 0;
    call->key = NULL;
    call->may_block = false;
    call->keys = fits ? command_keys(command, argv, argc) : (struct key_range){0};
    call->probes = probes;
    return fits ? fill_probes(call, 0) : 0;
}

static NOINLINE void move_window(struct call *call, size_t first)
{
    prefetch_keys(call->probes, fill_probes(call, first));
}

static bool uses_keys(const struct call *call)
{
    if (call->engine->store.usage.rules.kind == USAGE_WRITE_RECENCY)
        return call->command->flags & CMD_WRITE;
    if (call->engine->caller->no_touch)
        return strcmp(call->command->name, "touch") == 0;
    return !(call->command->flags & CMD_NO_TOUCH);
}

void call_inspect(struct call *call, size_t index, struct db *db, struct key *key)
{
    if (index - call->first_probed >= CALL_PROBES)
        move_window(call, index);
    probe_open(&call->probes[index - call->first_probed], db, key);
}

void call_open_in(struct call *call, size_t index, struct db *db, struct key *key)
{
    call_inspect(call, index, db, key);
    if (uses_keys(call))
        key_note_use(key);
}

void call_open(struct call *call, size_t index, struct key *key)
{
    call_open_in(call, index, call->client->db, key);
}

unsigned call_flags(const struct call *call)
{
    const struct command *command = call->command;
    if (command->flags & CMD_EXEC)
        return command->flags | call->client->transaction.flags;
    return command->flags | (command->declared_flags ? command->declared_flags(call) : 0);
}

enum status reply_ok(struct call *call)
{
    return reply_status(call, "OK");
}

enum status reply_status(struct call *call, const char *text)
{
    write_status(call->out, text);
    return REPLIED;
}

enum status reply_integer(struct call *call, int64_t value)
{
    write_integer(call->out, value);
    return REPLIED;
}

enum status reply_bulk(struct call *call, struct bytes text)
{
    write_bulk(call->out, text);
    return REPLIED;
}

enum status reply_null(struct call *call)
{
    write_null(call->out);
    return REPLIED;
}

enum status reply_null_array(struct call *call)
{
    write_null_array(call->out);
    return REPLIED;
}

enum status reply_verbatim(struct call *call, struct buffer *text)
{
    write_verbatim(call->out, buffer_bytes(text));
    buffer_free(text);
    return REPLIED;
}
