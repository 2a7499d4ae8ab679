/* Clients that wait for a key: who is served, in what order, and when a wait ends otherwise. */
#include "sim.h"

#include "base/memory.h"
#include "engine/turn.h"

#include <stdlib.h>

enum { CROWD = 10000 };

static struct client *waiting(struct sim *sim, const char *request)
{
    struct client *client = sim_connect(sim);
    size_t count = sim->engine->blocking.client_count;
    expect_reply_as(sim, client, request, "");
    assert_int_equal(sim->engine->blocking.client_count, count + 1);
    return client;
}

static void expect_nobody_waits(const struct sim *sim)
{
    const struct blocking *blocking = &sim->engine->blocking;
    assert_int_equal(blocking->client_count, 0);
    assert_int_equal(blocking->keys.by_name.count, 0);
    assert_int_equal(blocking->teams.by_name.count, 0);
    assert_int_equal(ebSize(blocking->timers), 0);
}

static void first_come_is_first_served(void **state)
{
    struct sim *sim = *state;
    struct client *first = waiting(sim, "BLPOP q 0"), *second = waiting(sim, "BRPOP other q 5"),
                  *third = waiting(sim, "BLMPOP 0 1 q LEFT COUNT 9"),
                  *fourth = waiting(sim, "BLPOP q q 0");
    expect_reply(sim, "RPUSH q a b c d", ":4");
    expect_output(sim, first, "[\"q\" \"a\"]");
    expect_output(sim, second, "[\"q\" \"d\"]");
    expect_output(sim, third, "[\"q\" [\"b\" \"c\"]]");
    expect_output(sim, fourth, "");
    expect_reply_as(sim, first, "BLPOP q 0", "");
    expect_reply(sim, "RPUSH q e\nRPUSH q f\nEXISTS q", ":1 :1 :0");
    expect_output(sim, fourth, "[\"q\" \"e\"]");
    expect_output(sim, first, "[\"q\" \"f\"]");
    expect_nobody_waits(sim);
}

static void a_waiter_is_served_before_any_other_command(void **state)
{
    struct sim *sim = *state;
    struct client *waiter = waiting(sim, "BLPOP q 0"), *thief = sim_connect(sim);
    sim_listen(sim, "A");
    sim_send(sim->client, "RPUSH q job\nLPOP q");
    sim_send(thief, "LPOP q");
    sim_serve(sim);
    expect_output(sim, sim->client, ":1 nil");
    expect_output(sim, thief, "nil");
    expect_output(sim, waiter, "[\"q\" \"job\"]");
    expect_events(sim, "rpush q, lpop q, del q");
}

static void moves_run_down_a_chain(void **state)
{
    struct sim *sim = *state;
    struct client *last = waiting(sim, "BLPOP q1000 0");
    for (int i = 1000; i > 0; i--)
        assert_string_equal(sim_run_as(sim, sim_connect(sim), "BRPOPLPUSH q%d q%d 0", i - 1, i),
                            "");
    expect_reply(sim, "RPUSH q0 job\nDBSIZE", ":1 :0");
    expect_output(sim, last, "[\"q1000\" \"job\"]");

    struct client *there = waiting(sim, "BLMOVE a b LEFT LEFT 0"),
                  *back = waiting(sim, "BLMOVE b a LEFT LEFT 0"),
                  *round = waiting(sim, "BLMOVE a a LEFT RIGHT 0");
    expect_reply(sim, "RPUSH a job\nLRANGE a 0 -1\nEXISTS b", ":1 [\"job\"] :0");
    expect_output(sim, there, "\"job\"");
    expect_output(sim, back, "\"job\"");
    expect_output(sim, round, "\"job\"");
    expect_nobody_waits(sim);
}

static void a_client_that_waits_for_several_keys_is_served_once(void **state)
{
    struct sim *sim = *state;
    struct client *both = waiting(sim, "BLPOP a b 0"), *one = waiting(sim, "BLPOP b 0");
    sim_run(sim, "MULTI\nRPUSH a 1\nRPUSH b 2\nEXEC");
    expect_output(sim, both, "[\"a\" \"1\"]");
    expect_output(sim, one, "[\"b\" \"2\"]");
    expect_nobody_waits(sim);
}

