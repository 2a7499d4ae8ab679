/* What one unit of change may do to the data, and what a reader may see of it. */
#include "world.h"

#include "base/number.h"
#include "engine/turn.h"

#include <inttypes.h>

static uint64_t now_of(const struct server *server)
{
    return engine_of(server)->store.clock;
}

static void object(struct server *server, const char *why, const struct fact *fact)
{
    struct buffer text = {0};
    fact_show(fact, &text);
    trace(server, "    %s", text.data);
    buffer_free(&text);
    violation(server, "%s", why);
}

static bool is_in_feed(const struct fact *fact)
{
    return strcmp(fact->key, FEED) == 0;
}

static bool is_routed(const struct server *server, const struct fact *fact)
{
    return (fact->job || is_in_feed(fact)) && image_has_route(&server->image, fact->db);
}

static bool has_expired(const struct server *server, const struct fact *fact)
{
    return fact->deadline < now_of(server) || (is_in_feed(fact) && fact->kind == FACT_STREAM);
}

/* The first change that neither expiry nor eviction accounts for, or NULL. */
static const struct fact *find_write(struct server *server, bool may_evict)
{
    EACH_FACT (fact, &server->world->gone) {
        if (has_expired(server, fact))
            continue;
        if (!may_evict || fact->kind == FACT_ROUTE || is_routed(server, fact))
            return fact;
        server->world->tally->evictions += fact->kind == FACT_KEY;
    }
    EACH_FACT (fact, &server->world->added)
        if (!is_in_feed(fact) || fact->kind == FACT_GROUP)
            return fact;
    return NULL;
}

static bool is_due_job(const struct server *server, const struct fact *fact)
{
    return fact->job && fact->deadline < now_of(server) && is_routed(server, fact);
}

static size_t count_job(const struct image *image, uint64_t job)
{
    size_t count = 0;
    EACH_FACT (fact, image)
        count += fact->job == job;
    return count;
}

static void check_routes(struct server *server, unsigned intent, bool expects_late)
{
    struct world *world = server->world;
    int64_t owed = expects_late;
    EACH_FACT (fact, &world->gone) {
        if (is_due_job(server, fact) && count_job(&world->added, fact->job) != 1)
            object(server, "this has expired without exactly one entry in its stream", fact);
        if (fact->job && !has_expired(server, fact) && is_routed(server, fact) &&
            !(intent & HANDLES_JOBS))
            object(server, "this has gone though it was neither due nor asked to", fact);
        owed += is_due_job(server, fact);
    }
    EACH_FACT (fact, &world->added) {
        if (fact->kind != FACT_ENTRY || !is_in_feed(fact))
            continue;
        if (!owed-- || (!fact->is_late && !count_job(&world->gone, fact->job)))
            object(server, "this entry is for nothing that has expired", fact);
        world->tally->routed++;
    }
    if (owed)
        violation(server, "a job that was already due has vanished behind an OK");
}

static void check_count(struct server *server, const struct user *user, struct bytes reply)
{
    int64_t expected = 0, answer;
    if (!bytes_to_i64((struct bytes){reply.data + 1, reply.len - strlen(":\r\n")}, &answer))
        return;
    EACH_FACT (fact, &server->image) {
        bool counts = user->intent & COUNTS_KEYS
                          ? fact->kind == FACT_KEY
                          : fact->kind == FACT_MEMBER && strcmp(fact->key, user->counted_key) == 0;
        if (!counts || fact->db != user->client->db->number)
            continue;
        expected += fact->deadline >= now_of(server);
        server->world->tally->hidden += fact->deadline < now_of(server);
    }
    if (answer != expected)
        violation(server, "it counts %" PRId64 ", and %" PRId64 " are alive", answer, expected);
}

bool rules_check_step(struct server *server, const struct user *user, struct bytes reply)
{
    struct world *world = server->world;
    unsigned intent = user ? user->intent : 0;
    bool is_refused = bytes_start_with(reply, BYTES("-")) && !(intent & SCRIPTED);
    image_subtract(&world->gone, &server->image, &world->seen);
    image_subtract(&world->added, &world->seen, &server->image);

    const struct fact *write = find_write(server, !user && engine_of(server)->settings.maxmemory);
    if (write && is_refused)
        object(server, "a refused request has changed this", write);
    if (write && !(intent & WRITES))
        object(server, "this has changed, though it was not due and nobody wrote", write);
    if (!(intent & SWEEPS))
        check_routes(server, intent,
                     intent & IS_LATE && reply.len && !is_refused &&
                         image_has_route(&server->image, (uint8_t)user->client->db->number));
    if (intent & (COUNTS_KEYS | COUNTS_MEMBERS) && reply.len)
        check_count(server, user, reply);
    return write;
}

void rules_check_punctuality(struct server *server)
{
    struct engine *engine = engine_of(server);
    if (server->primary_port || engine->loading.in_progress || engine->pause.scope ||
        engine->shutting_down || engine_wake_time(engine) == WAKE_AT_ONCE)
        return;
    EACH_FACT (fact, &server->image)
        if (fact->deadline < now_of(server))
            object(server, "a primary would sleep while this is due", fact);
}
