/* EXPIRY, and its subcommands for routes. */
#include "commands/expiry.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "store/routes.h"

/* What is dead already belongs to the routes as they were, so a change waits for that to go. */
static bool must_wait(const struct call *call)
{
    return !db_is_calm(call->client->db) && !call->engine->store.hides_dead;
}

static enum status parse_route(struct call *call, struct route *route)
{
    *route = (struct route){call->argv[2], call->argv[3], ROUTE_UNTRIMMED};
    TRY(check_pattern(call, route->pattern));
    if (route->pattern.len > ROUTE_NAME_MAX || route->stream.len > ROUTE_NAME_MAX)
        return fail(call, "ERR a route's pattern and stream name take at most %d bytes each",
                    ROUTE_NAME_MAX);
    if (call->argc == 4)
        return OK;
    if (call->argc != 6 || !bytes_is(call->argv[4], "maxlen"))
        return ERR_SYNTAX;
    int64_t max_length;
    TRY(parse_integer(call->argv[5], &max_length));
    if (max_length < 1)
        return fail(call, "ERR MAXLEN must be at least 1: leave it out to keep every entry");
    route->max_length = (uint64_t)max_length;
    return OK;
}

static enum status add_route(struct call *call)
{
    struct route route;
    TRY(parse_route(call, &route));
    if (must_wait(call))
        return RETRY;
    if (!routes_put(call->client->db, &route))
        return fail(call, "ERR a database takes at most %d routes", ROUTES_MAX);
    journal_needs_ebuckets(call->engine);
    return reply_ok(call);
}

static enum status remove_route(struct call *call)
{
    if (must_wait(call))
        return RETRY;
    bool removed = routes_remove(call->client->db, call->argv[2]);
    if (removed)
        journal_needs_ebuckets(call->engine);
    return reply_integer(call, removed);
}

static enum status list_routes(struct call *call)
{
    const struct db *db = call->client->db;
    write_array(call->out, routes_count(db));
    for (size_t i = 0; i < routes_count(db); i++) {
        const struct route *route = routes_at(db, i);
        write_array(call->out, 3);
        write_bulk(call->out, route->pattern);
        write_bulk(call->out, route->stream);
        if (route->max_length == ROUTE_UNTRIMMED)
            write_null(call->out);
        else
            write_integer(call->out, (int64_t)route->max_length);
    }
    return REPLIED;
}

/* A route copies the values of whatever keys it names to where its maker can read them. */
enum { ROUTING = CMD_WRITE | CMD_DANGEROUS };

static const struct command rows[] = {
    {"expiry|route", add_route, -4, ROUTING, KEY_AT(3, TYPE_STREAM),
     DOC("pattern stream:key [MAXLEN count:int]",
         "Add an entry to a stream whenever a matching key or one of its members expires")},
    {"expiry|unroute", remove_route, 3, ROUTING,
     DOC("pattern", "Remove a route, and leave its stream")},
    {"expiry|routes", list_routes, 2, CMD_READ, DOC("", "List the routes of this database")},
    {"expiry|next", expiry_next_command, -2, CMD_READ,
     DOC("[COUNT count:int] [MATCH pattern]", "List the keys and members that expire next")},
    {"expiry|forecast", expiry_forecast_command, 4, CMD_READ,
     DOC("seconds:int buckets:int", "Count the keys that fall due in each coming interval")},
    {"expiry|report", expiry_report_command, 2, CMD_READ,
     DOC("", "Chart the keys that will fall due, with warnings")},
    HELP_ROW("expiry"),
    {0},
};

static const struct command parent[] = {
    {"expiry", NULL, -2, .subcommands = rows, DOC("", "Route expirations, and see them coming")},
    {0},
};

const struct family expiry_family = {"keyspace", parent};
