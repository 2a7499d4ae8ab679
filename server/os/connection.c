#include "os/connection.h"

#include "base/allocator.h"
#include "base/memory.h"
#include "base/number.h"
#include "os/address.h"
#include "os/dialer.h"
#include "os/outbox.h"
#include "os/tls_session.h"

#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    READ_SLICE = 512 * 1024 - 1, /* a buffer keeps one byte spare */
    /* A string that is cut into several calls costs the kernel up to half as much again. */
    BULK_SLICE = 2 * 1024 * 1024,
    UNTOUCHED_SLICE = 512 * 1024, /* new pages take four times as long to fill */
    WRITE_VECTORS = 64,
    /* Output behind a full socket is queued once there is this much. */
    PIECE_BYTES = 1024 * 1024,
    LEAST_ROOM = 4096,
    TLS_SLICE = 128 * 1024,
    TLS_RECORD = 16 * 1024,
    /* These take as long as reading so many bytes. */
    HANDSHAKE_EFFORT = 1024 * 1024,
    MOVE_EFFORT = 128 * 1024,
    /* So many clients past maxclients may stay for a handshake, to be told why they must go. */
    REFUSALS_MAX = 8,
    KEEPALIVE_PROBES = 3,
    KEEPALIVE_SECONDS_MAX = 32767, /* Linux refuses more */
};

