/* The deadlines of keys. */
#include "base/hints.h"
#include "commands/families.h"
#include "commands/times.h"

static enum status parse_conditions(struct call *call, unsigned *conditions)
{
    for (size_t i = 3; i < call->argc; i++) {
        unsigned condition = condition_named(call->argv[i]);
        if (!condition)
            return fail(call, "ERR Unsupported option %.*s", BYTES_SHOWN(call->argv[i], ECHO_MAX));
        *conditions |= condition;
    }
    if (*conditions & IF_NO_TTL && *conditions != IF_NO_TTL)
        return fail(call, "ERR NX and XX, GT or LT options at the same time are not compatible");
    if (*conditions & IF_LATER && *conditions & IF_SOONER)
        return fail(call, "ERR GT and LT options at the same time are not compatible");
    return OK;
}

static FLATTEN enum status expire(struct call *call)
{
    unsigned conditions = 0;
    uint64_t deadline;
    TRY(parse_conditions(call, &conditions));
    TRY(parse_any_key_time(call, call->argv[2], call->command->variant, &deadline));
    if (!call->key->entry ||
        (conditions && !conditions_hold(conditions, key_deadline(call->key), deadline)))
        return reply_integer(call, 0);
    key_set_deadline(call->key, deadline);
    return reply_integer(call, 1);
}

static FLATTEN enum status ttl(struct call *call)
{
    if (!call->key->entry)
        return reply_integer(call, TTL_ABSENT);
    return reply_integer(
        call, show_deadline(call, key_deadline(call->key), call->command->variant, ROUND_NEAREST));
}

static enum status persist(struct call *call)
{
    bool timed = key_deadline(call->key) != NO_DEADLINE;
    if (timed)
        key_set_deadline(call->key, NO_DEADLINE);
    return reply_integer(call, timed);
}

enum {
    SETS = CMD_WRITE | CMD_FAST | CMD_TIMING | CMD_NO_VALUE,
    SHOWS = CMD_READ | CMD_FAST | CMD_NO_VALUE | CMD_NO_TOUCH,
};

static const struct command rows[] = {
    {"expire", expire, -3, SETS, ANY_KEY, .variant = IN_SECONDS, .guess_deadline = guess_after_key,
     .journal = AS_DEADLINE,
     DOC("key seconds:int condition=[NX|XX|GT|LT]", "Make a key expire in some seconds")},
    {"pexpire", expire, -3, SETS, ANY_KEY, .variant = IN_MS, .guess_deadline = guess_after_key,
     .journal = AS_DEADLINE,
     DOC("key milliseconds:int condition=[NX|XX|GT|LT]", "Make a key expire in some milliseconds")},
    {"expireat", expire, -3, SETS, ANY_KEY, .variant = AT_SECONDS,
     .guess_deadline = guess_after_key, .journal = AS_DEADLINE,
     DOC("key unix-time-seconds:time condition=[NX|XX|GT|LT]",
         "Make a key expire at a Unix second")},
    {"pexpireat", expire, -3, SETS, ANY_KEY, .variant = AT_MS, .guess_deadline = guess_after_key,
     .journal = AS_DEADLINE,
     DOC("key unix-time-milliseconds:time condition=[NX|XX|GT|LT]",
         "Make a key expire at a Unix millisecond")},
    {"ttl", ttl, 2, SHOWS, ANY_KEY, .variant = IN_SECONDS,
     DOC("key", "Show the seconds that a key has left")},
    {"pttl", ttl, 2, SHOWS, ANY_KEY, .variant = IN_MS,
     DOC("key", "Show the milliseconds that a key has left")},
    {"expiretime", ttl, 2, SHOWS, ANY_KEY, .variant = AT_SECONDS,
     DOC("key", "Show a key's deadline in Unix seconds")},
    {"pexpiretime", ttl, 2, SHOWS, ANY_KEY, .variant = AT_MS,
     DOC("key", "Show a key's deadline in Unix milliseconds")},
    {"persist", persist, 2, SETS, ANY_KEY, DOC("key", "Take away a key's deadline")},
    {0},
};

const struct family key_ttl_family = {"keyspace", rows};
