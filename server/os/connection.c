#include "os/connection.h"

#include "base/memory.h"
#include "base/number.h"
#include "os/address.h"
#include "os/dialer.h"
#include "os/tls_session.h"

#include <netinet/tcp.h>
#include <unistd.h>

enum {
    /* Output behind a full socket is queued in pieces of this size. One growing buffer would be
     * copied as it grew, and kept whole until its last byte was sent. */
    PARCEL_BYTES = 1024 * 1024,
    WRITE_SLICE = 256 * 1024,
    SEALED_SLICE = 64 * 1024,
    KEEPALIVE_PROBES = 3,
    KEEPALIVE_SECONDS_MAX = 32767, /* Linux refuses more */
};

/* Output that the socket could not take at once. */
struct parcel {
    STAILQ_ENTRY(parcel) link;
    struct buffer buffer;
    size_t sent;
};

struct connection {
    struct watch socket; /* has no descriptor until a dial has succeeded */
    struct client *client;
    struct network *network;
    struct tls_session *tls;
    struct dialer *dialer;
    bool is_outbound;
    bool is_full;   /* the socket takes nothing until it says so */
    bool is_broken; /* it never will */
    STAILQ_HEAD(, parcel) parcels;
};

static void fail(struct connection *connection, const char *what, const char *cause)
{
    struct client *client = connection->client;
    /* Anyone who can reach the port could fill the log. */
    engine_log(client->engine, connection->is_outbound ? LOG_WARNING : LOG_VERBOSE, "%s %s: %s",
               what, client->peer.address, cause);
    client_close(client, CLIENT_DROPPED);
}

static bool is_shaking_hands(const struct connection *connection)
{
    return connection->tls && !connection->tls->is_ready;
}

static void update_watch(struct connection *connection)
{
    struct client *client = connection->client;
    bool has_sealed = connection->tls && connection->tls->sealed.len;
    bool writes = has_sealed || (client->in_flight && !is_shaking_hands(connection));
    /* TLS can answer what it reads by itself, and so pile up output that no limit counts. */
    bool reads =
        client_wants_input(client) && !(has_sealed && connection->tls->sealed.len > PARCEL_BYTES);
    if (!poller_watch(&connection->network->poller, &connection->socket,
                      (reads ? EPOLLIN : 0) | (writes ? EPOLLOUT : 0)))
        fail(connection, "Cannot watch the connection with", strerror(errno));
}

/* ---- Input ---- */

static void end_input(struct connection *connection)
{
    if (is_shaking_hands(connection))
        fail(connection, "TLS failed with", "the connection closed during the handshake");
    else
        client_end_input(connection->client);
}

static void unseal(struct connection *connection, struct bytes arrived)
{
    struct tls_session *tls = connection->tls;
    tls->arrived = arrived;
    char text[16 * 1024];
    for (size_t size; (size = tls_session_unseal(tls, text, sizeof text));)
        client_receive(connection->client, (struct bytes){text, size});
    if (tls->fault)
        fail(connection, "TLS failed with", tls->fault);
    else if (tls->has_ended)
        end_input(connection);
    else if (tls->sealed.len || connection->client->output.buffer.len)
        client_set_pending(connection->client);
}

static void receive(struct connection *connection)
{
    char *space = connection->network->read_space;
    ssize_t size =
        recv(connection->socket.descriptor, space, sizeof connection->network->read_space, 0);
    if (size > 0 && connection->tls)
        unseal(connection, (struct bytes){space, (size_t)size});
    else if (size > 0)
        client_receive(connection->client, (struct bytes){space, (size_t)size});
    else if (!size || errno != EAGAIN)
        end_input(connection);
}

static void on_ready(struct watch *socket, unsigned events)
{
    struct connection *connection = (struct connection *)socket;
    if (socket->events & EPOLLOUT && events & ~(unsigned)EPOLLIN) {
        connection->is_full = false;
        client_set_pending(connection->client);
    }
    if (socket->events & EPOLLIN && events & ~(unsigned)EPOLLOUT) {
        receive(connection);
        update_watch(connection);
    }
}

/* ---- Output ---- */

/* Returns how much is done with. Output that cannot be delivered is let go, and the client's input
 * still runs: a program may send its writes and hang up without reading. The end of that input
 * closes the client. */
static size_t write_socket(struct connection *connection, struct bytes data)
{
    if (connection->is_full || connection->is_broken)
        return connection->is_broken ? data.len : 0;
    ssize_t sent = send(connection->socket.descriptor, data.data, data.len, MSG_NOSIGNAL);
    connection->is_broken = sent < 0 && errno != EAGAIN;
    if (connection->is_broken)
        return data.len;
    connection->is_full = sent != (ssize_t)data.len;
    return sent < 0 ? 0 : (size_t)sent;
}

/* Returns whether none is left. */
static bool write_sealed(struct connection *connection)
{
    struct buffer *sealed = &connection->tls->sealed;
    size_t sent = sealed->len ? write_socket(connection, buffer_bytes(sealed)) : 0;
    if (sent == sealed->len)
        buffer_clear(sealed);
    else if (sent)
        buffer_erase(sealed, 0, sent);
    return !sealed->len;
}

static size_t transmit(struct connection *connection, struct bytes data, size_t most)
{
    data.len = min_u64(data.len, most);
    if (!connection->tls)
        return write_socket(connection, data);
    size_t done = 0;
    while (write_sealed(connection) && done < data.len) {
        struct bytes slice = {data.data + done, min_u64(data.len - done, SEALED_SLICE)};
        tls_session_seal(connection->tls, slice);
        done += slice.len;
    }
    return done;
}

