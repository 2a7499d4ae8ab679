/* Things expire on time, in order and never early, and are gone for every command once dead. */
#include "sim.h"

#include "engine/turn.h"

static void a_key_lives_through_its_last_millisecond(void **state)
{
    struct sim *sim = *state;
    sim_listen(sim, "x");
    expect_reply(sim, "SET lock me PX 100", "+OK");
    sim_advance_to(sim, 1100);
    expect_reply(sim, "PTTL lock", ":0");
    expect_events(sim, "");
    sim_advance_to(sim, 1101);
    expect_events(sim, "expired lock");
}

static void last_field_expiring_removes_the_key(void **state)
{
    struct sim *sim = *state;
    sim_listen(sim, "A");
    expect_reply(sim, "HSETEX cart PX 50 FIELDS 1 apple 3", ":1");
    sim_advance_to(sim, 1050);
    expect_events(sim, "hset cart, hexpire cart");
    sim_advance_to(sim, 1051);
    expect_events(sim, "hexpired cart, del cart");
    expect_reply(sim, "DBSIZE", ":0");
}

static void a_backlog_goes_in_deadline_order_across_databases(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET d v PX 40\nSET a v PX 10\nHSETEX c PX 30 FIELDS 1 f v\nHSET c lasting v");
    sim_run(sim, "SELECT 7\nSET e v PX 50\nSET b v PX 20");
    sim_listen(sim, "xh");
    sim_set_clock(sim, 5000);
    sim_advance_to(sim, 5000);
    expect_events(sim, "expired a, expired b, hexpired c, expired d, expired e");
}

static void the_fields_of_one_hash_wait_their_turn_in_a_backlog(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "HSETEX h PX 10 FIELDS 1 a v\nSET k v PX 20\nHSETEX h PX 30 FIELDS 1 b v");
    sim_listen(sim, "A");
    sim_set_clock(sim, 5000);
    sim_advance_to(sim, 5000);
    expect_events(sim, "hexpired h, expired k, hexpired h, del h");
}

static void info_tells_expiry_on_access_from_expiry_on_time(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "MSETEX 3 a v b v c v PX 5\nSET later v PX 106");
    sim_run(sim, "HSETEX g PX 5 FIELDS 1 a v\nHSETEX h PX 5 FIELDS 3 a v b v c v");
    sim_set_clock(sim, 1006);
    expect_reply(sim, "EXISTS a g", ":0");
    sim_advance_to(sim, 1006);
    const char *info = sim_run(sim, "INFO stats keyspace");
    expect_within(info, "expired_keys:3\r\nexpired_keys_active:2\r\n");
    expect_within(info, "expired_subkeys:4\r\nexpired_subkeys_active:3\r\n");
    expect_within(info, "keys=1,expires=1,avg_ttl=100,");
}

static void an_idle_engine_sleeps_until_the_next_deadline(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "SET lasting v", "+OK");
    expect_reply(sim, "SET far v PXAT 9223372036854775807", "+OK");
    assert_int_equal(engine_wake_time(sim->engine), WAKE_NEVER);
    expect_reply(sim, "SET k v PX 60000", "+OK");
    assert_int_equal(engine_wake_time(sim->engine), 61001 * US_PER_MS);
    sim_advance_to(sim, 61001);
    assert_int_equal(engine_wake_time(sim->engine), WAKE_NEVER);
}

static void deadlines_past_the_index_read_back_exactly(void **state)
{
    struct sim *sim = *state;
    sim_run(sim,
            "SET a v PXAT 9223372036854775807\nCOPY a b\nRENAME b c\nAPPEND c 0123456789abcdef");
    expect_reply(sim, "PEXPIRETIME c", ":9223372036854775807");
    expect_within(sim_run(sim, "INFO keyspace"), "keys=2,expires=2,avg_ttl=9223372036854774807,");
    sim_run(sim, "PEXPIRE c 5\nPERSIST a");
    sim_advance_to(sim, 1006);
    expect_within(sim_run(sim, "INFO keyspace"), "keys=1,expires=0,avg_ttl=0,");
}

static void a_clock_that_steps_back_fires_nothing_early(void **state)
{
    struct sim *sim = *state;
    sim_listen(sim, "x");
    sim_run(sim, "SET before v PX 100");
    sim_set_clock(sim, 200);
    sim_run(sim, "SET after v PX 100");
    sim_advance_to(sim, 1100);
    expect_events(sim, "expired after");
    sim_advance_to(sim, 1101);
    expect_events(sim, "expired before");
}

