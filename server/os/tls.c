#include "os/tls.h"

#include "base/memory.h"
#include "os/tls_session.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sys/stat.h>

const char *tls_take_error(void)
{
    unsigned long code = ERR_get_error();
    ERR_clear_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return reason ? reason : "OpenSSL names no cause";
}

/* One context in the making. */
struct setup {
    SSL_CTX *context;
    const struct tls_settings *settings;
    struct buffer *error;
};

static bool refuse(const struct setup *setup, const char *name, const char *value,
                   const char *cause)
{
    buffer_printf(setup->error, "%s: %s: '%s'", name, cause, value);
    return false;
}

typedef int applier(SSL_CTX *context, const char *value);

/* An empty value leaves OpenSSL's default. */
static bool apply(const struct setup *setup, const char *name, const char *value, applier *use)
{
    return !*value || use(setup->context, value) == 1 ||
           refuse(setup, name, value, tls_take_error());
}

/* Reading a pipe or a device could stop the server for good. */
static bool load(const struct setup *setup, const char *name, const char *path, applier *use)
{
    struct stat file;
    if (!stat(path, &file) && !S_ISREG(file.st_mode))
        return refuse(setup, name, path, "not a regular file");
    return apply(setup, name, path, use);
}

/* Without it OpenSSL would ask at the terminal. */
static int give_passphrase(char *space, int size, int is_writing, void *passphrase)
{
    (void)is_writing;
    struct bytes text = bytes_of(passphrase ? passphrase : "");
    if (text.len > (size_t)size)
        return -1;
    bytes_put(space, text);
    return (int)text.len;
}

static int use_key(SSL_CTX *context, const char *path)
{
    return SSL_CTX_use_PrivateKey_file(context, path, SSL_FILETYPE_PEM) == 1 &&
           SSL_CTX_check_private_key(context) == 1;
}

static int use_dh_parameters(SSL_CTX *context, const char *path)
{
    BIO *file = BIO_new_file(path, "r");
    EVP_PKEY *parameters = file ? PEM_read_bio_Parameters(file, NULL) : NULL;
    BIO_free(file);
    if (parameters && SSL_CTX_set0_tmp_dh_pkey(context, parameters))
        return true;
    EVP_PKEY_free(parameters);
    return false;
}

static bool load_identity(const struct setup *setup, const struct tls_identity *identity)
{
    bool is_main = identity == &setup->settings->identity;
    const char *cert_name = is_main ? "tls-cert-file" : "tls-client-cert-file";
    const char *key_name = is_main ? "tls-key-file" : "tls-client-key-file";
    if (!*identity->cert_file || !*identity->key_file) {
        buffer_printf(setup->error, "TLS needs both %s and %s", cert_name, key_name);
        return false;
    }
    SSL_CTX_set_default_passwd_cb(setup->context, give_passphrase);
    SSL_CTX_set_default_passwd_cb_userdata(setup->context, (void *)identity->passphrase);
    bool loaded = load(setup, cert_name, identity->cert_file, SSL_CTX_use_certificate_chain_file) &&
                  load(setup, key_name, identity->key_file, use_key);
    SSL_CTX_set_default_passwd_cb_userdata(setup->context, NULL);
    return loaded;
}

static bool load_authorities(const struct setup *setup, const char *needed_by)
{
    const char *file = setup->settings->ca_file, *dir = setup->settings->ca_dir;
    if (needed_by && !*file && !*dir) {
        buffer_printf(setup->error, "%s needs tls-ca-cert-file or tls-ca-cert-dir", needed_by);
        return false;
    }
    /* OpenSSL looks there only during a handshake. */
    struct stat folder;
    if (*dir && (stat(dir, &folder) || !S_ISDIR(folder.st_mode)))
        return refuse(setup, "tls-ca-cert-dir", dir, "not a directory");
    return load(setup, "tls-ca-cert-file", file, SSL_CTX_load_verify_file) &&
           apply(setup, "tls-ca-cert-dir", dir, SSL_CTX_load_verify_dir);
}

