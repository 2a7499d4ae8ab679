/* libev's 4-ary heap. The linker points libev's clock and poll at the two fakes below, so that it
 * runs on the workload's time and pays for no system call. A tick is one of its seconds, which a
 * double holds exactly. */
#include "contender.h"

#include <ev.h>
#include <stdio.h>
#include <time.h>

_Static_assert(sizeof(ev_timer) <= sizeof(((struct item *)0)->meta), "a timer must fit");

static uint64_t clock_now;

int fake_clock_gettime(clockid_t id, struct timespec *time) __asm__("__wrap_clock_gettime");
int fake_poll(void) __asm__("__wrap_poll");
int real_clock_gettime(clockid_t id, struct timespec *time) __asm__("__real_clock_gettime");

static bool in_libev; /* the harness reads its clocks through the same wrapper */

int fake_clock_gettime(clockid_t id, struct timespec *time)
{
    if (!in_libev)
        return real_clock_gettime(id, time);
    *time = (struct timespec){.tv_sec = (time_t)clock_now};
    return 0;
}

int fake_poll(void)
{
    return 0;
}

/* The archive is not built for shared objects, so it can only reach a local copy of stderr. */
FILE *local_stderr __asm__("__wrap_stderr");
extern __attribute__((visibility("default"))) FILE *real_stderr __asm__("__real_stderr");

__attribute__((constructor)) static void copy_stderr(void)
{
    local_stderr = real_stderr;
}

static void *allocate(void *block, long size)
{
    if (size)
        return host_realloc(block, (size_t)size);
    host_free(block);
    return NULL;
}

static void *create(void)
{
    ev_set_allocator(allocate);
    clock_now = 0;
    in_libev = true;
    struct ev_loop *loop = ev_loop_new(EVBACKEND_POLL | EVFLAG_NOENV);
    in_libev = false;
    if (!loop)
        fail("ev_loop_new failed");
    return loop;
}

static void destroy(void *index)
{
    ev_loop_destroy(index);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop;
    (void)events;
    on_expired((struct item *)((char *)timer - offsetof(struct item, meta)));
}

/* libev fires a timer only once its time has passed. */
static double delay_until(uint64_t due)
{
    return (double)(int64_t)(due - clock_now) - 0.5;
}

static void add(void *index, struct item *item, uint64_t due)
{
    ev_timer *timer = (ev_timer *)item->meta;
    ev_timer_init(timer, on_timer, delay_until(due), 0);
    ev_timer_start(index, timer);
}

static void drop(void *index, struct item *item)
{
    ev_timer_stop(index, (ev_timer *)item->meta);
}

/* ev_timer_again adjusts the heap in place, which is libev's fast way to reschedule. */
static void move(void *index, struct item *item, uint64_t due)
{
    ev_timer *timer = (ev_timer *)item->meta;
    timer->repeat = delay_until(due);
    ev_timer_again(index, timer);
    timer->repeat = 0;
}

/* libev has no budget: one turn of its loop fires all that is due. */
static bool expire(void *index, uint64_t now, size_t budget)
{
    (void)budget;
    clock_now = now;
    in_libev = true;
    ev_run(index, EVRUN_NOWAIT);
    in_libev = false;
    return false;
}

const struct contender contender = {
    sizeof(ev_timer), true, create, destroy, add, drop, move, expire};
