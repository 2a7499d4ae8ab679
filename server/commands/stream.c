/* A stream's entries: adding, removing and reading by range. */
#include "base/memory.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/stream_effects.h"
#include "commands/stream_words.h"

enum { APPROXIMATE_TRIM_LIMIT = 10000 };

/* What XADD and XTRIM take before the ID. */
struct options {
    struct stream_trim trim;
    bool trims, has_limit, has_references, only_if_present;
    size_t next; /* the first word that is no option */
};

static enum status parse_not_negative(struct call *call, struct bytes text, const char *name,
                                      uint64_t *value)
{
    int64_t number;
    TRY(parse_integer(text, &number));
    *value = (uint64_t)number;
    return number < 0 ? fail(call, "ERR The %s argument must be >= 0.", name) : OK;
}

static enum status parse_threshold(struct call *call, bool is_length, struct options *options)
{
    if (options->trims)
        return fail(call, "ERR syntax error, MAXLEN and MINID options at the same time are not "
                          "compatible");
    options->trims = true;
    struct bytes word = call->argv[++options->next];
    if (options->next + 1 < call->argc && (bytes_is(word, "~") || bytes_is(word, "="))) {
        options->trim.whole_blocks = word.data[0] == '~';
        word = call->argv[++options->next];
    }
    return is_length ? parse_not_negative(call, word, "MAXLEN", &options->trim.max_length)
                     : parse_stream_id(word, &options->trim.min_id);
}

static bool take_references(struct bytes word, struct options *options)
{
    static const char *const names[] = {[KEEP_REFERENCES] = "keepref",
                                        [DELETE_REFERENCES] = "delref",
                                        [SPARE_REFERENCED] = "acked"};
    for (size_t i = 0; i < COUNT_OF(names) && !options->has_references; i++) {
        if (bytes_is(word, names[i])) {
            options->trim.references = (enum references)i;
            return options->has_references = true;
        }
    }
    return false;
}

static enum status parse_options(struct call *call, bool adds, struct options *options)
{
    *options = (struct options){.trim.max_length = UINT64_MAX, .next = 2};
    for (; options->next < call->argc; options->next++) {
        struct bytes word = call->argv[options->next];
        bool has_value = options->next + 1 < call->argc;
        if (bytes_is(word, "*"))
            break;
        if (has_value && (bytes_is(word, "maxlen") || bytes_is(word, "minid"))) {
            TRY(parse_threshold(call, bytes_is(word, "maxlen"), options));
        } else if (has_value && bytes_is(word, "limit")) {
            TRY(parse_not_negative(call, call->argv[++options->next], "LIMIT",
                                   &options->trim.limit));
            options->has_limit = true;
        } else if (adds && bytes_is(word, "nomkstream")) {
            options->only_if_present = true;
        } else if (adds && (bytes_is(word, "idmp") || bytes_is(word, "idmpauto"))) {
            return fail(
                call,
                "ERR IDMP and IDMPAUTO are not supported: this server has no idempotent producers");
        } else if (!take_references(word, options)) {
            break;
        }
    }
    return OK;
}

static enum status settle_limit(struct call *call, bool adds, struct options *options)
{
    struct stream_trim *trim = &options->trim;
    if (trim->limit && !options->trims)
        return fail(call, "ERR syntax error, LIMIT cannot be used without specifying a trimming "
                          "strategy");
    if (!adds && !options->trims)
        return fail(call, "ERR syntax error, XTRIM must be called with a trimming strategy");
    /* Redis sends an approximate trim as the exact one that it came to, and leaves its LIMIT in. */
    if (call->client->is_replaying && !trim->whole_blocks)
        trim->limit = 0;
    else if (options->has_limit && !trim->whole_blocks)
        return fail(call, "ERR syntax error, LIMIT cannot be used without the special ~ option");
    if (!trim->limit)
        trim->limit =
            trim->whole_blocks && !options->has_limit ? APPROXIMATE_TRIM_LIMIT : UINT64_MAX;
    return OK;
}

struct new_id {
    stream_id id;
    enum { EXACT_ID, ANY_SEQUENCE, ANY_ID } freedom;
};

