/* One connection's TLS, as a filter with no socket: however many records a batch has, it takes one
 * system call to read and one to write. */
#pragma once

#include "os/tls.h"

struct tls_session {
    SSL *ssl;
    struct bytes arrived; /* to be unsealed until nothing more comes of it */
    struct buffer sealed; /* for the caller to send, and to empty */
    bool is_ready;        /* the handshake is done */
    bool has_ended;       /* nothing more will be unsealed */
    const char *fault;    /* why, unless the peer just said goodbye */
};

/* For a connection that came in, or with a `server_name` for one that goes out to it. */
struct tls_session *tls_session_new(const struct tls *tls, const char *server_name);
void tls_session_free(struct tls_session *session);

/* Also moves the handshake on. Returns how much of `space` it filled; 0 once it needs more. */
size_t tls_session_unseal(struct tls_session *session, char *space, size_t size);
/* Only once it is ready. */
void tls_session_seal(struct tls_session *session, struct bytes text);
void tls_session_say_goodbye(struct tls_session *session);

/* How OpenSSL reaches `arrived` and `sealed`. */
BIO_METHOD *tls_session_wire(void);
