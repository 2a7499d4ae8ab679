/* A real engine on a simulated clock, with no sockets and no sleeps.
 *
 * Requests are inline commands. Replies are shown in one line, several of them split by blanks:
 *     +OK   -ERR text   :7   "bulk"   nil   ,1.5   [array]   {map}   ~[set]   >[push] */
#pragma once

#include "suite.h"

#include "engine/engine.h"

enum { SIM_START_MS = 1000 };

struct sim {
    struct host host;
    uint64_t now_us;
    uint64_t us_a_reading; /* how far each look at the clock moves it; 0 at first */
    void (*on_exchange)(struct sim *sim);

    struct engine *engine;
    struct client *client;   /* the one that sim_run uses */
    struct client *listener; /* after sim_listen */
    struct chance chance;    /* for the test's own draws */
    struct buffer text;
};

struct sim *sim_new(uint64_t seed);
void sim_free(struct sim *sim);
int sim_setup(void **state);
int sim_teardown(void **state);
#define SIM_TEST(test) cmocka_unit_test_setup_teardown(test, sim_setup, sim_teardown)

struct client *sim_connect(struct sim *sim);
/* Subscribes the listener to keyspace events, with these flags beside K. */
void sim_listen(struct sim *sim, const char *flags);

/* Moves the clock, with the turns that a host would take as the engine asks for them. */
void sim_advance_to(struct sim *sim, uint64_t ms);
/* Moves the clock either way, and takes no turn. */
void sim_set_clock(struct sim *sim, uint64_t ms);
uint64_t sim_now(const struct sim *sim);

#define SIM_FORMAT(at) __attribute__((format(printf, at, (at) + 1)))

/* Hands the engine a request, and does not run it yet. */
SIM_FORMAT(2) void sim_send(struct client *client, const char *format, ...);
/* Runs what has been sent, with no background work: whatever is dead stays until it is met. */
void sim_serve(struct sim *sim);
/* Takes all the client's output. The text lasts until the next call that returns one. */
const char *sim_read(struct sim *sim, struct client *client);
/* The same for any RESP. */
const char *sim_show(struct sim *sim, struct bytes resp);
/* Sends, serves and reads. */
SIM_FORMAT(2) const char *sim_run(struct sim *sim, const char *format, ...);
SIM_FORMAT(3)
const char *sim_run_as(struct sim *sim, struct client *client, const char *format, ...);
/* Takes the listener's events, as in "set k, expire k". */
const char *sim_events(struct sim *sim);

#define expect_reply(sim, request, reply) assert_string_equal(sim_run(sim, "%s", request), reply)
#define expect_reply_as(sim, client, request, reply)                                               \
    assert_string_equal(sim_run_as(sim, client, "%s", request), reply)
#define expect_output(sim, client, text) assert_string_equal(sim_read(sim, client), text)
#define expect_events(sim, events) assert_string_equal(sim_events(sim), events)
#define expect_within(text, part) assert_non_null(strstr(text, part))
