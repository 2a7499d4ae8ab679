#include "sim.h"

#include "base/memory.h"

static struct client *subscriber(struct sim *sim)
{
    struct client *client = sim_connect(sim);
    sim_run_as(sim, client, "SUBSCRIBE news");
    return client;
}

static void publish_kilobytes(struct sim *sim, int count)
{
    while (count--)
        sim_run(sim, "PUBLISH news %01000d", 0);
}

/* The start of a request that never ends. */
static void send_kilobytes(struct sim *sim, struct client *client, int count)
{
    client_receive(client, BYTES("*1\r\n$500000000\r\n"));
    static const char kilobyte[1024];
    for (; count--; sim_serve(sim))
        client_receive(client, (struct bytes){kilobyte, sizeof kilobyte});
    sim_read(sim, client);
}

static void idle_clients_go_on_time_and_waiting_ones_stay(void **state)
{
    struct sim *sim = *state;
    struct client *idle = sim_connect(sim), *blocked = sim_connect(sim),
                  *listener = subscriber(sim);
    sim_run_as(sim, blocked, "BLPOP jobs 0");
    expect_reply(sim, "CONFIG SET timeout 2", "+OK");
    sim_advance_to(sim, 2500);
    expect_reply(sim, "PING", "+PONG");

    sim_advance_to(sim, 3000);
    assert_int_equal(idle->state, CLIENT_OPEN);
    sim_advance_to(sim, 3001);
    assert_int_equal(idle->state, CLIENT_DROPPED);
    sim_advance_to(sim, 4500);
    assert_int_equal(sim->client->state, CLIENT_OPEN);
    sim_advance_to(sim, 60000);
    assert_int_equal(sim->client->state, CLIENT_DROPPED);
    assert_int_equal(blocked->state, CLIENT_OPEN);
    assert_int_equal(listener->state, CLIENT_OPEN);

    sim_run_as(sim, sim_connect(sim), "RPUSH jobs job");
    sim_read(sim, blocked);
    sim_advance_to(sim, 62000);
    assert_int_equal(blocked->state, CLIENT_OPEN);
    sim_advance_to(sim, 62001);
    assert_int_equal(blocked->state, CLIENT_DROPPED);
}

static void a_handshake_has_a_deadline_without_timeout(void **state)
{
    struct sim *sim = *state;
    struct client *client = sim_connect(sim);
    client->is_shaking_hands = true;
    idle_watch(client);
    sim_advance_to(sim, 31000);
    assert_int_equal(client->state, CLIENT_OPEN);
    sim_advance_to(sim, 31001);
    assert_int_equal(client->state, CLIENT_DROPPED);
    assert_int_equal(sim->client->state, CLIENT_OPEN);
}

static void output_limits_are_set_by_class(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "CONFIG SET client-output-buffer-limit 'REPLICA 1kb 2 3 normal 0 0 0'",
                 "+OK");
    static const char *const bad[] = {"normal 1 2", "master 1 2 3", "pubsub 1 2 3 normal 1 x 3"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        expect_within(sim_run(sim, "CONFIG SET client-output-buffer-limit '%s'", bad[i]),
                      "buffer limit configuration");
    expect_within(sim_run(sim, "CONFIG GET client-output-buffer-limit"),
                  "\"normal 0 0 0 slave 1024 2 3 pubsub 268435456 0 0\"");
}

static void the_soft_limit_counts_only_an_unbroken_stretch(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "CONFIG SET client-output-buffer-limit 'pubsub 100kb 10kb 5'");
    struct client *slow = subscriber(sim), *stuck = subscriber(sim);
    publish_kilobytes(sim, 20);
    sim_advance_to(sim, 6000);
    sim_read(sim, slow);
    publish_kilobytes(sim, 20);
    assert_int_equal(stuck->state, CLIENT_OPEN);
    sim_advance_to(sim, 6001);
    publish_kilobytes(sim, 1);
    assert_int_equal(stuck->state, CLIENT_DROPPED);
    assert_int_equal(slow->state, CLIENT_OPEN);
    publish_kilobytes(sim, 80);
    assert_int_equal(slow->state, CLIENT_DROPPED);
    expect_within(sim_run(sim, "INFO stats"), "client_output_buffer_limit_disconnections:2");
}

static void the_total_drops_the_largest_client(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "CONFIG SET maxmemory 100gb maxmemory-clients 1mb");
    struct client *large = sim_connect(sim), *small = sim_connect(sim), *exempt = sim_connect(sim);
    sim_run_as(sim, exempt, "CLIENT NO-EVICT on");
    send_kilobytes(sim, exempt, 2000);
    send_kilobytes(sim, large, 700);
    assert_int_equal(large->state, CLIENT_OPEN);
    send_kilobytes(sim, small, 400);
    assert_int_equal(large->state, CLIENT_DROPPED);
    assert_int_equal(small->state, CLIENT_OPEN);
    sim_run(sim, "CONFIG SET maxmemory 20mb maxmemory-clients 1%%");
    assert_int_equal(small->state, CLIENT_DROPPED);
    assert_int_equal(exempt->state, CLIENT_OPEN);
    expect_within(sim_run(sim, "INFO stats"), "evicted_clients:2");
}

