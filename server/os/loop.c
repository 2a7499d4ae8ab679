#include "os/loop.h"

#include "base/memory.h"
#include "engine/turn.h"
#include "os/listeners.h"

#include <stdio.h>
#include <sys/timerfd.h>
#include <unistd.h>

static const int stop_signals[] = {SIGTERM, SIGINT};

struct loop {
    uv_loop_t uv;
    uv_prepare_t before_poll;
    uv_check_t after_poll;
    uv_idle_t keep_awake;
    uv_signal_t signals[COUNT_OF(stop_signals)];

    /* libuv's own timers count whole milliseconds, and so fire most of one late. */
    uv_poll_t alarm_watch;
    int alarm;
    uint64_t alarm_us; /* what it is set to */

    struct listeners listeners;
    struct network network;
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

/* While this is active, the poll does not wait. */
static void stay_awake(uv_idle_t *idle)
{
    (void)idle;
}

static void take_turn(uv_check_t *check)
{
    struct loop *loop = check->loop->data;
    struct engine *engine = loop->network.engine;
    engine_turn(engine);
    for (struct client *client; (client = client_next_pending(engine));)
        connection_serve(client);

    uint64_t wake_us = engine_wake_time(engine);
    if (engine->shutting_down) {
        uv_stop(&loop->uv);
    } else if (wake_us == WAKE_AT_ONCE) {
        uv_idle_start(&loop->keep_awake, stay_awake);
    } else {
        uv_idle_stop(&loop->keep_awake);
        set_alarm(loop, wake_us);
    }
}

/* libuv may report a finished write before it polls, and that can leave the engine work. */
static void before_poll(uv_prepare_t *prepare)
{
    struct loop *loop = prepare->loop->data;
    if (!TAILQ_EMPTY(&loop->network.engine->pending))
        uv_idle_start(&loop->keep_awake, stay_awake);
}

static void on_signal(uv_signal_t *signal, int number)
{
    struct engine *engine = ((struct loop *)signal->loop->data)->network.engine;
    engine_log(engine, LOG_NOTICE, "Received %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    engine->shutting_down = true;
}

static bool start(struct loop *loop)
{
    uv_idle_init(&loop->uv, &loop->keep_awake);
    uv_prepare_init(&loop->uv, &loop->before_poll);
    uv_prepare_start(&loop->before_poll, before_poll);
    uv_check_init(&loop->uv, &loop->after_poll);
    uv_check_start(&loop->after_poll, take_turn);
    uv_poll_init(&loop->uv, &loop->alarm_watch, loop->alarm);
    uv_poll_start(&loop->alarm_watch, UV_READABLE, on_alarm);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(&loop->uv, &loop->signals[i]);
        uv_signal_start(&loop->signals[i], on_signal, stop_signals[i]);
    }
    return listeners_open(&loop->listeners, &loop->uv, &loop->network);
}

static void close_handle(uv_handle_t *handle, void *context)
{
    (void)context;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void stop(struct loop *loop)
{
    struct engine *engine = loop->network.engine;
    while (!TAILQ_EMPTY(&engine->clients))
        connection_close(TAILQ_FIRST(&engine->clients));
    uv_walk(&loop->uv, close_handle, NULL);
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    uv_loop_close(&loop->uv);
    close(loop->alarm);
}

bool loop_run(struct engine *engine)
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

    bool started = start(&loop);
    if (started) {
        engine_log(engine, LOG_NOTICE, "Ready to accept connections; data is held in memory only");
        uv_run(&loop.uv, UV_RUN_DEFAULT);
        engine_log(engine, LOG_NOTICE, "Shutting down");
    }
    stop(&loop);
    return started;
}
