/* The listening sockets that the bind and port settings ask for. */
#pragma once

#include "os/connection.h"

enum { LISTENERS_MAX = 16 };

struct listeners {
    size_t count;
    uv_tcp_t sockets[LISTENERS_MAX];
};

/* On failure says why on standard error. Either way the sockets are the loop's to close. */
bool listeners_open(struct listeners *listeners, uv_loop_t *loop, struct network *network);