static void deadlines_follow_their_keys(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "HSETEX h PX 10 FIELDS 1 f v\nRENAME h renamed\nCOPY renamed copy DB 2");
    sim_run(sim, "SET k v PX 20\nMOVE k 3\nSWAPDB 3 4\nSELECT 5\nSET flushed v PX 5\nFLUSHDB");
    sim_listen(sim, "xh");
    sim_advance_to(sim, 1011);
    expect_within(sim_events(sim), "hexpired copy");
    sim_advance_to(sim, 1021);
    expect_events(sim, "expired k");
    expect_reply(sim, "INFO keyspace", "\"# Keyspace\r\n\"");
}

static void make_a_dead_field(struct sim *sim)
{
    sim_run(sim, "DEL h\nHSET h lasting 1\nHSETEX h PX 5 FIELDS 1 f old");
    sim_set_clock(sim, sim_now(sim) + 6);
    sim_events(sim);
}

static void a_dead_field_is_absent_for_every_command(void **state)
{
    static const char *const cases[][3] = {
        {"HLEN h", ":1", "hexpired h"},
        {"HEXPIRE h 100 FIELDS 1 f", "[:-2]", "hexpired h"},
        {"HPERSIST h FIELDS 1 f", "[:-2]", "hexpired h"},
        {"HDEL h f", ":0", "hexpired h"},
        {"HSET h f new", ":1", "hexpired h, hset h"},
        {"HINCRBY h f 2", ":2", "hexpired h, hincrby h"},
        {"HSETEX h KEEPTTL FIELDS 1 f new\nHTTL h FIELDS 1 f", ":1 [:-1]", "hexpired h, hset h"},
        {"HSETEX h FXX FIELDS 1 f new", ":0", "hexpired h"},
        {"HDEL h lasting", ":1", "hexpired h, hdel h, del h"},
    };
    struct sim *sim = *state;
    sim_listen(sim, "A");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        make_a_dead_field(sim);
        expect_reply(sim, cases[i][0], cases[i][1]);
        expect_events(sim, cases[i][2]);
    }
}

static void counts_leave_out_the_dead_without_touching_them(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET dead v PX 5\nHSETEX emptied PX 5 FIELDS 1 f v\nPEXPIRE emptied 1000");
    sim_run(sim, "HSETEX thinned PX 5 FIELDS 1 f v\nHSET thinned lasting v");
    sim_run(sim, "HSETEX doomed PX 1000 FIELDS 1 f v\nPEXPIRE doomed 5");
    sim_listen(sim, "A");
    sim_set_clock(sim, 1006);
    expect_reply(sim, "DBSIZE", ":1");
    expect_within(sim_run(sim, "INFO keyspace"), "keys=1,expires=0,avg_ttl=0,subexpiry=0");
    expect_reply(sim, "KEYS *", "[\"thinned\"]");
    expect_reply(sim, "SCAN 0", "[\"0\" [\"thinned\"]]");
    expect_reply(sim, "RANDOMKEY", "\"thinned\"");
    expect_events(sim, "");
    expect_reply(sim, "EXISTS emptied", ":0");
    expect_events(sim, "hexpired emptied, del emptied");
}

static void an_overflowing_ttl_changes_nothing(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET k 1 PX 100\nHSETEX h PX 100 FIELDS 1 f v");
    static const char *const requests[] = {
        "SET k 2 PX 9223372036854775807",      "GETEX k EX 9223372036854775807",
        "INCREX k PX 9223372036854775807",     "MSETEX 1 k 2 EX 9223372036854776",
        "EXPIRE k -9223372036854775808",       "HSETEX h PXAT 70368744177664 FIELDS 1 f w",
        "HPEXPIRE h 70368744177663 FIELDS 1 f"};
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        expect_within(sim_run(sim, "%s", requests[i]), "-ERR invalid expire time");
    expect_reply(sim, "GET k\nPTTL k\nHGET h f\nHPTTL h FIELDS 1 f", "\"1\" :100 \"v\" [:100]");
}

SUITE(expiry, SIM_TEST(a_key_lives_through_its_last_millisecond),
      SIM_TEST(last_field_expiring_removes_the_key),
      SIM_TEST(a_backlog_goes_in_deadline_order_across_databases),
      SIM_TEST(the_fields_of_one_hash_wait_their_turn_in_a_backlog),
      SIM_TEST(info_tells_expiry_on_access_from_expiry_on_time),
      SIM_TEST(an_idle_engine_sleeps_until_the_next_deadline),
      SIM_TEST(deadlines_past_the_index_read_back_exactly),
      SIM_TEST(a_clock_that_steps_back_fires_nothing_early), SIM_TEST(deadlines_follow_their_keys),
      SIM_TEST(a_dead_field_is_absent_for_every_command),
      SIM_TEST(counts_leave_out_the_dead_without_touching_them),
      SIM_TEST(an_overflowing_ttl_changes_nothing))
