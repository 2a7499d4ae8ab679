#include "commands/stream_words.h"

#include "base/number.h"
#include "commands/arguments.h"

bool bytes_to_stream_id(struct bytes text, uint64_t missing_sequence, stream_id *id)
{
    const char *dash = memchr(text.data, '-', text.len);
    size_t ms_len = dash ? (size_t)(dash - text.data) : text.len;
    uint64_t ms, sequence = missing_sequence;
    if (!bytes_to_u64((struct bytes){text.data, ms_len}, &ms) ||
        (dash && !bytes_to_u64(bytes_from(text, ms_len + 1), &sequence)))
        return false;
    *id = stream_id_of(ms, sequence);
    return true;
}

enum status parse_stream_id(struct bytes text, stream_id *id)
{
    return bytes_to_stream_id(text, 0, id) ? OK : ERR_STREAM_ID;
}

enum status parse_stream_position(struct bytes text, uint64_t missing_sequence, stream_id *id)
{
    if (!bytes_is(text, "-") && !bytes_is(text, "+"))
        return bytes_to_stream_id(text, missing_sequence, id) ? OK : ERR_STREAM_ID;
    *id = text.data[0] == '-' ? 0 : STREAM_ID_MAX;
    return OK;
}

enum status parse_stream_bound(struct call *call, struct bytes text, enum end end, stream_id *id)
{
    uint64_t missing_sequence = end == FRONT ? 0 : UINT64_MAX;
    if (!bytes_start_with(text, BYTES("(")))
        return parse_stream_position(text, missing_sequence, id);
    if (!bytes_to_stream_id(bytes_from(text, 1), missing_sequence, id))
        return ERR_STREAM_ID;
    if (*id == (end == FRONT ? STREAM_ID_MAX : 0))
        return fail(call, "ERR invalid %s ID for the interval", end == FRONT ? "start" : "end");
    *id = end == FRONT ? *id + 1 : *id - 1;
    return OK;
}

enum status parse_stream_count(struct bytes text, size_t *count)
{
    int64_t number;
    TRY(parse_integer(text, &number));
    *count = number < 0 ? 0 : (size_t)number;
    return OK;
}

enum status require_group(struct call *call, size_t at, struct group **group)
{
    if (!key_admits(call->key, TYPE_STREAM))
        return ERR_WRONG_TYPE;
    *group = group_find(stream_of(call->key), call->argv[at]);
    return *group ? OK
                  : fail(call, "NOGROUP No such key '%.*s' or consumer group '%.*s'",
                         BYTES_SHOWN(call->key->name, ECHO_MAX),
                         BYTES_SHOWN(call->argv[at], ECHO_MAX));
}

enum status require_group_of_subcommand(struct call *call, struct group **group)
{
    *group = group_find(stream_of(call->key), call->argv[3]);
    return *group
               ? OK
               : fail(call, "NOGROUP No such consumer group '%.*s' for key name '%.*s'",
                      BYTES_SHOWN(call->argv[3], ECHO_MAX), BYTES_SHOWN(call->key->name, ECHO_MAX));
}

void write_stream_id(struct writer *out, stream_id id)
{
    char space[STREAM_ID_TEXT_MAX];
    write_bulk(out, format_stream_id(space, id));
}

void write_stream_entry(struct writer *out, const struct stream_cursor *entry, size_t extra)
{
    struct packed_fields fields = stream_block_fields(entry->block, entry->index);
    write_array(out, 2 + extra);
    write_stream_id(out, entry->id);
    write_array(out, 2 * fields.count);
    for (size_t i = 0; i < fields.count; i++) {
        write_bulk(out, packed_take(&fields.names));
        write_bulk(out, packed_take(&fields.values));
    }
}

void write_stream_entries(struct writer *out, struct stream_cursor entry, enum end end,
                          stream_id bound, size_t most)
{
    struct open_array entries = write_array_start(out);
    while (entry.block && (end == BACK ? entry.id <= bound : entry.id >= bound)) {
        write_stream_entry(out, &entry, 0);
        if (++entries.count == most)
            break;
        stream_advance(&entry, end);
    }
    write_array_end(&entries);
}
