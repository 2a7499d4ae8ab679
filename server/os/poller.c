#include "os/poller.h"

#include <unistd.h>

enum { CROWD_MAX = 128 };

bool poller_open(struct poller *poller, uv_loop_t *uv)
{
    *poller = (struct poller){.epoll = epoll_create1(EPOLL_CLOEXEC), .uv = uv};
    /* libuv starts to watch its descriptors only when it runs. */
    uv_run(uv, UV_RUN_NOWAIT);
    return poller->epoll >= 0 && !epoll_ctl(poller->epoll, EPOLL_CTL_ADD, uv_backend_fd(uv),
                                            &(struct epoll_event){.events = EPOLLIN});
}

bool poller_watch(struct poller *poller, struct watch *watch, unsigned events)
{
    if (events == watch->events)
        return true;
    int change = !events ? EPOLL_CTL_DEL : watch->events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    struct epoll_event event = {.events = events, .data.ptr = watch};
    if (epoll_ctl(poller->epoll, change, watch->descriptor, &event))
        return false;
    watch->events = events;
    return true;
}

void poller_drop(struct poller *poller, struct watch *watch)
{
    if (watch->descriptor < 0)
        return;
    /* Closing is not enough while a child that was just forked has a copy. */
    poller_watch(poller, watch, 0);
    close(watch->descriptor);
    watch->descriptor = -1;
}

void poller_run(struct poller *poller, bool may_sleep)
{
    uv_update_time(poller->uv);
    int timeout_ms = uv_backend_timeout(poller->uv);
    bool uv_has_work = !timeout_ms;
    struct epoll_event events[CROWD_MAX];
    int count = epoll_wait(poller->epoll, events, CROWD_MAX, may_sleep ? timeout_ms : 0);
    poller->crowd = count > 0 ? (size_t)count : 0;
    for (size_t i = 0; i < poller->crowd; i++) {
        struct watch *watch = events[i].data.ptr;
        if (watch)
            watch->ready(watch, events[i].events);
        else
            uv_has_work = true;
    }
    /* A signal's handler has left word with libuv. */
    if (uv_has_work || count < 0)
        uv_run(poller->uv, UV_RUN_NOWAIT);
}

void poller_close(struct poller *poller)
{
    if (poller->epoll >= 0)
        close(poller->epoll);
}
