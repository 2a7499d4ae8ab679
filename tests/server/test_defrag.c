/* Under a sanitizer every block moves in every pass, which tries the moving. The bytes that come
 * back can be tried only in the other builds, where the data is in the heap. */
#include "sim.h"

#include "base/allocator.h"
#include "base/heap.h"
#include "base/memory.h"
#include "engine/requests/batch.h"
#include "engine/turn.h"

enum { FAR_MS = 1000000000, LITTLE = 256 * 1024 };

/* Each takes a key's number, a member's number and then a deadline or a score. */
static const char *const writes[] = {
    "SET k%zu-%zu v PXAT %zu",
    "SET c%zu-%zu %zu PXAT 1000000000",
    "HSETEX h%1$zu PXAT %3$zu FIELDS 1 f%2$zu v",
    "HSETEX crowd%1$zu PXAT 1000000000 FIELDS 1 f%2$zu %3$zu",
    "SADDEX s%1$zu PXAT %3$zu MEMBERS 1 m%2$zu",
    "ZADDEX z%1$zu PXAT %3$zu MEMBERS 1 %3$zu m%2$zu",
    "ZADD ties%1$zu 0 m%2$zu%3$zu",
    "RPUSH l%zu an-element-long-enough-to-fill-some-chunks-%zu-%zu",
    "XADD x%zu * %zu %zu",
    "SETRANGE boxed%1$zu-%2$zu 3000 %3$zu",
};

static const char *const others[] = {
    "GET k%zu-%zu",        "DEL k%zu-%zu",
    "PTTL c%zu-%zu",       "DEL c%zu-%zu",
    "HDEL h%zu f%zu",      "HPTTL h%zu FIELDS 1 f%zu",
    "HDEL crowd%zu f%zu",  "HPTTL crowd%zu FIELDS 1 f%zu",
    "SREM s%zu m%zu",      "ZRANK z%zu m%zu",
    "ZREM z%zu m%zu",      "ZRANGE ties%1$zu %2$zu %2$zu",
    "LINDEX l%zu %zu",     "XREVRANGE x%zu %zu - COUNT 2",
    "GETDEL boxed%zu-%zu",
};

/* Whole values come and go, and change type, under a pass that is inside them. */
static const char *const upheavals[] = {
    "RENAME l0 z0\nRENAME z1 l1",
    "RENAME z0 l0\nRENAME x0 h0",
    "DEL h0 l1 z0",
    "SWAPDB 0 1",
    "LTRIM l0 300 -1",
    "XTRIM x1 MAXLEN 150",
};

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static void run_on_both(struct sim **twins, const char *format, size_t key, size_t member,
                        size_t number)
{
    assert_string_equal(sim_run(twins[0], format, key, member, number),
                        sim_run(twins[1], format, key, member, number));
}

static void run_random_request(struct sim **twins)
{
    struct chance *chance = &twins[0]->chance;
    const char *format = chance_below(chance, 3) ? writes[chance_below(chance, COUNT_OF(writes))]
                                                 : others[chance_below(chance, COUNT_OF(others))];
    if (!chance_below(chance, 5000))
        format = upheavals[chance_below(chance, COUNT_OF(upheavals))];
    size_t key = !chance_below(chance, 8), member = chance_below(chance, 4000);
    run_on_both(twins, format, key, member, sim_now(twins[0]) + 1 + chance_below(chance, 4000));
}

static void compaction_changes_no_reply(void **state)
{
    (void)state;
    struct sim *twins[] = {sim_new(1), sim_new(1)};
    struct compaction compaction = {0};
    size_t passes = 0;
    for (size_t step = 0; step < 60000; step++) {
        run_random_request(twins);
        compaction.is_shallow = passes % 4 == 1;
        passes += !compaction_step(&compaction, &twins[0]->engine->store);
        for (size_t i = 0; step % 16 == 0 && i < 2; i++)
            sim_advance_to(twins[i], SIM_START_MS + step / 16);
    }
    assert_true(passes > 10);
    for (size_t i = 0; i < 2; i++)
        sim_advance_to(twins[i], FAR_MS + 1);
    run_on_both(twins, "INFO keyspace\nZRANGE ties0 0 -1\nLRANGE l0 0 -1\nXRANGE x1 - +", 0, 0, 0);
    compaction_free(&compaction);
    sim_free(twins[0]);
    sim_free(twins[1]);
}

