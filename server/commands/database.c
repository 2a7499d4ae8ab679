/* Commands on a database as a whole. */
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/scan.h"
#include "store/survey.h"

static enum status dbsize(struct call *call)
{
    struct census census;
    return survey_census(call->client->db, &census) ? reply_integer(call, (int64_t)census.keys)
                                                    : RETRY;
}

static enum status randomkey(struct call *call)
{
    struct entry *entry;
    if (!survey_random(call->client->db, &entry))
        return RETRY;
    return entry ? reply_bulk(call, entry_name(entry)) : reply_null(call);
}

static void offer_key(struct entry *entry, void *context)
{
    struct scan *scan = context;
    if (!scan->type || bytes_is(*scan->type, type_name(entry->type)))
        scan_offer(scan, entry_name(entry));
}

static enum status keys(struct call *call)
{
    TRY(check_pattern(call, call->argv[1]));
    struct scan scan = {.pattern = &call->argv[1], .found = write_array_start(call->out)};
    survey_walk(call->client->db, offer_key, &scan);
    write_array_end(&scan.found);
    return REPLIED;
}

static enum status scan_keys(struct call *call)
{
    struct scan scan;
    TRY(scan_parse_cursor(call, call->argv[1], &scan));
    TRY(scan_parse_options(call, 2, SCAN_TYPE, &scan));
    return reply_scan(&scan,
                      survey_scan(call->client->db, scan.cursor, scan.count, offer_key, &scan));
}

/* Both ways empty a database at once, and free its memory in the background. */
static enum status parse_flush_mode(const struct call *call)
{
    bool valid =
        call->argc == 1 ||
        (call->argc == 2 && (bytes_is(call->argv[1], "sync") || bytes_is(call->argv[1], "async")));
    return valid ? OK : ERR_SYNTAX;
}

static enum status flushdb(struct call *call)
{
    TRY(parse_flush_mode(call));
    db_flush(call->client->db);
    return reply_ok(call);
}

static enum status flushall(struct call *call)
{
    TRY(parse_flush_mode(call));
    store_flush(&call->engine->store);
    saving_follow_flush(call->engine, call->may_block);
    return reply_ok(call);
}

static enum status swapdb(struct call *call)
{
    struct db *dbs[2];
    for (size_t i = 0; i < 2; i++) {
        int64_t number;
        if (!bytes_to_i64(call->argv[1 + i], &number) || number != (int32_t)number)
            return fail(call, "ERR invalid %s DB index", i ? "second" : "first");
        dbs[i] = db_numbered(call, number);
    }
    if (!dbs[0] || !dbs[1])
        return ERR_NO_SUCH_DB;
    db_swap(dbs[0], dbs[1]);
    return reply_ok(call);
}

static const struct command rows[] = {
    {"dbsize", dbsize, 1, CMD_READ | CMD_FAST, DOC("", "Count the live keys of this database")},
    {"randomkey", randomkey, 1, CMD_READ, DOC("", "Pick any live key")},
    {"keys", keys, 2, CMD_READ | CMD_DANGEROUS,
     DOC("pattern", "List every key that matches a pattern")},
    {"scan", scan_keys, -2, CMD_READ,
     DOC("cursor:int [MATCH pattern] [COUNT count:int] [TYPE type]",
         "List the keys a page at a time")},
    {"flushdb", flushdb, -1, CMD_WRITE | CMD_DANGEROUS,
     DOC("flush-type=[ASYNC|SYNC]", "Empty this database")},
    {"flushall", flushall, -1, CMD_WRITE | CMD_DANGEROUS,
     DOC("flush-type=[ASYNC|SYNC]", "Empty every database")},
    {"swapdb", swapdb, 3, CMD_WRITE | CMD_FAST | CMD_DANGEROUS,
     DOC("index1:int index2:int", "Exchange the contents of two databases")},
    {0},
};

const struct family database_family = {"keyspace", rows};
