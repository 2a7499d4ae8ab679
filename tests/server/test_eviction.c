/* maxmemory: what goes, in which order, and who waits for it. */
#include "sim.h"

#include "base/memory.h"
#include "engine/turn.h"
#include "store/key.h"

#include <stdio.h>

enum { MINUTE = 60 * MS_PER_SECOND, HOUR = 60 * MINUTE, VALUE_SIZE = 200 };

#define OOM "-OOM command not allowed when used memory > 'maxmemory'."

/* Makes the keys PREFIX0 and on, a ms apart. `options` follow the value. */
static void fill(struct sim *sim, const char *prefix, int count, const char *options)
{
    for (int i = 0; i < count; i++, sim->now_us += US_PER_MS)
        assert_string_equal(sim_run(sim, "SET %s%d %0*d %s", prefix, i, VALUE_SIZE, i, options),
                            "+OK");
}

static void read_all(struct sim *sim, const char *prefix, int count)
{
    for (int i = 0; i < count; i++, sim->now_us += US_PER_MS)
        sim_run(sim, "STRLEN %s%d", prefix, i);
}

static int count_left(struct sim *sim, const char *prefix, int count)
{
    int left = 0;
    for (int i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s%d", prefix, i);
        left += key_peek_type(sim->client->db, bytes_of(name)) != TYPE_NONE;
    }
    return left;
}

static void use_policy(struct sim *sim, const char *policy)
{
    assert_string_equal(sim_run(sim, "CONFIG SET maxmemory-policy %s", policy), "+OK");
}

/* Returns the cap, which is below what is in use by the values of this many keys. */
static size_t squeeze(struct sim *sim, size_t keys)
{
    size_t cap = mem_used() - keys * VALUE_SIZE;
    assert_string_equal(sim_run(sim, "CONFIG SET maxmemory %zu", cap), "+OK");
    return cap;
}

static void settle(struct sim *sim)
{
    sim_advance_to(sim, sim_now(sim));
}

static uint64_t evicted(const struct sim *sim)
{
    return sim->engine->store.stats.evicted_keys;
}

static void every_policy_holds_the_cap_and_evicts_no_more_than_it_needs(void **state)
{
    (void)state;
    for (const char *const *policy = memory_policy_names; policy[1]; policy++) {
        struct sim *sim = sim_new(1);
        use_policy(sim, *policy);
        fill(sim, "plain", 200, "");
        fill(sim, "timed", 1000, "EX 1000");
        size_t cap = squeeze(sim, 0);
        fill(sim, "more", 2000, "EX 1000");
        sim_run(sim, "PING");
        assert_in_range(mem_used(), cap - 20 * VALUE_SIZE, cap);
        assert_in_range(evicted(sim), 1900, 2100);
        assert_int_equal(count_left(sim, "plain", 200) == 200, **policy == 'v');
        sim_free(sim);
    }
}

static void lru_tells_apart_uses_within_a_second(void **state)
{
    struct sim *sim = *state;
    use_policy(sim, "allkeys-lru");
    fill(sim, "read", 200, "");
    fill(sim, "idle", 400, "");
    read_all(sim, "read", 200);
    squeeze(sim, 200);
    settle(sim);
    assert_int_equal(count_left(sim, "read", 200), 200);
    assert_in_range(count_left(sim, "idle", 400), 180, 260);
}

static void lrm_takes_no_read_for_a_use(void **state)
{
    struct sim *sim = *state;
    use_policy(sim, "allkeys-lrm");
    fill(sim, "read", 400, "");
    fill(sim, "newer", 200, "");
    read_all(sim, "read", 400);
    squeeze(sim, 200);
    settle(sim);
    assert_int_equal(count_left(sim, "newer", 200), 200);
    assert_in_range(count_left(sim, "read", 400), 180, 260);
}

static void lfu_keeps_what_was_read_through_a_flood_of_new_keys(void **state)
{
    struct sim *sim = *state;
    use_policy(sim, "allkeys-lfu");
    fill(sim, "read", 200, "");
    read_all(sim, "read", 200);
    fill(sim, "once", 400, "");
    squeeze(sim, 0);
    fill(sim, "flood", 2000, "");
    assert_int_equal(count_left(sim, "read", 200), 200);
    assert_int_equal(count_left(sim, "once", 400), 0);
}

static void the_oldest_keys_are_found_in_a_small_database(void **state)
{
    struct sim *sim = *state;
    use_policy(sim, "allkeys-lru");
    sim_run(sim, "SELECT 9");
    fill(sim, "old", 100, "");
    sim_run(sim, "SELECT 0");
    fill(sim, "new", 3000, "");
    squeeze(sim, 200);
    settle(sim);
    expect_reply(sim, "SELECT 9\nDBSIZE", "+OK :0");
}

