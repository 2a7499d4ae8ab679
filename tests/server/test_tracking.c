/* A client-side cache that obeys its invalidations is never stale. */
#include "sim.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>

#define INVALID(key) ">[\"invalidate\" [\"" key "\"]]"
#define ALL_INVALID ">[\"invalidate\" nil]"

static struct client *connect_tracking(struct sim *sim, const char *options)
{
    struct client *client = sim_connect(sim);
    sim_run_as(sim, client, "HELLO 3");
    assert_string_equal(sim_run_as(sim, client, "CLIENT TRACKING ON %s", options), "+OK");
    return client;
}

static void expiry_alone_invalidates_on_time(void **state)
{
    struct sim *sim = *state;
    struct client *cache = connect_tracking(sim, "NOLOOP"), *wide = connect_tracking(sim, "BCAST");
    sim_run_as(sim, cache, "SET k v PX 10\nHSET h lasting v\nHSETEX h PX 20 FIELDS 1 f v");
    sim_run_as(sim, cache, "GET k\nHGETALL h");
    sim_read(sim, wide);
    static const char *const messages[] = {INVALID("k"), INVALID("h")};
    for (uint64_t i = 0; i < 2; i++) {
        sim_advance_to(sim, 1010 + 10 * i);
        expect_output(sim, cache, "");
        sim_advance_to(sim, 1011 + 10 * i);
        expect_output(sim, cache, messages[i]);
        expect_output(sim, wide, messages[i]);
    }
}

static void noloop_spares_own_writes_but_not_expiry_on_own_reads(void **state)
{
    struct sim *sim = *state;
    struct client *cache = connect_tracking(sim, "NOLOOP");
    expect_reply_as(sim, cache, "GET k\nSET k v PX 10\nGET k", "nil +OK \"v\"");
    sim_set_clock(sim, 2000);
    expect_reply_as(sim, cache, "GET k", "nil " INVALID("k"));
}

static void an_invalidation_never_splits_a_reply(void **state)
{
    struct sim *sim = *state;
    struct client *cache = connect_tracking(sim, "");
    sim_run_as(sim, cache, "MULTI\nGET k\nSET k v\nPING");
    expect_reply_as(sim, cache, "EXEC", "[nil +OK +PONG] " INVALID("k"));
    expect_reply_as(sim, cache, "GET k\nFLUSHALL\nSET k v", "\"v\" +OK " ALL_INVALID " +OK");
}

static void caching_speaks_for_one_command_or_transaction(void **state)
{
    struct sim *sim = *state;
    struct client *in = connect_tracking(sim, "OPTIN"), *out = connect_tracking(sim, "OPTOUT");
    for (int i = 0; i < 2; i++) {
        const char *word = i ? "NO" : "YES";
        sim_run_as(sim, i ? out : in, "GET a\nCLIENT CACHING %s\nGET b\nGET c", word);
        sim_run_as(sim, i ? out : in, "CLIENT CACHING %s\nMULTI\nGET d\nGET e\nEXEC", word);
    }
    sim_run(sim, "MSET a 1 b 1 c 1 d 1 e 1");
    expect_output(sim, in, INVALID("b") " " INVALID("d") " " INVALID("e"));
    expect_output(sim, out, INVALID("a") " " INVALID("c"));
    sim_run_as(sim, in, "CLIENT CACHING YES\nCLIENT TRACKING ON OPTIN NOLOOP\nGET a");
    sim_run(sim, "DEL a");
    expect_output(sim, in, INVALID("a"));
}

static void a_script_reads_and_writes_as_its_caller(void **state)
{
    struct sim *sim = *state;
    struct client *cache = connect_tracking(sim, "NOLOOP");
    sim_run_as(sim, cache, "GET own\nEVAL_RO \"return redis.call('GET', 'read')\" 1 unread");
    expect_reply_as(sim, cache, "EVAL \"return redis.call('INCR', 'own')\" 0", ":1");
    sim_run(sim, "MSET unread v read v");
    expect_output(sim, cache, INVALID("read"));
}

static void a_broadcast_covers_its_prefixes(void **state)
{
    struct sim *sim = *state;
    struct client *cache = connect_tracking(sim, "BCAST PREFIX user: PREFIX job: NOLOOP");
    expect_reply_as(sim, cache, "SET user:own v", "+OK");
    sim_run(sim, "MSET user:1 v user v job: v\nGET job:2");
    expect_output(sim, cache, INVALID("user:1") " " INVALID("job:"));
    sim_run_as(sim, cache, "CLIENT TRACKING OFF");
    expect_within(sim_run(sim, "INFO"), "tracking_total_prefixes:0\r");
}

static void a_redirect_reaches_a_subscriber_until_it_leaves(void **state)
{
    struct sim *sim = *state;
    struct client *target = sim_connect(sim), *cache = connect_tracking(sim, "REDIRECT 2");
    sim_run_as(sim, cache, "MGET early k late");
    sim_run(sim, "SET early v");
    expect_reply_as(sim, target, "SUBSCRIBE __redis__:invalidate",
                    "[\"subscribe\" \"__redis__:invalidate\" :1]");
    sim_run(sim, "SET k v");
    expect_output(sim, target, "[\"message\" \"__redis__:invalidate\" [\"k\"]]");
    client_free(target);
    sim_run(sim, "SET late v");
    expect_output(sim, cache, ">[\"tracking-redir-broken\" :2]");
    expect_within(sim_run_as(sim, cache, "CLIENT TRACKINGINFO"), "broken_redirect");
    expect_within(sim_run_as(sim, cache, "CLIENT INFO"), " flags=tR ");
    expect_reply_as(sim, cache, "CLIENT GETREDIR", ":2");
}

