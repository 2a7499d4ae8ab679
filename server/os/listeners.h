/* The listening sockets that bind, port, tls-port and unixsocket ask for. */
#pragma once

#include "os/connection.h"

enum { BIND_ADDRESSES_MAX = 16 };

struct listener {
    struct watch socket;
    struct listeners *all;
    bool uses_tls;
};

struct listeners {
    struct network *network;
    size_t count;
    struct listener list[2 * BIND_ADDRESSES_MAX + 1];
    bool owns_path;  /* of the Unix socket */
    bool is_starved; /* of descriptors or memory, since the queue was last empty */
    uv_timer_t rest;
};

/* On failure says why on standard error. Either way they must be closed. */
bool listeners_open(struct listeners *listeners, struct network *network);
void listeners_close(struct listeners *listeners);
