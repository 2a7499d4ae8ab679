#include "os/dialer.h"

#include "base/memory.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>

enum { ADDRESSES_MAX = 16 };

struct address {
    struct sockaddr_storage storage;
    socklen_t size;
};

struct dialer {
    struct watch attempt;
    struct poller *poller;
    dial_handler *handler; /* NULL once cancelled */
    void *context;
    uv_work_t lookup;
    bool is_resolved;
    /* Until then these are the lookup's. */
    int status;
    size_t count, tried;
    struct address addresses[ADDRESSES_MAX];
    char service[16], name[];
};

static void finish(struct dialer *dialer, int descriptor, const char *cause)
{
    dial_handler *handler = dialer->handler;
    void *context = dialer->context;
    mem_free(dialer);
    if (handler)
        handler(context, descriptor, cause);
}

static bool begin_attempt(struct dialer *dialer, const struct address *address)
{
    const struct sockaddr *target = (const struct sockaddr *)&address->storage;
    int descriptor = socket(target->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    dialer->attempt.descriptor = descriptor;
    return descriptor >= 0 &&
           (!connect(descriptor, target, address->size) || errno == EINPROGRESS) &&
           poller_watch(dialer->poller, &dialer->attempt, EPOLLOUT);
}

/* `code` is why the attempt before it failed. */
static void try_next(struct dialer *dialer, int code)
{
    for (;; code = errno) {
        poller_drop(dialer->poller, &dialer->attempt);
        if (dialer->tried == dialer->count)
            break;
        if (begin_attempt(dialer, &dialer->addresses[dialer->tried++]))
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

/* In another thread, which frees what it allocates: memory in use is counted by thread. */
static void resolve(uv_work_t *lookup)
{
    struct dialer *dialer = lookup->data;
    struct addrinfo *found;
    dialer->status = getaddrinfo(dialer->name, dialer->service,
                                 &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (dialer->status)
        return;
    for (const struct addrinfo *at = found; at && dialer->count < ADDRESSES_MAX; at = at->ai_next) {
        struct address *address = &dialer->addresses[dialer->count++];
        address->size = at->ai_addrlen;
        memcpy(&address->storage, at->ai_addr, at->ai_addrlen);
    }
    freeaddrinfo(found);
}

static void on_resolved(uv_work_t *lookup, int status)
{
    (void)status;
    struct dialer *dialer = lookup->data;
    dialer->is_resolved = true;
    if (dialer->status || !dialer->handler)
        finish(dialer, -1, gai_strerror(dialer->status));
    else
        try_next(dialer, EADDRNOTAVAIL);
}

struct dialer *dialer_start(struct poller *poller, const char *name, int port,
                            dial_handler *handler, void *context)
{
    size_t name_size = strlen(name) + 1;
    struct dialer *dialer = mem_alloc(sizeof *dialer + name_size);
    *dialer = (struct dialer){.attempt = {.descriptor = -1, .ready = on_attempt_over},
                              .poller = poller,
                              .lookup.data = dialer,
                              .handler = handler,
                              .context = context};
    memcpy(dialer->name, name, name_size);
    snprintf(dialer->service, sizeof dialer->service, "%d", port);
    uv_queue_work(poller->uv, &dialer->lookup, resolve, on_resolved);
    return dialer;
}

void dialer_cancel(struct dialer *dialer)
{
    dialer->handler = NULL;
    if (dialer->is_resolved) {
        poller_drop(dialer->poller, &dialer->attempt);
        finish(dialer, -1, NULL);
    } else {
        /* Whether or not that is in time, on_resolved follows. */
        uv_cancel((uv_req_t *)&dialer->lookup);
    }
}
