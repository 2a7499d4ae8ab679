/* What comparing with Redis cannot show of sets and sorted sets: time, freeing and chance. */
#include "sim.h"

#include <inttypes.h>
#include <stdlib.h>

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

static void a_small_set_of_integers_is_called_an_intset(void **state)
{
    expect_reply(*state, "SADD s 1 2\nOBJECT ENCODING s", ":2 \"intset\"");
    expect_reply(*state, "SADD s x\nOBJECT ENCODING s", ":1 \"listpack\"");
}

static void a_limited_count_of_common_integers_is_exact(void **state)
{
    struct sim *sim = *state;
    for (int i = -250; i < 250; i++)
        sim_run(sim, "SADD twos %d\nSADD threes %d", 2 * i, 3 * i);
    for (int limit = 1; limit < 520; limit++)
        assert_int_equal(
            strtol(sim_run(sim, "SINTERCARD 2 twos threes LIMIT %d", limit) + 1, NULL, 10),
            limit < 167 ? limit : 167);
}

static void a_zero_byte_does_not_end_a_score(void **state)
{
    expect_reply(*state, "ZCOUNT z \"1\\x00\" 2", "-ERR min or max is not a float");
}

enum { NUMERALS = 401 };

/* Ascending, of either sign and of every length. */
static int64_t numeral(int index)
{
    int64_t step = index - NUMERALS / 2, cube = step * step * step;
    return cube * cube * step * llabs(step);
}

static void a_set_of_integers_matches_its_model(void **state)
{
    struct sim *sim = *state;
    bool present[NUMERALS] = {false};
    struct buffer expected = {0};
    for (int step = 0; step < 6000; step++) {
        int index = (int)chance_below(&sim->chance, NUMERALS);
        bool adds = chance_below(&sim->chance, 3);
        const char *reply = sim_run(sim, "%s s %" PRId64, adds ? "SADD" : "SREM", numeral(index));
        assert_string_equal(reply, present[index] != adds ? ":1" : ":0");
        present[index] = adds;
        /* From halfway, deadlines put zero bytes among the records. */
        if (step > 3000)
            sim_run(sim, "SPEXPIREAT s 65536 MEMBERS 1 %" PRId64, numeral(index));
        if (step % 100 != 99)
            continue;
        buffer_clear(&expected);
        for (int i = 0; i < NUMERALS; i++)
            if (present[i])
                buffer_printf(&expected, "%s\"%" PRId64 "\"", expected.len ? " " : "[", numeral(i));
        buffer_printf(&expected, "]");
        expect_reply(sim, "SMEMBERS s", expected.data);
    }
    buffer_free(&expected);
}

/* Counts how often `request` picks each member of a copy of the integers 0 to size - 1. */
static void expect_even_picks(struct sim *sim, int size, const char *request)
{
    enum { MEAN = 100, SIZE_MOST = 600 };
    int picks[SIZE_MOST] = {0};
    sim_run(sim, "DEL all");
    for (int i = 0; i < size; i++)
        sim_run(sim, "SADD all %d", i);
    for (int total = 0; total < MEAN * size;) {
        sim_run(sim, "COPY all s REPLACE");
        char *at = (char *)sim_run(sim, "%s", request);
        for (; (at = strchr(at, '"')); at++, total++)
            picks[strtol(at + 1, &at, 10)]++;
    }
    for (int i = 0; i < size; i++)
        assert_in_range(picks[i], MEAN / 2, MEAN * 3 / 2);
}

static void random_picks_favour_no_member(void **state)
{
    expect_even_picks(*state, 10, "SPOP s");
    expect_even_picks(*state, 200, "SRANDMEMBER s 20");
    expect_even_picks(*state, 200, "SPOP s 100");
    expect_even_picks(*state, 600, "SRANDMEMBER s -500");
    expect_even_picks(*state, 600, "SPOP s 300");
}

SUITE(sets, SIM_TEST(a_set_of_integers_matches_its_model), SIM_TEST(random_picks_favour_no_member),
      SIM_TEST(a_small_set_of_integers_is_called_an_intset),
      SIM_TEST(a_limited_count_of_common_integers_is_exact),
      SIM_TEST(a_zero_byte_does_not_end_a_score),
      SIM_TEST(members_expire_on_time_with_their_own_events),
      SIM_TEST(subkey_events_name_the_member_whose_deadline_changed),
      SIM_TEST(each_write_keeps_carries_or_drops_a_deadline),
      SIM_TEST(waiting_clients_are_served_in_turn_and_never_the_dead),
      SIM_TEST(emptying_a_huge_sorted_set_leaves_the_freeing_for_later),
      SIM_TEST(integers_ascend_whatever_else_the_set_has_held))
