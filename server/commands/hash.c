/* Hashes, apart from the deadlines of their fields. */
#include "base/hints.h"
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/collection.h"
#include "commands/families.h"
#include "commands/member_arguments.h"

#include <math.h>

enum { REPLY_COUNT, REPLY_OK };

static FLATTEN enum status hset(struct call *call)
{
    if (call->argc % 2)
        return ERR_ARITY;
    TRY(require_type(call->key, TYPE_HASH));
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
    if (!found)
        write_null(call->out);
    else if (call->key->entry->large)
        output_write_value(call->client, field->place, field->value);
    else
        write_bulk(call->out, field->value);
    return found;
}

static FLATTEN enum status hget(struct call *call)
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
    write_array(call->out, names.count);
    for (size_t i = 0; i < names.count; i++) {
        struct member field;
        if (write_field(call, names.words[i], &field))
            members_remove(call->key, &field);
    }
    return REPLIED;
}

static enum status hstrlen(struct call *call)
{
    struct member field;
    bool found = members_get(call->key, call->argv[2], &field);
    return reply_integer(call, found ? (int64_t)field.value.len : 0);
}

/* The text of the field that a command adds to; an absent one counts as zero. */
static enum status stored_number(const struct call *call, struct bytes *text)
{
    TRY(require_type(call->key, TYPE_HASH));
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

/* HGETALL, HKEYS and HVALS. */
static enum status list_all(struct call *call)
{
    struct listing listing = {call->out, call->command->variant};
    (listing.parts == (NAMES | VALUES) ? write_map : write_array)(call->out,
                                                                  members_count(call->key));
    members_walk(call->key, list_member, &listing);
    return REPLIED;
}

#define HASH_KEY ONE_KEY(TYPE_HASH)

static const struct command rows[] = {
    {"hset", hset, -4, MEMBER_STORE, ANY_KEY, .member = 2, .variant = REPLY_COUNT, .event = "hset",
     DOC("key data=<field value>...", "Store fields, clearing their deadlines")},
    {"hmset", hset, -4, MEMBER_STORE, ANY_KEY, .member = 2, .variant = REPLY_OK, .event = "hset",
     DOC("key data=<field value>...", "Store fields, as HSET does, and answer OK")},
    {"hsetnx", hsetnx, 4, MEMBER_STORE, HASH_KEY, .member = 2, .event = "hset",
     DOC("key field value", "Store a field unless it is present")},
    {"hget", hget, 3, MEMBER_LOOKUP, HASH_KEY, .member = 2, DOC("key field", "Read a field")},
    {"hmget", hmget, -3, MEMBER_LOOKUP, HASH_KEY, .member = 2,
     DOC("key field...", "Read several fields")},
    {"hgetex", hgetex, -5, MEMBER_EDIT, HASH_KEY, .member = -1, .journal = AS_MEMBERS,
     DOC("key expiration=[" EXPIRY_SYNTAX "|PERSIST] fields=FIELDS <numfields:int field...>",
         "Read fields and change their deadlines")},
    {"hgetdel", hgetdel, -5, MEMBER_EDIT, HASH_KEY, .member = -1, .event = "hdel",
     .journal = AS_MEMBERS,
     DOC("key fields=FIELDS <numfields:int field...>", "Read fields and delete them")},
    {"hdel", collection_remove, -3, MEMBER_EDIT, HASH_KEY, .member = 2, .event = "hdel",
     DOC("key field...", "Delete fields")},
    {"hexists", collection_has, 3, MEMBER_LOOKUP, HASH_KEY, .member = 2,
     DOC("key field", "Tell whether a field is present")},
    {"hstrlen", hstrlen, 3, MEMBER_LOOKUP, HASH_KEY, .member = 2,
     DOC("key field", "Count the bytes of a field's value")},
    {"hlen", collection_length, 2, MEMBER_LOOKUP | CMD_NO_VALUE, HASH_KEY,
     DOC("key", "Count the live fields of a hash")},
    {"hincrby", hincrby, 4, MEMBER_STORE, ANY_KEY, .member = 2, .event = "hincrby",
     DOC("key field increment:int", "Add to the integer in a field")},
    {"hincrbyfloat", hincrbyfloat, 4, MEMBER_STORE, ANY_KEY, .member = 2, .event = "hincrbyfloat",
     .journal = AS_MEMBERS,
     DOC("key field increment:double", "Add to the decimal number in a field")},
    {"hgetall", list_all, 2, CMD_READ, HASH_KEY, .variant = NAMES | VALUES,
     DOC("key", "List a hash's fields with their values")},
    {"hkeys", list_all, 2, CMD_READ, HASH_KEY, .variant = NAMES,
     DOC("key", "List the names of a hash's fields")},
    {"hvals", list_all, 2, CMD_READ, HASH_KEY, .variant = VALUES,
     DOC("key", "List the values of a hash's fields")},
    {"hrandfield", collection_random, -2, CMD_READ, ANY_KEY, .variant = TYPE_HASH,
     DOC("key options=[count:int [WITHVALUES]]", "Pick fields at random")},
    {"hscan", collection_scan, -3, CMD_READ, ANY_KEY, .variant = TYPE_HASH,
     DOC("key cursor:int [MATCH pattern] [COUNT count:int] [NOVALUES]",
         "List a hash's fields a page at a time")},
    {0},
};

const struct family hash_family = {"hash", rows};