static void volatile_ttl_goes_in_exact_order_across_databases_and_kinds(void **state)
{
    struct sim *sim = *state;
    sim_listen(sim, "e");
    sim_run(sim, "SET plain v\nSET far v PXAT 9000000000000000000\nSET c v PX 3000\n"
                 "HSETEX fields PX 10 FIELDS 1 f v\n"
                 "HSETEX b PX 9000 FIELDS 1 f v\nPEXPIRE b 2001\n"
                 "SELECT 3\nSET a v PX 2000\nSET d v PX 3001\nSELECT 0");
    sim_run(sim, "CONFIG SET maxmemory 1 maxmemory-policy volatile-ttl");
    settle(sim);
    expect_events(sim, "evicted a, evicted b, evicted c, evicted d, evicted far");
    expect_reply(sim, "EXISTS plain fields\nSET k v",
                 ":2 " OOM " No key with a TTL is left for volatile-ttl to evict.");
    expect_within(sim_run(sim, "INFO stats"), "evicted_keys:5\r");
}

static void few_timed_keys_are_found_without_a_pass_over_the_rest(void **state)
{
    struct sim *sim = *state;
    use_policy(sim, "volatile-lru");
    fill(sim, "plain", 3000, "");
    fill(sim, "timed", 100, "EX 1000");
    squeeze(sim, 500);
    settle(sim);
    assert_int_equal(evicted(sim), 100);
    assert_int_equal(sim->client->db->eviction_cursor, 0);
    assert_int_equal(count_left(sim, "plain", 3000), 3000);
    sim_run(sim, "PEXPIREAT plain7 9000000000000000000");
    expect_reply(sim, "EXISTS plain7", ":0");
}

static void the_dead_and_the_discarded_go_before_anything_live(void **state)
{
    static const char *const policies[] = {"allkeys-random", "noeviction"};
    struct sim *sim = *state;
    sim->us_a_reading = 50;
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        sim_run(sim, "CONFIG SET maxmemory 0 maxmemory-policy %s\nSELECT 1", policies[i]);
        fill(sim, "flushed", 2000, "");
        sim_run(sim, "FLUSHDB\nSELECT 0");
        fill(sim, "dead", 2000, "PX 5000");
        sim_set_clock(sim, sim_now(sim) + 6000);
        squeeze(sim, 3500);
        fill(sim, policies[i], 300, "");
        assert_int_equal(evicted(sim), 0);
        sim_advance_to(sim, sim_now(sim) + 100);
    }
}

static void a_large_excess_is_worked_off_in_slices_and_never_grows(void **state)
{
    struct sim *sim = *state;
    use_policy(sim, "allkeys-lru");
    fill(sim, "k", 6000, "");
    sim->us_a_reading = 50;
    size_t cap = squeeze(sim, 5000);
    expect_reply(sim, "SET first v", "+OK");
    assert_in_range(evicted(sim), 1, 100);

    uint64_t before = evicted(sim);
    expect_reply(sim, "EXISTS first", ":1");
    assert_int_equal(evicted(sim), before);
    size_t level = mem_used();
    expect_reply(sim, "SETRANGE large 100000 v", ":100001");
    fill(sim, "more", 200, "");
    assert_in_range(mem_used(), cap + 4000 * VALUE_SIZE, level + 10 * VALUE_SIZE);

    before = evicted(sim);
    engine_turn(sim->engine);
    assert_in_range(evicted(sim) - before, 1, 100);
    assert_int_equal(engine_wake_time(sim->engine), WAKE_AT_ONCE);
    sim_advance_to(sim, sim_now(sim) + 500);
    assert_in_range(mem_used(), cap - 110000, cap);
    assert_null(strstr(sim_run(sim, "INFO stats"), "total_eviction_exceeded_time:0\r"));
}

static void an_eviction_spoils_watches_and_invalidates_caches(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "HELLO 3\nCLIENT TRACKING ON NOLOOP\nSET k v\nGET k\nWATCH k");
    expect_reply(sim, "CONFIG SET maxmemory 1 maxmemory-policy allkeys-lru\nMULTI\nEXEC",
                 "+OK >[\"invalidate\" [\"k\"]] +OK nil");
}

static void nothing_is_evicted_inside_a_transaction_or_a_script(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim,
                 "MULTI\nCONFIG SET maxmemory 1 maxmemory-policy allkeys-lru\nSET k v\n"
                 "EVAL \"redis.call('set', 'l', 'v') return redis.call('dbsize')\" 0\nEXEC\nDBSIZE",
                 "+OK +QUEUED +QUEUED +QUEUED [+OK +OK :2] :0");
}