struct connection {
    struct watch socket; /* has no descriptor until a dial has succeeded */
    struct client *client;
    struct network *network;
    struct tls_session *tls;
    struct dialer *dialer;
    bool is_outbound;
    bool is_drained; /* the latest read took all that there was */
    bool is_full;    /* the socket takes nothing until it says so */
    bool is_broken;  /* it never will */
    struct outbox outbox;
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

static size_t sealed_bytes(const struct connection *connection)
{
    return connection->tls ? connection->tls->sealed.len : 0;
}

static void update_watch(struct connection *connection)
{
    /* TLS can answer what it reads by itself, and so pile up output that no limit counts. */
    bool reads = client_wants_input(connection->client) && sealed_bytes(connection) <= PIECE_BYTES;
    if (!poller_watch(&connection->network->poller, &connection->socket,
                      (reads ? EPOLLIN : 0) | (connection->is_full ? EPOLLOUT : 0)))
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

/* Returns 0 if nothing has come. Here and in write_socket, libc's own wrapper would spend two
 * atomic operations on making the call a point at which to cancel the thread. */
static size_t read_socket(struct connection *connection, char *space, size_t room)
{
    ssize_t size = syscall(SYS_recvfrom, connection->socket.descriptor, space, room, 0, NULL, NULL);
    connection->is_drained = size != (ssize_t)room;
    if (size > 0) {
        connection->network->poller.effort += (size_t)size;
        return (size_t)size;
    }
    if (!size || errno != EAGAIN)
        end_input(connection);
    return 0;
}

/* Returns 0 if the socket must wait. It is not drained, which brings the next try. */
static size_t make_room(struct connection *connection, size_t least)
{
    size_t room = input_make_room(connection->client, least);
    if (!room && !connection->client->is_runnable)
        connection->network->poller.effort += MOVE_EFFORT;
    return room;
}

static void receive_plain(struct connection *connection)
{
    struct client *client = connection->client;
    struct buffer *input = &client->input, *arrived = &connection->network->arrived;
    if (!input_is_bulky(client)) {
        arrived->len = read_socket(connection, buffer_reserve(arrived, READ_SLICE),
                                   min_u64(input_first_read(client), READ_SLICE));
        if (arrived->len)
            input_take(client, arrived);
        return;
    }
    size_t room = min_u64(make_room(connection, LEAST_ROOM), BULK_SLICE);
    if (!room)
        return;
    int waiting;
    if (client->input_is_untouched && !ioctl(connection->socket.descriptor, FIONREAD, &waiting)) {
        room = min_u64(room, UNTOUCHED_SLICE);
        allocator_touch(input->data + input->len, min_u64(room, (size_t)waiting));
    }
    size_t size = read_socket(connection, input->data + input->len, room);
    if (size)
        input_note_arrival(client, size);
}

/* Much goes straight into the input. Little goes by way of `spare`, to keep the input small. */
static void unseal(struct client *client, struct tls_session *tls, char *spare)
{
    bool is_direct = tls->arrived.len >= TLS_RECORD;
    size_t room = tls->arrived.len + TLS_RECORD, total = 0;
    char *text = is_direct ? input_reserve(client, room) : spare;
    for (size_t size; (size = tls_session_unseal(tls, text + total, room - total));)
        total += size;
    if (total && is_direct)
        input_note_arrival(client, total);
    else if (total)
        client_receive(client, (struct bytes){text, total});
}

static void receive_sealed(struct connection *connection)
{
    struct client *client = connection->client;
    struct tls_session *tls = connection->tls;
    /* OpenSSL may hold most of a record already. */
    if (input_is_bulky(client) && !make_room(connection, TLS_SLICE + TLS_RECORD))
        return;
    char *space = buffer_reserve(&connection->network->arrived, READ_SLICE);
    tls->arrived = (struct bytes){space, read_socket(connection, space, TLS_SLICE)};
    if (!tls->arrived.len)
        return;
    if (!tls->is_ready)
        connection->network->poller.effort += HANDSHAKE_EFFORT;
    unseal(client, tls, space + TLS_SLICE);
    if (tls->fault)
        fail(connection, "TLS failed with", tls->fault);
    else if (tls->has_ended)
        end_input(connection);
    if (client->is_shaking_hands && tls->is_ready) {
        client->is_shaking_hands = false;
        idle_watch(client);
    }
    client_set_pending(client);
}

static void on_ready(struct watch *socket, unsigned events)
{
    struct connection *connection = (struct connection *)socket;
    if (socket->events & EPOLLOUT && events & ~(unsigned)(EPOLLIN | EPOLLRDHUP)) {
        connection->is_full = false;
        client_set_pending(connection->client);
    }
    if (socket->events & EPOLLIN && events & ~(unsigned)EPOLLOUT) {
        connection->is_drained = false;
        if (connection->tls)
            receive_sealed(connection);
        else
            receive_plain(connection);
        update_watch(connection);
        /* The end of the input may lie behind what was read. */
        if (!connection->is_drained || events & ~(unsigned)(EPOLLIN | EPOLLOUT))
            poller_ask_again(&connection->network->poller, socket);
    }
}

/* ---- Output ---- */

/* Returns how much is done with. Output that cannot be delivered is let go, and the client's input
 * still runs: a program may send its writes and hang up without reading. The end of that input
 * closes the client. */
static size_t write_socket(struct connection *connection, struct iovec *vectors, size_t count)
{
    if (connection->is_full)
        return 0;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += vectors[i].iov_len;
    if (connection->is_broken)
        return size;
    int descriptor = connection->socket.descriptor;
    ssize_t sent =
        count == 1 ? syscall(SYS_sendto, descriptor, vectors->iov_base, size, MSG_NOSIGNAL, NULL, 0)
                   : sendmsg(descriptor, &(struct msghdr){.msg_iov = vectors, .msg_iovlen = count},
                             MSG_NOSIGNAL);
    connection->is_broken = sent < 0 && errno != EAGAIN;
    if (connection->is_broken)
        return size;
    connection->is_full = sent != (ssize_t)size;
    return sent < 0 ? 0 : (size_t)sent;
}

static void write_sealed(struct connection *connection)
{
    struct buffer *sealed = &connection->tls->sealed;
    size_t sent =
        sealed->len ? write_socket(connection, &(struct iovec){sealed->data, sealed->len}, 1) : 0;
    if (sent == sealed->len)
        buffer_clear(sealed);
    else if (sent)
        buffer_erase(sealed, 0, sent);
}

static size_t transmit(struct connection *connection, struct iovec *vectors, size_t count)
{
    if (!connection->tls)
        return write_socket(connection, vectors, count);
    size_t size = 0;
    for (size_t i = 0; i < count; size += vectors[i++].iov_len)
        tls_session_seal(connection->tls, (struct bytes){vectors[i].iov_base, vectors[i].iov_len});
    write_sealed(connection);
    return size;
}

static void send_output(struct connection *connection)
{
    struct client *client = connection->client;
    struct buffer *output = &client->output.buffer;
    size_t slice = connection->tls ? 2 * TLS_SLICE : BULK_SLICE;
    size_t in_flight = client->in_flight, fresh = client_unsent(client) - in_flight, sent = 0;
    bool is_simple = !connection->is_full && !in_flight && !client->loans.bytes && fresh <= slice;
    if (is_simple && fresh)
        sent = transmit(connection, &(struct iovec){output->data, output->len}, 1);
    if (sent == fresh) {
        buffer_clear(output);
    } else if (is_simple || fresh >= PIECE_BYTES || (!connection->is_full && in_flight < slice)) {
        outbox_take(&connection->outbox, client);
        client->in_flight_memory -= outbox_discard(&connection->outbox, sent);
        in_flight += fresh - sent;
    }
    if (in_flight && !connection->is_full) {
        struct iovec vectors[WRITE_VECTORS];
        size_t queued = transmit(connection, vectors,
                                 outbox_peek(&connection->outbox, vectors, WRITE_VECTORS, slice));
        client->in_flight_memory -= outbox_discard(&connection->outbox, queued);
        in_flight -= queued;
        sent += queued;
    }
    client_note_sent(client, sent, in_flight);
    if (!connection->is_full && client_unsent(client))
        client_set_pending(client);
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
    bool owes_output = is_connected && (client_unsent(client) || sealed_bytes(connection)) &&
                       !(connection->is_outbound && is_shaking_hands(connection));
    if (client->state == CLIENT_DROPPED || (client->state == CLIENT_CLOSING && !owes_output))
        connection_close(client);
}

/* ---- The start and the end ---- */

static struct connection *connection_new(struct network *network)
{
    struct connection *connection = mem_alloc(sizeof *connection);
    *connection = (struct connection){
        .socket = {.descriptor = -1, .ready = on_ready, .is_edged = true}, .network = network};
    STAILQ_INIT(&connection->outbox);
    return connection;
}

static void tune(int descriptor, const struct peer *peer, int64_t keepalive_seconds)
{
    /* Loopback has no congestion to model, and Reno does the least work for each segment. */
    if (peer->is_local)
        setsockopt(descriptor, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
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
        tune(descriptor, &peer, network->engine->settings.tcp_keepalive);
    struct connection *connection = connection_new(network);
    connection->socket.descriptor = descriptor;
    connection->tls = uses_tls ? tls_session_new(&network->tls, NULL) : NULL;
    struct engine *engine = network->engine;
    struct client *client = connection->client = client_new(engine, &peer, connection);
    if (uses_tls) {
        client->is_shaking_hands = true;
        idle_watch(client);
        if (engine->client_count > (size_t)engine->settings.maxclients + REFUSALS_MAX)
            client_close(client, CLIENT_DROPPED);
    }
    /* One that is turned away goes at once, and leaves the spare descriptors to the files. */
    connection_serve(client);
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
    tune(descriptor, &peer, client->engine->settings.tcp_keepalive);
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
    outbox_discard(&connection->outbox, SIZE_MAX);
    poller_drop(&connection->network->poller, &connection->socket);
    mem_free(connection);
}