static bool choose_protocols(const struct setup *setup)
{
    static const struct {
        const char *name;
        uint64_t ban;
    } protocols[] = {{"tlsv1", SSL_OP_NO_TLSv1},
                     {"tlsv1.1", SSL_OP_NO_TLSv1_1},
                     {"tlsv1.2", SSL_OP_NO_TLSv1_2},
                     {"tlsv1.3", SSL_OP_NO_TLSv1_3}};
    char words[SETTING_TEXT_MAX], *rest;
    memcpy(words, setup->settings->protocols, sizeof words);
    uint64_t allowed = 0;
    for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        size_t i = 0;
        while (i < COUNT_OF(protocols) && !bytes_is(bytes_of(word), protocols[i].name))
            i++;
        if (i == COUNT_OF(protocols))
            return refuse(setup, "tls-protocols", word, "not TLSv1, TLSv1.1, TLSv1.2 or TLSv1.3");
        allowed |= protocols[i].ban;
    }
    if (!allowed)
        allowed = SSL_OP_NO_TLSv1_2 | SSL_OP_NO_TLSv1_3;
    SSL_CTX_set_options(setup->context, SSL_OP_NO_SSL_MASK & ~allowed);
    return true;
}

static bool start(struct setup *setup, const SSL_METHOD *method)
{
    SSL_CTX *context = setup->context = mem_require(SSL_CTX_new(method));
    SSL_CTX_set_options(context, SSL_OP_NO_COMPRESSION | SSL_OP_NO_RENEGOTIATION);
    /* An idle connection would otherwise keep 34 KB. */
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    return choose_protocols(setup) &&
           apply(setup, "tls-ciphers", setup->settings->ciphers, SSL_CTX_set_cipher_list) &&
           apply(setup, "tls-ciphersuites", setup->settings->suites, SSL_CTX_set_ciphersuites);
}

static void set_session_cache(SSL_CTX *context, const struct tls_settings *settings)
{
    static const unsigned char name[] = "ebuckets";
    SSL_CTX_set_session_id_context(context, name, sizeof name - 1);
    SSL_CTX_sess_set_cache_size(context, settings->cache_size);
    SSL_CTX_set_timeout(context, settings->cache_seconds);
    if (settings->caches_sessions)
        return;
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
    SSL_CTX_set_num_tickets(context, 0);
}

static bool prepare_to_accept(struct setup *setup)
{
    static const int demands[] = {
        [TLS_AUTH_NO] = SSL_VERIFY_NONE,
        [TLS_AUTH_YES] = SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT,
        [TLS_AUTH_OPTIONAL] = SSL_VERIFY_PEER,
    };
    const struct tls_settings *settings = setup->settings;
    if (!start(setup, TLS_server_method()))
        return false;
    SSL_CTX_set_verify(setup->context, demands[settings->auth_clients], NULL);
    SSL_CTX_set_dh_auto(setup->context, !*settings->dh_file);
    if (settings->prefers_own_ciphers)
        SSL_CTX_set_options(setup->context, SSL_OP_CIPHER_SERVER_PREFERENCE);
    set_session_cache(setup->context, settings);
    return load_identity(setup, &settings->identity) &&
           load_authorities(setup,
                            settings->auth_clients == TLS_AUTH_NO ? NULL : "tls-auth-clients") &&
           load(setup, "tls-dh-params-file", settings->dh_file, use_dh_parameters);
}

static bool is_given(const struct tls_identity *identity)
{
    return *identity->cert_file || *identity->key_file;
}

static bool prepare_to_dial(struct setup *setup)
{
    const struct tls_settings *settings = setup->settings;
    const struct tls_identity *identity =
        is_given(&settings->client_identity) ? &settings->client_identity : &settings->identity;
    if (!start(setup, TLS_client_method()))
        return false;
    SSL_CTX_set_verify(setup->context, SSL_VERIFY_PEER, NULL);
    return (!is_given(identity) || load_identity(setup, identity)) &&
           load_authorities(setup, "tls-replication");
}

bool tls_configure(struct tls *tls, const struct tls_settings *settings, struct buffer *error)
{
    struct setup accepting = {NULL, settings, error}, dialing = accepting;
    bool ready = (!settings->port || prepare_to_accept(&accepting)) &&
                 (!settings->replication || prepare_to_dial(&dialing));
    SSL_CTX_free(ready ? tls->accepting : accepting.context);
    SSL_CTX_free(ready ? tls->dialing : dialing.context);
    if (!ready)
        return false;
    tls->accepting = accepting.context;
    tls->dialing = dialing.context;
    if (!tls->wire && (tls->accepting || tls->dialing))
        tls->wire = tls_session_wire();
    return true;
}

void tls_free(struct tls *tls)
{
    SSL_CTX_free(tls->accepting);
    SSL_CTX_free(tls->dialing);
    BIO_meth_free(tls->wire);
}