static void free_first_parcel(struct connection *connection)
{
    struct parcel *parcel = STAILQ_FIRST(&connection->parcels);
    STAILQ_REMOVE_HEAD(&connection->parcels, link);
    buffer_free(&parcel->buffer);
    mem_free(parcel);
}

static size_t send_parcels(struct connection *connection)
{
    size_t total = 0;
    for (struct parcel *parcel;
         total < WRITE_SLICE && (parcel = STAILQ_FIRST(&connection->parcels));) {
        size_t sent = transmit(connection, bytes_from(buffer_bytes(&parcel->buffer), parcel->sent),
                               WRITE_SLICE - total);
        total += sent;
        parcel->sent += sent;
        if (parcel->sent < parcel->buffer.len)
            break;
        free_first_parcel(connection);
    }
    return total;
}

static void send_output(struct connection *connection)
{
    struct client *client = connection->client;
    struct buffer *output = &client->output.buffer;
    size_t old = send_parcels(connection), in_flight = client->in_flight - old;
    size_t fresh = !in_flight && output->len && old < WRITE_SLICE
                       ? transmit(connection, buffer_bytes(output), WRITE_SLICE - old)
                       : 0;
    if (fresh == output->len) {
        buffer_clear(output);
    } else if (!in_flight || output->len >= PARCEL_BYTES) {
        struct parcel *parcel = mem_alloc(sizeof *parcel);
        *parcel = (struct parcel){.buffer = *output, .sent = fresh};
        STAILQ_INSERT_TAIL(&connection->parcels, parcel, link);
        in_flight += output->len - fresh;
        *output = (struct buffer){0};
    }
    client_note_sent(client, old + fresh, in_flight);
}

void connection_serve(struct client *client)
{
    struct connection *connection = client->connection;
    bool is_connected = connection->socket.descriptor >= 0;
    if (is_connected && client->state != CLIENT_DROPPED) {
        if (connection->tls)
            write_sealed(connection);
        if (!is_shaking_hands(connection))
            send_output(connection);
        update_watch(connection);
    }
    /* One that is turned away is told why after its handshake. */
    bool owes_output = connection->socket.events & EPOLLOUT ||
                       (is_shaking_hands(connection) && !connection->is_outbound);
    if (client->state == CLIENT_DROPPED || (client->state == CLIENT_CLOSING && !owes_output))
        connection_close(client);
}

/* ---- The start and the end ---- */

static struct connection *connection_new(struct network *network)
{
    struct connection *connection = mem_alloc(sizeof *connection);
    *connection =
        (struct connection){.socket = {.descriptor = -1, .ready = on_ready}, .network = network};
    STAILQ_INIT(&connection->parcels);
    return connection;
}

static void tune(int descriptor, int64_t keepalive_seconds)
{
    int on = true, idle = (int)min_u64((uint64_t)keepalive_seconds, KEEPALIVE_SECONDS_MAX);
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (!idle)
        return;
    int probes = KEEPALIVE_PROBES, interval = (idle + probes - 1) / probes;
    setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPIDLE, &idle, sizeof idle);
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPINTVL, &interval, sizeof interval);
    setsockopt(descriptor, IPPROTO_TCP, TCP_KEEPCNT, &probes, sizeof probes);
}

void connection_accept(struct network *network, int descriptor, bool uses_tls)
{
    struct peer peer;
    if (!address_describe(descriptor, &peer)) {
        close(descriptor);
        return;
    }
    if (!peer.is_unix)
        tune(descriptor, network->engine->settings.tcp_keepalive);
    struct connection *connection = connection_new(network);
    connection->socket.descriptor = descriptor;
    connection->tls = uses_tls ? tls_session_new(&network->tls, NULL) : NULL;
    connection->client = client_new(network->engine, &peer, connection);
    update_watch(connection);
}

static void on_dialed(void *context, int descriptor, const char *cause)
{
    struct connection *connection = context;
    struct client *client = connection->client;
    connection->dialer = NULL;
    connection->socket.descriptor = descriptor;
    struct peer peer;
    if (cause || !address_describe(descriptor, &peer)) {
        fail(connection, "Cannot connect to", cause ? cause : strerror(errno));
        return;
    }
    client->peer = peer;
    tune(descriptor, client->engine->settings.tcp_keepalive);
    client_set_pending(client);
}

void connection_dial(struct network *network, struct client *client, const char *name, int port)
{
    struct connection *connection = client->connection = connection_new(network);
    connection->client = client;
    connection->is_outbound = true;
    address_join(name, port, client->peer.address);
    connection->tls = network->tls.dialing ? tls_session_new(&network->tls, name) : NULL;
    if (connection->tls && connection->tls->fault)
        fail(connection, "TLS failed with", connection->tls->fault);
    else
        connection->dialer = dialer_start(&network->poller, name, port, on_dialed, connection);
}

void connection_close(struct client *client)
{
    struct connection *connection = client->connection;
    client_free(client);
    if (connection->dialer)
        dialer_cancel(connection->dialer);
    if (connection->tls) {
        /* After a failure, what is sealed is the alert that tells the peer why. */
        tls_session_say_goodbye(connection->tls);
        if (connection->socket.descriptor >= 0)
            write_sealed(connection);
        tls_session_free(connection->tls);
    }
    while (!STAILQ_EMPTY(&connection->parcels))
        free_first_parcel(connection);
    poller_drop(&connection->network->poller, &connection->socket);
    mem_free(connection);
}