static size_t spare_bytes(void)
{
    return mem_heap()->held - mem_heap()->used;
}

/* Every tenth entry is in a key that lasts, or lasts itself. */
static void fill_with_survivors(struct sim *sim, const char *format, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sim_run(sim, format, i % 10, i, i % 10 ? sim_now(sim) + 100 : FAR_MS);
}

static void memory_comes_back_around_survivors_of_every_kind(void **state)
{
    struct sim *sim = *state;
    static const struct {
        const char *format;
        size_t count;
    } fills[] = {
        {"SET k%zu-%zu v PXAT %zu", 100000},
        {"HSETEX h PXAT %3$zu FIELDS 1 %2$zu %1$zu", 100000},
        {"ZADDEX z PXAT %3$zu MEMBERS 1 %1$zu %2$zu", 100000},
        {"RPUSH l%1$zu an-element-of-some-length-%2$zu\nPEXPIREAT l%1$zu %3$zu", 100000},
        {"XADD x%1$zu * f a-value-of-some-length-%2$zu\nPEXPIREAT x%1$zu %3$zu", 100000},
        {"XADD y%1$zu-%2$zu * f v\nPEXPIREAT y%1$zu-%2$zu %3$zu", 30000},
        {"SETRANGE b%1$zu-%2$zu 5000 v\nPEXPIREAT b%1$zu-%2$zu %3$zu", 1000},
    };
    expect_reply(sim, "PING", "+PONG"); /* the first request allocates for all */
    for (size_t i = 0; i < COUNT_OF(fills); i++) {
        size_t before = mem_used();
        fill_with_survivors(sim, fills[i].format,
                            fills[i].count / (allocator_checks_blocks ? 10 : 1));
        size_t grown = mem_used() - before;
        sim_advance_to(sim, sim_now(sim) + 1000);
        if (allocator_checks_blocks) {
            expect_reply(sim, "MEMORY PURGE", "+OK");
            sim_advance_to(sim, sim_now(sim) + 1);
        }
        assert_in_range(mem_used() - before, grown / 20, grown / 4);
        assert_in_range(spare_bytes(), 0, LITTLE + mem_heap()->used / 32);
        assert_true(engine_wake_time(sim->engine) > (uint64_t)FAR_MS * US_PER_MS);
    }
}

static void the_holes_of_growth_close_without_a_visit_to_each_key(void **state)
{
    struct sim *sim = *state;
    const struct defrag *defrag = &sim->engine->defrag;
    if (allocator_checks_blocks)
        skip();
    for (size_t i = 0; i < 260000; i++)
        sim_run(sim, "SET k%zu v PX %zu", i, FAR_MS + i * 7919 % 3600000);
    size_t spare = spare_bytes();
    sim_advance_to(sim, sim_now(sim) + 100);
    assert_true(spare > 2 * LITTLE);
    assert_in_range(spare_bytes(), 0, LITTLE);
    assert_true(defrag->passes && defrag->compaction.is_shallow);
}

static void nothing_moves_beside_a_child_or_when_turned_off(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "CONFIG SET activedefrag no", "+OK");
    fill_with_survivors(sim, "SET k%zu-%zu v PXAT %zu", 30000);
    sim_advance_to(sim, sim_now(sim) + 5000);
    assert_int_equal(sim->engine->defrag.passes, 0);

    mem_heap()->sharers++;
    expect_reply(sim, "MEMORY PURGE", "+OK");
    sim_advance_to(sim, sim_now(sim) + 5000);
    assert_int_equal(sim->engine->defrag.passes, 0);

    mem_heap()->sharers--;
    sim_advance_to(sim, sim_now(sim) + 1);
    assert_int_equal(sim->engine->defrag.passes, 1);
    assert_in_range(spare_bytes(), 0, LITTLE);
}

