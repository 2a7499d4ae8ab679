#include "os/connection.h"

#include "base/memory.h"
#include "os/address.h"

/* Output behind a full socket is queued in pieces of this size. One growing buffer would be copied
 * as it grew, and kept whole until its last byte was sent. */
enum { PARCEL_BYTES = 1024 * 1024 };

/* Output that the socket could not take at once. */
struct parcel {
    uv_write_t write;
    struct buffer buffer;
    size_t unsent;
};

struct connection {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_tcp_t tcp;
    };
    struct client *client; /* NULL once closing */
    struct network *network;
    bool reading;
};

static void on_closed(uv_handle_t *handle)
{
    mem_free(handle->data);
}

void connection_close(struct client *client)
{
    struct connection *connection = client->connection;
    client_free(client);
    connection->client = NULL;
    uv_close(&connection->handle, on_closed);
}

static void lend_read_space(uv_handle_t *handle, size_t suggested, uv_buf_t *space)
{
    (void)suggested;
    struct network *network = ((struct connection *)handle->data)->network;
    *space = uv_buf_init(network->read_space, sizeof network->read_space);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *space);

static void follow_appetite(struct connection *connection)
{
    bool wanted = client_wants_input(connection->client);
    if (wanted && !connection->reading)
        uv_read_start(&connection->stream, lend_read_space, on_read);
    else if (!wanted && connection->reading)
        uv_read_stop(&connection->stream);
    connection->reading = wanted;
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *space)
{
    struct connection *connection = stream->data;
    if (size > 0)
        client_receive(connection->client, (struct bytes){space->base, (size_t)size});
    else if (size < 0)
        client_end_input(connection->client);
    follow_appetite(connection);
}

static void on_written(uv_write_t *write, int status)
{
    struct parcel *parcel = (struct parcel *)write;
    struct client *client = ((struct connection *)write->handle->data)->client;
    if (client) {
        client_note_sent(client, status ? 0 : parcel->unsent, client->in_flight - parcel->unsent);
        client_set_pending(client);
    }
    buffer_free(&parcel->buffer);
    mem_free(parcel);
}

/* Takes over `output`, of which `rest` is still to be sent, unless it returns false. */
static bool queue_output(struct connection *connection, struct buffer *output, uv_buf_t rest)
{
    struct parcel *parcel = mem_alloc(sizeof *parcel);
    *parcel = (struct parcel){.buffer = *output, .unsent = rest.len};
    if (uv_write(&parcel->write, &connection->stream, &rest, 1, on_written)) {
        mem_free(parcel);
        return false;
    }
    *output = (struct buffer){0};
    return true;
}

/* Output that cannot be delivered is let go, and the client's input still runs: a program may
 * send its writes and hang up without reading. The end of that input closes the client. */
static void send_output(struct connection *connection)
{
    struct client *client = connection->client;
    struct buffer *output = &client->output.buffer;
    uv_buf_t rest = {.base = output->data, .len = output->len};
    int result = uv_try_write(&connection->stream, &rest, 1);
    size_t sent = result > 0 ? (size_t)result : 0;
    rest.base += sent;
    rest.len -= sent;
    bool queued =
        rest.len && (result >= 0 || result == UV_EAGAIN) && queue_output(connection, output, rest);
    buffer_clear(output);
    client_note_sent(client, sent, client->in_flight + (queued ? rest.len : 0));
}

void connection_serve(struct client *client)
{
    size_t least = client->in_flight ? PARCEL_BYTES : 1;
    if (client->state != CLIENT_DROPPED && client->output.buffer.len >= least)
        send_output(client->connection);
    if (client->state == CLIENT_DROPPED || (client->state == CLIENT_CLOSING && !client->in_flight))
        connection_close(client);
    else
        follow_appetite(client->connection);
}

static bool describe_peer(const struct connection *connection, struct peer *peer)
{
    struct sockaddr_storage remote, local;
    if (uv_tcp_getpeername(&connection->tcp, (struct sockaddr *)&remote, &(int){sizeof remote}) ||
        uv_tcp_getsockname(&connection->tcp, (struct sockaddr *)&local, &(int){sizeof local}) ||
        uv_fileno(&connection->handle, &peer->descriptor))
        return false;
    address_show((struct sockaddr *)&remote, peer->address);
    address_show((struct sockaddr *)&local, peer->local_address);
    peer->is_local = address_is_loopback((struct sockaddr *)&remote);
    return true;
}

void connection_accept(uv_stream_t *listener, int status)
{
    struct network *network = listener->data;
    struct engine *engine = network->engine;
    if (status) {
        engine_log(engine, LOG_WARNING, "Cannot accept a connection: %s", uv_strerror(status));
        return;
    }
    struct connection *connection = mem_zalloc(sizeof *connection);
    uv_tcp_init(listener->loop, &connection->tcp);
    connection->handle.data = connection;
    connection->network = network;

    struct peer peer;
    if (uv_accept(listener, &connection->stream) || !describe_peer(connection, &peer)) {
        uv_close(&connection->handle, on_closed);
        return;
    }
    uv_tcp_nodelay(&connection->tcp, true);
    if (engine->settings.tcp_keepalive)
        uv_tcp_keepalive(&connection->tcp, true, (unsigned)engine->settings.tcp_keepalive);
    connection->client = client_new(engine, &peer, connection);
    follow_appetite(connection);
}
