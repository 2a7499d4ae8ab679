/* Commands on keys of any type. */
#include "base/hints.h"
#include "commands/arguments.h"
#include "commands/families.h"

static FLATTEN enum status del(struct call *call)
{
    int64_t deleted = 0;
    for (size_t i = 0; i < call->keys.count; i++) {
        struct key key;
        call_open(call, i, &key);
        deleted += key_delete(&key);
    }
    return reply_integer(call, deleted);
}

static enum status exists(struct call *call)
{
    int64_t present = 0;
    for (size_t i = 0; i < call->keys.count; i++) {
        struct key key;
        call_open(call, i, &key);
        key_note_read(&key);
        present += key.entry != NULL;
    }
    return reply_integer(call, present);
}

static enum status type(struct call *call)
{
    return reply_status(call, type_name(key_type(call->key)));
}

enum { REPLACING, IF_ABSENT };

static enum status rename_key(struct call *call)
{
    struct key from, to;
    call_open(call, 0, &from);
    if (!from.entry)
        return ERR_NO_SUCH_KEY;
    call_open(call, 1, &to);
    bool replaces = call->command->variant == REPLACING;
    bool renames = to.entry != from.entry && (replaces || !to.entry);
    if (renames)
        key_transfer(&from, &to);
    return replaces ? reply_ok(call) : reply_integer(call, renames);
}

static enum status move(struct call *call)
{
    struct db *db;
    struct key to;
    TRY(parse_db(call, call->argv[2], &db));
    if (db == call->client->db)
        return ERR_SAME_KEY;
    if (!call->key->entry)
        return reply_integer(call, 0);
    call_open_in(call, 0, db, &to);
    if (to.backlog)
        return RETRY;
    bool moves = !to.entry;
    if (moves)
        key_transfer(call->key, &to);
    return reply_integer(call, moves);
}

static enum status copy(struct call *call)
{
    struct db *db = call->client->db;
    bool replaces = false;
    for (size_t i = 3; i < call->argc; i++) {
        if (bytes_is(call->argv[i], "replace"))
            replaces = true;
        else if (bytes_is(call->argv[i], "db") && i + 1 < call->argc)
            TRY(parse_db(call, call->argv[++i], &db));
        else
            return ERR_SYNTAX;
    }
    if (db == call->client->db && bytes_equal(call->argv[1], call->argv[2]))
        return ERR_SAME_KEY;

    struct key from, to;
    call_open(call, 0, &from);
    call_open_in(call, 1, db, &to);
    if (to.backlog)
        return RETRY;
    key_note_read(&from);
    bool copies = from.entry && (replaces || !to.entry);
    if (copies)
        key_copy(&from, &to);
    return reply_integer(call, copies);
}

enum {
    REMOVES = CMD_WRITE | CMD_TIMING | CMD_NO_VALUE | CMD_BRIEF,
    LOOKS = CMD_READ | CMD_FAST | CMD_NO_VALUE,
};

static const struct command rows[] = {
    {"del", del, -2, REMOVES, KEYS(1, -1, 1), DOC("key...", "Delete keys")},
    {"unlink", del, -2, REMOVES | CMD_FAST, KEYS(1, -1, 1),
     DOC("key...", "Delete keys, as DEL does")},
    {"exists", exists, -2, LOOKS | CMD_NO_TOUCH, KEYS(1, -1, 1),
     DOC("key...", "Count how many of these keys are present")},
    {"touch", exists, -2, LOOKS, KEYS(1, -1, 1), DOC("key...", "Mark keys as just used")},
    {"type", type, 2, LOOKS | CMD_NO_TOUCH, ANY_KEY,
     DOC("key", "Show what kind of value a key holds")},
    {"rename", rename_key, 3, CMD_WRITE | CMD_TIMING, KEYS(1, 2, 1), .variant = REPLACING,
     DOC("key newkey:key", "Give a key another name, replacing what has that name")},
    {"renamenx", rename_key, 3, CMD_WRITE | CMD_TIMING | CMD_FAST, KEYS(1, 2, 1),
     .variant = IF_ABSENT, DOC("key newkey:key", "Give a key another name unless that is taken")},
    {"move", move, 3, REMOVES | CMD_FAST, ANY_KEY,
     DOC("key db:int", "Move a key to another database")},
    {"copy", copy, -3, CMD_WRITE | CMD_GROWS | CMD_TIMING, KEYS(1, 2, 1),
     DOC("source:key destination:key [DB destination-db:int] [REPLACE]",
         "Copy a key with all its deadlines")},
    {0},
};

const struct family key_family = {"keyspace", rows};