static void nothing_is_evicted_or_refused_in_a_pause_or_a_replay(void **state)
{
    struct sim *sim = *state;
    struct client *replayer = sim_connect(sim);
    replayer->is_replaying = true;
    sim_run(sim, "SET k v\nCLIENT PAUSE 100 WRITE\n"
                 "CONFIG SET maxmemory 1 maxmemory-policy allkeys-lru");
    sim_advance_to(sim, SIM_START_MS + 100);
    expect_reply(sim, "EXISTS k\nSET l v", ":1");
    sim_advance_to(sim, SIM_START_MS + 101);
    expect_output(sim, sim->client, OOM);
    assert_int_equal(evicted(sim), 1);

    sim_run_as(sim, replayer, "SET a v\nSET b v");
    assert_int_equal(sim->client->db->keyspace.table.count, 2);
}

static void a_promoted_replica_evicts_unasked(void **state)
{
    struct sim *sim = *state;
    use_policy(sim, "allkeys-lru");
    expect_reply(sim, "SET k v\nCONFIG SET maxmemory 1gb", "+OK +OK");
    settle(sim);
    /* As if it had outgrown its cap while it followed a primary. */
    sim->engine->settings.maxmemory = 1;
    replication_promote(sim->engine);
    settle(sim);
    assert_int_equal(evicted(sim), 1);
}

static void frequency_counts_each_command_once_and_decays_by_the_minute(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "CONFIG SET maxmemory-policy allkeys-lfu lfu-log-factor 0 lfu-decay-time 2");
    expect_reply(sim, "SADD k v\nOBJECT FREQ k", ":1 :5");
    sim_run(sim, "SET dead v PX 1");
    sim_set_clock(sim, SIM_START_MS + 5);
    expect_reply(sim, "MSET k v\nGET k\nOBJECT FREQ k", "+OK \"v\" :7");
    sim_advance_to(sim, 5 * MINUTE);
    expect_reply(sim, "OBJECT FREQ k\nGET k\nOBJECT FREQ k", ":5 \"v\" :6");
    sim_run(sim, "CONFIG SET lfu-decay-time 60");
    sim_advance_to(sim, 4 * HOUR + 5 * MINUTE);
    expect_reply(sim, "OBJECT FREQ k", ":2");
    for (int i = 0; i < 300; i++)
        sim_run(sim, "GET k");
    expect_reply(sim, "OBJECT FREQ k", ":255");
}

static void idle_time_stays_true_after_the_fine_clock_comes_round(void **state)
{
    struct sim *sim = *state;
    use_policy(sim, "allkeys-lru");
    for (int i = 0; i < 3000; i++)
        sim_run(sim, "SELECT %d\nSET k%d v", i % 2, i);
    use_policy(sim, "noeviction");
    sim_advance_to(sim, SIM_START_MS + 30 * HOUR);
    for (int i = 0; i < 3000; i++)
        assert_string_equal(sim_run(sim, "SELECT %d\nOBJECT IDLETIME k%d", i % 2, i),
                            "+OK :108000");
}

static void a_clock_that_steps_back_keeps_the_order_of_uses(void **state)
{
    struct sim *sim = *state;
    use_policy(sim, "allkeys-lru");
    sim_listen(sim, "e");
    sim_advance_to(sim, HOUR);
    fill(sim, "a", 2, "");
    sim_run(sim, "PING");
    sim_set_clock(sim, MINUTE);
    fill(sim, "b", 2, "");
    sim_run(sim, "CONFIG SET maxmemory 1\nPING");
    expect_events(sim, "evicted a0, evicted a1, evicted b0, evicted b1");
}

SUITE(eviction, cmocka_unit_test(every_policy_holds_the_cap_and_evicts_no_more_than_it_needs),
      SIM_TEST(lru_tells_apart_uses_within_a_second), SIM_TEST(lrm_takes_no_read_for_a_use),
      SIM_TEST(lfu_keeps_what_was_read_through_a_flood_of_new_keys),
      SIM_TEST(the_oldest_keys_are_found_in_a_small_database),
      SIM_TEST(volatile_ttl_goes_in_exact_order_across_databases_and_kinds),
      SIM_TEST(few_timed_keys_are_found_without_a_pass_over_the_rest),
      SIM_TEST(the_dead_and_the_discarded_go_before_anything_live),
      SIM_TEST(a_large_excess_is_worked_off_in_slices_and_never_grows),
      SIM_TEST(an_eviction_spoils_watches_and_invalidates_caches),
      SIM_TEST(nothing_is_evicted_inside_a_transaction_or_a_script),
      SIM_TEST(nothing_is_evicted_or_refused_in_a_pause_or_a_replay),
      SIM_TEST(a_promoted_replica_evicts_unasked),
      SIM_TEST(frequency_counts_each_command_once_and_decays_by_the_minute),
      SIM_TEST(idle_time_stays_true_after_the_fine_clock_comes_round),
      SIM_TEST(a_clock_that_steps_back_keeps_the_order_of_uses))