static void a_timeout_is_never_early(void **state)
{
    struct sim *sim = *state;
    static const struct {
        const char *request;
        uint64_t us;
    } waits[] = {{"BLPOP q 0.0001", 100},
                 {"BLMOVE q r LEFT LEFT 0.0105", 10500},
                 {"BLMPOP 2 1 q LEFT", 2000000},
                 {"XREAD BLOCK 7 STREAMS s $", 7000}};
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        uint64_t start_us = sim->now_us += 999;
        struct client *client = waiting(sim, waits[i].request);
        uint64_t wake_us = engine_wake_time(sim->engine);
        assert_in_range(wake_us - start_us, waits[i].us, waits[i].us + 1000);
        sim->now_us = wake_us - 1;
        engine_turn(sim->engine);
        expect_output(sim, client, "");
        sim_advance_to(sim, wake_us / US_PER_MS);
        expect_output(sim, client, "nil");
    }
    waiting(sim, "BLPOP q 0");
    waiting(sim, "BLPOP q 9000000000000000");
    assert_int_equal(engine_wake_time(sim->engine), WAKE_NEVER);
}

static void a_fruitless_wake_keeps_the_place_and_the_deadline(void **state)
{
    struct sim *sim = *state;
    struct client *first = waiting(sim, "XREAD BLOCK 100 STREAMS s 5");
    sim_advance_to(sim, 1090);
    sim_run(sim, "XADD s 1 f v");
    sim_advance_to(sim, 1100);
    expect_output(sim, first, "");
    sim_advance_to(sim, 1101);
    expect_output(sim, first, "nil");

    sim_run(sim, "XGROUP CREATE s g $");
    first = waiting(sim, "XREADGROUP GROUP g a BLOCK 0 STREAMS s >");
    struct client *second = waiting(sim, "XREADGROUP GROUP g b BLOCK 0 STREAMS s >");
    sim_run(sim, "XDEL s 1\nXADD s 2 f v");
    expect_output(sim, first, "[[\"s\" [[\"2-0\" [\"f\" \"v\"]]]]]");
    expect_output(sim, second, "");
}

static void whoever_has_gone_gets_no_job(void **state)
{
    struct sim *sim = *state;
    struct client *freed = waiting(sim, "BLPOP q 1"), *half_closed = waiting(sim, "BLPOP q 0"),
                  *killed = waiting(sim, "BLPOP q 0"), *hasty = sim_connect(sim);
    sim_send(hasty, "BLPOP q 0\nSET late v");
    client_end_input(hasty);
    sim_serve(sim);
    struct client *alive = waiting(sim, "BLPOP q 0");
    client_free(freed);
    client_end_input(half_closed);
    assert_string_equal(sim_run(sim, "CLIENT KILL ID %d", (int)killed->id), ":1");

    expect_reply(sim, "RPUSH q a b\nLRANGE q 0 -1\nEXISTS late", ":2 [\"b\"] :0");
    expect_output(sim, alive, "[\"q\" \"a\"]");
    struct client *gone[] = {half_closed, killed, hasty, NULL};
    for (size_t i = 0; gone[i]; i++) {
        assert_int_not_equal(gone[i]->state, CLIENT_OPEN);
        expect_output(sim, gone[i], "");
        client_free(gone[i]);
    }
    expect_nobody_waits(sim);
}

static void only_the_awaited_type_wakes_a_client(void **state)
{
    struct sim *sim = *state;
    struct client *list = waiting(sim, "BLPOP k 0"), *zset = waiting(sim, "BZPOPMIN k 0"),
                  *stream = waiting(sim, "XREAD BLOCK 0 STREAMS k $");
    sim_run(sim, "SET k v\nDEL k\nZADD k 1 m");
    expect_output(sim, zset, "[\"k\" \"m\" \"1\"]");
    sim_run(sim, "XADD k 1 f v");
    expect_output(sim, stream, "[[\"k\" [[\"1-0\" [\"f\" \"v\"]]]]]");
    expect_output(sim, list, "");
    sim_run(sim, "DEL k\nRPUSH k a");
    expect_output(sim, list, "[\"k\" \"a\"]");
}

