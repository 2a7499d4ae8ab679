/* INFO expiry, and EXPIRY NEXT, FORECAST and REPORT. */
#include "sim.h"

#include "base/memory.h"
#include "engine/turn.h"
#include "store/upcoming.h"

#include <stdlib.h>

static uint64_t field(struct sim *sim, const char *name)
{
    const char *at = strstr(sim_run(sim, "INFO expiry"), name);
    assert_non_null(at);
    return strtoull(at + strlen(name) + 1, NULL, 10);
}

/* Key i lives for `first_ms` + i * `step_ms`. */
static void fill(struct sim *sim, const char *prefix, int count, int first_ms, int step_ms)
{
    for (int i = 0; i < count; i++)
        sim_run(sim, "SET %s%d v PX %d", prefix, i, first_ms + i * step_ms);
}

static void info_counts_what_is_tracked_and_what_is_dead(void **state)
{
    struct sim *sim = *state;
    assert_int_equal(field(sim, "expiry_next_deadline_ms"), 0);
    fill(sim, "k", 10, 5, 1);
    sim_run(sim, "SET plain v\r\nSELECT 1\r\nSADDEX s PX 7 MEMBERS 2 a b\r\nPEXPIRE s 900");
    uint64_t bytes = field(sim, "expiry_index_bytes");
    for (int i = 0; i < 1000; i++)
        sim_run(sim, "HSETEX h PX 6 FIELDS 1 %d v", i);
    assert_in_range(field(sim, "expiry_index_bytes") - bytes, 6000, 20000);
    assert_int_equal(field(sim, "expiry_tracked_keys"), 12);
    assert_int_equal(field(sim, "expiry_tracked_members"), 1002);
    assert_int_equal(field(sim, "expiry_untimed_keys"), 1);
    assert_int_equal(field(sim, "expiry_next_deadline_ms"), 1005);
    assert_int_equal(field(sim, "expiry_backlog") + field(sim, "expiry_backlog_age_ms"), 0);

    sim_set_clock(sim, 1008);
    assert_int_equal(field(sim, "expiry_backlog"), 3 + 1002);
    assert_int_equal(field(sim, "expiry_backlog_age_ms"), 3);
    sim_run(sim, "SELECT 0\r\nMGET k0 k1 k9");
    assert_int_equal(field(sim, "expiry_dead_reads"), 2);
    sim_advance_to(sim, 1008);
    assert_int_equal(field(sim, "expiry_backlog"), 0);
}

static void lag_is_still_measured_after_the_clock_steps_back(void **state)
{
    struct sim *sim = *state;
    sim->engine->store.loaded_at = 1000;
    sim_set_clock(sim, 500);
    engine_turn(sim->engine);
    sim_run(sim, "SET k v PX 1");
    sim_advance_to(sim, 502);
    assert_int_equal(field(sim, "expiry_lag_max_us"), 1000);
}

static void lag_runs_from_the_deadline_and_is_forgotten(void **state)
{
    struct sim *sim = *state;
    fill(sim, "k", 98, 1, 1);
    sim_advance_to(sim, 1100);
    sim_run(sim, "SET late v PX 1\r\nHSETEX h PX 1 FIELDS 1 f v\r\nSET past v PXAT 1");
    sim_set_clock(sim, 1151);
    sim_run(sim, "GET late");
    sim_advance_to(sim, 1151);
    assert_in_range(field(sim, "expiry_lag_p50_us"), 1000, 1032);
    assert_int_equal(field(sim, "expiry_lag_p99_us"), 50000);
    sim_advance_to(sim, 61151);
    assert_int_equal(field(sim, "expiry_lag_max_us"), 50000);
    sim_advance_to(sim, 121151);
    assert_int_equal(field(sim, "expiry_lag_max_us"), 0);
}

static void next_merges_keys_and_members_and_leaves_out_the_dead(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "EXPIRY NEXT", "[]");
    sim_run(sim, "SET a v PX 5\r\nSET dead v PX 1\r\nHSETEX h PX 1 FIELDS 1 dead v\r\n"
                 "HSETEX h PX 4 FIELDS 1 f v\r\nHSETEX h PX 9 FIELDS 1 outlasting v\r\n"
                 "PEXPIRE h 6\r\nSADDEX s PX 7 MEMBERS 1 \"\"");
    sim_set_clock(sim, 1002);
    expect_reply(sim, "EXPIRY NEXT",
                 "[[\"h\" \"f\" :1004] [\"a\" nil :1005] [\"h\" nil :1006] [\"s\" \"\" :1007]]");
    expect_reply(sim, "EXPIRY NEXT MATCH [as] COUNT 1", "[[\"a\" nil :1005]]");
    expect_within(sim_run(sim, "EXPIRY NEXT COUNT 1001"), "1000");
    expect_within(sim_run(sim, "EXPIRY NEXT MATCH"), "syntax");
}

static void next_agrees_with_sorting(void **state)
{
    enum { ITEMS = 4000, SPAN = 3000, DEAD = 1000 };
    struct sim *sim = *state;
    size_t due_at[SPAN] = {0};
    for (int i = 0; i < ITEMS; i++) {
        size_t ms = chance_below(&sim->chance, SPAN);
        due_at[ms]++;
        if (i % 4)
            sim_run(sim, "SADDEX s%d PXAT %zu MEMBERS 1 %d", i % 4 == 1 ? i % 400 : i % 4,
                    2000 + ms, i);
        else
            sim_run(sim, "SET k%d v PXAT %zu", i, 2000 + ms);
    }
    sim_set_clock(sim, 2000 + DEAD);
    sim_run(sim, "PING");
    for (size_t most = 1; most <= 1000; most *= 10) {
        struct upcoming_list list = upcoming_find(sim->client->db, most, NULL);
        assert_int_equal(list.count, most);
        for (size_t ms = DEAD, at = 0; at < most; ms++)
            for (size_t i = 0; i < due_at[ms] && at < most; i++)
                assert_int_equal(list.items[at++].deadline, 2000 + ms);
        mem_free(list.items);
    }
}

