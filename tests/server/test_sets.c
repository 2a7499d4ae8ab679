/* What sets and sorted sets do in time: expiry events, waiting clients and freeing. */
#include "sim.h"

static void members_expire_on_time_with_their_own_events(void **state)
{
    struct sim *sim = *state;
    sim_listen(sim, "A");
    expect_reply(sim, "SADDEX s PX 50 MEMBERS 2 a b\nSPERSIST s MEMBERS 1 b", ":1 [:1]");
    expect_reply(sim, "ZADD z 1 a\nZPEXPIRE z 60 MEMBERS 2 a b", ":1 [:1 :-2]");
    sim_advance_to(sim, 1050);
    expect_events(sim, "sadd s, sexpire s, spersist s, zadd z, zexpire z");
    sim_advance_to(sim, 1051);
    expect_events(sim, "sexpired s");
    sim_advance_to(sim, 1061);
    expect_events(sim, "zexpired z, del z");
    expect_reply(sim, "SEXPIRE s 0 MEMBERS 1 b", "[:2]");
    expect_events(sim, "srem s, del s");
}

static void subkey_events_name_the_member_whose_deadline_changed(void **state)
{
    struct sim *sim = *state;
    struct client *listener = sim_connect(sim);
    sim_run(sim, "CONFIG SET notify-keyspace-events zS");
    sim_run_as(sim, listener, "SUBSCRIBE __subkeyspace@0__:z");
    sim_run(sim, "ZADDEX z PX 5 MEMBERS 1 1 ann");
    expect_output(sim, listener, "[\"message\" \"__subkeyspace@0__:z\" \"zexpire|3:ann\"]");
    sim_advance_to(sim, 1006);
    expect_output(sim, listener, "[\"message\" \"__subkeyspace@0__:z\" \"zexpired|3:ann\"]");
}

static void each_write_keeps_carries_or_drops_a_deadline(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "ZADDEX z PX 100 MEMBERS 3 1 a 2 b 3 c\nZADD z 7 a\nZINCRBY z 0.5 a");
    sim_run(sim, "ZADDEX z KEEPTTL MEMBERS 1 9 b\nZADDEX z MEMBERS 1 3 c\nRENAME z y");
    expect_reply(sim, "ZPTTL y MEMBERS 3 a b c", "[:100 :100 :-1]");
    expect_reply(sim, "ZRANGESTORE y y 0 -1\nZPTTL y MEMBERS 1 a", ":3 [:-1]");
    expect_reply(sim, "ZADDEX y MEMBERS 2 1 d x e\nZCARD y", "-ERR value is not a valid float :3");

    sim_run(sim, "SADDEX s PX 100 MEMBERS 1 a\nSADD s a\nSADD t a");
    sim_advance_to(sim, 1100);
    expect_reply(sim, "SMOVE s t a\nSPTTL t MEMBERS 1 a", ":1 [:0]");
    sim_advance_to(sim, 1101);
    expect_reply(sim, "EXISTS s t", ":0");
}

static void waiting_clients_are_served_in_turn_and_never_the_dead(void **state)
{
    struct sim *sim = *state;
    struct client *first = sim_connect(sim), *second = sim_connect(sim);
    sim_run(sim, "ZADDEX z PX 10 MEMBERS 1 0 dead");
    sim_set_clock(sim, 1011);
    expect_reply_as(sim, first, "BZPOPMIN other z 0", "");
    expect_reply_as(sim, second, "BZMPOP 1 1 z MAX COUNT 5", "");
    expect_reply(sim, "ZADD z 1 a 2 b 3 c", ":3");
    expect_output(sim, first, "[\"z\" \"a\" \"1\"]");
    expect_output(sim, second, "[\"z\" [[\"c\" \"3\"] [\"b\" \"2\"]]]");

    expect_reply_as(sim, first, "BZPOPMAX z 0.5", "");
    sim_advance_to(sim, 1511);
    expect_output(sim, first, "");
    sim_advance_to(sim, 1512);
    expect_output(sim, first, "nil");
}

static void emptying_a_huge_sorted_set_leaves_the_freeing_for_later(void **state)
{
    struct sim *sim = *state;
    for (int i = 0; i < 20000; i++)
        sim_run(sim, "ZADD z %d m%d", i, i);
    expect_reply(sim, "ZREMRANGEBYSCORE z -inf +inf\nEXISTS z", ":20000 :0");
    assert_true(sim->engine->store.graveyard.count);
    sim_advance_to(sim, 1001);
    assert_int_equal(sim->engine->store.graveyard.count, 0);
}

static void integers_ascend_whatever_else_the_set_has_held(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SADD s x 10 ! -3 100 9 -20\nSREM s x !");
    expect_reply(sim, "SMEMBERS s", "[\"-20\" \"-3\" \"9\" \"10\" \"100\"]");
}

static void a_zero_byte_does_not_end_a_score(void **state)
{
    expect_reply(*state, "ZCOUNT z \"1\\x00\" 2", "-ERR min or max is not a float");
}

SUITE(sets, SIM_TEST(a_zero_byte_does_not_end_a_score),
      SIM_TEST(members_expire_on_time_with_their_own_events),
      SIM_TEST(subkey_events_name_the_member_whose_deadline_changed),
      SIM_TEST(each_write_keeps_carries_or_drops_a_deadline),
      SIM_TEST(waiting_clients_are_served_in_turn_and_never_the_dead),
      SIM_TEST(emptying_a_huge_sorted_set_leaves_the_freeing_for_later),
      SIM_TEST(integers_ascend_whatever_else_the_set_has_held))
