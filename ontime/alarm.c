#include "ontime/alarm.h"

#include "ontime/host.h"

#include <errno.h>
#include <string.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

enum { READABLE = 1 };

static int timer;
static uint64_t set_for_ms;

/* Waking is all that is wanted: the work is done before the loop next sleeps. */
static void ring(int fd, void *unused, int mask)
{
    (void)unused, (void)mask;
    uint64_t rings;
    if (read(fd, &rings, sizeof rings) > 0)
        set_for_ms = UINT64_MAX;
}

bool alarm_start(void)
{
    set_for_ms = UINT64_MAX;
    timer = timerfd_create(CLOCK_REALTIME, TFD_NONBLOCK | TFD_CLOEXEC);
    if (timer >= 0 && host.EventLoopAdd(timer, READABLE, ring, NULL) == HOST_OK)
        return true;
    host.Log(host.context, "warning", "cannot make a timer: %s", strerror(errno));
    if (timer >= 0)
        close(timer);
    return false;
}

void alarm_stop(void)
{
    host.EventLoopDel(timer, READABLE);
    close(timer);
}

void alarm_by(uint64_t ms)
{
    if (ms >= set_for_ms)
        return;
    set_for_ms = ms;
    struct itimerspec when = {.it_value = {(time_t)(ms / 1000), (long)(ms % 1000) * 1000000}};
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &when, NULL);
}

uint64_t clock_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

/* After 7.0, a host's time stands still for the length of a callback. */
uint64_t clock_passed_ms(void)
{
    return (host.CachedMicroseconds ? host.CachedMicroseconds() : clock_us()) / 1000 - 1;
}
