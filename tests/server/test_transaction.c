/* EXEC runs at one instant, and only if nothing that was watched has changed or fallen due. */
#include "sim.h"

#include "base/memory.h"

#define COMMITS "+OK []"
#define ABORTS "+OK nil"

static void expect_exec(struct sim *sim, const char *outcome)
{
    expect_reply(sim, "MULTI\nEXEC", outcome);
}

static const char *const timed_setups[] = {
    "SET k v PX 100",
    "HSET k lasting v\nHSETEX k PX 100 FIELDS 1 f v",
    "SADD k lasting\nSADDEX k PX 100 MEMBERS 1 m",
    "ZADD k 1 lasting\nZADDEX k PX 100 MEMBERS 1 2 m",
    "HSETEX k PX 100 FIELDS 1 f v\nPEXPIRE k 5000",
    "RPUSH k v\nPEXPIRE k 100",
};

static void a_watch_aborts_from_the_first_dead_millisecond(void **state)
{
    struct sim *sim = *state;
    for (size_t i = 0; i < 4 * COUNT_OF(timed_setups); i++) {
        bool is_dead = i & 1, is_removed = i & 2;
        sim_run(sim, "DEL k\n%s\nWATCH absent k", timed_setups[i / 4]);
        (is_removed ? sim_advance_to : sim_set_clock)(sim, sim_now(sim) + 100 + is_dead);
        expect_exec(sim, is_dead ? ABORTS : COMMITS);
    }
}

static void what_was_dead_before_a_watch_does_not_abort_it(void **state)
{
    struct sim *sim = *state;
    for (size_t i = 0; i < COUNT_OF(timed_setups); i++) {
        sim_run(sim, "DEL k\n%s", timed_setups[i]);
        sim_set_clock(sim, sim_now(sim) + 101);
        expect_reply(sim, "WATCH k", "+OK");
        sim_advance_to(sim, sim_now(sim) + 10);
        expect_exec(sim, COMMITS);
    }
}

static void a_watch_waits_out_a_backlog_of_dead_members(void **state)
{
    struct sim *sim = *state;
    for (int i = 0; i < 2000; i++)
        sim_run(sim, "HSETEX k PX 10 FIELDS 1 f%d v", i);
    sim_run(sim, "HSET k lasting v");
    sim_set_clock(sim, 2000);
    expect_reply(sim, "WATCH k", "+OK");
    sim_advance_to(sim, 3000);
    expect_exec(sim, COMMITS);
}

static void a_key_that_a_pause_hid_is_watched_as_absent(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET k v PX 10\nCLIENT PAUSE 100 WRITE");
    sim_advance_to(sim, 1050);
    expect_reply(sim, "WATCH k", "+OK");
    sim_advance_to(sim, 1200);
    expect_exec(sim, COMMITS);
}

static void a_watch_follows_writes_flushes_and_swaps(void **state)
{
    static const struct {
        const char *before, *after, *outcome;
    } cases[] = {
        {"", "SET k v\nDEL k", ABORTS},
        {"", "DEL k\nGET k\nSET other v", COMMITS},
        {"", "SELECT 1\nSET k v", COMMITS},
        {"", "SET k v PX 1", ABORTS},
        {"SET k v", "SET k w NX\nPERSIST k", COMMITS},
        {"SET k v", "EXPIRE k 100", ABORTS},
        {"SET k v", "FLUSHALL", ABORTS},
        {"SET other v", "FLUSHALL", COMMITS},
        {"SET k v", "SELECT 1\nFLUSHDB", COMMITS},
        {"SET k v", "SWAPDB 0 1", ABORTS},
        {"SELECT 1\nSET k v", "SWAPDB 0 1", ABORTS},
        {"SELECT 1\nSET k v", "SWAPDB 1 2", COMMITS},
        {"SELECT 1\nSET k v", "SELECT 1\nMOVE k 0", ABORTS},
    };
    struct sim *sim = *state;
    struct client *other = sim_connect(sim), *rival = sim_connect(sim);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sim_run_as(sim, other, "FLUSHALL\nSELECT 0\n%s\nSELECT 0", cases[i].before);
        sim_run(sim, "WATCH k absent");
        sim_run_as(sim, rival, "WATCH absent k k");
        sim_run_as(sim, other, "%s", cases[i].after);
        expect_exec(sim, cases[i].outcome);
        expect_reply_as(sim, rival, "MULTI\nEXEC", cases[i].outcome);
        assert_int_equal(sim->engine->watched.by_name.count, 0);
    }
}

static void time_stands_still_in_a_transaction(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "MULTI\nSET k v PX 1\nKEYS *\nKEYS *\nPTTL k");
    sim->us_a_reading = 5000;
    expect_reply(sim, "EXEC", "[+OK [\"k\"] [\"k\"] :1]");
    expect_reply(sim, "GET k", "nil");
}

static void a_blocked_client_sees_only_the_end_of_a_transaction(void **state)
{
    struct sim *sim = *state;
    struct client *worker = sim_connect(sim);
    expect_reply_as(sim, worker, "BLPOP q 0", "");
    sim_run(sim, "MULTI\nRPUSH q taken-back\nDEL q\nBLPOP q 0\nRPUSH q job");
    expect_reply(sim, "EXEC", "[:1 :1 nil :1]");
    expect_output(sim, worker, "[\"q\" \"job\"]");
}

static void the_queue_counts_towards_the_input_limit(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "CONFIG SET client-query-buffer-limit 1mb\nMULTI");
    for (int i = 0; i < 40; i++)
        sim_run(sim, "SET k %030000d", i);
    assert_int_equal(sim->client->state, CLIENT_DROPPED);
}

SUITE(transaction, SIM_TEST(a_watch_aborts_from_the_first_dead_millisecond),
      SIM_TEST(what_was_dead_before_a_watch_does_not_abort_it),
      SIM_TEST(a_watch_waits_out_a_backlog_of_dead_members),
      SIM_TEST(a_key_that_a_pause_hid_is_watched_as_absent),
      SIM_TEST(a_watch_follows_writes_flushes_and_swaps),
      SIM_TEST(time_stands_still_in_a_transaction),
      SIM_TEST(a_blocked_client_sees_only_the_end_of_a_transaction),
      SIM_TEST(the_queue_counts_towards_the_input_limit))