static void next_says_where_it_gave_up(void **state)
{
    struct sim *sim = *state;
    fill(sim, "k", 10002, 1, 1);
    sim_run(sim, "SADDEX k5x PX 20000 MEMBERS 1 m");
    expect_reply(sim, "EXPIRY NEXT MATCH k5", "[[\"k5\" nil :1006] [nil nil :11001]]");
    expect_reply(sim, "EXPIRY NEXT MATCH k5x", "[[nil nil :11001]]");
    sim_set_clock(sim, 11002);
    expect_reply(sim, "EXPIRY NEXT", "[[\"k10001\" nil :11002] [\"k5x\" \"m\" :21000]]");
}

static void next_counts_long_names_against_its_limit(void **state)
{
    struct sim *sim = *state;
    for (int i = 0; i < 1001; i++)
        sim_run(sim, "SET %02304d v PX %d", i, 1 + i);
    expect_reply(sim, "EXPIRY NEXT MATCH *x*", "[[nil nil :2001]]");
}

static void forecast_counts_live_keys_by_interval(void **state)
{
    struct sim *sim = *state;
    fill(sim, "k", 100, 100, 100);
    sim_run(sim, "HSETEX h PX 1 FIELDS 1 f v\r\nHSET h g v\r\nPEXPIRE h 2001");
    expect_reply(sim, "EXPIRY FORECAST 12 6", "[:20 :21 :20 :20 :20 :0]");
    expect_reply(sim, "EXPIRY FORECAST 1 3", "[:3 :3 :4]");
    sim_set_clock(sim, 10900);
    expect_reply(sim, "EXPIRY FORECAST 2147483647 1", "[:2]");
    expect_within(sim_run(sim, "EXPIRY FORECAST 0 1"), "-ERR");
    expect_within(sim_run(sim, "EXPIRY FORECAST 1 1001"), "-ERR");
}

static void report_charts_and_finds_a_mass_expiry(void **state)
{
    struct sim *sim = *state;
    expect_within(sim_run(sim, "EXPIRY REPORT"), "No warnings");
    fill(sim, "k", 3000, 1200, 1200);
    const char *report = sim_run(sim, "EXPIRY REPORT");
    expect_within(report, "   by 5m      |######################################## 250");
    expect_within(report, "No warnings");
    fill(sim, "burst", 1000, 90500, 1);
    expect_within(sim_run(sim, "EXPIRY REPORT"),
                  "Mass expiry in 1m 30s: 1002 keys, 25% of those with a TTL, fall due within 2s");

    sim_run(sim, "FLUSHDB");
    fill(sim, "loaded-slowly", 1000, 3600000, 30);
    expect_within(sim_run(sim, "EXPIRY REPORT"), "Mass expiry in 1h: 1000 keys");
    sim_run(sim, "FLUSHDB");
    fill(sim, "steady", 1000, 1, 3);
    expect_within(sim_run(sim, "EXPIRY REPORT"), "No warnings");
}

static void report_keeps_the_near_future_readable(void **state)
{
    struct sim *sim = *state;
    fill(sim, "session", 300, 6000, 6000);
    fill(sim, "daily", 90, 86400000, 1);
    sim_run(sim, "SADDEX s EX 5 MEMBERS 1 m");
    const char *report = sim_run(sim, "EXPIRY REPORT");
    expect_within(report, "   by 30m     |######################################## 50");
    expect_within(report, "after 1h      |                                         90");
    expect_within(report, "The deadlines of members are left out");
}

static void report_finds_a_drift_toward_keys_without_a_ttl(void **state)
{
    struct sim *sim = *state;
    fill(sim, "k", 1000, 3600000, 3600);
    sim_advance_to(sim, 5000);
    engine_turn(sim->engine);
    for (int i = 0; i < 200; i++)
        sim_run(sim, "SET k%d v", i);
    sim_advance_to(sim, 305000);
    expect_within(sim_run(sim, "EXPIRY REPORT"),
                  "Drift toward keys without a TTL: from 0 (0%) to 200 (20%) in the last 5m");
    sim_run(sim, "FLUSHDB\r\nSET k v");
    expect_within(sim_run(sim, "EXPIRY REPORT"), "Most keys are without a TTL");
}

SUITE(outlook, SIM_TEST(info_counts_what_is_tracked_and_what_is_dead),
      SIM_TEST(lag_is_still_measured_after_the_clock_steps_back),
      SIM_TEST(report_keeps_the_near_future_readable),
      SIM_TEST(next_counts_long_names_against_its_limit),
      SIM_TEST(lag_runs_from_the_deadline_and_is_forgotten),
      SIM_TEST(next_merges_keys_and_members_and_leaves_out_the_dead),
      SIM_TEST(next_agrees_with_sorting), SIM_TEST(next_says_where_it_gave_up),
      SIM_TEST(forecast_counts_live_keys_by_interval),
      SIM_TEST(report_charts_and_finds_a_mass_expiry),
      SIM_TEST(report_finds_a_drift_toward_keys_without_a_ttl))