static void a_destination_of_the_wrong_type_loses_no_job(void **state)
{
    struct sim *sim = *state;
    struct client *mover = waiting(sim, "BLMOVE q done LEFT LEFT 0"),
                  *popper = waiting(sim, "BLPOP q 0");
    sim_run(sim, "SET done v\nRPUSH q job");
    expect_within(sim_read(sim, mover), "-WRONGTYPE");
    expect_output(sim, popper, "[\"q\" \"job\"]");
}

static void a_list_that_arrives_whole_wakes_a_client(void **state)
{
    struct sim *sim = *state;
    static const char *const arrivals[] = {"RPUSH new job\nRENAME new q",
                                           "SET q v\nRPUSH new job\nRENAME new q",
                                           "RPUSH new job\nCOPY new q",
                                           "RPUSH new job\nLMOVE new q LEFT LEFT",
                                           "SELECT 1\nRPUSH q job\nMOVE q 0",
                                           "SELECT 1\nRPUSH q job\nCOPY q q DB 0",
                                           "SELECT 1\nRPUSH q job\nSWAPDB 0 1",
                                           "SELECT 1\nRPUSH q job\nSWAPDB 1 0",
                                           "FLUSHALL\nFLUSHDB\nSWAPDB 0 1\nRPUSH q job"};
    for (size_t i = 0; i < COUNT_OF(arrivals); i++) {
        struct client *client = waiting(sim, "BLPOP q 0");
        sim_run(sim, "SELECT 2\nRPUSH q elsewhere\nSELECT 0");
        expect_output(sim, client, "");
        sim_run(sim, "%s\nFLUSHALL", arrivals[i]);
        expect_output(sim, client, "[\"q\" \"job\"]");
    }
}

static void a_dead_list_serves_nobody(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SELECT 1\nRPUSH q stale\nPEXPIRE q 10");
    struct client *client = waiting(sim, "BLPOP q 0");
    sim_set_clock(sim, 1011);
    sim_run(sim, "SWAPDB 0 1\nSELECT 0");
    expect_output(sim, client, "");
    expect_reply(sim, "RPUSH q fresh", ":1");
    expect_output(sim, client, "[\"q\" \"fresh\"]");
}

static void a_consumer_hears_that_its_group_is_gone(void **state)
{
    struct sim *sim = *state;
    static const char *const endings[][2] = {{"DEL s", "-NOGROUP"},
                                             {"RENAME s t", "-NOGROUP"},
                                             {"MOVE s 1", "-NOGROUP"},
                                             {"FLUSHALL", "-NOGROUP"},
                                             {"SWAPDB 0 1", "-NOGROUP"},
                                             {"XGROUP DESTROY s g", "-NOGROUP"},
                                             {"PEXPIRE s 1", "-NOGROUP"},
                                             {"SET s v", "-WRONGTYPE"},
                                             {"RPUSH l a\nRENAME l s", "-WRONGTYPE"}};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        sim_run(sim, "FLUSHALL\nXGROUP CREATE s g $ MKSTREAM");
        struct client *reader = waiting(sim, "XREAD BLOCK 0 STREAMS s $"),
                      *consumer = waiting(sim, "XREADGROUP GROUP g c BLOCK 0 STREAMS s >");
        sim_run(sim, "%s", endings[i][0]);
        sim_advance_to(sim, sim_now(sim) + 2);
        expect_within(sim_read(sim, consumer), endings[i][1]);
        expect_output(sim, reader, "");
        client_free(reader);
        expect_nobody_waits(sim);
    }
}

static void every_reader_and_one_consumer_a_group_get_an_entry(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "XADD s 1 f old\nXGROUP CREATE s g $\nXGROUP CREATE s h $");
    struct client *served[] = {waiting(sim, "XREAD BLOCK 0 STREAMS s $"),
                               waiting(sim, "XREAD BLOCK 0 STREAMS absent s + $"),
                               waiting(sim, "XREADGROUP GROUP g a BLOCK 0 STREAMS s >"),
                               waiting(sim, "XREADGROUP GROUP h a BLOCK 0 STREAMS s >"), NULL};
    struct client *idle = waiting(sim, "XREADGROUP GROUP g b COUNT 1 BLOCK 0 STREAMS s >");
    sim_run(sim, "XADD s 2 f new");
    for (size_t i = 0; served[i]; i++)
        expect_output(sim, served[i], "[[\"s\" [[\"2-0\" [\"f\" \"new\"]]]]]");

    /* An acknowledgement does not even run its command again, which would count as being seen. */
    sim_advance_to(sim, 1500);
    expect_within(sim_run(sim, "XACK s g 2\nXINFO CONSUMERS s g"),
                  "\"b\" \"pending\" :0 \"idle\" :500");
    sim_run(sim, "XGROUP SETID s g 0");
    expect_output(sim, idle, "[[\"s\" [[\"1-0\" [\"f\" \"old\"]]]]]");
}

