/* What all sockets of a loop share. */
#pragma once

#include "engine/engine.h"
#include "os/poller.h"
#include "os/tls.h"

struct network {
    struct engine *engine;
    struct poller poller;
    struct tls tls;
    struct buffer
        arrived; /* a read that is for no buffer of its own; a client may take the block */
};

/* Grows the table of descriptors, and must precede the first thread. Once there is one, Linux makes
 * the process wait some 10 ms each time that the table doubles. */
void network_reserve_descriptors(void);

/* Lowers maxclients to what the limit on descriptors allows, and loads the certificates. On failure
 * says why on standard error. Either way it must be closed. */
bool network_open(struct network *network, uv_loop_t *uv);
/* The host's `adopt`. */
bool network_adopt(struct network *network, const struct settings *settings, bool renew_tls,
                   struct buffer *error);
void network_close(struct network *network);
