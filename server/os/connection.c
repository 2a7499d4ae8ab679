#include "os/connection.h"

#include "base/memory.h"
#include "os/address.h"

struct connection {
    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_tcp_t tcp;
    };
    struct client *client; /* NULL once closing */
    struct network *network;
    bool reading;
    struct buffer sending; /* output that the socket could not take at once */
    uv_write_t write;
};

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    buffer_free(&connection->sending);
    mem_free(connection);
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
    struct connection *connection = write->handle->data;
    struct client *client = connection->client;
    if (!client)
        return;
    buffer_free(&connection->sending);
    client_note_sent(client, status ? 0 : client->in_flight, 0);
    client_set_pending(client);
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
    if (rest.len && (result >= 0 || result == UV_EAGAIN) &&
        uv_write(&connection->write, &connection->stream, &rest, 1, on_written) == 0) {
        connection->sending = *output;
        *output = (struct buffer){0};
        client_note_sent(client, sent, rest.len);
    } else {
        buffer_clear(output);
        client_note_sent(client, sent, 0);
    }
}

void connection_serve(struct client *client)
{
    if (client->state != CLIENT_DROPPED && client->output.buffer.len && !client->in_flight)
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
