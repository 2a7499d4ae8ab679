/* A connection to a server on loopback, plain or over TLS. A failure ends the program. */
#ifndef BENCH_SERVER_LINK_H
#define BENCH_SERVER_LINK_H

#include <openssl/ssl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct link {
    int socket;
    SSL *session; /* or NULL */
};

/* `tls` may be NULL. The server's certificate is not checked. */
struct link link_open(uint16_t port, SSL_CTX *tls);
void link_close(struct link link);

/* Neither waits. They return the bytes moved, which may be none. */
size_t link_send(struct link link, const char *bytes, size_t size);
size_t link_receive(struct link link, char *room, size_t size);

/* Whether there is input that polling the socket would not show. */
bool link_holds_input(struct link link);

#endif