static void an_entry_runs_two_consumers_of_each_group_however_many_wait(void **state)
{
    enum { WORKERS = 300 };
    static const char *const requests[] = {"XREADGROUP GROUP g c BLOCK 0 STREAMS s >",
                                           "XREADGROUP GROUP h c BLOCK 0 STREAMS t s t > > >",
                                           "XREADGROUP GROUP \"\" c BLOCK 0 STREAMS s >"};
    const size_t groups = COUNT_OF(requests);
    struct sim *sim = *state;
    sim_run(sim, "XGROUP CREATE s g $ MKSTREAM\nXGROUP CREATE s h $\nXGROUP CREATE s \"\" $\n"
                 "XGROUP CREATE t h $ MKSTREAM");
    struct client *workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        workers[i] = waiting(sim, requests[i % groups]);
    for (size_t i = 0; i < 2 * (size_t)WORKERS; i += groups) {
        uint64_t hits = sim->engine->store.stats.hits;
        sim_run(sim, "XADD s * f v");
        assert_in_range(sim->engine->store.stats.hits - hits, 1, 2 * (1 + 3 + 1));
        for (size_t k = 0; k < groups; k++) {
            struct client *worker = workers[(i + k) % WORKERS];
            expect_within(sim_read(sim, worker), "[\"f\" \"v\"]");
            expect_reply_as(sim, worker, requests[k], "");
        }
    }
    sim_run(sim, "XGROUP DESTROY s h");
    assert_int_equal(sim->engine->blocking.client_count, WORKERS - WORKERS / groups);
    sim_run(sim, "DEL s");
    expect_nobody_waits(sim);
}

static void a_claimer_behind_idle_consumers_hears_of_a_delivery(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "XGROUP CREATE s g $ MKSTREAM");
    for (int i = 0; i < 3; i++)
        waiting(sim, "XREADGROUP GROUP g c BLOCK 0 STREAMS s >");
    struct client *heir = waiting(sim, "XREADGROUP GROUP g heir BLOCK 0 CLAIM 100 STREAMS s >");
    sim_run(sim, "XADD s 1 f v");
    sim_advance_to(sim, sim_now(sim) + 100);
    expect_within(sim_read(sim, heir), " :100 :1]");
}

static void a_claimer_wakes_when_an_entry_has_been_idle_long_enough(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "XGROUP CREATE s g $ MKSTREAM");
    waiting(sim, "XREADGROUP GROUP g doomed BLOCK 0 STREAMS s >");
    struct client *heir = waiting(sim, "XREADGROUP GROUP g heir BLOCK 900 CLAIM 100 STREAMS s >");
    sim_advance_to(sim, 1050);
    sim_run(sim, "XADD s 1 f v");
    sim_advance_to(sim, 1149);
    expect_output(sim, heir, "");
    sim_advance_to(sim, 1150);
    expect_output(sim, heir, "[[\"s\" [[\"1-0\" [\"f\" \"v\"] :100 :1]]]]");

    /* A claim is a write, so it waits out a pause. */
    heir = waiting(sim, "XREADGROUP GROUP g next BLOCK 900 CLAIM 100 STREAMS s >");
    sim_run(sim, "CLIENT PAUSE 300 WRITE");
    sim_advance_to(sim, 1450);
    expect_output(sim, heir, "");
    sim_advance_to(sim, 1470);
    expect_within(sim_read(sim, heir), " :2]]]]");

    heir = waiting(sim, "XREADGROUP GROUP g last BLOCK 900 CLAIM 100 STREAMS s >");
    sim_run(sim, "XACK s g 1");
    sim_advance_to(sim, 2370);
    expect_output(sim, heir, "");
    sim_advance_to(sim, 2371);
    expect_output(sim, heir, "nil");
}

