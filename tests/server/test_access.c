#include "sim.h"

#include "base/memory.h"

#define NOAUTH "-NOAUTH Authentication required."
#define WRONGPASS "-WRONGPASS invalid username-password pair or user is disabled."

static struct client *stranger(struct sim *sim)
{
    expect_reply(sim, "CONFIG SET requirepass hunter2", "+OK");
    return sim_connect(sim);
}

static struct client *from_afar(struct sim *sim)
{
    return client_new(sim->engine, &(struct peer){"elsewhere", "server", .is_local = false}, NULL);
}

static void only_the_password_lets_a_client_in(void **state)
{
    struct sim *sim = *state;
    struct client *client = stranger(sim);
    expect_reply_as(sim, client, "AUTH hunter\nAUTH hunter22\nAUTH ''\nAUTH other hunter2\nPING",
                    WRONGPASS " " WRONGPASS " " WRONGPASS " " WRONGPASS " " NOAUTH);
    expect_reply_as(sim, client, "AUTH hunter2\nAUTH wrong\nPING", "+OK " WRONGPASS " +PONG");
    expect_reply_as(sim, client, "RESET\nPING", "+RESET " NOAUTH);
    expect_within(sim_run_as(sim, client, "HELLO"), "-NOAUTH HELLO");
    expect_within(sim_run_as(sim, client, "HELLO 3 SETNAME me"), "-NOAUTH HELLO");
    expect_reply_as(sim, client, "HELLO 3 AUTH default wrong SETNAME me", WRONGPASS);
    assert_false(client->output.resp3 || client->name.len);
    expect_within(sim_run_as(sim, client, "HELLO 3 AUTH default hunter2"), "\"proto\" :3");
    expect_reply_as(sim, client, "ACL WHOAMI", "\"default\"");
    expect_within(sim_run(sim, "INFO stats"), "acl_access_denied_auth:6\r\n");
}

static void expect_closed_to_strangers(struct sim *sim, const struct command *row)
{
    struct buffer line = {0};
    buffer_printf(&line, "%s", row->name);
    char *bar = strchr(line.data, '|');
    if (bar)
        *bar = ' ';
    for (int words = bar ? 2 : 1; words < (row->arity < 0 ? -row->arity : row->arity); words++)
        buffer_printf(&line, " 1");
    expect_within(sim_run_as(sim, sim_connect(sim), "%s", line.data), "NOAUTH");
    buffer_free(&line);
}

static void four_commands_are_open_to_strangers(void **state)
{
    struct sim *sim = *state;
    stranger(sim);
    struct buffer open = {0};
    for (const struct family *const *family = sim->engine->commands.families; *family; family++) {
        for (const struct command *row = (*family)->rows; row->name; row++) {
            if (row->flags & CMD_NO_AUTH)
                buffer_printf(&open, "%s ", row->name);
            else if (row->run)
                expect_closed_to_strangers(sim, row);
            for (size_t i = 0; i < command_count_rows(row->subcommands); i++)
                expect_closed_to_strangers(sim, &row->subcommands[i]);
        }
    }
    assert_string_equal(open.data, "auth hello reset quit ");
    buffer_free(&open);
}

static void a_stranger_may_announce_little(void **state)
{
    struct sim *sim = *state;
    const char *const requests[][2] = {
        {"*11\r\n", "-ERR Protocol error: unauthenticated multibulk length"},
        {"*2\r\n$4\r\nAUTH\r\n$16385\r\n", "-ERR Protocol error: unauthenticated bulk length"},
        {"*10\r\n$16384\r\n", ""},
        {"AUTH hunter2\r\n*11\r\n$16385\r\n", "+OK"},
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        for (size_t piece = 1; piece < 100; piece += 98) {
            struct client *client = stranger(sim);
            for (struct bytes rest = bytes_of(requests[i][0]); rest.len;) {
                size_t len = piece < rest.len ? piece : rest.len;
                client_receive(client, (struct bytes){rest.data, len});
                rest = bytes_from(rest, len);
                sim_serve(sim);
            }
            expect_output(sim, client, requests[i][1]);
            assert_int_equal(client->state, *requests[i][1] == '-' ? CLIENT_CLOSING : CLIENT_OPEN);
        }
    }
}