static void a_pass_leaves_clients_their_turns(void **state)
{
    struct sim *sim = *state;
    fill_with_survivors(sim, "HSETEX h PXAT %3$zu FIELDS 1 %2$zu %1$zu", 30000);
    expect_reply(sim, "MEMORY PURGE", "+OK");
    sim->us_a_reading = 10;
    size_t turns = 0;
    for (; !sim->engine->defrag.passes; turns++) {
        uint64_t start_us = sim->now_us;
        sim_send(sim->client, "PING");
        engine_turn(sim->engine);
        expect_output(sim, sim->client, "+PONG");
        assert_in_range(sim->now_us - start_us, 0, 2 * SLICE_US);
    }
    assert_true(turns > 10);
}

static void a_pass_with_little_to_gain_takes_little_of_a_busy_server(void **state)
{
    struct sim *sim = *state;
    for (size_t i = 0; i < 30000; i++)
        sim_run(sim, "SET k%zu v", i);
    expect_reply(sim, "MEMORY PURGE", "+OK");
    sim->us_a_reading = 10;
    size_t turns = 0, slices = 0;
    for (; !sim->engine->defrag.passes; turns++) {
        uint64_t steps = sim->engine->defrag.steps;
        sim_send(sim->client, "PING");
        engine_turn(sim->engine);
        slices += sim->engine->defrag.steps != steps;
    }
    assert_in_range(slices, 2, turns / 10);
}

static void a_huge_string_is_freed_in_steps_however_it_ends(void **state)
{
    struct sim *sim = *state;
    static const char *const endings[] = {"DEL k", "SET k v", "PEXPIREAT k 1", "FLUSHALL"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        sim_run(sim, "SETRANGE k %d v", GRAVEYARD_HUGE_VALUE + 1);
        size_t before = mem_used(), steps = 0;
        sim_run(sim, "%s", endings[i]);
        while (graveyard_step(&sim->engine->store.graveyard))
            steps++;
        assert_true(steps > 30 && mem_used() + GRAVEYARD_HUGE_VALUE < before);
    }
}

/* A session store: each visit renews a key, or makes it anew with a value of another length. */
static void an_hour_of_sliding_ttls_does_not_grow_memory(void **state)
{
    struct sim *sim = *state;
    enum { SECONDS = 3600, VISITS_A_SECOND = 40, KEYS = 10000 };
    size_t settled = 0;
    for (size_t second = 1; second <= SECONDS; second++) {
        for (size_t i = 0; i < VISITS_A_SECOND; i++) {
            size_t key = chance_below(&sim->chance, KEYS);
            if (!strcmp(sim_run(sim, "EXPIRE k%zu 300", key), ":0"))
                sim_run(sim, "SET k%zu %0*d EX 300", key, (int)chance_below(&sim->chance, 300), 0);
        }
        sim_advance_to(sim, SIM_START_MS + second * 1000);
        size_t held = mem_used() + spare_bytes();
        if (second == SECONDS / 4)
            settled = held;
        assert_true(!settled || held < settled + settled / 10);
    }
}

SUITE(defrag, cmocka_unit_test(compaction_changes_no_reply),
      SIM_TEST(memory_comes_back_around_survivors_of_every_kind),
      SIM_TEST(the_holes_of_growth_close_without_a_visit_to_each_key),
      SIM_TEST(nothing_moves_beside_a_child_or_when_turned_off),
      SIM_TEST(a_pass_leaves_clients_their_turns),
      SIM_TEST(a_pass_with_little_to_gain_takes_little_of_a_busy_server),
      SIM_TEST(a_huge_string_is_freed_in_steps_however_it_ends),
      SIM_TEST(an_hour_of_sliding_ttls_does_not_grow_memory))
