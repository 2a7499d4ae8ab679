/* A TCP server that hangs up on connections that go quiet. However many there are, it keeps one
 * libuv timer, which sleeps until ebNextExpire.
 *
 * Usage: idle_timeouts IDLE_MS      then connect to the port that it prints, for example with nc */
#include <ebuckets.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

struct connection {
    uv_tcp_t socket; /* first, so that a handle is its connection */
    uint64_t expiry; /* the word that the index borrows */
};

static const EBucketsType connection_type = {.metaOffset = offsetof(struct connection, expiry)};
static ebuckets *timeouts;
static uint64_t idle_ms;
static uv_timer_t timer;

static void check(int status)
{
    if (status < 0) {
        fprintf(stderr, "idle_timeouts: %s\n", uv_strerror(status));
        exit(1);
    }
}

static void on_closed(uv_handle_t *handle)
{
    free(handle);
}

static void hang_up(struct connection *connection, const char *why)
{
    printf("closed: %s\n", why);
    ebRemove(timeouts, connection); /* does nothing if it has just expired */
    uv_close((uv_handle_t *)connection, on_closed);
}

static void note_activity(struct connection *connection)
{
    if (ebAdd(timeouts, connection, uv_now(connection->socket.loop) + idle_ms) != EB_OK)
        hang_up(connection, "cannot schedule its timeout");
}

static int on_idle(eItem connection, void *ctx)
{
    (void)ctx;
    hang_up(connection, "idle");
    return EB_CONTINUE;
}

/* If more are due, the timer is set to zero and the loop serves its sockets in between. */
static void on_timer(uv_timer_t *handle)
{
    ebExpireSome(timeouts, uv_now(handle->loop), 256, on_idle, NULL);
}

static void before_sleep(uv_prepare_t *handle)
{
    uint64_t next = ebNextExpire(timeouts), now = uv_now(handle->loop);
    if (next == EB_NONE)
        uv_timer_stop(&timer);
    else
        uv_timer_start(&timer, on_timer, next > now ? next - now : 0, 0);
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer)
{
    (void)handle;
    (void)suggested;
    static char discarded[4096];
    *buffer = uv_buf_init(discarded, sizeof discarded);
}

static void on_read(uv_stream_t *stream, ssize_t length, const uv_buf_t *buffer)
{
    (void)buffer;
    if (length < 0)
        hang_up((struct connection *)stream, "the peer left");
    else if (length > 0)
        note_activity((struct connection *)stream);
}

static void on_connection(uv_stream_t *listener, int status)
{
    check(status);
    struct connection *connection = calloc(1, sizeof *connection);
    check(connection ? uv_tcp_init(listener->loop, &connection->socket) : UV_ENOMEM);
    check(uv_accept(listener, (uv_stream_t *)connection));
    check(uv_read_start((uv_stream_t *)connection, lend_buffer, on_read));
    note_activity(connection);
}

static int listen_on_free_port(uv_loop_t *loop, uv_tcp_t *listener)
{
    struct sockaddr_in address;
    int length = sizeof address;
    check(uv_ip4_addr("127.0.0.1", 0, &address));
    check(uv_tcp_init(loop, listener));
    check(uv_tcp_bind(listener, (struct sockaddr *)&address, 0));
    check(uv_listen((uv_stream_t *)listener, 128, on_connection));
    check(uv_tcp_getsockname(listener, (struct sockaddr *)&address, &length));
    return ntohs(address.sin_port);
}

int main(int argc, char **argv)
{
    idle_ms = argc == 2 ? strtoull(argv[1], NULL, 10) : 0;
    if (!idle_ms) {
        fputs("Usage: idle_timeouts IDLE_MS\n", stderr);
        return 2;
    }
    timeouts = ebCreate(&connection_type);
    check(timeouts ? 0 : UV_ENOMEM);

    uv_loop_t *loop = uv_default_loop();
    uv_prepare_t prepare;
    uv_tcp_t listener;
    check(uv_timer_init(loop, &timer));
    check(uv_prepare_init(loop, &prepare));
    check(uv_prepare_start(&prepare, before_sleep));
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("listening on 127.0.0.1 port %d\n", listen_on_free_port(loop, &listener));
    return uv_run(loop, UV_RUN_DEFAULT);
}
