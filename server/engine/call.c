#include "engine/call.h"

#include "base/number.h"

static size_t fill_probes(struct call *call, size_t first)
{
    const struct command *command = call->command;
    size_t count = min_u64(call->keys.count - first, CALL_PROBES);
    size_t member = (command->member < 0 ? call->argc : 0) + (size_t)command->member;
    for (size_t i = 0; i < count; i++) {
        struct probe *probe = &call->probes[i];
        probe->db = call->client->db;
        probe->name = call->argv[key_word(&call->keys, first + i)];
        probe->member = member && member < call->argc ? &call->argv[member] : NULL;
        probe->reads_value = !(command->flags & CMD_NO_VALUE);
        probe->uses_deadline = command->flags & CMD_TIMING;
    }
    call->first_probed = first;
    return count;
}

size_t call_prepare(struct call *call, struct client *client, const struct bytes *argv, size_t argc,
                    struct probe *probes)
{
    *call = (struct call){.engine = client->engine,
                          .client = client,
                          .out = &client->output,
                          .argv = argv,
                          .argc = argc,
                          .probes = probes};
    call->command = command_resolve(&client->engine->commands, argv, argc);
    if (!call->command || !command_takes(call->command, argc))
        return 0;
    call->keys = command_keys(call->command, argv, argc);
    return fill_probes(call, 0);
}

static bool uses_keys(const struct call *call)
{
    if (call->engine->caller->no_touch)
        return strcmp(call->command->name, "touch") == 0;
    return !(call->command->flags & CMD_NO_TOUCH);
}

void call_open_in(struct call *call, size_t index, struct db *db, struct key *key)
{
    if (index - call->first_probed >= CALL_PROBES)
        prefetch_keys(call->probes, fill_probes(call, index));
    const struct probe *probe = &call->probes[index - call->first_probed];
    key_open(key, db, probe->name, probe->hash);
    if (uses_keys(call))
        key_note_use(key);
}

void call_open(struct call *call, size_t index, struct key *key)
{
    call_open_in(call, index, call->client->db, key);
}

struct bytes call_public_word(const struct call *call, size_t index)
{
    for (size_t back = 1; call->command->flags & CMD_SECRET && back <= min_u64(index, 2); back++)
        if (bytes_is(call->argv[index - back], "auth"))
            return BYTES("(redacted)");
    return call->argv[index];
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
