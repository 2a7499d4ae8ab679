/* OpenSSL, set up as the tls-* settings say. */
#pragma once

#include "engine/settings/settings.h"

#include <openssl/bio.h>

/* All zeroes has TLS off. */
struct tls {
    SSL_CTX *accepting, *dialing; /* NULL without tls-port, and without tls-replication */
    BIO_METHOD *wire;
};

/* Reads the files anew. On failure appends the cause to `error`, and keeps what it had. Sessions
 * that are open go on with the old certificates. */
bool tls_configure(struct tls *tls, const struct tls_settings *settings, struct buffer *error);
void tls_free(struct tls *tls);

/* The first cause of what OpenSSL has just failed to do. Forgets the others. */
const char *tls_take_error(void);
