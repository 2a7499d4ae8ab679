/* Pauses, reply modes and the other ways to steer a connection. */
#include "sim.h"

#include "engine/turn.h"

static void a_pause_hides_what_falls_due_and_removes_it_at_the_end(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET k v PX 10\nHSETEX gone PX 20 FIELDS 1 f v");
    sim_run(sim, "HSET h lasting v\nHSETEX h PX 30 FIELDS 1 f v");
    sim_listen(sim, "A");
    expect_reply(sim, "CLIENT PAUSE 100 WRITE", "+OK");
    assert_int_equal(engine_wake_time(sim->engine), 1101 * US_PER_MS);
    sim_advance_to(sim, 1100);
    expect_reply(sim, "GET k\nEXISTS k gone\nHLEN h\nDBSIZE", "nil :0 :1 :1");
    expect_reply(sim, "KEYS *\nRANDOMKEY\nMEMORY USAGE gone", "[\"h\"] \"h\" nil");
    expect_within(sim_run(sim, "INFO keyspace"), "db0:keys=1,expires=0,avg_ttl=0,subexpiry=0");
    expect_events(sim, "");
    sim_advance_to(sim, 1101);
    expect_events(sim, "expired k, hexpired gone, del gone, hexpired h");
}

static void counts_are_exact_over_a_large_hidden_backlog(void **state)
{
    struct sim *sim = *state;
    for (int i = 0; i < 1500; i++)
        sim_run(sim, "HSETEX h%d PX 10 FIELDS 1 f v\nZADDEX z PX 10 MEMBERS 1 %d m%d", i, i, i);
    sim_run(sim, "ZADD z 9999 last\nCLIENT PAUSE 100 WRITE");
    sim_advance_to(sim, 1050);
    sim_run(sim, "MULTI\nDBSIZE\nRANDOMKEY\nZCARD z\nZRANK z last\nZRANGE z 0 0");
    expect_reply(sim, "EXEC", "[:1 \"z\" :1 :0 [\"last\"]]");
    expect_within(sim_run(sim, "INFO"), "expired_subkeys:0\r");
    sim_run(sim, "CLIENT UNPAUSE");
    sim_advance_to(sim, 1050);
    expect_within(sim_run(sim, "INFO"), "expired_subkeys:3000\r");
}

static void writes_wait_out_a_pause_in_order(void **state)
{
    struct sim *sim = *state;
    struct client *writer = sim_connect(sim), *publisher = sim_connect(sim);
    struct client *queuer = sim_connect(sim);
    sim_run_as(sim, queuer, "MULTI\nINCR other");
    sim_run(sim, "CLIENT PAUSE 100 WRITE");
    expect_reply_as(sim, writer, "GET n\nINCR n\nGET n", "nil");
    expect_reply_as(sim, publisher, "PUBLISH news x", "");
    expect_reply_as(sim, queuer, "EXEC", "");
    expect_within(sim_run(sim, "INFO clients"), "blocked_clients:3\r");
    expect_within(sim_run(sim, "CLIENT LIST ID 2"), " flags=b ");
    expect_reply(sim, "CLIENT UNBLOCK 2\nCLIENT UNPAUSE", ":0 +OK");
    expect_output(sim, writer, ":1 \"1\"");
    expect_output(sim, publisher, ":0");
    expect_output(sim, queuer, "[:1]");
}

static void only_a_read_only_script_runs_in_a_pause(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET k v PX 10\nCLIENT PAUSE 100 WRITE");
    sim_advance_to(sim, 1050);
    expect_reply(sim, "EVAL_RO \"return redis.call('EXISTS', 'k')\" 0\nEVAL \"return 7\" 0", ":0");
    sim_advance_to(sim, 1101);
    expect_output(sim, sim->client, ":7");
}

static void a_second_pause_neither_shortens_nor_narrows_the_first(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "MULTI\nCLIENT PAUSE 100\nCLIENT PAUSE 10 WRITE\nSET k v");
    expect_reply(sim, "EXEC\nGET k", "[+OK +OK +OK]");
    sim_advance_to(sim, 1100);
    expect_output(sim, sim->client, "");
    sim_advance_to(sim, 1101);
    expect_output(sim, sim->client, "\"v\"");
}

static void a_paused_write_is_dropped_if_its_client_hangs_up(void **state)
{
    struct sim *sim = *state;
    struct client *impatient = sim_connect(sim);
    sim_run(sim, "CLIENT PAUSE 100 WRITE");
    sim_run_as(sim, impatient, "SET k v");
    client_end_input(impatient);
    assert_int_equal(impatient->state, CLIENT_CLOSING);
    sim_advance_to(sim, 1200);
    expect_reply(sim, "GET k", "nil");
}

