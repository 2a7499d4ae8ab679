#include "os/listeners.h"

#include "os/address.h"

#include <stdio.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    ACCEPTS_AT_ONCE = 32,
    REST_MS = 50,
    STREAM = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
};

static void watch_all(struct listeners *listeners, unsigned events)
{
    for (size_t i = 0; i < listeners->count; i++)
        poller_watch(&listeners->network->poller, &listeners->list[i].socket, events);
}

static void on_rested(uv_timer_t *rest)
{
    watch_all(rest->data, EPOLLIN);
}

/* The connection stays queued and the socket ready, so to go on watching would be to spin. */
static void rest(struct listeners *listeners, int code)
{
    if (!listeners->is_starved)
        engine_log(listeners->network->engine, LOG_WARNING,
                   "New connections must wait, as they cannot be accepted: %s", strerror(code));
    listeners->is_starved = true;
    watch_all(listeners, 0);
    uv_update_time(listeners->rest.loop);
    uv_timer_start(&listeners->rest, on_rested, REST_MS, 0);
}

static void on_knock(struct watch *socket, unsigned events)
{
    (void)events;
    struct listener *listener = (struct listener *)socket;
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        int descriptor = accept4(socket->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (descriptor < 0) {
            if (errno == EAGAIN)
                listener->all->is_starved = false;
            else if (errno != ECONNABORTED)
                rest(listener->all, errno);
            return;
        }
        connection_accept(listener->all->network, descriptor, listener->uses_tls);
    }
}

/* Takes over a socket, unless `is_bound` is false for the cause in errno. Returns a libuv status.
 */
static int add(struct listeners *listeners, int descriptor, bool is_bound, bool uses_tls)
{
    struct network *network = listeners->network;
    struct listener *listener = &listeners->list[listeners->count];
    *listener = (struct listener){{descriptor, 0, on_knock}, listeners, uses_tls};
    if (!is_bound || listen(descriptor, (int)network->engine->settings.tcp_backlog) ||
        !poller_watch(&network->poller, &listener->socket, EPOLLIN)) {
        int status = uv_translate_sys_error(errno);
        poller_drop(&network->poller, &listener->socket);
        return status;
    }
    listeners->count++;
    return 0;
}

static int listen_on(struct listeners *listeners, const char *host, int port, bool uses_tls)
{
    struct sockaddr_storage storage;
    struct sockaddr *address = (struct sockaddr *)&storage;
    int status = address_resolve(listeners->network->poller.uv, host, port, &storage);
    if (status)
        return status;
    int on = true, descriptor = socket(address->sa_family, STREAM, 0);
    bool is_bound = descriptor >= 0 &&
                    !setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) &&
                    (address->sa_family != AF_INET6 ||
                     !setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof on)) &&
                    !bind(descriptor, address, sizeof storage);
    status = add(listeners, descriptor, is_bound, uses_tls);
    if (!status) {
        char text[ADDRESS_TEXT_MAX];
        address_show(address, text);
        engine_log(listeners->network->engine, LOG_NOTICE, "Listening on %s%s", text,
                   uses_tls ? " with TLS" : "");
    }
    return status;
}

static bool refuse(const char *name, const char *cause)
{
    fprintf(stderr, "ebuckets-server: %s: %s\n", name, cause);
    return false;
}

static bool open_port(struct listeners *listeners, int port, bool uses_tls)
{
    char hosts[SETTING_TEXT_MAX], *unread;
    memcpy(hosts, listeners->network->engine->settings.bind, sizeof hosts);
    size_t count = 0;
    for (char *host = strtok_r(hosts, " ", &unread); host; host = strtok_r(NULL, " ", &unread)) {
        if (++count > BIND_ADDRESSES_MAX)
            return refuse("bind", "more than 16 addresses");
        bool optional = host[0] == '-';
        int status = listen_on(listeners, host + optional, port, uses_tls);
        if (status && !(optional && (status == UV_EADDRNOTAVAIL || status == UV_EAFNOSUPPORT))) {
            fprintf(stderr, "ebuckets-server: cannot listen on %s port %d: %s\n", host + optional,
                    port, uv_strerror(status));
            return false;
        }
    }
    return true;
}

/* What a crash left behind, as opposed to a running server's socket or somebody's file. */
static bool is_abandoned(const struct sockaddr_un *address)
{
    struct stat file;
    if (lstat(address->sun_path, &file) || !S_ISSOCK(file.st_mode))
        return false;
    int probe = socket(AF_UNIX, STREAM, 0);
    if (probe < 0)
        return false;
    bool is_refused =
        connect(probe, (const struct sockaddr *)address, sizeof *address) && errno == ECONNREFUSED;
    close(probe);
    return is_refused;
}

static bool open_path(struct listeners *listeners, const char *path, mode_t mode)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return refuse("unixsocket", "the path is longer than 107 bytes");
    bytes_put(address.sun_path, bytes_of(path));
    if (is_abandoned(&address))
        unlink(path);
    int descriptor = socket(AF_UNIX, STREAM, 0);
    listeners->owns_path =
        descriptor >= 0 && !bind(descriptor, (struct sockaddr *)&address, sizeof address);
    /* Nobody can connect before it listens, so the first mode does no harm. */
    int status =
        add(listeners, descriptor, listeners->owns_path && (!mode || !chmod(path, mode)), false);
    if (status)
        fprintf(stderr, "ebuckets-server: cannot listen on '%s': %s\n", path, uv_strerror(status));
    else
        engine_log(listeners->network->engine, LOG_NOTICE, "Listening on %s", path);
    return !status;
}

bool listeners_open(struct listeners *listeners, struct network *network)
{
    const struct settings *settings = &network->engine->settings;
    listeners->network = network;
    uv_timer_init(network->poller.uv, &listeners->rest);
    listeners->rest.data = listeners;
    if (!settings->port && !settings->tls.port && !*settings->unixsocket)
        return refuse("port", "0 needs tls-port or unixsocket");
    return (!settings->port || open_port(listeners, (int)settings->port, false)) &&
           (!settings->tls.port || open_port(listeners, (int)settings->tls.port, true)) &&
           (!*settings->unixsocket ||
            open_path(listeners, settings->unixsocket, (mode_t)settings->unixsocketperm)) &&
           (listeners->count || refuse("bind", "no address to listen on"));
}

void listeners_close(struct listeners *listeners)
{
    if (listeners->owns_path)
        unlink(listeners->network->engine->settings.unixsocket);
    while (listeners->count)
        poller_drop(&listeners->network->poller, &listeners->list[--listeners->count].socket);
}
