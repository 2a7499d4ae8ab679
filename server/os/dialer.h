/* Makes a TCP connection to a name without blocking, trying each of its addresses in turn. */
#pragma once

#include "os/poller.h"

struct dialer;

/* Gets the connected socket, or else -1 and the cause. The dialer is gone by then. */
typedef void dial_handler(void *context, int descriptor, const char *cause);

struct dialer *dialer_start(struct poller *poller, const char *name, int port,
                            dial_handler *handler, void *context);
/* The handler is then never called. */
void dialer_cancel(struct dialer *dialer);
