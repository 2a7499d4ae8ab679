/* Sends one command template to a server on loopback, over many pipelined connections, and checks
 * every reply. It polls without sleeping, so the server never pays for waking it. */
#include <getopt.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>

#include "link.h"
#include "recording.h"
#include "reply.h"
#include "support.h"
#include "template.h"

enum { NS_PER_MS = 1000000, PATIENCE_MS = 60000, MIN_READ = 16384, MAX_EVENTS = 64 };

static const char usage[] =
    "usage: ebuckets-load --port N [option...] -- WORD...\n"
    "Visits each entry once, in random order. Prints the commands answered and the ns they took.\n"
    "  --entries N, --first N         visit entries first to entries-1\n"
    "  --milliseconds N               go round them for this long instead\n"
    "  --connections N, --depth N     each connection sends `depth` commands at a time\n"
    "  --name-size N, --value-size N  in bytes\n"
    "  --seed N                       picks the order\n"
    "  --expect BYTES                 how every reply must begin\n"
    "  --tls 1                        the port speaks TLS\n"
    "  --replay FILE                  send its commands, in RESP, in place of WORD...; they may "
    "miss\n"
    "A word may be a placeholder:\n"
    "  {key} {other}    two names for the entry\n"
    "  {any}            the {key} of a random entry\n"
    "  {hash} {field}   the entry's place in hashes of 10; a further {field} is the next one\n"
    "  {number}         an integer of 9 digits for the entry\n"
    "  {value}          a value\n"
    "  {ttl} {seconds}  1 to 2 hours, in ms or in seconds\n"
    "  {cursor}         a random scan cursor";

struct settings {
    uint64_t port, first, milliseconds, connections, depth, seed, tls;
    struct shape shape;
    const char *expected, *replay;
};

struct connection {
    struct link link;
    bool blocked; /* waiting for room to write */
    char *batch;
    size_t batch_size, sent, awaited;
    char *input;
    size_t input_size, input_capacity;
};

struct load {
    struct settings settings;
    struct command_template command;
    struct recording recording;
    SSL_CTX *tls;
    int poller;
    uint32_t *order;
    size_t order_size, position;
    uint64_t issued, answered, limit;
};

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 * NS_PER_MS + (uint64_t)now.tv_nsec;
}

static uint64_t parse_number(const char *name, const char *text, uint64_t min, uint64_t max)
{
    char *end;
    uint64_t number = strtoull(text, &end, 10);
    if (end == text || *end || number < min || number > max)
        errx(EXIT_FAILURE, "--%s takes a number from %" PRIu64 " to %" PRIu64, name, min, max);
    return number;
}

static struct settings parse_settings(int argc, char **argv)
{
    struct settings settings = {
        .connections = 32,
        .depth = 32,
        .shape = {.entries = 1000000, .name_size = 16, .value_size = 16},
        .expected = "",
    };
    const struct {
        const char *name;
        uint64_t *value, min, max;
    } numbers[] = {
        {"port", &settings.port, 1, UINT16_MAX},
        {"entries", &settings.shape.entries, 1, UINT32_MAX},
        {"first", &settings.first, 0, UINT32_MAX},
        {"milliseconds", &settings.milliseconds, 1, UINT32_MAX},
        {"connections", &settings.connections, 1, UINT16_MAX},
        {"depth", &settings.depth, 1, UINT16_MAX},
        {"name-size", &settings.shape.name_size, 1, INT32_MAX},
        {"value-size", &settings.shape.value_size, 0, INT32_MAX},
        {"seed", &settings.seed, 0, UINT32_MAX},
        {"tls", &settings.tls, 0, 1},
    };
    enum { EXPECT = sizeof numbers / sizeof *numbers, REPLAY };
    struct option options[REPLAY + 2] = {
        [EXPECT] = {"expect", required_argument, NULL, EXPECT},
        [REPLAY] = {"replay", required_argument, NULL, REPLAY},
    };
    for (int i = 0; i < EXPECT; i++)
        options[i] = (struct option){numbers[i].name, required_argument, NULL, i};

    for (int i; (i = getopt_long(argc, argv, "+", options, NULL)) != -1;) {
        if (i > REPLAY)
            errx(EXIT_FAILURE, "%s", usage);
        if (i == EXPECT)
            settings.expected = optarg;
        else if (i == REPLAY)
            settings.replay = optarg;
        else
            *numbers[i].value =
                parse_number(numbers[i].name, optarg, numbers[i].min, numbers[i].max);
    }
    if (!settings.port || (optind == argc && !settings.replay))
        errx(EXIT_FAILURE, "%s", usage);
    if (settings.first >= settings.shape.entries)
        errx(EXIT_FAILURE, "--first must be below --entries");
    return settings;
}

static void shuffle_entries(struct load *load)
{
    uint64_t random = load->settings.seed;
    load->order_size = load->settings.shape.entries - load->settings.first;
    load->order = resize(NULL, load->order_size * sizeof *load->order);
    for (size_t i = 0; i < load->order_size; i++) {
        size_t place = random_below(&random, i + 1);
        if (place != i)
            load->order[i] = load->order[place];
        load->order[place] = (uint32_t)(load->settings.first + i);
    }
}

static void watch(const struct load *load, struct connection *connection, int operation)
{
    struct epoll_event event = {
        .events = EPOLLIN | (connection->blocked ? EPOLLOUT : 0),
        .data.ptr = connection,
    };
    if (epoll_ctl(load->poller, operation, connection->link.socket, &event))
        err(EXIT_FAILURE, "epoll_ctl");
}

