#include "sim.h"

#include "base/memory.h"
#include "base/number.h"
#include "commands/families.h"
#include "engine/requests/batch.h"
#include "engine/turn.h"

static uint64_t now_us(struct host *host)
{
    struct sim *sim = (struct sim *)host;
    return sim->now_us += sim->us_a_reading;
}

static void measure(struct host *host, struct host_usage *usage)
{
    (void)host;
    *usage = (struct host_usage){0};
}

static size_t resident_bytes(struct host *host)
{
    (void)host;
    return 0;
}

static struct cpu_time cpu_time(struct host *host)
{
    (void)host;
    return (struct cpu_time){0};
}

static void exchange(struct host *host)
{
    struct sim *sim = (struct sim *)host;
    if (sim->on_exchange)
        sim->on_exchange(sim);
}

static void discard_log(struct host *host, enum log_level level, struct bytes line)
{
    (void)host;
    (void)level;
    (void)line;
}

static void sleep_us(struct host *host, uint64_t us)
{
    ((struct sim *)host)->now_us += us;
}

struct sim *sim_new(uint64_t seed)
{
    struct sim *sim = mem_zalloc(sizeof *sim);
    sim->host = (struct host){now_us, measure, exchange, discard_log, sleep_us};
    sim->host.resident_bytes = resident_bytes;
    sim->host.cpu_time = cpu_time;
    sim_set_clock(sim, SIM_START_MS);
    struct seed bytes = {0};
    memcpy(bytes.bytes, &seed, sizeof seed);
    struct settings settings;
    settings_init(&settings);
    sim->engine = engine_new(&sim->host, &settings, command_families, &bytes);
    sim->client = sim_connect(sim);
    sim->chance.state = seed;
    return sim;
}

void sim_free(struct sim *sim)
{
    while (!TAILQ_EMPTY(&sim->engine->clients))
        client_free(TAILQ_FIRST(&sim->engine->clients));
    engine_free(sim->engine);
    buffer_free(&sim->text);
    mem_free(sim);
}

int sim_setup(void **state)
{
    *state = sim_new(1);
    return 0;
}

int sim_teardown(void **state)
{
    sim_free(*state);
    return 0;
}

struct client *sim_connect(struct sim *sim)
{
    return client_new(sim->engine, &(struct peer){"client", "server", .is_local = true}, NULL);
}

void sim_listen(struct sim *sim, const char *flags)
{
    sim->listener = sim_connect(sim);
    assert_string_equal(sim_run(sim, "CONFIG SET notify-keyspace-events K%s", flags), "+OK");
    sim_run_as(sim, sim->listener, "PSUBSCRIBE __keyspace@*");
}

void sim_set_clock(struct sim *sim, uint64_t ms)
{
    sim->now_us = ms * US_PER_MS;
}

uint64_t sim_now(const struct sim *sim)
{
    return sim->now_us / US_PER_MS;
}

void sim_advance_to(struct sim *sim, uint64_t ms)
{
    uint64_t end_us = ms * US_PER_MS;
    for (uint64_t wake_us; (wake_us = engine_wake_time(sim->engine)) <= end_us;) {
        sim->now_us = max_u64(sim->now_us, wake_us);
        engine_turn(sim->engine);
    }
    sim->now_us = max_u64(sim->now_us, end_us);
    /* Any request brings a turn, so one that was not asked for must find nothing to do. */
    engine_turn(sim->engine);
}

__attribute__((format(printf, 2, 0))) static void send_line(struct client *client,
                                                            const char *format, va_list args)
{
    struct buffer line = {0};
    buffer_vprintf(&line, format, args);
    buffer_append(&line, BYTES("\r\n"));
    client_receive(client, buffer_bytes(&line));
    buffer_free(&line);
}

#define SEND_ARGUMENTS(client, format)                                                             \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    send_line(client, format, args);                                                               \
    va_end(args)

void sim_send(struct client *client, const char *format, ...)
{
    SEND_ARGUMENTS(client, format);
}

void sim_serve(struct sim *sim)
{
    do
        engine_tick(sim->engine);
    while (batch_run(sim->engine, SLICE_US));
}

static struct bytes take(struct bytes *input, size_t len)
{
    assert_true(len + 2 <= input->len);
    struct bytes taken = {input->data, len};
    *input = bytes_from(*input, len + 2);
    return taken;
}

static struct bytes take_line(struct bytes *input)
{
    return take(input, (size_t)((char *)memmem(input->data, input->len, "\r\n", 2) - input->data));
}

static void show_reply(struct bytes *input, struct buffer *text)
{
    struct bytes line = take_line(input);
    char type = line.data[0];
    int64_t count = -1;
    if (strchr("+-:,#(", type)) {
        buffer_append(text, line);
    } else if (!bytes_to_i64(bytes_from(line, 1), &count) || count < 0) {
        buffer_append(text, BYTES("nil"));
    } else if (type == '$' || type == '=') {
        buffer_append(text, BYTES("\""));
        buffer_append(text, take(input, (size_t)count));
        buffer_append(text, BYTES("\""));
    } else {
        buffer_printf(text, "%s",
                      type == '%'   ? "{"
                      : type == '~' ? "~["
                      : type == '>' ? ">["
                                    : "[");
        for (int64_t i = 0; i < (type == '%' ? 2 * count : count); i++) {
            buffer_append(text, i ? BYTES(" ") : BYTES(""));
            show_reply(input, text);
        }
        buffer_append(text, type == '%' ? BYTES("}") : BYTES("]"));
    }
}

static void show_event(struct bytes *input, struct buffer *text)
{
    struct bytes lines[9];
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        lines[i] = take_line(input);
    buffer_append(text, lines[8]);
    buffer_append(text, BYTES(" "));
    const char *colon = memchr(lines[6].data, ':', lines[6].len);
    buffer_append(text, bytes_from(lines[6], (size_t)(colon + 1 - lines[6].data)));
}

typedef void shower(struct bytes *input, struct buffer *text);

static const char *show_each(struct sim *sim, struct bytes input, const char *gap, shower *show)
{
    sim->text.len = 0;
    while (input.len) {
        show(&input, &sim->text);
        buffer_append(&sim->text, bytes_of(input.len ? gap : ""));
    }
    *buffer_reserve(&sim->text, 1) = '\0';
    return sim->text.data;
}

const char *sim_show(struct sim *sim, struct bytes resp)
{
    return show_each(sim, resp, " ", show_reply);
}

static const char *show_output(struct sim *sim, struct client *client, const char *gap,
                               shower *show)
{
    show_each(sim, buffer_bytes(&client->output.buffer), gap, show);
    size_t sent = client->output.buffer.len;
    buffer_clear(&client->output.buffer);
    client_note_sent(client, sent, 0);
    return sim->text.data;
}

const char *sim_read(struct sim *sim, struct client *client)
{
    return show_output(sim, client, " ", show_reply);
}

const char *sim_events(struct sim *sim)
{
    return show_output(sim, sim->listener, ", ", show_event);
}

const char *sim_run(struct sim *sim, const char *format, ...)
{
    SEND_ARGUMENTS(sim->client, format);
    sim_serve(sim);
    return sim_read(sim, sim->client);
}

const char *sim_run_as(struct sim *sim, struct client *client, const char *format, ...)
{
    SEND_ARGUMENTS(client, format);
    sim_serve(sim);
    return sim_read(sim, client);
}
