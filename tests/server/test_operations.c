/* What an operator reads: the slow log, latency, rates, sizes and help. */
#include "sim.h"

#include "base/memory.h"
#include "engine/turn.h"

#include <stdlib.h>

static void allow_debug(struct sim *sim)
{
    sim->engine->settings.debug_access = DEBUG_FOR_ALL;
}

static void debug_runs_only_for_those_allowed(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "CONFIG SET protected-mode no");
    struct client *remote = client_new(sim->engine, &(struct peer){"far", "server"}, NULL);
    expect_within(sim_run(sim, "DEBUG SLEEP 0"), "-ERR DEBUG command not allowed");
    expect_within(sim_run(sim, "CONFIG SET enable-debug-command yes"), "immutable");
    sim->engine->settings.debug_access = DEBUG_FOR_LOCAL;
    expect_reply(sim, "DEBUG SLEEP 0", "+OK");
    expect_within(sim_run_as(sim, remote, "DEBUG SLEEP 0"), "-ERR DEBUG command not allowed");
    allow_debug(sim);
    expect_reply_as(sim, remote, "DEBUG SLEEP 0", "+OK");
    expect_within(sim_run(sim, "DEBUG SLEEP inf"), "-ERR DEBUG SLEEP takes");
    expect_within(sim_run(sim, "DEBUG SEGFAULT"), "-ERR unknown subcommand");
}

static void active_expiry_can_be_switched_off(void **state)
{
    struct sim *sim = *state;
    allow_debug(sim);
    sim_listen(sim, "x");
    sim_run(sim, "DEBUG SET-ACTIVE-EXPIRE 0\nSET met v PX 10\nSET left v PX 10");
    expect_reply(sim, "DEBUG SLEEP 0.011\nGET met\nDBSIZE", "+OK nil :0");
    sim_advance_to(sim, 2000);
    expect_events(sim, "expired met");
    sim_run(sim, "DEBUG SET-ACTIVE-EXPIRE 1");
    sim_advance_to(sim, 2000);
    expect_events(sim, "expired left");
}

static void the_slow_log_keeps_the_newest_slow_commands(void **state)
{
    struct sim *sim = *state;
    allow_debug(sim);
    sim_run(sim, "CLIENT SETNAME me\nDEBUG SLEEP 0.009999\nDEBUG SLEEP 0.01");
    sim_run(sim, "MULTI\nDEBUG SLEEP 0.02\nEXEC\nCONFIG SET slowlog-max-len 1");
    expect_reply(sim, "SLOWLOG GET -1",
                 "[[:1 :1 :20000 [\"DEBUG\" \"SLEEP\" \"0.02\"] \"client\" \"me\"]]");
    sim_run(sim, "SLOWLOG RESET\nCONFIG SET slowlog-log-slower-than -1\nDEBUG SLEEP 1");
    expect_reply(sim, "SLOWLOG LEN", ":0");
}

static void sampled_times_stand_for_every_call(void **state)
{
    struct sim *sim = *state;
    sim->us_a_reading = 2;
    for (int i = 0; i < 1024; i++)
        sim_run(sim, "GET k");
    expect_within(sim_run(sim, "INFO commandstats"),
                  "get:calls=1024,usec=2048,usec_per_call=2.00,");
    assert_null(strstr(sim_run(sim, "INFO\nINFO default"), "cmdstat"));
    sim_run(sim, "CONFIG SET slowlog-log-slower-than 2");
    sim_run(sim, "SLOWLOG RESET\nGET k\nGET k\nGET k");
    expect_reply(sim, "SLOWLOG LEN", ":4");
    sim_run(sim, "CONFIG RESETSTAT");
    assert_null(strstr(sim_run(sim, "INFO all"), "cmdstat_get"));
}

static void latency_keeps_the_worst_of_each_second(void **state)
{
    struct sim *sim = *state;
    allow_debug(sim);
    sim_run(sim, "DEBUG SLEEP 0.1\nCONFIG SET latency-monitor-threshold 5\nDEBUG SLEEP 0.004");
    expect_reply(sim, "LATENCY LATEST", "[]");
    sim_run(sim, "DEBUG SLEEP 0.03\nDEBUG SLEEP 0.01");
    sim_set_clock(sim, 5000);
    sim_run(sim, "DEBUG SLEEP 0.005");
    expect_reply(sim, "LATENCY LATEST", "[[\"command\" :5 :5 :30]]");
    expect_reply(sim, "LATENCY HISTORY command", "[[:1 :30] [:5 :5]]");
    for (int i = 0; i < LATENCY_HISTORY; i++)
        sim_run(sim, "DEBUG SLEEP 1");
    expect_within(sim_run(sim, "LATENCY HISTORY command"), "[[:5 :1000] [:6 :1000]");
    sim_run(sim, "DEBUG SLEEP 1");
    expect_within(sim_run(sim, "LATENCY HISTORY command"), "[[:6 :1000] [:7 :1000]");
    expect_reply(sim, "LATENCY RESET x command fast-command\nLATENCY LATEST", ":1 []");
}