static void a_transaction_neither_waits_nor_is_interrupted(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "MULTI\nBLPOP q 0\nBLMOVE q r LEFT LEFT 0\nXREAD BLOCK 0 STREAMS s $");
    expect_reply(sim, "EXEC", "[nil nil nil]");
    struct client *client = waiting(sim, "BLPOP q 0");
    sim_run(sim, "MULTI\nRPUSH q fleeting\nLPOP q");
    expect_reply(sim, "EXEC", "[:1 \"fleeting\"]");
    expect_output(sim, client, "");
    sim_run(sim, "MULTI\nLPUSH q a\nLPUSH q b\nLLEN q");
    expect_reply(sim, "EXEC", "[:1 :2 :2]");
    expect_output(sim, client, "[\"q\" \"b\"]");
}

static void a_served_move_spoils_a_watch(void **state)
{
    struct sim *sim = *state;
    waiting(sim, "BLMOVE q done LEFT LEFT 0");
    expect_reply(sim, "WATCH done\nRPUSH q job\nMULTI\nEXEC", "+OK :1 +OK nil");
}

static void commands_behind_a_blocked_one_wait_their_turn(void **state)
{
    struct sim *sim = *state;
    struct client *client = waiting(sim, "BLPOP q 0\nINCR n\nBLPOP q 1\nINCR n");
    expect_reply_as(sim, client, "ECHO later", "");
    expect_reply(sim, "GET n\nRPUSH q job", "nil :1");
    expect_output(sim, client, "[\"q\" \"job\"] :1");
    sim_advance_to(sim, 2001);
    expect_output(sim, client, "nil :2 \"later\"");
}

static void a_skipped_reply_stays_skipped(void **state)
{
    struct sim *sim = *state;
    struct client *client = waiting(sim, "CLIENT REPLY SKIP\nBLPOP q 0\nPING");
    expect_reply(sim, "RPUSH q job\nEXISTS q", ":1 :0");
    expect_output(sim, client, "+PONG");
    client = waiting(sim, "CLIENT REPLY SKIP\nBLPOP q 1\nPING");
    sim_advance_to(sim, 2001);
    expect_output(sim, client, "+PONG");
}

static void a_crowd_is_served_and_timed_out_in_order(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "CONFIG SET maxclients %d", 2 * CROWD);
    struct client **clients = mem_alloc(CROWD * sizeof(struct client *));
    for (int i = 0; i < CROWD; i++) {
        clients[i] = sim_connect(sim);
        sim_send(clients[i], "BLPOP own%d q 1", i);
    }
    sim_serve(sim);
    for (int i = 0; i < CROWD / 2; i++) {
        expect_reply(sim, "RPUSH q job", ":1");
        expect_output(sim, clients[i], "[\"q\" \"job\"]");
    }
    sim_advance_to(sim, 2001);
    for (int i = CROWD / 2; i < CROWD; i++)
        expect_output(sim, clients[i], "nil");
    expect_nobody_waits(sim);
    mem_free(clients);
}

enum { WORKERS = 12, QUEUES = 4 };

struct worker {
    struct client *client;
    size_t queues[2];
};

/* Nobody waits beside a job, and each job is either taken once or still in a queue. */
static size_t count_queued(struct sim *sim, const struct worker *workers)
{
    size_t queued = 0;
    for (size_t queue = 0; queue < QUEUES; queue++) {
        size_t length = strtoul(sim_run(sim, "LLEN q%zu", queue) + 1, NULL, 10);
        for (size_t i = 0; i < WORKERS && length; i++)
            assert_false(workers[i].client->holds & HELD_BLOCKED &&
                         (workers[i].queues[0] == queue || workers[i].queues[1] == queue));
        queued += length;
    }
    return queued;
}