static void a_stranger_that_does_not_read_is_closed(void **state)
{
    struct sim *sim = *state;
    struct client *client = stranger(sim);
    for (int i = 0; i < 5000; i++)
        sim_send(client, "PING");
    sim_serve(sim);
    assert_int_equal(client->state, CLIENT_CLOSING);
    assert_in_range(client->output.buffer.len, 64 * 1024, 65 * 1024);
}

static void a_stranger_cannot_pile_up_input_during_a_pause(void **state)
{
    struct sim *sim = *state;
    struct client *client = stranger(sim);
    sim_run(sim, "CLIENT PAUSE 100");
    while (client_wants_input(client) && client->input.len < 1000000) {
        sim_send(client, "AUTH %01000d", 0);
        sim_serve(sim);
    }
    assert_in_range(client->input.len, 1, 300000);
}

static void other_hosts_are_let_in_only_while_there_is_a_password(void **state)
{
    struct sim *sim = *state;
    expect_within(sim_read(sim, from_afar(sim)), "-DENIED");
    struct client *near = stranger(sim), *far = from_afar(sim), *idle = from_afar(sim);
    expect_reply_as(sim, far, "PING\nAUTH hunter2\nPING", NOAUTH " +OK +PONG");
    sim_run(sim, "CONFIG SET requirepass ''");
    expect_reply_as(sim, near, "PING", "+PONG");
    expect_within(sim_run_as(sim, idle, "AUTH default any\nSET k v"), "-DENIED");
    expect_reply_as(sim, far, "EXISTS k", ":0");
}

static void observers_see_no_secret(void **state)
{
    struct sim *sim = *state;
    struct client *monitor = sim_connect(sim);
    sim_run_as(sim, monitor, "MONITOR");
    sim_run(sim, "CONFIG SET slowlog-log-slower-than 0");
    sim_run(sim, "CONFIG SET hz 7 requirepass hunter2 MASTERAUTH hunter2 primaryauth hunter2\n"
                 "CONFIG SET requirepas hunter2\nCONFIG SET requirepass a hunter2 hunter2\n"
                 "AUTH hunter2\nAUTH default hunter2\nAUTH a b hunter2\nAUHT hunter2\n"
                 "HELLO 2 SETNAME me AUTH default hunter2\nHELLO 2 AUTH hunter2\nHELLO hunter2\n"
                 "HELLO 2 AUHT default hunter2\nHELLO AUTH default hunter2\n"
                 "ACL SETUSER default >hunter2\nMULTI\nAUTH hunter2\nEXEC");
    const char *seen = sim_read(sim, monitor);
    expect_within(seen, "\"SETNAME\" \"me\" \"AUTH\" \"(redacted)\" \"(redacted)\"");
    assert_null(strstr(seen, "hunter2"));
    seen = sim_run(sim, "SLOWLOG GET 100");
    expect_within(seen, "\"hz\" \"7\" \"requirepass\" \"(redacted)\"");
    assert_null(strstr(seen, "hunter2"));
}

static void http_is_dropped(void **state)
{
    struct sim *sim = *state;
    const char *const starts[] = {"GET / HTTP/1.0", "PUT /a HTTP/1.1", "POST /", "Host: here"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        struct client *client = sim_connect(sim);
        expect_reply_as(sim, client, starts[i], "");
        assert_int_equal(client->state, CLIENT_DROPPED);
    }
    expect_reply(sim, "SET version HTTP/1.1", "+OK");
}

SUITE(access, SIM_TEST(only_the_password_lets_a_client_in),
      SIM_TEST(four_commands_are_open_to_strangers), SIM_TEST(a_stranger_may_announce_little),
      SIM_TEST(a_stranger_that_does_not_read_is_closed),
      SIM_TEST(a_stranger_cannot_pile_up_input_during_a_pause),
      SIM_TEST(other_hosts_are_let_in_only_while_there_is_a_password),
      SIM_TEST(observers_see_no_secret), SIM_TEST(http_is_dropped))