static void unblocking_ends_a_wait_either_way(void **state)
{
    struct sim *sim = *state;
    struct client *worker = sim_connect(sim);
    sim_run_as(sim, worker, "BLPOP q 5\nBLPOP q 0\nPING");
    expect_reply(sim, "CLIENT UNBLOCK 2", ":1");
    expect_output(sim, worker, "nil");
    expect_reply(sim, "CLIENT UNBLOCK 2 ERROR\nCLIENT UNBLOCK 1", ":1 :0");
    expect_output(sim, worker, "-UNBLOCKED client unblocked via CLIENT UNBLOCK +PONG");
    assert_int_equal(engine_wake_time(sim->engine), WAKE_NEVER);
}

static void a_skipped_reply_stays_skipped_when_it_comes_late(void **state)
{
    struct sim *sim = *state;
    struct client *worker = sim_connect(sim);
    sim_run_as(sim, worker, "CLIENT REPLY SKIP\nBLPOP q 0\nPING");
    sim_run(sim, "RPUSH q job");
    expect_output(sim, worker, "+PONG");
    sim_run_as(sim, worker, "CLIENT REPLY SKIP\nBLPOP q 1\nPING");
    sim_advance_to(sim, 3000);
    expect_output(sim, worker, "+PONG");
    sim_run(sim, "CLIENT PAUSE 10 WRITE");
    sim_run_as(sim, worker, "CLIENT REPLY SKIP\nINCR n\nGET n");
    sim_advance_to(sim, 4000);
    expect_output(sim, worker, "\"1\"");
}

static void reply_modes_never_leave_holes_in_a_reply(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "MULTI\nCLIENT REPLY OFF\nPING\nCLIENT REPLY ON");
    expect_reply(sim, "EXEC", "[+OK +PONG +OK]");
    sim_run(sim, "MULTI\nPING\nCLIENT REPLY OFF");
    expect_reply(sim, "EXEC\nPING\nCLIENT REPLY ON", "+OK");
}

static void messages_arrive_while_replies_are_off(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "HELLO 3\nCLIENT REPLY OFF");
    expect_reply(sim, "SUBSCRIBE c\nPUBLISH c x",
                 ">[\"subscribe\" \"c\" :1] >[\"message\" \"c\" \"x\"]");
}

static void only_a_use_resets_the_idle_time(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET k v");
    sim_advance_to(sim, 8000);
    sim_run(sim, "EXISTS k\nTTL k\nTYPE k\nMEMORY USAGE k\nCLIENT NO-TOUCH ON\nGET k");
    expect_reply(sim, "OBJECT IDLETIME k\nTOUCH k\nOBJECT IDLETIME k", ":7 :1 :0");
    sim_advance_to(sim, 9000);
    expect_reply(sim, "CLIENT NO-TOUCH OFF\nGET k\nOBJECT IDLETIME k", "+OK \"v\" :0");
    sim_set_clock(sim, 2000);
    expect_reply(sim, "OBJECT IDLETIME k", ":0");
}

static void expect_counts(struct sim *sim, int waiting, int subscribers, int watchers)
{
    struct buffer counts = {0};
    buffer_printf(&counts, "%d %d %d", waiting, subscribers, watchers);
    const char *info = sim_run(sim, "INFO clients");
    const char *const names[] = {"blocked_clients:", "pubsub_clients:", "watching_clients:"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_int_equal(strstr(info, names[i])[strlen(names[i])], counts.data[2 * i]);
    buffer_free(&counts);
}

static void info_counts_each_client_once_and_forgets_it(void **state)
{
    static const char *const requests[] = {"WATCH a b a\nBLPOP q r 0",
                                           "SUBSCRIBE a b\nPSUBSCRIBE c",
                                           "WAIT 1 0",
                                           "SSUBSCRIBE a\nSUNSUBSCRIBE",
                                           "WATCH a\nMULTI\nEXEC",
                                           "CLIENT PAUSE 900 WRITE\nSET k v"};
    struct sim *sim = *state;
    struct client *clients[COUNT_OF(requests)];
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        sim_send(clients[i] = sim_connect(sim), "%s", requests[i]);
        sim_serve(sim);
    }
    expect_counts(sim, 3, 1, 1);
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        client_free(clients[i]);
    expect_counts(sim, 0, 0, 0);
}

SUITE(clients, SIM_TEST(info_counts_each_client_once_and_forgets_it),
      SIM_TEST(a_pause_hides_what_falls_due_and_removes_it_at_the_end),
      SIM_TEST(counts_are_exact_over_a_large_hidden_backlog),
      SIM_TEST(writes_wait_out_a_pause_in_order), SIM_TEST(only_a_read_only_script_runs_in_a_pause),
      SIM_TEST(a_second_pause_neither_shortens_nor_narrows_the_first),
      SIM_TEST(a_paused_write_is_dropped_if_its_client_hangs_up),
      SIM_TEST(unblocking_ends_a_wait_either_way),
      SIM_TEST(a_skipped_reply_stays_skipped_when_it_comes_late),
      SIM_TEST(reply_modes_never_leave_holes_in_a_reply),
      SIM_TEST(messages_arrive_while_replies_are_off), SIM_TEST(only_a_use_resets_the_idle_time))
