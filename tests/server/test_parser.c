/* Requests mean the same however their bytes arrive, and a bad one costs only its connection. */
#include "sim.h"

static void feed_in_pieces(struct sim *sim, struct client *client, struct bytes input, size_t most)
{
    while (input.len) {
        size_t len = 1 + chance_below(&sim->chance, input.len < most ? input.len : most);
        client_receive(client, (struct bytes){input.data, len});
        input = bytes_from(input, len);
        sim_serve(sim);
    }
}

static void any_split_of_a_pipeline_gives_the_same_replies(void **state)
{
    struct sim *sim = *state;
    struct bytes input = BYTES("*3\r\n$3\r\nsEt\r\n$3\r\na\0b\r\n$12\r\n*1\r\n$4\r\nPING\r\n"
                               "*0\r\n*-1\r\n\r\n  \n"
                               "STRLEN \"a\\x00b\"\n"
                               "*2\r\n$4\r\nECHO\r\n$0\r\n\r\n"
                               "echo 'it\\'s \\n'\r\n");
    for (size_t most = 1; most < 200; most++) {
        feed_in_pieces(sim, sim->client, input, most);
        expect_output(sim, sim->client, "+OK :12 \"\" \"it's \\n\"");
    }
}

static void a_malformed_request_closes_its_connection_after_earlier_replies(void **state)
{
    static const char *const cases[][2] = {
        {"*x\r\n", "invalid multibulk length"},
        {"*2147483648\r\n", "invalid multibulk length"},
        {"*1\r\n:1\r\n", "expected '$', got ':'"},
        {"*1\r\n$-1\r\n", "invalid bulk length"},
        {"*1\r\n$01\r\n", "invalid bulk length"},
        {"*1\r\n$536870913\r\n", "invalid bulk length"},
        {"*1\r\n$2\r\nPING\r\n", "expected CRLF after bulk string"},
        {"echo \"open\r\n", "unbalanced quotes in request"},
        {"echo 'a'b\r\n", "unbalanced quotes in request"},
    };
    struct sim *sim = *state;
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        struct client *client = sim_connect(sim);
        struct buffer input = {0}, wanted = {0};
        buffer_printf(&input, "PING\r\n%sSET after v\r\n", cases[i / 2][0]);
        buffer_printf(&wanted, "+PONG -ERR Protocol error: %s", cases[i / 2][1]);
        feed_in_pieces(sim, client, buffer_bytes(&input), i % 2 ? 1 : 100);
        expect_output(sim, client, wanted.data);
        assert_int_equal(client->state, CLIENT_CLOSING);
        expect_reply(sim, "EXISTS after", ":0");
        buffer_free(&input);
        buffer_free(&wanted);
    }
}

static void announced_sizes_take_no_memory(void **state)
{
    struct sim *sim = *state;
    feed_in_pieces(sim, sim->client, BYTES("*16777216\r\n$536870912\r\nabc"), 100);
    assert_int_equal(sim->client->state, CLIENT_OPEN);
    assert_in_range(sim->client->input.capacity + sim->engine->words.capacity, 1, 1024);
}

static void what_arrived_before_a_hang_up_still_runs(void **state)
{
    struct sim *sim = *state;
    struct client *client = sim_connect(sim);
    for (int i = 0; i < 100; i++)
        sim_send(client, "INCR n");
    client_receive(client, BYTES("*2\r\n$4\r\nINCR\r\n$1\r\nn"));
    client_end_input(client);
    sim_serve(sim);
    assert_int_equal(client->state, CLIENT_CLOSING);
    expect_reply(sim, "GET n", "\"100\"");
}

SUITE(parser, SIM_TEST(any_split_of_a_pipeline_gives_the_same_replies),
      SIM_TEST(a_malformed_request_closes_its_connection_after_earlier_replies),
      SIM_TEST(announced_sizes_take_no_memory), SIM_TEST(what_arrived_before_a_hang_up_still_runs))