static void open_connection(const struct load *load, struct connection *connection)
{
    const struct command_template *command = &load->command;
    size_t longest = command->size + load->recording.longest;
    *connection = (struct connection){
        .link = link_open((uint16_t)load->settings.port, load->tls),
        .batch = resize(NULL, load->settings.depth * longest),
    };
    for (size_t i = 0; i < load->settings.depth; i++)
        memcpy(connection->batch + i * command->size, command->text, command->size);
    watch(load, connection, EPOLL_CTL_ADD);
}

static void close_connection(struct connection *connection)
{
    link_close(connection->link);
    free(connection->batch);
    free(connection->input);
}

static void send_rest(const struct load *load, struct connection *connection)
{
    connection->sent += link_send(connection->link, connection->batch + connection->sent,
                                  connection->batch_size - connection->sent);

    bool blocked = connection->sent < connection->batch_size;
    if (blocked != connection->blocked) {
        connection->blocked = blocked;
        watch(load, connection, EPOLL_CTL_MOD);
    }
}

/* Returns the command's size. */
static size_t write_command(struct load *load, char *room)
{
    if (load->settings.replay)
        return recording_next(&load->recording, room);
    template_fill(&load->command, room, load->order[load->position]);
    if (++load->position == load->order_size)
        load->position = 0;
    return load->command.size;
}

static void send_batch(struct load *load, struct connection *connection)
{
    connection->batch_size = connection->sent = 0;
    while (connection->awaited < load->settings.depth && load->issued < load->limit) {
        connection->batch_size += write_command(load, connection->batch + connection->batch_size);
        connection->awaited++;
        load->issued++;
    }
    if (connection->awaited)
        send_rest(load, connection);
}

/* Says whether there was any. */
static bool read_input(struct connection *connection)
{
    if (connection->input_capacity - connection->input_size < MIN_READ) {
        connection->input_capacity = 2 * connection->input_capacity + MIN_READ;
        connection->input = resize(connection->input, connection->input_capacity);
    }
    size_t size = link_receive(connection->link, connection->input + connection->input_size,
                               connection->input_capacity - connection->input_size);
    connection->input_size += size;
    return size > 0;
}

static void take_replies(struct load *load, struct connection *connection)
{
    const char *expected = load->settings.replay ? NULL : load->settings.expected;
    size_t expected_size = expected ? strlen(expected) : 0;
    const char *at = connection->input, *end = at + connection->input_size;

    for (size_t size; (size = reply_check(at, end, expected, expected_size)); at += size) {
        if (!connection->awaited)
            errx(EXIT_FAILURE, "the server sent more replies than it was sent commands");
        connection->awaited--;
        load->answered++;
    }
    connection->input_size = (size_t)(end - at);
    memmove(connection->input, at, connection->input_size);
}

/* Serves the connections that are ready, and says whether there were any. */
static bool poll_connections(struct load *load)
{
    struct epoll_event events[MAX_EVENTS];
    int count = epoll_wait(load->poller, events, MAX_EVENTS, 0);
    for (int i = 0; i < count; i++) {
        struct connection *connection = events[i].data.ptr;
        if (events[i].events & EPOLLOUT)
            send_rest(load, connection);
        if (events[i].events & ~EPOLLOUT) {
            while (read_input(connection) && link_holds_input(connection->link))
                continue;
            take_replies(load, connection);
            if (!connection->awaited)
                send_batch(load, connection);
        }
    }
    return count > 0;
}

/* Returns the ns from the first command to the last reply. */
static uint64_t run(struct load *load, struct connection *connections)
{
    uint64_t duration = load->settings.milliseconds * NS_PER_MS;
    uint64_t start = now_ns(), last_active = start;

    size_t round = load->settings.replay ? load->recording.count : load->order_size;
    load->limit = duration ? UINT64_MAX : round;
    for (size_t i = 0; i < load->settings.connections; i++)
        send_batch(load, &connections[i]);
    while (load->answered < load->issued) {
        bool active = poll_connections(load);
        uint64_t now = now_ns();
        if (active)
            last_active = now;
        if ((now - last_active) / NS_PER_MS > PATIENCE_MS)
            errx(EXIT_FAILURE, "no reply for %d ms", PATIENCE_MS);
        if (duration && now - start >= duration)
            load->limit = load->issued;
    }
    return last_active - start;
}

int main(int argc, char **argv)
{
    struct load load = {.settings = parse_settings(argc, argv), .poller = epoll_create1(0)};
    if (load.poller < 0)
        err(EXIT_FAILURE, "epoll_create1");
    template_init(&load.command, argv + optind, (size_t)(argc - optind), load.settings.shape,
                  load.settings.seed);
    shuffle_entries(&load);
    if (load.settings.replay)
        load.recording = recording_open(load.settings.replay);
    if (load.settings.tls && !(load.tls = SSL_CTX_new(TLS_client_method())))
        errx(EXIT_FAILURE, "cannot set up TLS");

    size_t count = load.settings.connections;
    struct connection *connections = resize(NULL, count * sizeof *connections);
    for (size_t i = 0; i < count; i++)
        open_connection(&load, &connections[i]);

    uint64_t elapsed = run(&load, connections);
    printf("%" PRIu64 " %" PRIu64 "\n", load.answered, elapsed);

    for (size_t i = 0; i < count; i++)
        close_connection(&connections[i]);
    free(connections);
    free(load.order);
    SSL_CTX_free(load.tls);
    template_release(&load.command);
    return EXIT_SUCCESS;
}