static void one_message_cannot_pass_the_total_by_its_copies(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "CONFIG SET maxmemory-clients 1mb");
    for (int i = 0; i < 200; i++)
        subscriber(sim);
    size_t before = mem_used();
    sim_run(sim, "PUBLISH news %060000d", 0);
    assert_in_range(mem_used() - before, 0, 2 << 20);
}

static void a_reply_stops_growing_at_the_limit(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "CONFIG SET client-output-buffer-limit 'normal 1mb 0 0'");
    sim_run(sim, "HSET h f %060000d", 0);
    static const char *const requests[] = {
        "HRANDFIELD h -1000 WITHVALUES",
        "EVAL 'local t = {} for i = 1, 60 do t = {t, t} end return t' 0",
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct client *client = sim_connect(sim);
        sim_send(client, "PING\r\n%s", requests[i]);
        sim_serve(sim);
        assert_in_range(client->output.buffer.capacity, 1, 2 << 20);
        expect_within(sim_read(sim, client), "+PONG -ERR The command has run, but its reply is");
        assert_int_equal(client->state, CLIENT_CLOSING);
    }
}

static void every_kind_of_reply_stops_at_the_limit(void **state)
{
    struct sim *sim = *state;
    sim_run(sim,
            "CONFIG SET client-output-buffer-limit 'normal 100kb 0 0' slowlog-log-slower-than 0");
#define RETURNING(value) "EVAL \"local s = string.rep('x', 300000) " value "\" 0"
    static const char *const requests[] = {
        "COMMAND",
        "CONFIG GET *",
        "SLOWLOG GET -1",
        RETURNING("return {ok = s}"),
        RETURNING("return {err = s}"),
        RETURNING("error(s)"),
        RETURNING("return {big_number = s}"),
        RETURNING("return {verbatim_string = {format = 'txt', string = s}}"),
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct client *client = sim_connect(sim);
        sim_run_as(sim, client, "HELLO 3\nMULTI");
        for (size_t repeat = 0; repeat < 150; repeat++)
            sim_run_as(sim, client, "%s", requests[i]);
        sim_send(client, "EXEC");
        sim_serve(sim);
        assert_in_range(client->output.buffer.capacity, 1, 700000);
        expect_within(sim_read(sim, client), "-ERR The command has run, but its reply is");
    }
}

static void a_reply_to_a_script_is_within_its_memory(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "CONFIG SET lua-memory-limit 1mb");
    sim_run(sim, "HSET h f %060000d", 0);
    expect_reply(sim, "EVAL \"return redis.pcall('HRANDFIELD', 'h', -1000, 'WITHVALUES')\" 0",
                 "-ERR The reply is longer than lua-memory-limit allows");
    expect_reply(sim, "EVAL \"return #redis.call('HGET', 'h', 'f')\" 0", ":60000");
}

static void too_many_arguments_are_refused_when_announced(void **state)
{
    expect_reply((struct sim *)*state, "*16777217",
                 "-ERR Protocol error: invalid multibulk length");
}

static void input_grows_in_step_with_what_has_arrived(void **state)
{
    struct sim *sim = *state;
    struct client *client = sim->client;
    enum { VALUE_BYTES = 20 << 20, READ_BYTES = 100000 };
    sim_send(client, "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$%d", VALUE_BYTES);
    for (size_t arrived = 0; arrived < VALUE_BYTES; sim_serve(sim)) {
        size_t size = VALUE_BYTES - arrived < READ_BYTES ? VALUE_BYTES - arrived : READ_BYTES;
        size_t moved = client->input_move.target.len, room = input_make_room(client, size);
        assert_true(client->input_move.target.len <= moved + (256 << 10));
        assert_true(client->input.capacity + client->input_move.target.capacity <=
                    42 * (arrived + READ_BYTES));
        if (!room)
            continue;
        memset(client->input.data + client->input.len, 'v', size);
        input_note_arrival(client, size);
        arrived += size;
    }
    size_t before = mem_used();
    expect_reply(sim, "\r\nSTRLEN k\r\nGETRANGE k -2 -1", "+OK :20971520 \"vv\"");
    assert_in_range(mem_used(), before - (1 << 20), before + (1 << 20));
}

SUITE(limits, SIM_TEST(idle_clients_go_on_time_and_waiting_ones_stay),
      SIM_TEST(a_handshake_has_a_deadline_without_timeout),
      SIM_TEST(output_limits_are_set_by_class),
      SIM_TEST(the_soft_limit_counts_only_an_unbroken_stretch),
      SIM_TEST(the_total_drops_the_largest_client),
      SIM_TEST(one_message_cannot_pass_the_total_by_its_copies),
      SIM_TEST(a_reply_stops_growing_at_the_limit),
      SIM_TEST(every_kind_of_reply_stops_at_the_limit),
      SIM_TEST(a_reply_to_a_script_is_within_its_memory),
      SIM_TEST(too_many_arguments_are_refused_when_announced),
      SIM_TEST(input_grows_in_step_with_what_has_arrived))
