/* Reading and writing strings, whole and in part. */
#include "store/string.h"
#include "base/hints.h"
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/string_options.h"

/* The key must be absent or a string. */
static enum status reply_string(struct call *call, const struct key *key)
{
    if (!key->entry)
        return reply_null(call);
    output_write_value(call->client, key->entry, string_get(key));
    return REPLIED;
}

/* A long value stays where it arrived. */
static void store(struct call *call, struct key *key, struct bytes value, uint64_t deadline)
{
    struct share *share = input_share(call->client, value);
    if (share)
        string_set_shared(key, value, share, deadline);
    else
        string_set(key, value, deadline);
}

static FLATTEN enum status get(struct call *call)
{
    return reply_string(call, call->key);
}

static enum status mget(struct call *call)
{
    write_array(call->out, call->keys.count);
    for (size_t i = 0; i < call->keys.count; i++) {
        struct key key;
        call_open(call, i, &key);
        key_note_read(&key);
        if (key_admits(&key, TYPE_STRING))
            reply_string(call, &key);
        else
            reply_null(call);
    }
    return REPLIED;
}

/* For a write that also replies with the value. */
static enum status read_string(struct call *call)
{
    key_note_read(call->key);
    return key_admits(call->key, TYPE_STRING) ? OK : ERR_WRONG_TYPE;
}

static enum status set_with(struct call *call, struct bytes value,
                            const struct string_options *options)
{
    uint64_t deadline = NO_DEADLINE;
    bool holds;
    TRY(string_options_deadline(call, options, &deadline));
    if (options->given & OPT_GET)
        TRY(read_string(call));
    if (options->given & OPT_COMPARISONS && !key_admits(call->key, TYPE_STRING))
        return ERR_WRONG_TYPE;
    TRY(string_options_test(call, options, call->key, &holds));

    if (options->given & OPT_GET)
        reply_string(call, call->key);
    else if (holds)
        reply_ok(call);
    else
        reply_null(call);
    if (holds)
        store(call, call->key, value, deadline);
    return REPLIED;
}

static FLATTEN enum status set(struct call *call)
{
    struct string_options options;
    TRY(string_options_parse(call, 3, OPT_CONDITIONS | OPT_GET | OPT_KEEPTTL | OPT_TIME, &options));
    return set_with(call, call->argv[2], &options);
}

static enum status setex(struct call *call)
{
    return set_with(call, call->argv[3],
                    &(struct string_options){OPT_TIME, call->command->variant, call->argv[2]});
}

static enum status getset(struct call *call)
{
    return set_with(call, call->argv[2], &(struct string_options){OPT_GET});
}

static enum status setnx(struct call *call)
{
    bool absent = !call->key->entry;
    if (absent)
        store(call, call->key, call->argv[2], NO_DEADLINE);
    return reply_integer(call, absent);
}

/* Sets every key to the word after it, if all of them meet NX or XX among `options`. */
static bool set_all(struct call *call, unsigned options, uint64_t deadline)
{
    struct key key;
    for (size_t i = 0; options & (OPT_NX | OPT_XX) && i < call->keys.count; i++) {
        call_open(call, i, &key);
        if (options & (key.entry ? OPT_NX : OPT_XX))
            return false;
    }
    for (size_t i = 0; i < call->keys.count; i++) {
        call_open(call, i, &key);
        store(call, &key, call->argv[call->keys.first + 2 * i + 1], deadline);
    }
    return true;
}

static enum status mset(struct call *call)
{
    if (call->argc % 2 == 0)
        return ERR_ARITY;
    unsigned condition = (unsigned)call->command->variant;
    bool done = set_all(call, condition, NO_DEADLINE);
    return condition ? reply_integer(call, done) : reply_ok(call);
}