static enum status parse_new_id(struct bytes text, struct new_id *wanted)
{
    if (bytes_is(text, "*"))
        return OK;
    const char *dash = memchr(text.data, '-', text.len);
    bool is_open = dash && bytes_is(bytes_from(text, (size_t)(dash - text.data)), "-*");
    wanted->freedom = is_open ? ANY_SEQUENCE : EXACT_ID;
    text.len -= is_open ? strlen("-*") : 0;
    return parse_stream_id(text, &wanted->id);
}

static enum status choose_id(struct call *call, struct new_id wanted, stream_id *id)
{
    stream_id last = stream_of(call->key)->last_id;
    if (last == STREAM_ID_MAX)
        return fail(call, "ERR The stream has exhausted the last possible ID, unable to add more "
                          "items");
    *id = wanted.freedom == ANY_ID ? stream_next_id(call->key) : wanted.id;
    if (wanted.freedom == ANY_SEQUENCE && stream_id_ms(*id) == stream_id_ms(last))
        *id |= (uint64_t)(last + 1);
    return *id > last ? OK
                      : fail(call, "ERR The ID specified in XADD is equal or smaller than the "
                                   "target stream top item");
}

static enum status xadd(struct call *call)
{
    struct options options;
    struct new_id wanted = {.freedom = ANY_ID};
    TRY(parse_options(call, true, &options));
    if (options.next < call->argc)
        TRY(parse_new_id(call->argv[options.next], &wanted));
    TRY(settle_limit(call, true, &options));
    size_t first_field = options.next + 1;
    if (first_field >= call->argc || (call->argc - first_field) % 2)
        return ERR_ARITY;
    if (wanted.freedom == EXACT_ID && !wanted.id)
        return fail(call, "ERR The ID specified in XADD must be greater than 0-0");
    if (!key_admits(call->key, TYPE_STREAM))
        return ERR_WRONG_TYPE;
    if (!call->key->entry && options.only_if_present)
        return reply_null(call);
    stream_id id;
    TRY(choose_id(call, wanted, &id));

    struct field_words fields = {call->argv + first_field, call->argc - first_field};
    stream_append(call->key, id, fields);
    bool trimmed = options.trims && stream_trim(call->key, &options.trim);
    journal_stream_append(call->engine, call->key, fields, trimmed ? &options.trim : NULL);
    write_stream_id(call->out, id);
    return REPLIED;
}

static enum status xtrim(struct call *call)
{
    struct options options;
    TRY(parse_options(call, false, &options));
    if (options.next < call->argc)
        return ERR_SYNTAX;
    TRY(settle_limit(call, false, &options));
    if (!key_admits(call->key, TYPE_STREAM))
        return ERR_WRONG_TYPE;
    size_t removed = call->key->entry ? stream_trim(call->key, &options.trim) : 0;
    if (removed)
        journal_stream_trim(call->engine, call->key, &options.trim);
    return reply_integer(call, (int64_t)removed);
}

static enum status xdel(struct call *call)
{
    if (!call->key->entry)
        return reply_integer(call, 0);
    size_t count = call->argc - 2;
    stream_id *ids = mem_alloc(count * sizeof *ids);
    enum status status = OK;
    for (size_t i = 0; i < count && status == OK; i++)
        status = parse_stream_id(call->argv[2 + i], &ids[i]);
    if (status == OK)
        reply_integer(call, (int64_t)stream_delete(call->key, ids, count));
    mem_free(ids);
    return status;
}

static enum status xlen(struct call *call)
{
    return reply_integer(call, (int64_t)stream_of(call->key)->length);
}

static enum status xrange(struct call *call)
{
    enum end towards = (enum end)call->command->variant;
    stream_id bounds[2];
    TRY(parse_stream_bound(call, call->argv[towards == BACK ? 2 : 3], FRONT, &bounds[FRONT]));
    TRY(parse_stream_bound(call, call->argv[towards == BACK ? 3 : 2], BACK, &bounds[BACK]));
    size_t most = SIZE_MAX;
    for (size_t i = 4; i < call->argc; i += 2) {
        if (i + 1 == call->argc || !bytes_is(call->argv[i], "count"))
            return ERR_SYNTAX;
        TRY(parse_stream_count(call->argv[i + 1], &most));
    }
    if (!key_admits(call->key, TYPE_STREAM))
        return ERR_WRONG_TYPE;
    if (!most && call->key->entry)
        return reply_null_array(call);
    write_stream_entries(call->out,
                         stream_seek(stream_of(call->key), bounds[other_end(towards)], towards),
                         towards, bounds[towards], most);
    return REPLIED;
}

