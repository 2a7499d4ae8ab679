/* Hashes, apart from the deadlines of their fields. */
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/member_arguments.h"
#include "commands/scan.h"
#include "store/sample.h"

#include <math.h>

enum { REPLY_COUNT, REPLY_OK };

static enum status hset(struct call *call)
{
    if (call->argc % 2)
        return ERR_ARITY;
    if (!key_admits(call->key, TYPE_HASH))
        return ERR_WRONG_TYPE;
    int64_t added = 0;
    for (size_t i = 2; i < call->argc; i += 2)
        added += members_put(call->key, TYPE_HASH, call->argv[i], call->argv[i + 1], NO_DEADLINE);
    return call->command->variant == REPLY_OK ? reply_ok(call) : reply_integer(call, added);
}

static enum status hsetnx(struct call *call)
{
    struct member field;
    return reply_integer(
        call, !members_get(call->key, call->argv[2], &field) &&
                  members_put(call->key, TYPE_HASH, call->argv[2], call->argv[3], NO_DEADLINE));
}

/* Returns whether the field is there. */
static bool write_field(struct call *call, struct bytes name, struct member *field)
{
    bool found = members_get(call->key, name, field);
    if (found)
        write_bulk(call->out, field->value);
    else
        write_null(call->out);
    return found;
}

static enum status hget(struct call *call)
{
    struct member field;
    write_field(call, call->argv[2], &field);
    return REPLIED;
}

/* Replies with each field's value, and then gives the field `deadline`. */
static enum status reply_fields(struct call *call, struct member_list names, uint64_t deadline)
{
    write_array(call->out, names.count);
    for (size_t i = 0; i < names.count; i++) {
        struct member field;
        if (write_field(call, names.words[i], &field) && deadline != KEEP_DEADLINE)
            members_set_deadline(call->key, &field, deadline);
    }
    return REPLIED;
}

static enum status hmget(struct call *call)
{
    return reply_fields(call, (struct member_list){call->argv + 2, call->argc - 2}, KEEP_DEADLINE);
}

static enum status hgetex(struct call *call)
{
    struct member_options options;
    TRY(parse_member_options(call, MEMBERS_TO_READ, &options));
    return reply_fields(call, options.members, options.deadline);
}

static enum status hgetdel(struct call *call)
{
    struct member_list names;
    TRY(parse_member_list(call, &names));
    return reply_fields(call, names, 0);
}

static enum status hdel(struct call *call)
{
    int64_t removed = 0;
    for (size_t i = 2; i < call->argc; i++) {
        struct member field;
        if (members_get(call->key, call->argv[i], &field)) {
            members_remove(call->key, &field);
            removed++;
        }
    }
    return reply_integer(call, removed);
}

static enum status hexists(struct call *call)
{
    struct member field;
    return reply_integer(call, members_get(call->key, call->argv[2], &field));
}

static enum status hstrlen(struct call *call)
{
    struct member field;
    bool found = members_get(call->key, call->argv[2], &field);
    return reply_integer(call, found ? (int64_t)field.value.len : 0);
}

static enum status hlen(struct call *call)
{
    return reply_integer(call, (int64_t)members_count(call->key));
}

/* The text of the field that a command adds to; an absent one counts as zero. */
static enum status stored_number(const struct call *call, struct bytes *text)
{
    if (!key_admits(call->key, TYPE_HASH))
        return ERR_WRONG_TYPE;
    struct member field;
    *text = members_get(call->key, call->argv[2], &field) ? field.value : BYTES("0");
    return OK;
}

static enum status hincrby(struct call *call)
{
    int64_t step, value;
    struct bytes text;
    TRY(parse_integer(call->argv[3], &step));
    TRY(stored_number(call, &text));
    if (!bytes_to_i64(text, &value))
        return fail(call, "ERR hash value is not an integer");
    if (__builtin_add_overflow(value, step, &value))
        return ERR_OVERFLOW;
    char space[I64_TEXT_MAX];
    members_put(call->key, TYPE_HASH, call->argv[2], format_i64(space, value), KEEP_DEADLINE);
    return reply_integer(call, value);
}

static enum status hincrbyfloat(struct call *call)
{
    long double step, value;
    struct bytes text;
    if (!bytes_to_float(call->argv[3], &step))
        return ERR_NOT_FLOAT;
    if (isinf(step))
        return fail(call, "ERR value is NaN or Infinity");
    TRY(stored_number(call, &text));
    if (!bytes_to_float(text, &value))
        return fail(call, "ERR hash value is not a float");
    if (!isfinite(value + step))
        return ERR_NOT_FINITE;
    char space[FLOAT_TEXT_MAX];
    text = format_float(space, value + step);
    members_put(call->key, TYPE_HASH, call->argv[2], text, KEEP_DEADLINE);
    return reply_bulk(call, text);
}

/* ---- Listing ---- */

enum parts { NAMES = 1, VALUES = 2, PAIRS = NAMES | VALUES, NESTED_PAIRS = PAIRS | 4 };

struct listing {
    struct writer *out;
    enum parts parts;
};

