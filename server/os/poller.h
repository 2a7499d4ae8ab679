/* Waits for sockets, and for libuv's loop among them. libuv itself hands over every ready socket at
 * once, and ten thousand of them would hold up expiry; this takes a few at a time, in turn. */
#pragma once

#include <stdbool.h>
#include <sys/epoll.h>
#include <uv.h>

enum { POLLER_BATCH = 64 };

struct watch {
    int descriptor;
    unsigned events; /* EPOLLIN and EPOLLOUT; with neither, not even a hang-up is reported */
    void (*ready)(struct watch *watch, unsigned events);
    /* It is told once of each arrival, which spares the system a second look at it. If it leaves
     * anything unread, it must call poller_ask_again. */
    bool is_edged;
};

struct poller {
    int epoll;
    uv_loop_t *uv;
    /* In bytes moved, since this run began. Watches add to it, and when it is much, the others that
     * are ready wait for the next run. */
    size_t effort;
    size_t ready_count, told_count;
    struct epoll_event ready[POLLER_BATCH];
};

/* These three return false with errno set. */
bool poller_open(struct poller *poller, uv_loop_t *uv);
bool poller_watch(struct poller *poller, struct watch *watch, unsigned events);
bool poller_ask_again(struct poller *poller, struct watch *watch);
/* Closes the descriptor too, if there is one, and leaves it -1. */
void poller_drop(struct poller *poller, struct watch *watch);
void poller_run(struct poller *poller, bool may_sleep);
void poller_close(struct poller *poller);
