#include "os/listeners.h"

#include "os/address.h"

#include <stdio.h>

static int listen_on(uv_tcp_t *socket, const char *host, struct engine *engine)
{
    struct sockaddr_storage storage;
    struct sockaddr *address = (struct sockaddr *)&storage;
    int status = address_resolve(socket->loop, host, (int)engine->settings.port, &storage);
    if (!status)
        status = uv_tcp_bind(socket, address, address->sa_family == AF_INET6 ? UV_TCP_IPV6ONLY : 0);
    if (!status)
        status =
            uv_listen((uv_stream_t *)socket, (int)engine->settings.tcp_backlog, connection_accept);
    if (!status) {
        char text[ADDRESS_TEXT_MAX];
        address_show(address, text);
        engine_log(engine, LOG_NOTICE, "Listening on %s", text);
    }
    return status;
}

static bool refuse(const char *cause)
{
    fprintf(stderr, "ebuckets-server: bind: %s\n", cause);
    return false;
}

bool listeners_open(struct listeners *listeners, uv_loop_t *loop, struct network *network)
{
    struct engine *engine = network->engine;
    char hosts[SETTING_TEXT_MAX], *rest;
    memcpy(hosts, engine->settings.bind, sizeof hosts);
    bool any = false;
    for (char *host = strtok_r(hosts, " ", &rest); host; host = strtok_r(NULL, " ", &rest)) {
        if (listeners->count == LISTENERS_MAX)
            return refuse("more than 16 addresses");
        uv_tcp_t *socket = &listeners->sockets[listeners->count++];
        uv_tcp_init(loop, socket);
        socket->data = network;

        bool optional = host[0] == '-';
        int status = listen_on(socket, host + optional, engine);
        if (status && !(optional && (status == UV_EADDRNOTAVAIL || status == UV_EAFNOSUPPORT))) {
            fprintf(stderr, "ebuckets-server: cannot listen on %s port %d: %s\n", host + optional,
                    (int)engine->settings.port, uv_strerror(status));
            return false;
        }
        any |= !status;
    }
    return any || refuse("no address to listen on");
}
