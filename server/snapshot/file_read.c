#include "base/number.h"
#include "snapshot/checksum.h"
#include "snapshot/file.h"
#include "snapshot/value.h"
#include "store/draft.h"
#include "store/routes.h"

#include <inttypes.h>

enum { HEADER_SIZE = 9, STEP_SIZE = 4096, NAME_SHOWN_MAX = 100 };

struct step {
    struct file_reader *reader;
    struct store *store;
    struct buffer *error;
    struct source source;
    struct buffer space;
    struct bytes name; /* of the key that is being read */
    bool ended;
};

#define REFUSE(step, ...)                                                                          \
    (buffer_printf((step)->error, __VA_ARGS__), source_require(&(step)->source, false))

static size_t offset_of(const struct step *step)
{
    return (size_t)(step->source.rest.data - step->reader->contents.data);
}

/* The number behind `magic`, or 0. */
static unsigned version_in(struct bytes header, struct bytes magic)
{
    if (!bytes_start_with(header, magic))
        return 0;
    unsigned version = 0;
    for (size_t i = magic.len; i < header.len; i++) {
        if (header.data[i] < '0' || header.data[i] > '9')
            return 0;
        version = 10 * version + (unsigned)(header.data[i] - '0');
    }
    return version;
}

static void read_header(struct step *step)
{
    struct bytes header = source_take(&step->source, HEADER_SIZE);
    if (step->source.failed && step->reader->is_partial)
        return;
    unsigned redis = version_in(header, BYTES("REDIS"));
    unsigned valkey = version_in(header, BYTES("VALKEY"));
    if (!redis && !valkey)
        REFUSE(step, "it does not start as an RDB file does");
    else if (redis ? redis > RDB_REDIS_8_8 : valkey != RDB_VALKEY_9)
        REFUSE(step, "this server does not know the version %.*s", (int)header.len, header.data);
    step->reader->version = redis ? redis : valkey;
    routes_clear(step->store); /* which a flush has left */
}

static void read_key(struct step *step, uint8_t type, uint64_t deadline,
                     struct usage_history history)
{
    struct file_reader *reader = step->reader;
    struct bytes name = source_string(&step->source, &step->space);
    if (step->source.failed)
        return;
    step->name = name;
    struct key key;
    key_open(&key, &step->store->dbs[reader->db], name, key_hash(step->store, name));
    if (key.entry) {
        REFUSE(step, "a key is repeated");
        return;
    }
    struct draft draft;
    draft_begin(&draft, &key);
    value_read(&step->source, type, reader->version, &draft.key);
    if (step->source.failed) {
        draft_discard(&draft);
        return;
    }
    draft_publish(&draft, &key, deadline);
    if (key.entry)
        usage_restore(&step->store->usage, key.entry, history);
}

static void read_route(struct step *step)
{
    struct source *source = &step->source;
    struct buffer stream_space = {0};
    struct route route = {source_string(source, &step->space)};
    if (source_byte(source) != RDB_OWN_FORMAT)
        source_refuse(source, "routes in a later format");
    route.stream = source_string(source, &stream_space);
    uint64_t max_length = source_length(source);
    route.max_length = max_length ? max_length : ROUTE_UNTRIMMED;
    if (source_require(source, max_length <= INT64_MAX))
        source_require(source, routes_put(&step->store->dbs[step->reader->db], &route));
    buffer_free(&stream_space);
}

static bool has_db(struct step *step, uint64_t number)
{
    if (number >= step->store->db_count)
        REFUSE(step, "it uses database %" PRIu64 ", and the setting 'databases' is %zu", number,
               step->store->db_count);
    return !step->source.failed;
}

static void select_db(struct step *step)
{
    uint64_t number = source_length(&step->source);
    if (has_db(step, number))
        step->reader->db = number;
}

static void read_note(struct step *step)
{
    bool is_stream_db = bytes_is(source_string(&step->source, &step->space), STREAM_DB_NOTE);
    struct bytes value = source_string(&step->source, &step->space);
    uint64_t number;
    if (is_stream_db && bytes_to_u64(value, &number) && has_db(step, number))
        step->reader->stream_db = (uint32_t)number;
}

static void read_end(struct step *step)
{
    const struct file_reader *reader = step->reader;
    struct bytes unsummed = {reader->contents.data + reader->offset,
                             offset_of(step) - reader->offset};
    /* Zero stands for a checksum that was not computed. */
    uint64_t sum =
        reader->version >= RDB_FIRST_SUMMED ? source_unsigned(&step->source, CHECKSUM_SIZE) : 0;
    if (sum && sum != checksum_add(reader->checksum, unsummed))
        REFUSE(step, "it is damaged: its checksum is wrong");
    else if (step->source.rest.len && !reader->is_preamble)
        REFUSE(step, "it is damaged: more follows its end");
    step->ended = true;
}

static void skip_lengths(struct source *source, int count)
{
    while (count--)
        source_length(source);
}

