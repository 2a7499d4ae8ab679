#include "os/poller.h"

#include <unistd.h>

enum { EFFORT_MAX = 256 * 1024 };

bool poller_open(struct poller *poller, uv_loop_t *uv)
{
    *poller = (struct poller){.epoll = epoll_create1(EPOLL_CLOEXEC), .uv = uv};
    /* libuv starts to watch its descriptors only when it runs. */
    uv_run(uv, UV_RUN_NOWAIT);
    return poller->epoll >= 0 && !epoll_ctl(poller->epoll, EPOLL_CTL_ADD, uv_backend_fd(uv),
                                            &(struct epoll_event){.events = EPOLLIN});
}

static bool control(struct poller *poller, struct watch *watch, unsigned events)
{
    int change = !events ? EPOLL_CTL_DEL : watch->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    struct epoll_event event = {.events = events, .data.ptr = watch};
    if (watch->is_edged)
        event.events |= EPOLLET | (events & EPOLLIN ? EPOLLRDHUP : 0);
    if (epoll_ctl(poller->epoll, change, watch->descriptor, &event))
        return false;
    watch->events = events;
    return true;
}

bool poller_watch(struct poller *poller, struct watch *watch, unsigned events)
{
    return events == watch->events || control(poller, watch, events);
}

bool poller_ask_again(struct poller *poller, struct watch *watch)
{
    return !watch->events || control(poller, watch, watch->events);
}

void poller_drop(struct poller *poller, struct watch *watch)
{
    if (watch->descriptor < 0)
        return;
    /* Closing is not enough while a child that was just forked has a copy. */
    poller_watch(poller, watch, 0);
    for (size_t i = poller->told_count; i < poller->ready_count; i++)
        if (poller->ready[i].data.ptr == watch)
            poller->ready[i].events = 0;
    close(watch->descriptor);
    watch->descriptor = -1;
}

/* Returns whether libuv has work that its descriptor may not show. */
static bool collect(struct poller *poller, bool may_sleep)
{
    uv_update_time(poller->uv);
    int timeout_ms = uv_backend_timeout(poller->uv);
    int count = epoll_wait(poller->epoll, poller->ready, POLLER_BATCH, may_sleep ? timeout_ms : 0);
    poller->ready_count = count > 0 ? (size_t)count : 0;
    poller->told_count = 0;
    return !timeout_ms || count < 0;
}

void poller_run(struct poller *poller, bool may_sleep)
{
    bool uv_has_work = poller->told_count == poller->ready_count && collect(poller, may_sleep);
    poller->effort = 0;
    while (poller->told_count < poller->ready_count && poller->effort < EFFORT_MAX) {
        struct epoll_event event = poller->ready[poller->told_count++];
        struct watch *watch = event.data.ptr;
        if (!watch)
            uv_has_work = true;
        else if (event.events)
            watch->ready(watch, event.events);
    }
    if (uv_has_work)
        uv_run(poller->uv, UV_RUN_NOWAIT);
}

void poller_close(struct poller *poller)
{
    if (poller->epoll >= 0)
        close(poller->epoll);
}
