/* Waits for sockets, and for libuv's loop among them. libuv itself hands over every ready socket at
 * once, and ten thousand of them would hold up expiry; this takes a few at a time, in turn. */
#pragma once

#include <stdbool.h>
#include <sys/epoll.h>
#include <uv.h>

struct watch {
    int descriptor;
    unsigned events; /* EPOLLIN and EPOLLOUT; with neither, not even a hang-up is reported */
    /* May close its own watch, and no other. */
    void (*ready)(struct watch *watch, unsigned events);
};

struct poller {
    int epoll;
    uv_loop_t *uv;
    size_t crowd; /* how many watches are being told that they are ready */
};

/* These two return false with errno set. */
bool poller_open(struct poller *poller, uv_loop_t *uv);
bool poller_watch(struct poller *poller, struct watch *watch, unsigned events);
/* Closes the descriptor too, if there is one, and leaves it -1. */
void poller_drop(struct poller *poller, struct watch *watch);
void poller_run(struct poller *poller, bool may_sleep);
void poller_close(struct poller *poller);