static enum status msetex(struct call *call)
{
    int64_t count;
    if (!bytes_to_i64(call->argv[1], &count) || count < 1 || count > INT32_MAX)
        return fail(call, "ERR invalid numkeys value");
    if (!call->keys.count)
        return fail(call, "ERR wrong number of key-value pairs");
    struct string_options options;
    uint64_t deadline = NO_DEADLINE;
    TRY(string_options_parse(call, 2 + 2 * call->keys.count,
                             OPT_NX | OPT_XX | OPT_KEEPTTL | OPT_TIME, &options));
    TRY(string_options_deadline(call, &options, &deadline));
    return reply_integer(call, set_all(call, options.given, deadline));
}

static FLATTEN enum status getex(struct call *call)
{
    struct string_options options;
    uint64_t deadline = KEEP_DEADLINE;
    TRY(string_options_parse(call, 2, OPT_PERSIST | OPT_TIME, &options));
    TRY(read_string(call));
    if (!call->key->entry)
        return reply_null(call);
    TRY(string_options_deadline(call, &options, &deadline));
    reply_string(call, call->key);
    key_set_deadline(call->key, deadline);
    return REPLIED;
}

static enum status getdel(struct call *call)
{
    TRY(read_string(call));
    reply_string(call, call->key);
    key_delete(call->key);
    return REPLIED;
}

static enum status delex(struct call *call)
{
    if (call->argc == 2)
        return reply_integer(call, key_delete(call->key));
    if (call->argc != 4)
        return ERR_ARITY;
    if (read_string(call) != OK)
        return fail(call, "ERR Key should be of string type if conditions are specified");
    if (!call->key->entry)
        return reply_integer(call, 0);
    struct string_options options;
    bool holds;
    if (string_options_parse(call, 2, OPT_COMPARISONS, &options) != OK)
        return fail(call, "ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE");
    TRY(string_options_test(call, &options, call->key, &holds));
    return reply_integer(call, holds && key_delete(call->key));
}

static enum status digest(struct call *call)
{
    char space[DIGEST_LEN + 1];
    return call->key->entry ? reply_bulk(call, string_digest(space, string_get(call->key)))
                            : reply_null(call);
}

static enum status length(struct call *call)
{
    return reply_integer(call, (int64_t)string_get(call->key).len);
}

static enum status write_part(struct call *call, uint64_t offset, struct bytes part)
{
    if (offset + part.len > client_longest_string(call->client))
        return ERR_STRING_TOO_LONG;
    return reply_integer(call, (int64_t)string_write(call->key, offset, part));
}

static enum status append(struct call *call)
{
    return write_part(call, string_get(call->key).len, call->argv[2]);
}

static enum status setrange(struct call *call)
{
    int64_t offset;
    TRY(parse_integer(call->argv[2], &offset));
    if (offset < 0)
        return fail(call, "ERR offset is out of range");
    if (!key_admits(call->key, TYPE_STRING))
        return ERR_WRONG_TYPE;
    return call->argv[3].len ? write_part(call, (uint64_t)offset, call->argv[3]) : length(call);
}

static size_t from_either_end(int64_t index, size_t len)
{
    if (index < 0)
        index += (int64_t)len;
    return index < 0 ? 0 : (size_t)index;
}

static enum status getrange(struct call *call)
{
    int64_t first, last;
    TRY(parse_integer(call->argv[2], &first));
    TRY(parse_integer(call->argv[3], &last));
    if (!key_admits(call->key, TYPE_STRING))
        return ERR_WRONG_TYPE;
    struct bytes value = string_get(call->key);
    size_t start = from_either_end(first, value.len);
    size_t end = min_u64(from_either_end(last, value.len) + 1, value.len);
    if (start >= end || (first < 0 && first > last))
        return reply_bulk(call, BYTES(""));
    output_write_value(call->client, call->key->entry,
                       (struct bytes){value.data + start, end - start});
    return REPLIED;
}

#define STRING_KEY ONE_KEY(TYPE_STRING)
enum { STORES = CMD_WRITE | CMD_GROWS | CMD_TIMING | CMD_BRIEF };

