#include "os/loop.h"

#include "base/memory.h"
#include "base/number.h"
#include "engine/turn.h"
#include "os/directory.h"
#include "os/listeners.h"
#include "os/snapshot_pipe.h"
#include "os/system.h"

#include <stdio.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { SLICE_CLIENTS = 2 * POLLER_BATCH, SLICE_BYTES = 1024 * 1024 };

static const int stop_signals[] = {SIGTERM, SIGINT};

struct loop {
    uv_loop_t uv;
    uv_signal_t signals[COUNT_OF(stop_signals)];
    uv_signal_t child_signal;

    /* libuv's own timers count whole milliseconds, and so fire most of one late. */
    uv_poll_t alarm_watch;
    int alarm;
    uint64_t alarm_us; /* what it is set to */

    struct listeners listeners;
    struct network network;
    struct snapshot_pipe snapshot_pipe;
};

static void set_alarm(struct loop *loop, uint64_t wake_us)
{
    if (wake_us == loop->alarm_us)
        return;
    struct itimerspec when = {0};
    if (wake_us != WAKE_NEVER)
        when.it_value = (struct timespec){(time_t)(wake_us / US_PER_SECOND),
                                          (long)(wake_us % US_PER_SECOND * 1000)};
    timerfd_settime(loop->alarm, TFD_TIMER_ABSTIME, &when, NULL);
    loop->alarm_us = wake_us;
}

/* The turn that follows does the work, and setting the alarm again silences it. */
static void on_alarm(uv_poll_t *watch, int status, int events)
{
    (void)status;
    (void)events;
    ((struct loop *)watch->loop->data)->alarm_us = WAKE_AT_ONCE;
}

/* A slice of them, unless it is the last chance. It holds more short replies than a poll brings
 * requests, or they would queue up, and events behind them. */
static void serve_pending(struct engine *engine)
{
    uint64_t sent_before = engine->stats.output_bytes;
    size_t count = 0;
    for (struct client *client; (client = client_next_pending(engine));) {
        connection_serve(client);
        if (!engine->shutting_down &&
            (++count == SLICE_CLIENTS || engine->stats.output_bytes - sent_before >= SLICE_BYTES))
            break;
    }
}

void loop_exchange(struct loop *loop)
{
    serve_pending(loop->network.engine);
    poller_run(&loop->network.poller, false);
}

struct network *loop_network(struct loop *loop)
{
    return &loop->network;
}

/* Or until input comes. */
static void wait_until(struct loop *loop, uint64_t wake_us)
{
    bool sleeps = wake_us != WAKE_AT_ONCE && TAILQ_EMPTY(&loop->network.engine->pending);
    if (sleeps)
        set_alarm(loop, wake_us);
    poller_run(&loop->network.poller, sleeps);
}

/* The engine runs outside libuv's callbacks, so that a long script may poll again. */
static void serve(struct loop *loop)
{
    struct engine *engine = loop->network.engine;
    struct service *service = &((struct system *)engine->host)->service;
    while (!engine->shutting_down) {
        if (service->phase != SERVICE_READY)
            service_advance(service, engine);
        wait_until(loop, engine_wake_time(engine));
        engine_turn(engine);
        serve_pending(engine);
    }
}

static void see_replicas_off(struct loop *loop)
{
    struct engine *engine = loop->network.engine;
    for (uint64_t wake_us; (wake_us = primary_part(engine)) != WAKE_NEVER;) {
        serve_pending(engine);
        wait_until(loop, min_u64(wake_us, primary_due_us(engine)));
    }
}

static void on_signal(uv_signal_t *signal, int number)
{
    struct engine *engine = ((struct loop *)signal->loop->data)->network.engine;
    engine_log(engine, LOG_NOTICE, "Received %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    saving_request_stop(engine);
}

static void on_child(uv_signal_t *signal, int number)
{
    (void)number;
    directory_reap(((struct loop *)signal->loop->data)->network.engine);
}

static bool start(struct loop *loop)
{
    uv_poll_init(&loop->uv, &loop->alarm_watch, loop->alarm);
    uv_poll_start(&loop->alarm_watch, UV_READABLE, on_alarm);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(&loop->uv, &loop->signals[i]);
        uv_signal_start(&loop->signals[i], on_signal, stop_signals[i]);
    }
    uv_signal_init(&loop->uv, &loop->child_signal);
    uv_signal_start(&loop->child_signal, on_child, SIGCHLD);
    return network_open(&loop->network, &loop->uv) &&
           listeners_open(&loop->listeners, &loop->network);
}

static void close_handle(uv_handle_t *handle, void *context)
{
    (void)context;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void stop(struct loop *loop)
{
    /* Their handlers are about to go, and a late one must not turn a clean exit into a kill. */
    sigset_t late;
    sigemptyset(&late);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        sigaddset(&late, stop_signals[i]);
    pthread_sigmask(SIG_BLOCK, &late, NULL);

    struct engine *engine = loop->network.engine;
    while (!TAILQ_EMPTY(&engine->clients))
        connection_close(TAILQ_FIRST(&engine->clients));
    listeners_close(&loop->listeners);
    uv_walk(&loop->uv, close_handle, NULL);
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    uv_loop_close(&loop->uv);
    network_close(&loop->network);
    directory_use_loop(engine, NULL);
    close(loop->alarm);
}

static const char *durability_of(const struct settings *settings)
{
    static const char *const with_log[] = {
        [SYNC_ALWAYS] = "no crash or power cut loses an acknowledged write",
        [SYNC_EVERY_SECOND] = "a crash loses no acknowledged write; a power cut, about a second's",
        [SYNC_NEVER] =
            "a crash loses no acknowledged write; a power cut, what the system has not written out",
    };
    return settings->appendonly   ? with_log[settings->sync_policy]
           : settings->save.count ? "a crash loses the writes since the latest snapshot"
                                  : "with no log and no save rules, it is saved only when asked";
}

bool loop_run(struct engine *engine, struct loop **running)
{
    struct loop loop = {.network.engine = engine, .alarm_us = WAKE_NEVER};
    /* On the wall clock, so that the alarm follows it when it is set. */
    loop.alarm = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);
    int status = loop.alarm < 0 ? uv_translate_sys_error(errno) : uv_loop_init(&loop.uv);
    if (status) {
        fprintf(stderr, "ebuckets-server: cannot start the event loop: %s\n", uv_strerror(status));
        return false;
    }
    loop.uv.data = &loop;
    directory_use_loop(engine, &loop.uv);
    snapshot_pipe_init(&loop.snapshot_pipe, &loop.network.poller);
    engine->host->snapshots = &loop.snapshot_pipe.snapshots;

    bool started = start(&loop);
    if (started) {
        engine_log(engine, LOG_NOTICE, "The data is in %s, and %s", engine->settings.dir,
                   durability_of(&engine->settings));
        *running = &loop;
        serve(&loop);
        see_replicas_off(&loop);
        *running = NULL;
        engine_log(engine, LOG_NOTICE, "Shutting down");
    }
    stop(&loop);
    return started;
}