static void ping_at(struct sim *sim, uint64_t ms, int count)
{
    sim_set_clock(sim, ms);
    while (count--)
        sim_send(sim->client, "PING");
    engine_turn(sim->engine);
    sim_read(sim, sim->client);
}

static void expect_rate(struct sim *sim, uint64_t ms, long rate)
{
    sim_set_clock(sim, ms);
    sim_send(sim->client, "INFO stats");
    engine_turn(sim->engine);
    const char *field = strstr(sim_read(sim, sim->client), "instantaneous_ops_per_sec:");
    assert_int_equal(strtol(strchr(field, ':') + 1, NULL, 10), rate);
}

static void the_rate_is_of_the_last_second_and_needs_no_timer(void **state)
{
    struct sim *sim = *state;
    for (uint64_t ms = 2000; ms < 5000; ms += 10)
        ping_at(sim, ms, 3);
    assert_int_equal(engine_wake_time(sim->engine), WAKE_NEVER);
    expect_rate(sim, 5000, 300);
    expect_rate(sim, 5550, 150 + 1);
    expect_rate(sim, 60000, 0);
    ping_at(sim, 60500, 50);
    ping_at(sim, 60200, 7);
    expect_rate(sim, 60900, 1 + 50 + 7);
}

static void error_codes_are_counted_up_to_a_limit(void **state)
{
    struct sim *sim = *state;
    for (int i = 0; i < 2 * ERROR_CODES_MAX; i++)
        client_error(sim->client, "E:%d went wrong", i / 2 + i % 2 * 1000);
    client_error(sim->client, "E:0");
    sim_read(sim, sim->client);
    expect_within(sim_run(sim, "INFO"), "errorstat_E_0:count=2\r\nerrorstat_E_1000:count=1\r\n");
    assert_int_equal(sim->engine->meter.error_codes, ERROR_CODES_MAX);
}

static void size_and_encoding_follow_the_value(void **state)
{
    static const struct {
        const char *add, *small, *large;
    } types[] = {
        {"HSET k f", "\"listpack\"", "\"hashtable\""}, {"SADD k", "\"listpack\"", "\"hashtable\""},
        {"ZADD k 1", "\"listpack\"", "\"skiplist\""},  {"RPUSH k", "\"listpack\"", "\"quicklist\""},
        {"APPEND k", "\"embstr\"", "\"raw\""},
    };
    enum { COUNT = 50, SIZE = 10000 };
    struct sim *sim = *state;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        sim_run(sim, "DEL k\n%s small", types[i].add);
        expect_reply(sim, "OBJECT ENCODING k", types[i].small);
        expect_reply(sim, "OBJECT REFCOUNT k", ":1");
        assert_in_range(strtol(sim_run(sim, "MEMORY USAGE k") + 1, NULL, 10), 14, 64);
        int count = i ? COUNT : 1;
        for (int n = 0; n < count; n++)
            sim_run(sim, "%s %0*d", types[i].add, SIZE, n);
        expect_reply(sim, "OBJECT ENCODING k", types[i].large);
        assert_in_range(strtol(sim_run(sim, "MEMORY USAGE k") + 1, NULL, 10), count * SIZE * 8 / 10,
                        count * SIZE * 13 / 10);
    }
}

static void help_spells_arguments_without_annotations(void **state)
{
    struct sim *sim = *state;
    const char *help = sim_run(sim, "CLIENT HELP\nCONFIG HELP");
    expect_within(help, "+CLIENT ID: Show this connection's number +");
    expect_within(help, "+CLIENT PAUSE timeout [WRITE|ALL]: ");
    expect_within(help,
                  "+CLIENT TRACKING <ON|OFF> [REDIRECT client-id] [PREFIX prefix]... [BCAST]");
    expect_within(help, "+CONFIG SET <parameter value>...: ");
}

static void what_is_left_out_says_so(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "PFadd k v", "-ERR 'pfadd' is not supported: this server has no HyperLogLog");
    expect_reply(sim, "CLUSTER INFO", "-ERR This instance has cluster support disabled");
    expect_reply(sim, "COMMAND INFO sort bitfield geoadd cluster", "[nil nil nil nil]");
    expect_within(sim_run(sim, "MULTI\nSORT k\nEXEC"), "no sorting -EXECABORT");
}

SUITE(operations, SIM_TEST(debug_runs_only_for_those_allowed),
      SIM_TEST(active_expiry_can_be_switched_off),
      SIM_TEST(the_slow_log_keeps_the_newest_slow_commands),
      SIM_TEST(sampled_times_stand_for_every_call),
      SIM_TEST(latency_keeps_the_worst_of_each_second),
      SIM_TEST(the_rate_is_of_the_last_second_and_needs_no_timer),
      SIM_TEST(error_codes_are_counted_up_to_a_limit), SIM_TEST(size_and_encoding_follow_the_value),
      SIM_TEST(help_spells_arguments_without_annotations), SIM_TEST(what_is_left_out_says_so))