/* Reads what stands before a key and describes it, and returns the first byte that does not. */
static uint8_t read_preamble(struct source *source, uint64_t *deadline,
                             struct usage_history *history)
{
    for (;;) {
        uint8_t code = source_byte(source);
        if (code == RDB_DEADLINE_MS || code == RDB_DEADLINE_SECONDS) {
            int64_t ms = code == RDB_DEADLINE_MS ? source_signed(source, 8)
                                                 : source_signed(source, 4) * MS_PER_SECOND;
            *deadline = ms < 0 ? 0 : (uint64_t)ms;
        } else if (code == RDB_IDLE_SECONDS) {
            history->idle_seconds = (int64_t)(source_length(source) & INT64_MAX);
        } else if (code == RDB_FREQUENCY) {
            history->frequency = source_byte(source);
        } else {
            return code;
        }
    }
}

static void read_record(struct step *step)
{
    struct source *source = &step->source;
    uint64_t deadline = NO_DEADLINE;
    struct usage_history history = {USAGE_UNKNOWN, USAGE_UNKNOWN};
    uint8_t code = read_preamble(source, &deadline, &history);
    switch (code) {
    case RDB_END:
        read_end(step);
        break;
    case RDB_SELECT_DB:
        select_db(step);
        break;
    case RDB_ROUTE:
        read_route(step);
        break;
    case RDB_DB_SIZES:
        skip_lengths(source, 2);
        break;
    case RDB_SLOT_SIZES:
        skip_lengths(source, 3);
        break;
    case RDB_NOTE:
        read_note(step);
        break;
    case RDB_MODULE_DATA:
        source_refuse(source, "modules");
        break;
    case RDB_FUNCTIONS:
    case RDB_FUNCTIONS_EARLY:
        source_refuse(source, "functions");
        break;
    case RDB_KEY_METADATA:
        source_refuse(source, step->reader->version == RDB_VALKEY_9 ? "slot imports"
                                                                    : "module metadata on keys");
        break;
    default:
        read_key(step, code, deadline, history);
    }
}

static void explain(const struct step *step, bool has_cause, size_t record_offset)
{
    if (step->source.unsupported)
        buffer_printf(step->error, "this server has no %s", step->source.unsupported);
    else if (!has_cause)
        buffer_printf(step->error, "it is damaged or cut short");
    buffer_printf(step->error, ", at offset %" PRIu64, step->reader->discarded + record_offset);
    if (!step->name.len)
        return;
    buffer_printf(step->error, ", in the key '");
    for (size_t i = 0; i < step->name.len && i < NAME_SHOWN_MAX; i++) {
        unsigned char c = (unsigned char)step->name.data[i];
        buffer_printf(step->error, c >= ' ' && c <= '~' ? "%c" : "\\x%02x", c);
    }
    buffer_printf(step->error, "'");
}

enum file_progress file_read_step(struct file_reader *reader, struct store *store,
                                  struct buffer *error)
{
    struct bytes rest = bytes_from(reader->contents, reader->offset);
    struct step step = {reader, store, error, {rest, .is_file = true}};
    size_t error_len = error->len, record_offset;

    uint32_t kinds_wanted = store->changes.wanted;
    uint64_t made = store->changes.made;
    bool ignored = store_ignore_deadlines(store, true);
    store->changes.wanted = 0;
    do {
        record_offset = offset_of(&step);
        step.name = BYTES("");
        (reader->version ? read_record : read_header)(&step);
    } while (!step.source.failed && !step.ended && offset_of(&step) - reader->offset < STEP_SIZE);
    store->changes.wanted = kinds_wanted;
    store->changes.made = made;
    store_ignore_deadlines(store, ignored);

    /* Damage looks the same until the file is whole, and is refused then. */
    bool is_cut_short = step.source.failed && reader->is_partial && error->len == error_len &&
                        !step.source.unsupported;
    if (step.source.failed && !is_cut_short)
        explain(&step, error->len > error_len, record_offset);
    rest.len = (is_cut_short ? record_offset : offset_of(&step)) - reader->offset;
    reader->checksum = checksum_add(reader->checksum, rest);
    reader->offset += rest.len;
    buffer_free(&step.space);
    if (is_cut_short)
        return FILE_CUT_SHORT;
    return step.source.failed ? FILE_REFUSED : step.ended ? FILE_LOADED : FILE_UNFINISHED;
}

bool file_read_position(struct bytes contents, struct position *position)
{
    struct source source = {contents, .is_file = true};
    struct buffer space = {0};
    bool found = false;
    source_take(&source, HEADER_SIZE);
    while (!found && source_byte(&source) == RDB_NOTE) {
        bool is_position = bytes_equal(source_string(&source, &space), BYTES(POSITION_NOTE));
        struct bytes text = source_string(&source, &space);
        found = is_position && position_parse(text, position);
    }
    buffer_free(&space);
    return found;
}