struct history {
    stream_id last_id, max_deleted_id;
    int64_t entries_added;
};

#define fail_too_small(call, what, than)                                                           \
    fail(call, "ERR The " what " specified in XSETID is smaller than " than)

static enum status parse_history(struct call *call, struct history *history)
{
    *history = (struct history){.entries_added = UNKNOWN_COUNT};
    TRY(parse_stream_id(call->argv[2], &history->last_id));
    for (size_t i = 3; i < call->argc; i += 2) {
        bool has_value = i + 1 < call->argc;
        if (has_value && bytes_is(call->argv[i], "entriesadded")) {
            TRY(parse_integer(call->argv[i + 1], &history->entries_added));
            if (history->entries_added < 0)
                return fail(call, "ERR entries_added must be positive");
        } else if (has_value && bytes_is(call->argv[i], "maxdeletedid")) {
            TRY(parse_stream_id(call->argv[i + 1], &history->max_deleted_id));
            if (history->last_id < history->max_deleted_id)
                return fail_too_small(call, "ID", "the provided max_deleted_entry_id");
        } else {
            return ERR_SYNTAX;
        }
    }
    return OK;
}

static enum status xsetid(struct call *call)
{
    struct history history;
    TRY(parse_history(call, &history));
    if (key_type(call->key) != TYPE_STREAM)
        return call->key->entry ? ERR_WRONG_TYPE : ERR_NO_SUCH_KEY;
    const struct stream *stream = stream_of(call->key);
    uint64_t added = history.entries_added == UNKNOWN_COUNT ? stream->entries_added
                                                            : (uint64_t)history.entries_added;
    if (history.last_id < stream->max_deleted_id)
        return fail_too_small(call, "ID", "current max_deleted_entry_id");
    if (history.last_id < stream_end_id(stream, BACK))
        return fail_too_small(call, "ID", "the target stream top item");
    if (added < stream->length)
        return fail_too_small(call, "entries_added", "the target stream length");
    stream_set_history(call->key, history.last_id,
                       history.max_deleted_id ? history.max_deleted_id : stream->max_deleted_id,
                       added);
    return reply_ok(call);
}

#define REFERENCES "condition=[KEEPREF|DELREF|ACKED]"
#define THRESHOLD                                                                                  \
    "strategy=<MAXLEN|MINID> operator=[equal==|approximately=~] threshold [LIMIT count:int]"
enum { STORES = CMD_WRITE | CMD_GROWS | CMD_FAST };

static const struct command rows[] = {
    {"xadd", xadd, -5, STORES, ANY_KEY, .event = "xadd", .journal = BY_HANDLER,
     DOC("key [NOMKSTREAM] " REFERENCES " idmp=[IDMPAUTO pid|idmp=IDMP <pid iid>] trim=[" THRESHOLD
         "] id-selector=<auto-id=*|id> data=<field value>...",
         "Add an entry to the end of a stream")},
    {"xsetid", xsetid, -3, STORES, ANY_KEY, .event = "xsetid",
     DOC("key last-id [ENTRIESADDED entries-added:int] [MAXDELETEDID max-deleted-id]",
         "Set a stream's last ID and counters")},
    {"xdel", xdel, -3, CMD_WRITE | CMD_FAST, ONE_KEY(TYPE_STREAM), .event = "xdel",
     DOC("key id...", "Remove entries by ID")},
    {"xtrim", xtrim, -4, CMD_WRITE, ANY_KEY, .journal = BY_HANDLER,
     DOC("key trim=<" THRESHOLD " " REFERENCES ">", "Remove a stream's oldest entries")},
    {"xlen", xlen, 2, CMD_READ | CMD_FAST, ONE_KEY(TYPE_STREAM),
     DOC("key", "Count the entries of a stream")},
    {"xrange", xrange, -4, CMD_READ | CMD_BRIEF, ANY_KEY, .variant = BACK,
     DOC("key start end [COUNT count:int]", "List the entries between two IDs")},
    {"xrevrange", xrange, -4, CMD_READ | CMD_BRIEF, ANY_KEY, .variant = FRONT,
     DOC("key end start [COUNT count:int]", "List the entries between two IDs, newest first")},
    {0},
};

const struct family stream_family = {"stream", rows};
