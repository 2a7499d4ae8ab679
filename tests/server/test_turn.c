/* How the thread is shared when there is much to expire or free. The simulated clock moves with
 * each reading, so a step of work has a fixed cost. */
#include "sim.h"

#include "engine/turn.h"

enum { CROWD = 20000, STEP_US = 50 };

static void load(struct sim *sim, const char *before, const char *after)
{
    for (int i = 0; i < CROWD; i++)
        sim_run(sim, "%s%d%s", before, i, after);
}

static void load_dead_keys(struct sim *sim)
{
    load(sim, "SET k", " v PXAT 2000");
    sim_set_clock(sim, 2001);
    sim->us_a_reading = STEP_US;
}

static uint64_t expired_keys(const struct sim *sim)
{
    return sim->engine->store.stats.expired_keys;
}

static void a_mass_expiry_goes_in_slices_and_clients_are_served_between(void **state)
{
    struct sim *sim = *state;
    load_dead_keys(sim);
    while (engine_wake_time(sim->engine) == WAKE_AT_ONCE || !expired_keys(sim)) {
        uint64_t before = expired_keys(sim);
        engine_turn(sim->engine);
        assert_in_range(expired_keys(sim) - before, 0, (250 / STEP_US) * TABLE_BATCH);
        expect_reply(sim, "DBSIZE", ":0");
    }
    assert_int_equal(expired_keys(sim), CROWD);
}

static void the_members_of_one_collection_go_in_slices_too(void **state)
{
    struct sim *sim = *state;
    load(sim, "HSETEX big PXAT 2000 FIELDS 1 f", " v");
    sim_set_clock(sim, 2001);
    sim->us_a_reading = STEP_US;
    engine_turn(sim->engine);
    assert_in_range(sim->engine->store.stats.expired_members, 1, CROWD / 10);
}

/* Expiry's share, in percent, of two turns in which a client sends commands of `command_us`. */
static uint64_t share_beside_commands(int command_us, uint64_t behind_for_us)
{
    struct sim *sim = sim_new(1);
    sim->engine->settings.debug_access = DEBUG_FOR_ALL;
    load_dead_keys(sim);
    sim->us_a_reading = 5;
    engine_turn(sim->engine);
    sim->engine->behind_since_us -= behind_for_us;
    for (int i = 0; i < 100; i++)
        sim_send(sim->client, "DEBUG SLEEP 0.%06d", command_us);
    uint64_t start_us = sim->now_us, before_us = sim->engine->stats.expiry_us;
    engine_turn(sim->engine);
    engine_turn(sim->engine);
    uint64_t share = 100 * (sim->engine->stats.expiry_us - before_us) / (sim->now_us - start_us);
    sim_free(sim);
    return share;
}

static void a_backlog_that_lasts_gets_more_of_the_time(void **state)
{
    (void)state;
    assert_in_range(share_beside_commands(20, 0), 40, 55);
    assert_in_range(share_beside_commands(20, US_PER_SECOND), 70, 85);
    assert_in_range(share_beside_commands(500, 0), 25, 40);
    assert_in_range(share_beside_commands(500, US_PER_SECOND), 45, 55);
}

static uint64_t requests_served_during_a_backlog(const char *effort)
{
    struct sim *sim = sim_new(1);
    sim_run(sim, "CONFIG SET active-expire-effort %s", effort);
    /* A command's first calls are all timed, which on this clock makes them slow. */
    load(sim, "PING ", "");
    load_dead_keys(sim);
    sim->us_a_reading = 10;
    uint64_t before = sim->engine->stats.commands;
    for (int i = 0; i < CROWD; i++)
        sim_send(sim->client, "PING");
    while (expired_keys(sim) < CROWD)
        engine_turn(sim->engine);
    uint64_t served = sim->engine->stats.commands - before;
    sim_free(sim);
    return served;
}

static void effort_sets_the_share_of_expiry_on_a_busy_server(void **state)
{
    (void)state;
    uint64_t at_least_effort = requests_served_during_a_backlog("1");
    uint64_t at_most_effort = requests_served_during_a_backlog("10");
    assert_in_range(at_most_effort, 1, at_least_effort / 3);
}

static void a_write_waits_for_its_keys_backlog_and_reads_do_not(void **state)
{
    struct sim *sim = *state;
    struct client *writer = sim_connect(sim);
    load(sim, "HSETEX big PXAT 2000 FIELDS 1 f", " v");
    sim_run(sim, "PEXPIRE big 60000");
    sim_set_clock(sim, 2001);
    sim->us_a_reading = STEP_US;

    sim_send(writer, "HSET big f1 new\nPTTL big");
    sim_send(sim->client, "HLEN big\nEXISTS big\nHGET big f19999\nDBSIZE");
    for (int turn = 0; turn < 3; turn++)
        engine_turn(sim->engine);
    expect_output(sim, sim->client, ":0 :0 nil :0");
    expect_output(sim, writer, "");

    sim_advance_to(sim, 2500);
    expect_output(sim, writer, ":1 :-1");
    assert_int_equal(sim->engine->store.stats.expired_members, CROWD);
}

static void counts_wait_for_many_dead_collections_and_stay_exact(void **state)
{
    struct sim *sim = *state;
    load(sim, "HSETEX h", " PXAT 2000 FIELDS 1 f v");
    sim_run(sim, "HSET h7 lasting v");
    sim_set_clock(sim, 2001);
    sim->us_a_reading = STEP_US;
    sim_send(sim->client, "DBSIZE\nRANDOMKEY");
    engine_turn(sim->engine);
    expect_output(sim, sim->client, "");
    sim_advance_to(sim, 2500);
    expect_output(sim, sim->client, ":1 \"h7\"");
}

