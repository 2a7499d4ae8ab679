/* Scripts and the engine: frozen time, and what other clients meet while one runs long. */
#include "sim.h"

#define SPIN "EVAL 'while true do end' 0"
#define LONG_LOOP "for i = 1, 200000 do end"
#define BUSY "-BUSY Redis is busy"

/* What the exchange hooks work with. */
static struct client *other;
static int exchanges;

static void start_slow_clock(struct sim *sim, void (*on_exchange)(struct sim *sim))
{
    expect_reply(sim, "CONFIG SET busy-reply-threshold 5", "+OK");
    other = sim_connect(sim);
    exchanges = 0;
    sim->us_a_reading = US_PER_MS;
    sim->on_exchange = on_exchange;
}

static void time_stands_still_in_a_script(void **state)
{
    struct sim *sim = *state;
    start_slow_clock(sim, NULL);
    expect_reply(sim,
                 "EVAL \"redis.call('SET', 'k', 'v', 'PX', 20) " LONG_LOOP
                 " return {redis.call('GET', 'k'), redis.call('PTTL', 'k')}\" 0",
                 "[\"v\" :20]");
    expect_reply(sim, "GET k", "nil");
}

static void a_script_never_sees_what_is_dead(void **state)
{
    struct sim *sim = *state;
    sim_listen(sim, "A");
    expect_reply(sim, "HSETEX h PX 10 FIELDS 1 f v", ":1");
    expect_events(sim, "hset h, hexpire h");
    sim->engine->expires_on_access_only = true;
    sim_advance_to(sim, SIM_START_MS + 11);
    expect_reply(sim, "EVAL \"return {redis.call('HLEN', 'h'), redis.call('INCR', 'h')}\" 0",
                 "[:0 :1]");
    expect_events(sim, "hexpired h, del h, incrby h");
}

static void ask_then_kill(struct sim *sim)
{
    if (++exchanges == 1) {
        sim_send(other, "GET k");
        /* Enough to move the input that the running request points into. */
        for (int i = 0; i < 5000; i++)
            sim_send(sim->client, "%s", i ? "" : "ECHO later");
    } else if (exchanges == 2) {
        expect_within(sim_read(sim, other), BUSY);
        sim_send(other, "SCRIPT KILL");
    }
}

static void the_callers_pipeline_waits_while_others_get_busy(void **state)
{
    struct sim *sim = *state;
    start_slow_clock(sim, ask_then_kill);
    sim_send(sim->client, "ECHO before\r\n" SPIN "\r\nECHO after");
    sim_serve(sim);
    const char *replies = sim_read(sim, sim->client);
    expect_within(replies, "\"before\" -ERR Script killed by user");
    expect_within(replies, "@user_script:1. \"after\" \"later\"");
    expect_output(sim, other, "+OK");
    expect_within(sim_run(sim, "SCRIPT KILL"), "-NOTBUSY");
}

static void free_other(struct sim *sim)
{
    (void)sim;
    if (++exchanges == 1)
        client_free(other);
}

static void a_client_of_the_same_batch_may_vanish(void **state)
{
    struct sim *sim = *state;
    start_slow_clock(sim, free_other);
    sim_send(sim->client, "EVAL '" LONG_LOOP " return ARGV[1]' 0 done");
    sim_send(other, "SET k v");
    sim_serve(sim);
    expect_output(sim, sim->client, "\"done\"");
    expect_reply(sim, "EXISTS k", ":0");
}

static void send_increment(struct sim *sim)
{
    (void)sim;
    if (++exchanges == 1)
        sim_send(other, "INCR k");
}

static void below_the_threshold_others_only_wait(void **state)
{
    struct sim *sim = *state;
    start_slow_clock(sim, send_increment);
    expect_reply(sim, "CONFIG SET busy-reply-threshold 5000", "+OK");
    expect_reply(sim, "EVAL \"" LONG_LOOP " return redis.call('INCR', 'k')\" 0", ":1");
    expect_output(sim, other, ":2");
}

static void busy_dooms_a_transaction_and_spares_the_callers(void **state)
{
    struct sim *sim = *state;
    start_slow_clock(sim, send_increment);
    expect_reply_as(sim, other, "MULTI", "+OK");
    expect_reply(sim, "MULTI\r\nINCR k\r\nEVAL '" LONG_LOOP "' 0\r\nINCR k\r\nEXEC",
                 "+OK +QUEUED +QUEUED +QUEUED [:1 nil :2]");
    expect_within(sim_read(sim, other), BUSY);
    expect_within(sim_run_as(sim, other, "EXEC"), "-EXECABORT");
}

static void a_scripts_writes_spoil_a_watch(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "WATCH k", "+OK");
    expect_reply_as(sim, sim_connect(sim), "EVAL \"return redis.call('INCR', 'k')\" 0", ":1");
    expect_reply(sim, "MULTI\r\nEXEC", "+OK nil");
}

static void a_cache_tracks_what_a_script_reads(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "HELLO 3\r\nCLIENT TRACKING ON\r\nMSET read 1 named 1");
    expect_reply(sim, "EVAL_RO \"return redis.call('GET', 'read')\" 1 named", "\"1\"");
    expect_reply_as(sim, sim_connect(sim), "DEL named read", ":2");
    expect_output(sim, sim->client, ">[\"invalidate\" [\"read\"]]");
}

static void a_script_does_not_block_and_wakes_others_only_at_its_end(void **state)
{
    struct sim *sim = *state;
    struct client *waiter = sim_connect(sim);
    expect_reply_as(sim, waiter, "BLPOP jobs 0", "");
    expect_reply(
        sim,
        "EVAL \"return {redis.call('BLPOP', 'jobs', 0), redis.call('RPUSH', 'jobs', 1, 2), "
        "redis.call('LPOP', 'jobs')}\" 0",
        "[nil :2 \"1\"]");
    expect_output(sim, waiter, "[\"jobs\" \"2\"]");
}

static void a_failed_command_counts_as_one_error(void **state)
{
    struct sim *sim = *state;
    expect_within(sim_run(sim, "EVAL \"redis.call('INCRBY', 'k', 'x')\" 0"), "-ERR value");
    expect_within(sim_run(sim, "EVAL \"return redis.pcall('INCRBY', 'k', 'x')\" 0"), "-ERR value");
    expect_within(sim_run(sim, "EVAL 'error()' 0"), "-ERR nil");
    assert_int_equal(sim->engine->stats.errors, 3);
}

SUITE(scripts, SIM_TEST(time_stands_still_in_a_script), SIM_TEST(a_script_never_sees_what_is_dead),
      SIM_TEST(the_callers_pipeline_waits_while_others_get_busy),
      SIM_TEST(a_client_of_the_same_batch_may_vanish),
      SIM_TEST(below_the_threshold_others_only_wait),
      SIM_TEST(busy_dooms_a_transaction_and_spares_the_callers),
      SIM_TEST(a_scripts_writes_spoil_a_watch), SIM_TEST(a_cache_tracks_what_a_script_reads),
      SIM_TEST(a_script_does_not_block_and_wakes_others_only_at_its_end),
      SIM_TEST(a_failed_command_counts_as_one_error))
