/* Requests from three clients to a simulated engine. Every reply must be well formed, and the
 * engine must still answer afterwards.
 *
 * A line is a request, or "@N" to change client, "+N" to let N ms pass, "!" to hang up, or
 * "^" to make the collections large. */
#include "requests.h"
#include "sim.h"

#include "base/memory.h"
#include "base/number.h"

#include <assert.h>

enum { CLIENTS = 3, MEGABYTE = 1 << 20, WAIT_MS_MAX = 10000 };

static bool has_nothing(struct disk *disk, const char *name)
{
    (void)disk;
    (void)name;
    return false;
}

static bool refuse_claim(struct disk *disk, const char *name, struct buffer *error)
{
    (void)disk;
    buffer_printf(error, "%s cannot be written", name);
    return false;
}

static void cancel_nothing(struct disk *disk)
{
    (void)disk;
}

/* The engine asks for this only in a script that runs long. */
static void stop_script(struct sim *sim)
{
    if (sim->listener)
        return;
    sim->listener = sim_connect(sim);
    sim->listener->is_stranger = false;
    sim_send(sim->listener, "SCRIPT KILL\nSHUTDOWN NOSAVE FORCE");
}

/* Keeps what a request may rightly take within the fuzzer's bounds of memory and time. */
static void confine(struct sim *sim)
{
    struct settings *settings = &sim->engine->settings;
    settings->proto_max_bulk_len = MEGABYTE / 16;
    settings->lua_memory_limit = 4 * MEGABYTE;
    settings->busy_reply_threshold_ms = 5;
    settings->maxclients = 100;
}

static void enlarge(struct sim *sim)
{
    static const char *const starts[] = {"HSET hash", "SADD set", "ZADD zset", "RPUSH list"};
    struct client *client = sim_connect(sim);
    struct buffer pairs = {0};
    for (int i = 0; i < 150; i++)
        buffer_printf(&pairs, " %d %030d", i % 50, i);
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        sim_send(client, "%s%s %070d %070d", starts[i], pairs.data, 0, 0);
    buffer_free(&pairs);
    sim_serve(sim);
    client_free(client);
}

static void step(struct sim *sim, struct client **clients, size_t *speaker, struct bytes line)
{
    uint64_t number;
    bool has_number = line.len && bytes_to_u64(bytes_from(line, 1), &number);
    if (has_number && line.data[0] == '@') {
        *speaker = number % CLIENTS;
    } else if (has_number && line.data[0] == '+') {
        sim_advance_to(sim, sim_now(sim) + number % WAIT_MS_MAX);
    } else if (bytes_equal(line, BYTES("^"))) {
        enlarge(sim);
    } else if (bytes_equal(line, BYTES("!"))) {
        client_close(clients[*speaker], CLIENT_DROPPED);
    } else {
        client_receive(clients[*speaker], line);
        client_receive(clients[*speaker], BYTES("\n"));
        sim_serve(sim);
    }
    for (size_t i = 0; i < CLIENTS; i++) {
        if (clients[i]->state != CLIENT_DROPPED)
            sim_read(sim, clients[i]);
        if (clients[i]->state != CLIENT_OPEN) {
            client_free(clients[i]);
            clients[i] = sim_connect(sim);
        }
    }
}

static void run(struct bytes input)
{
    struct disk disk = {.has = has_nothing, .claim = refuse_claim, .cancel_saving = cancel_nothing};
    struct sim *sim = sim_new(1);
    sim->host.disk = &disk;
    sim->on_exchange = stop_script;
    sim->us_a_reading = 1;
    assert(!strchr(sim_run(sim, "%s", requests_prelude), 'E'));
    struct client *clients[CLIENTS] = {sim->client, sim_connect(sim), sim_connect(sim)};
    for (size_t speaker = 0; input.len && !sim->engine->shutting_down;) {
        confine(sim);
        step(sim, clients, &speaker, fuzz_take(&input, '\n'));
    }
    confine(sim);
    if (!sim->engine->shutting_down && !sim->engine->pause.scope)
        assert(*sim_run_as(sim, sim_connect(sim), "PING"));
    sim_free(sim);
}

static void invent_line(struct chance *chance, struct buffer *line)
{
    static const char *const steps[] = {"@0",    "@1",   "@2",      "+1", "+25", "+600",
                                        "MULTI", "EXEC", "HELLO 3", "!",  "^",   "^"};
    if (!chance_below(chance, 8)) {
        buffer_append(line, bytes_of(PICK(chance, steps)));
    } else if (!chance_below(chance, 30)) {
        settings_invent(chance, "CONFIG SET ", line);
    } else {
        request_invent(chance, line);
    }
}

const struct fuzz_target fuzz_target = {run, requests_prepare, invent_line};
