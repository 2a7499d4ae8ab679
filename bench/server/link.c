#include "link.h"

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

struct link link_open(uint16_t port, SSL_CTX *tls)
{
    const int on = 1;
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    struct link link = {.socket = socket(AF_INET, SOCK_STREAM, 0)};
    if (link.socket < 0 || setsockopt(link.socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) ||
        connect(link.socket, (struct sockaddr *)&address, sizeof address))
        err(EXIT_FAILURE, "cannot connect to port %d", port);
    if (tls) {
        link.session = SSL_new(tls);
        if (!link.session || !SSL_set_fd(link.session, link.socket) ||
            SSL_connect(link.session) != 1)
            errx(EXIT_FAILURE, "the TLS handshake on port %d failed", port);
        SSL_set_read_ahead(link.session, 1);
    }
    if (fcntl(link.socket, F_SETFL, O_NONBLOCK))
        err(EXIT_FAILURE, "fcntl");
    return link;
}

void link_close(struct link link)
{
    SSL_free(link.session);
    close(link.socket);
}

static size_t moved_by_tls(struct link link, int result)
{
    if (result > 0)
        return (size_t)result;
    int error = SSL_get_error(link.session, result);
    if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE)
        errx(EXIT_FAILURE, "the TLS connection broke");
    return 0;
}

static size_t moved(ssize_t result)
{
    if (result == 0)
        errx(EXIT_FAILURE, "the server closed the connection");
    if (result < 0 && errno != EAGAIN)
        err(EXIT_FAILURE, "the connection broke");
    return result < 0 ? 0 : (size_t)result;
}

size_t link_send(struct link link, const char *bytes, size_t size)
{
    if (link.session)
        return moved_by_tls(link, SSL_write(link.session, bytes, (int)size));
    return moved(send(link.socket, bytes, size, MSG_NOSIGNAL));
}

size_t link_receive(struct link link, char *room, size_t size)
{
    if (link.session)
        return moved_by_tls(link, SSL_read(link.session, room, (int)size));
    return moved(recv(link.socket, room, size, 0));
}

bool link_holds_input(struct link link)
{
    return link.session && SSL_has_pending(link.session);
}