static void random_traffic_loses_no_job_and_strands_nobody(void **state)
{
    struct sim *sim = *state;
    struct worker workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++)
        workers[i].client = sim_connect(sim);
    size_t pushed = 0, taken = 0;
    for (size_t step = 0; step < 6000; step++) {
        struct worker *worker = &workers[chance_below(&sim->chance, WORKERS)];
        size_t kind = chance_below(&sim->chance, 12), a = chance_below(&sim->chance, QUEUES),
               b = chance_below(&sim->chance, QUEUES);
        if (kind == 0) {
            sim_run(sim, "MULTI\nRPUSH q%zu job\nLPUSH q%zu job\nEXEC", a, b);
            pushed += 2;
        } else if (kind == 1) {
            sim_run(sim, "RENAMENX q%zu q%zu", a, b);
        } else if (kind == 2) {
            client_free(worker->client);
            worker->client = sim_connect(sim);
        } else if (kind == 3) {
            sim_advance_to(sim, sim_now(sim) + 1);
        } else if (!worker->client->holds) {
            bool moves = kind < 7;
            *worker = (struct worker){worker->client, {a, moves ? a : b}};
            sim_send(worker->client, "%s q%zu q%zu 0.00%zu", moves ? "BRPOPLPUSH" : "BLPOP", a, b,
                     kind % 3);
            sim_serve(sim);
        }
        for (size_t i = 0; i < WORKERS; i++)
            taken += sim_read(sim, workers[i].client)[0] == '[';
        assert_int_equal(taken + count_queued(sim, workers), pushed);
    }
}

static void what_dies_during_a_slow_transaction_serves_nobody(void **state)
{
    struct sim *sim = *state;
    struct client *of_list = waiting(sim, "BLPOP q 0"), *of_zset = waiting(sim, "BZPOPMIN z 0");
    sim_run(sim, "MULTI\nRPUSH q a\nPEXPIRE q 1\nZADDEX z PX 1 MEMBERS 1 1 dead\nZADD z 2 live");
    sim->us_a_reading = 5000;
    expect_reply(sim, "EXEC", "[:1 :1 :1 :1]");
    expect_output(sim, of_list, "");
    expect_output(sim, of_zset, "[\"z\" \"live\" \"2\"]");
}

static void a_deleted_consumer_comes_back_only_for_an_entry(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "XGROUP CREATE s g $ MKSTREAM");
    struct client *consumer = waiting(sim, "XREADGROUP GROUP g c BLOCK 0 STREAMS s >");
    expect_reply(sim, "XGROUP DELCONSUMER s g c\nXINFO CONSUMERS s g", ":0 []");
    sim_run(sim, "XADD s 1 f v");
    expect_within(sim_read(sim, consumer), "\"1-0\"");
}

SUITE(blocking, SIM_TEST(what_dies_during_a_slow_transaction_serves_nobody),
      SIM_TEST(a_deleted_consumer_comes_back_only_for_an_entry),
      SIM_TEST(first_come_is_first_served), SIM_TEST(a_waiter_is_served_before_any_other_command),
      SIM_TEST(moves_run_down_a_chain),
      SIM_TEST(a_client_that_waits_for_several_keys_is_served_once),
      SIM_TEST(a_timeout_is_never_early),
      SIM_TEST(a_fruitless_wake_keeps_the_place_and_the_deadline),
      SIM_TEST(whoever_has_gone_gets_no_job), SIM_TEST(only_the_awaited_type_wakes_a_client),
      SIM_TEST(a_destination_of_the_wrong_type_loses_no_job),
      SIM_TEST(a_list_that_arrives_whole_wakes_a_client), SIM_TEST(a_dead_list_serves_nobody),
      SIM_TEST(a_consumer_hears_that_its_group_is_gone),
      SIM_TEST(every_reader_and_one_consumer_a_group_get_an_entry),
      SIM_TEST(an_entry_runs_two_consumers_of_each_group_however_many_wait),
      SIM_TEST(a_claimer_behind_idle_consumers_hears_of_a_delivery),
      SIM_TEST(a_claimer_wakes_when_an_entry_has_been_idle_long_enough),
      SIM_TEST(a_transaction_neither_waits_nor_is_interrupted),
      SIM_TEST(a_served_move_spoils_a_watch),
      SIM_TEST(commands_behind_a_blocked_one_wait_their_turn),
      SIM_TEST(a_skipped_reply_stays_skipped), SIM_TEST(a_crowd_is_served_and_timed_out_in_order),
      SIM_TEST(random_traffic_loses_no_job_and_strands_nobody))
