/* OBJECT and MEMORY: how a key is held. Asking is not a use of the key. */
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "store/members.h"
#include "store/string.h"

enum { EMBSTR_MAX = 44 };

/* Redis's name for the nearest of its forms. */
static const char *encoding_of(const struct key *key)
{
    const struct value_type *type = &value_types[key_type(key)];
    if (key_type(key) == TYPE_SET && members_ascend(key))
        return "intset";
    if (key_type(key) != TYPE_STRING)
        return key->entry->large ? type->large_encoding : type->small_encoding;
    struct bytes value = string_get(key);
    return bytes_to_i64(value, &(int64_t){0}) ? "int" : value.len <= EMBSTR_MAX ? "embstr" : "raw";
}

#define NOT_TRACKED                                                                                \
    " not tracked. Please note that when switching between policies at runtime LRU and LFU "       \
    "data will take some time to adjust."

enum { ENCODING, IDLE_TIME, REFERENCES, FREQUENCY };

static enum status object(struct call *call)
{
    struct key key;
    call_open(call, 0, &key);
    if (!key.entry)
        return reply_null(call);
    const struct usage *usage = &call->engine->store.usage;
    switch (call->command->variant) {
    case ENCODING:
        return reply_bulk(call, bytes_of(encoding_of(&key)));
    case IDLE_TIME:
        if (usage_is_counted(usage))
            return fail(call, "ERR An LFU maxmemory policy is selected, idle time" NOT_TRACKED);
        return reply_integer(call, (int64_t)usage_idle_seconds(usage, key.entry));
    case REFERENCES:
        return reply_integer(call, 1);
    default:
        if (!usage_is_counted(usage))
            return fail(
                call, "ERR An LFU maxmemory policy is not selected, access frequency" NOT_TRACKED);
        return reply_integer(call, usage_frequency(usage, key.entry));
    }
}

/* SAMPLES is checked and no more: each type makes its own estimate, in bounded time. */
static enum status memory_usage(struct call *call)
{
    for (size_t i = 3; i < call->argc; i += 2) {
        int64_t samples;
        if (!bytes_is(call->argv[i], "samples") || i + 1 == call->argc)
            return ERR_SYNTAX;
        TRY(parse_integer(call->argv[i + 1], &samples));
        if (samples < 0)
            return ERR_SYNTAX;
    }
    struct key key;
    call_open(call, 0, &key);
    if (!key.entry)
        return reply_null(call);
    size_t bytes = entry_memory(key.entry);
    if (key.entry->large)
        bytes += value_types[key_type(&key)].large->memory(entry_pointer(key.entry));
    return reply_integer(call, (int64_t)bytes);
}

static enum status memory_purge(struct call *call)
{
    defrag_ask(call->engine);
    return reply_ok(call);
}

enum { INSPECTS = CMD_READ | CMD_NO_TOUCH | CMD_NO_VALUE };

static const struct command object_rows[] = {
    {"object|encoding", object, 3, INSPECTS, KEYS(2, 2, 1), .variant = ENCODING,
     DOC("key", "Name the Redis encoding that is nearest to a key's form")},
    {"object|idletime", object, 3, INSPECTS, KEYS(2, 2, 1), .variant = IDLE_TIME,
     DOC("key", "Show the seconds since a key was last used")},
    {"object|refcount", object, 3, INSPECTS, KEYS(2, 2, 1), .variant = REFERENCES,
     DOC("key", "Show 1, as values are never shared")},
    {"object|freq", object, 3, INSPECTS, KEYS(2, 2, 1), .variant = FREQUENCY,
     DOC("key", "Show how often a key is used, under an LFU policy")},
    HELP_ROW("object"),
    {0},
};

static const struct command object_parent[] = {
    {"object", NULL, -2, .subcommands = object_rows, DOC("", "Ask how a key is held")},
    {0},
};

const struct family object_family = {"keyspace", object_parent};

static const struct command memory_rows[] = {
    {"memory|usage", memory_usage, -3, INSPECTS, KEYS(2, 2, 1),
     DOC("key [SAMPLES count:int]", "Estimate the bytes that a key takes")},
    {"memory|purge", memory_purge, 2, DOC("", "Start to give all spare memory back")},
    HELP_ROW("memory"),
    {0},
};

static const struct command memory_parent[] = {
    {"memory", NULL, -2, .subcommands = memory_rows, DOC("", "Ask about memory")},
    {0},
};

const struct family memory_family = {NULL, memory_parent};
