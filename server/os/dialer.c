#include "os/dialer.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

struct dialer {
    struct watch attempt;
    struct poller *poller;
    uv_getaddrinfo_t lookup;
    struct addrinfo *addresses, *untried; /* NULL during the lookup */
    dial_handler *handler;                /* NULL once cancelled */
    void *context;
};

static void finish(struct dialer *dialer, int descriptor, const char *cause)
{
    dial_handler *handler = dialer->handler;
    void *context = dialer->context;
    uv_freeaddrinfo(dialer->addresses);
    mem_free(dialer);
    if (handler)
        handler(context, descriptor, cause);
}

static bool begin_attempt(struct dialer *dialer, const struct addrinfo *address)
{
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    dialer->attempt.descriptor = descriptor;
    return descriptor >= 0 &&
           (!connect(descriptor, address->ai_addr, address->ai_addrlen) || errno == EINPROGRESS) &&
           poller_watch(dialer->poller, &dialer->attempt, EPOLLOUT);
}

/* `code` is why the attempt before it failed. */
static void try_next(struct dialer *dialer, int code)
{
    for (;; code = errno) {
        poller_drop(dialer->poller, &dialer->attempt);
        const struct addrinfo *address = dialer->untried;
        if (!address)
            break;
        dialer->untried = address->ai_next;
        if (begin_attempt(dialer, address))
            return;
    }
    finish(dialer, -1, strerror(code));
}

static void on_attempt_over(struct watch *attempt, unsigned events)
{
    (void)events;
    struct dialer *dialer = (struct dialer *)attempt;
    int code = 0;
    getsockopt(attempt->descriptor, SOL_SOCKET, SO_ERROR, &code, &(socklen_t){sizeof code});
    if (code) {
        try_next(dialer, code);
        return;
    }
    poller_watch(dialer->poller, attempt, 0);
    finish(dialer, attempt->descriptor, NULL);
}

static void on_resolved(uv_getaddrinfo_t *lookup, int status, struct addrinfo *addresses)
{
    struct dialer *dialer = lookup->data;
    dialer->addresses = dialer->untried = addresses;
    if (status || !dialer->handler)
        finish(dialer, -1, uv_strerror(status ? status : UV_ECANCELED));
    else
        try_next(dialer, EADDRNOTAVAIL);
}

struct dialer *dialer_start(struct poller *poller, const char *name, int port,
                            dial_handler *handler, void *context)
{
    struct dialer *dialer = mem_alloc(sizeof *dialer);
    *dialer = (struct dialer){.attempt = {.descriptor = -1, .ready = on_attempt_over},
                              .poller = poller,
                              .lookup.data = dialer,
                              .handler = handler,
                              .context = context};
    char service[16];
    snprintf(service, sizeof service, "%d", port);
    int status = uv_getaddrinfo(poller->uv, &dialer->lookup, on_resolved, name, service,
                                &(struct addrinfo){.ai_socktype = SOCK_STREAM});
    if (!status)
        return dialer;
    finish(dialer, -1, uv_strerror(status));
    return NULL;
}

void dialer_cancel(struct dialer *dialer)
{
    dialer->handler = NULL;
    if (dialer->addresses) {
        poller_drop(dialer->poller, &dialer->attempt);
        finish(dialer, -1, NULL);
    } else {
        /* Whether or not that is in time, on_resolved follows. */
        uv_cancel((uv_req_t *)&dialer->lookup);
    }
}