static void list_field(const struct member *field, void *context)
{
    const struct listing *listing = context;
    if (listing->parts == NESTED_PAIRS)
        write_array(listing->out, 2);
    if (listing->parts & NAMES)
        write_bulk(listing->out, field->name);
    if (listing->parts & VALUES)
        write_bulk(listing->out, field->value);
}

/* HGETALL, HKEYS and HVALS. */
static enum status list_all(struct call *call)
{
    struct listing listing = {call->out, call->command->variant};
    (listing.parts == PAIRS ? write_map : write_array)(call->out, members_count(call->key));
    members_walk(call->key, list_field, &listing);
    return REPLIED;
}

static enum status reply_sample(struct call *call, int64_t wanted, enum parts parts)
{
    if (!key_admits(call->key, TYPE_HASH))
        return ERR_WRONG_TYPE;
    size_t total = members_count(call->key);
    size_t count = wanted < 0 && total ? (size_t)-wanted : min_u64((uint64_t)wanted, total);
    if (wanted < 0 && !sample_is_affordable(call->key, count))
        return fail(call, "ERR value is out of range");
    write_array(call->out, parts == PAIRS ? 2 * count : count);
    if (count)
        (wanted < 0 ? sample_with_repeats : sample_distinct)(call->key, count, list_field,
                                                             &(struct listing){call->out, parts});
    return REPLIED;
}

static enum status hrandfield(struct call *call)
{
    if (call->argc == 2) {
        if (!key_admits(call->key, TYPE_HASH))
            return ERR_WRONG_TYPE;
        if (!call->key->entry)
            return reply_null(call);
        sample_with_repeats(call->key, 1, list_field, &(struct listing){call->out, NAMES});
        return REPLIED;
    }
    int64_t wanted;
    TRY(parse_in_range(call, call->argv[2], -INT64_MAX, INT64_MAX, &wanted));
    if (call->argc == 3)
        return reply_sample(call, wanted, NAMES);
    if (call->argc > 4 || !bytes_is(call->argv[3], "withvalues"))
        return ERR_SYNTAX;
    if (wanted < -INT64_MAX / 2 || wanted > INT64_MAX / 2)
        return fail(call, "ERR value is out of range");
    return reply_sample(call, wanted, call->out->resp3 ? NESTED_PAIRS : PAIRS);
}

static void offer_field(const struct member *field, void *context)
{
    struct scan *scan = context;
    if (scan_offer(scan, field->name) && !scan->no_values) {
        write_bulk(scan->found.writer, field->value);
        scan->found.count++;
    }
}

static enum status hscan(struct call *call)
{
    struct scan scan;
    TRY(scan_parse_cursor(call, call->argv[2], &scan));
    if (!key_admits(call->key, TYPE_HASH))
        return ERR_WRONG_TYPE;
    if (call->key->entry)
        TRY(scan_parse_options(call, 3, SCAN_NO_VALUES, &scan));
    return reply_scan(&scan, members_scan(call->key, scan.cursor, scan.count, offer_field, &scan));
}

#define HASH_KEY ONE_KEY(TYPE_HASH)
enum {
    LOOKS = CMD_READ | CMD_FAST,
    STORES = CMD_WRITE | CMD_GROWS | CMD_FAST | CMD_TIMING,
    EDITS = CMD_WRITE | CMD_FAST | CMD_TIMING,
};

static const struct command rows[] = {
    {"hset", hset, -4, STORES, ANY_KEY, .member = 2, .variant = REPLY_COUNT, .event = "hset"},
    {"hmset", hset, -4, STORES, ANY_KEY, .member = 2, .variant = REPLY_OK, .event = "hset"},
    {"hsetnx", hsetnx, 4, STORES, HASH_KEY, .member = 2, .event = "hset"},
    {"hget", hget, 3, LOOKS, HASH_KEY, .member = 2},
    {"hmget", hmget, -3, LOOKS, HASH_KEY, .member = 2},
    {"hgetex", hgetex, -5, EDITS, HASH_KEY, .member = -1},
    {"hgetdel", hgetdel, -5, EDITS, HASH_KEY, .member = -1},
    {"hdel", hdel, -3, EDITS, HASH_KEY, .member = 2, .event = "hdel"},
    {"hexists", hexists, 3, LOOKS, HASH_KEY, .member = 2},
    {"hstrlen", hstrlen, 3, LOOKS, HASH_KEY, .member = 2},
    {"hlen", hlen, 2, LOOKS | CMD_NO_VALUE, HASH_KEY},
    {"hincrby", hincrby, 4, STORES, ANY_KEY, .member = 2, .event = "hincrby"},
    {"hincrbyfloat", hincrbyfloat, 4, STORES, ANY_KEY, .member = 2, .event = "hincrbyfloat"},
    {"hgetall", list_all, 2, CMD_READ, HASH_KEY, .variant = PAIRS},
    {"hkeys", list_all, 2, CMD_READ, HASH_KEY, .variant = NAMES},
    {"hvals", list_all, 2, CMD_READ, HASH_KEY, .variant = VALUES},
    {"hrandfield", hrandfield, -2, CMD_READ, ANY_KEY},
    {"hscan", hscan, -3, CMD_READ, ANY_KEY},
    {0},
};

const struct family hash_family = {"hash", rows};