static void each_of_many_readers_hears_once(void **state)
{
    enum { READERS = 600, STRIDE = 371 };
    struct sim *sim = *state;
    struct client *readers[READERS];
    for (size_t i = 0; i < READERS; i++)
        readers[i] = connect_tracking(sim, "");
    for (size_t turn = 0; turn < 2 * (size_t)READERS; turn++) {
        size_t i = turn * STRIDE % READERS;
        sim_run_as(sim, readers[i], "GET k\n%s", i % 3 ? "" : "CLIENT TRACKING OFF");
    }
    sim_run(sim, "SET k v\nSET k w");
    for (size_t i = 0; i < READERS; i++)
        expect_output(sim, readers[i], i % 3 ? INVALID("k") : "");
}

enum { MODEL_KEYS = 8, REPLY_MAX = 64 };

struct cache {
    struct client *client;
    char replies[MODEL_KEYS][REPLY_MAX]; /* empty where nothing is cached */
};

static void obey(struct cache *cache, const char *output)
{
    for (int key = 0; key < MODEL_KEYS; key++) {
        char message[REPLY_MAX];
        snprintf(message, sizeof message, INVALID("k%d"), key);
        if (strstr(output, message) || strstr(output, ALL_INVALID))
            cache->replies[key][0] = '\0';
    }
}

static void fill(struct sim *sim, struct cache *cache, int key)
{
    const char *output = sim_run_as(sim, cache->client, "HMGET k%d f0 f1", key);
    snprintf(cache->replies[key], REPLY_MAX, "%.*s", (int)strcspn(output, "]") + 1, output);
    obey(cache, output);
}

static void change_something(struct sim *sim, struct client *client, int key)
{
    uint64_t other = chance_below(&sim->chance, MODEL_KEYS), kind = chance_below(&sim->chance, 40);
    if (kind < 20)
        sim_send(client, "HSETEX k%d PX %" PRIu64 " FIELDS 1 f%" PRIu64 " %" PRIu64, key, 1 + kind,
                 other % 2, sim_now(sim));
    else if (kind < 26)
        sim_send(client, "PEXPIRE k%d %" PRIu64, key, other);
    else if (kind < 32)
        sim_send(client, "%s k%d k%" PRIu64, kind % 2 ? "RENAME" : "COPY", key, other);
    else if (kind < 38)
        sim_send(client, kind % 2 ? "MOVE k%d 1" : "HDEL k%d f0", key);
    else
        sim_send(client, kind % 2 ? "SWAPDB 0 1" : "FLUSHDB");
    sim_serve(sim);
}

static void a_cache_is_never_stale(void **state)
{
    struct sim *sim = *state;
    struct cache caches[] = {
        {connect_tracking(sim, "")}, {connect_tracking(sim, "")}, {connect_tracking(sim, "BCAST")}};
    sim_run(sim, "CONFIG SET tracking-table-max-keys 5");
    size_t hits = 0;
    for (int step = 0; step < 5000; step++) {
        struct cache *actor = &caches[chance_below(&sim->chance, COUNT_OF(caches))];
        int key = (int)chance_below(&sim->chance, MODEL_KEYS);
        if (chance_below(&sim->chance, 2))
            fill(sim, actor, key);
        else
            change_something(sim, actor->client, key);
        sim_advance_to(sim, sim_now(sim) + chance_below(&sim->chance, 2));
        assert_in_range(sim->engine->tracking.keys.count, 0, 5);

        /* Every message is taken before any read could bring on an expiry. */
        for (struct cache *cache = caches; cache < caches + COUNT_OF(caches); cache++)
            obey(cache, sim_read(sim, cache->client));
        for (struct cache *cache = caches; cache < caches + COUNT_OF(caches); cache++) {
            for (key = 0; key < MODEL_KEYS; key++) {
                if (cache->replies[key][0]) {
                    assert_string_equal(cache->replies[key], sim_run(sim, "HMGET k%d f0 f1", key));
                    hits++;
                }
            }
        }
    }
    assert_true(hits > 10000);
}

SUITE(tracking, SIM_TEST(expiry_alone_invalidates_on_time),
      SIM_TEST(noloop_spares_own_writes_but_not_expiry_on_own_reads),
      SIM_TEST(an_invalidation_never_splits_a_reply),
      SIM_TEST(caching_speaks_for_one_command_or_transaction),
      SIM_TEST(a_script_reads_and_writes_as_its_caller), SIM_TEST(a_broadcast_covers_its_prefixes),
      SIM_TEST(a_redirect_reaches_a_subscriber_until_it_leaves),
      SIM_TEST(each_of_many_readers_hears_once), SIM_TEST(a_cache_is_never_stale))
