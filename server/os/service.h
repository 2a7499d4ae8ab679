/* The process as an init system sees it: daemonize, pidfile and supervised. */
#pragma once

#include "engine/engine.h"

enum service_phase { SERVICE_STARTING, SERVICE_LISTENING, SERVICE_READY };

struct service {
    enum service_phase phase;
    bool is_supervised, has_pidfile;
    int starter; /* a pipe to the process that waits for the daemon to be ready, or -1 */
};

/* With daemonize, returns only in the daemon. The process that was started exits once that is
 * ready, or with its status if it fails first. Returns false with errno set. */
bool service_start(struct service *service, const struct settings *settings);
/* To be called from when the server listens until the service is ready. */
void service_advance(struct service *service, struct engine *engine);
void service_stop(struct service *service, struct engine *engine);