static void info_does_not_wait_for_a_backlog_of_keys(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "HSETEX kept PX 9000 FIELDS 1 f v\nHSETEX doomed PX 9000 FIELDS 1 f v");
    sim_run(sim, "PEXPIREAT doomed 2000");
    load_dead_keys(sim);
    expect_within(sim_run(sim, "INFO keyspace"), "keys=1,expires=0,avg_ttl=0,subexpiry=1");
    assert_int_equal(expired_keys(sim), 0);
}

static void flushed_data_is_gone_at_once_and_freed_in_slices(void **state)
{
    struct sim *sim = *state;
    load(sim, "SET k", " v PX 5");
    load(sim, "HSETEX big PX 5 FIELDS 1 f", " v");
    expect_reply(sim, "FLUSHALL\nDBSIZE", "+OK :0");
    sim->us_a_reading = STEP_US;
    engine_turn(sim->engine);
    assert_true(sim->engine->store.graveyard.count > 0);
    sim_advance_to(sim, 2000);
    assert_int_equal(sim->engine->store.graveyard.count, 0);
    assert_int_equal(expired_keys(sim), 0);
}

static void a_client_that_does_not_read_is_held_back_and_then_finishes(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "SETRANGE large 999999 x", ":1000000");
    for (int i = 0; i < 20; i++)
        sim_send(sim->client, "GET large\nINCR served");
    struct client *other = sim_connect(sim);
    sim_serve(sim);
    expect_reply_as(sim, other, "GET served", "\"4\"");
    for (int round = 0; round < 4; round++) {
        sim_read(sim, sim->client);
        sim_serve(sim);
    }
    expect_reply_as(sim, other, "GET served", "\"20\"");
}

static void slow_commands_in_a_pipeline_hold_up_neither_expiry_nor_others(void **state)
{
    struct sim *sim = *state;
    struct client *other = sim_connect(sim);
    sim_listen(sim, "x");
    sim_run(sim, "SET k v PX 1");
    sim->us_a_reading = US_PER_MS;
    sim_send(sim->client, "KEYS a\nKEYS b\nKEYS c\nINCR n");
    sim_send(other, "INCR n\nPING");
    engine_turn(sim->engine);
    expect_output(sim, sim->client, "[]");
    expect_events(sim, "expired k");
    engine_turn(sim->engine);
    expect_output(sim, other, ":1");
    sim_advance_to(sim, 2000);
    expect_output(sim, sim->client, "[] [] :2");
    expect_output(sim, other, "+PONG");
}

static void reading_pauses_for_a_pipeline_but_not_for_one_long_request(void **state)
{
    struct sim *sim = *state;
    struct client *client = sim->client;
    sim_send(client, "*2\r\n$4\r\nECHO\r\n$1000000\r\n%0899998d", 0);
    sim_serve(sim);
    sim_send(client, "%0100000d", 0);
    assert_true(client_wants_input(client));
    for (int i = 0; i < 30; i++)
        sim_send(client, "SET k %010000d", 0);
    assert_false(client_wants_input(client));
    sim_serve(sim);
    assert_true(client_wants_input(client));
}

static void a_subscriber_that_is_far_behind_can_still_leave(void **state)
{
    struct sim *sim = *state;
    struct client *subscriber = sim_connect(sim);
    sim_run_as(sim, subscriber, "SUBSCRIBE news");
    for (int i = 0; i < 100; i++)
        sim_run(sim, "PUBLISH news %060000d", 0);
    sim_send(subscriber, "PING\nUNSUBSCRIBE");
    sim_serve(sim);
    expect_reply(sim, "PUBLISH news more", ":0");
}

static void a_stranger_is_refused_unless_protected_mode_is_off(void **state)
{
    struct sim *sim = *state;
    const struct peer stranger = {"elsewhere", "server", .is_local = false};
    struct client *refused = client_new(sim->engine, &stranger, NULL);
    expect_within(sim_run_as(sim, refused, "SET k v"), "-DENIED");
    assert_int_equal(refused->state, CLIENT_CLOSING);
    expect_reply(sim, "EXISTS k\nCONFIG SET protected-mode no", ":0 +OK");
    expect_reply_as(sim, client_new(sim->engine, &stranger, NULL), "SET k v", "+OK");
}

SUITE(turn, SIM_TEST(a_mass_expiry_goes_in_slices_and_clients_are_served_between),
      SIM_TEST(the_members_of_one_collection_go_in_slices_too),
      cmocka_unit_test(a_backlog_that_lasts_gets_more_of_the_time),
      cmocka_unit_test(effort_sets_the_share_of_expiry_on_a_busy_server),
      SIM_TEST(a_write_waits_for_its_keys_backlog_and_reads_do_not),
      SIM_TEST(counts_wait_for_many_dead_collections_and_stay_exact),
      SIM_TEST(info_does_not_wait_for_a_backlog_of_keys),
      SIM_TEST(flushed_data_is_gone_at_once_and_freed_in_slices),
      SIM_TEST(a_client_that_does_not_read_is_held_back_and_then_finishes),
      SIM_TEST(slow_commands_in_a_pipeline_hold_up_neither_expiry_nor_others),
      SIM_TEST(reading_pauses_for_a_pipeline_but_not_for_one_long_request),
      SIM_TEST(a_subscriber_that_is_far_behind_can_still_leave),
      SIM_TEST(a_stranger_is_refused_unless_protected_mode_is_off))
