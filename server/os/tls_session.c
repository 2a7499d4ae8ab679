#include "os/tls_session.h"

#include "base/memory.h"
#include "base/number.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

static int read_wire(BIO *wire, char *space, size_t size, size_t *done)
{
    struct tls_session *session = BIO_get_data(wire);
    *done = min_u64(size, session->arrived.len);
    if (!*done) {
        BIO_set_retry_read(wire);
        return false;
    }
    memcpy(space, session->arrived.data, *done);
    session->arrived = bytes_from(session->arrived, *done);
    return true;
}

static int write_wire(BIO *wire, const char *data, size_t size, size_t *done)
{
    struct tls_session *session = BIO_get_data(wire);
    buffer_append(&session->sealed, (struct bytes){data, size});
    *done = size;
    return true;
}

static long control_wire(BIO *wire, int request, long number, void *pointer)
{
    (void)wire;
    (void)number;
    (void)pointer;
    return request == BIO_CTRL_FLUSH;
}

BIO_METHOD *tls_session_wire(void)
{
    BIO_METHOD *method = mem_require(BIO_meth_new(BIO_TYPE_SOURCE_SINK, "ebuckets"));
    BIO_meth_set_read_ex(method, read_wire);
    BIO_meth_set_write_ex(method, write_wire);
    BIO_meth_set_ctrl(method, control_wire);
    return method;
}

static void note_failure(struct tls_session *session)
{
    int kind = SSL_get_error(session->ssl, 0);
    if (kind == SSL_ERROR_WANT_READ)
        return;
    session->has_ended = true;
    if (kind == SSL_ERROR_ZERO_RETURN)
        return;
    long verdict = SSL_get_verify_result(session->ssl);
    const char *cause = tls_take_error();
    session->fault = verdict == X509_V_OK ? cause : X509_verify_cert_error_string(verdict);
}

static void shake_hands(struct tls_session *session)
{
    ERR_clear_error();
    session->is_ready = SSL_do_handshake(session->ssl) == 1;
    if (!session->is_ready)
        note_failure(session);
}

struct tls_session *tls_session_new(const struct tls *tls, const char *server_name)
{
    struct tls_session *session = mem_zalloc(sizeof *session);
    session->ssl = mem_require(SSL_new(server_name ? tls->dialing : tls->accepting));
    BIO *wire = mem_require(BIO_new(tls->wire));
    BIO_set_data(wire, session);
    BIO_set_init(wire, true);
    SSL_set_bio(session->ssl, wire, wire);
    if (!server_name) {
        SSL_set_accept_state(session->ssl);
        return session;
    }
    /* RFC 6066 allows only names here. */
    bool is_address = strchr(server_name, ':') || !server_name[strspn(server_name, "0123456789.")];
    if (!is_address)
        SSL_set_tlsext_host_name(session->ssl, server_name);
    SSL_set_connect_state(session->ssl);
    shake_hands(session);
    return session;
}

void tls_session_free(struct tls_session *session)
{
    SSL_free(session->ssl);
    buffer_free(&session->sealed);
    mem_free(session);
}

size_t tls_session_unseal(struct tls_session *session, char *space, size_t size)
{
    if (!session->is_ready && !session->has_ended)
        shake_hands(session);
    size_t done = 0;
    if (session->is_ready && !session->has_ended &&
        (session->arrived.len || SSL_pending(session->ssl)) &&
        !SSL_read_ex(session->ssl, space, size, &done))
        note_failure(session);
    return done;
}

void tls_session_seal(struct tls_session *session, struct bytes text)
{
    /* Ample for the records' headers and tags, so that the buffer grows once. */
    buffer_reserve(&session->sealed, text.len + text.len / 64 + 128);
    size_t done;
    if (!session->fault && !SSL_write_ex(session->ssl, text.data, text.len, &done))
        note_failure(session);
}

void tls_session_say_goodbye(struct tls_session *session)
{
    if (session->is_ready && !session->fault && SSL_shutdown(session->ssl) < 0)
        ERR_clear_error();
}