static const struct command rows[] = {
    {"get", get, 2, CMD_READ | CMD_FAST, STRING_KEY, DOC("key", "Read a string")},
    {"mget", mget, -2, CMD_READ | CMD_FAST, KEYS(1, -1, 1), DOC("key...", "Read several strings")},
    {"set", set, -3, STORES, ANY_KEY, .guess_deadline = guess_from_option, .event = "set",
     .journal = AS_STRING,
     DOC("key value condition=[NX|XX|IFEQ ifeq-value|IFNE ifne-value|IFDEQ ifdeq-digest:int|IFDNE "
         "ifdne-digest:int] [GET] expiration=[" EXPIRY_SYNTAX "|KEEPTTL]",
         "Store a string, with an optional condition and deadline")},
    {"setex", setex, 4, STORES, ANY_KEY, .variant = IN_SECONDS, .guess_deadline = guess_after_key,
     .event = "set", .journal = AS_STRING,
     DOC("key seconds:int value", "Store a string that lasts for some seconds")},
    {"psetex", setex, 4, STORES, ANY_KEY, .variant = IN_MS, .guess_deadline = guess_after_key,
     .event = "set", .journal = AS_STRING,
     DOC("key milliseconds:int value", "Store a string that lasts for some milliseconds")},
    {"getset", getset, 3, STORES | CMD_FAST, ANY_KEY, .event = "set", .journal = AS_STRING,
     DOC("key value", "Store a string and show the one it replaces")},
    {"setnx", setnx, 3, CMD_WRITE | CMD_GROWS | CMD_FAST, ANY_KEY, .event = "set",
     DOC("key value", "Store a string unless the key is taken")},
    {"mset", mset, -3, STORES, KEYS(1, -1, 2), .event = "set",
     DOC("data=<key value>...", "Store several strings")},
    {"msetnx", mset, -3, STORES, KEYS(1, -1, 2), .variant = OPT_NX, .event = "set",
     DOC("data=<key value>...", "Store several strings, or none if any key is taken")},
    {"msetex", msetex, -4, STORES, COUNTED_KEYS(2, 2), .event = "set", .journal = AS_STRING,
     DOC("numkeys:int data=<key value>... condition=[NX|XX] expiration=[" EXPIRY_SYNTAX "|KEEPTTL]",
         "Store several strings under one condition and deadline")},
    {"getex", getex, -2, CMD_WRITE | CMD_FAST | CMD_TIMING, ANY_KEY,
     .guess_deadline = guess_from_option, .journal = AS_DEADLINE,
     DOC("key expiration=[" EXPIRY_SYNTAX "|PERSIST]", "Read a string and change its deadline")},
    {"getdel", getdel, 2, CMD_WRITE | CMD_FAST | CMD_TIMING, ANY_KEY, .journal = AS_DEADLINE,
     DOC("key", "Read a string and delete it")},
    {"delex", delex, -2, CMD_WRITE | CMD_FAST | CMD_TIMING, ANY_KEY, .journal = AS_DEADLINE,
     DOC("key condition=[IFEQ ifeq-value|IFNE ifne-value|IFDEQ ifdeq-digest:int|IFDNE "
         "ifdne-digest:int]",
         "Delete a key, or a string that passes a comparison")},
    {"digest", digest, 2, CMD_READ | CMD_FAST, STRING_KEY,
     DOC("key", "Show the XXH3 hash of a string")},
    {"strlen", length, 2, CMD_READ | CMD_FAST | CMD_NO_VALUE, STRING_KEY,
     DOC("key", "Count the bytes of a string")},
    {"append", append, 3, CMD_WRITE | CMD_GROWS | CMD_FAST, STRING_KEY, .event = "append",
     DOC("key value", "Add bytes to the end of a string")},
    {"setrange", setrange, 4, CMD_WRITE | CMD_GROWS, ANY_KEY, .event = "setrange",
     DOC("key offset:int value", "Write over a string from an offset on")},
    {"getrange", getrange, 4, CMD_READ, ANY_KEY,
     DOC("key start:int end:int", "Read part of a string")},
    {"substr", getrange, 4, CMD_READ, ANY_KEY,
     DOC("key start:int end:int", "Read part of a string, as GETRANGE does")},
    {0},
};

const struct family string_family = {"string", rows};
