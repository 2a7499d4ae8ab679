/* Requests from three clients to a simulated engine. Every reply must be well formed, and after
 * a kill the log must load and give the same data.
 *
 * A line is a request, or "@N" to change client, "+N" to let N ms pass, "!" to hang up, or
 * "^" to make the collections large. */
#include "requests.h"
#include "sim_disk.h"

#include "base/memory.h"
#include "base/number.h"
#include "engine/memory/memory_cap.h"

#include <assert.h>
#include <errno.h>

enum { CLIENTS = 3, MEGABYTE = 1 << 20, WAIT_MS_MAX = 10000 };

static void reach_nobody(struct host *host, struct client *client, const char *name, int port)
{
    (void)host;
    (void)name;
    (void)port;
    client_close(client, CLIENT_DROPPED);
}

static int refuse_snapshot(struct snapshots *snapshots, struct engine *engine)
{
    (void)snapshots;
    (void)engine;
    return EAGAIN;
}

static void stop_nothing(struct snapshots *snapshots)
{
    (void)snapshots;
}

/* The engine asks for this only in a script that runs long. */
static void stop_script(struct sim *sim)
{
    if (sim->listener)
        return;
    sim->listener = sim_connect(sim);
    sim->listener->is_stranger = false;
    sim_send(sim->listener, "SHUTDOWN NOSAVE FORCE");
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
        sim->now_us += number % WAIT_MS_MAX * US_PER_MS;
        sim_settle(sim);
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
        /* What a replica is sent is not all replies. */
        if (clients[i]->state != CLIENT_DROPPED && !client_is_replica(clients[i]))
            sim_read(sim, clients[i]);
        if (clients[i]->state != CLIENT_OPEN) {
            client_free(clients[i]);
            clients[i] = sim_connect(sim);
        }
    }
}

static void describe_data(struct sim *sim, struct buffer *text)
{
    struct client *client = sim_connect(sim);
    client->is_stranger = false;
    sim_settle(sim);
    buffer_printf(text, "%s",
                  sim_run_as(sim, client,
                             "DBSIZE\nGET string\nPEXPIRETIME string\nGET number\nHLEN hash\n"
                             "HMGET hash a b c\nHPEXPIRETIME hash FIELDS 3 a b c\nSCARD set\n"
                             "SPEXPIRETIME set MEMBERS 3 a b c\nZRANGE zset 0 -1 WITHSCORES\n"
                             "LRANGE list 0 -1\nXRANGE stream - +\nXPENDING stream a"));
}

/* Frees `sim`. */
static void expect_same_after_restart(struct sim *sim, struct sim_disk *disk)
{
    struct buffer before = {0}, after = {0};
    sim->us_a_reading = 0;
    sim->engine->settings.maxmemory = 0;
    memory_cap_configure(sim->engine);
    while (!TAILQ_EMPTY(&sim->engine->clients))
        client_free(TAILQ_FIRST(&sim->engine->clients));
    describe_data(sim, &before);
    sim_settle(sim);
    uint64_t now_ms = sim_now(sim);
    sim_kill(sim);
    sim = sim_boot(disk, 2, now_ms, true);
    describe_data(sim, &after);
    assert(!sim->engine->loading.fault.len);
    assert_string_equal(before.data, after.data);
    sim_kill(sim);
    buffer_free(&before);
    buffer_free(&after);
}

static void run(struct bytes input)
{
    struct sim_disk *disk = sim_disk_new();
    struct sim *sim = sim_boot(disk, 1, SIM_START_MS, true);
    struct engine *engine = sim->engine;
    sim_settle(sim);
    sim->host.dial = reach_nobody;
    sim->host.snapshots = &(struct snapshots){refuse_snapshot, NULL, stop_nothing};
    sim->on_exchange = stop_script;
    sim->us_a_reading = 1;
    assert(!strchr(sim_run(sim, "%s", requests_prelude), 'E'));
    struct client *clients[CLIENTS] = {sim->client, sim_connect(sim), sim_connect(sim)};
    for (size_t speaker = 0; input.len && !engine->shutting_down;) {
        confine(sim);
        step(sim, clients, &speaker, fuzz_take(&input, '\n'));
    }
    confine(sim);
    if (engine->settings.appendonly && !engine->shutting_down && !engine->pause.scope &&
        !engine->settings.replicaof.port)
        expect_same_after_restart(sim, disk);
    else
        sim_kill(sim);
    sim_disk_free(disk);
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
