#include "engine/monitoring/meter.h"

#include "base/hints.h"
#include "base/memory.h"
#include "base/number.h"
#include "engine/requests/call.h"

#include <ctype.h>

enum {
    BRIEF_WORDS = 8,
    BRIEF_BYTES = 16 * 1024,
    ALWAYS_TIMED_CALLS = 256,
    TIMED_ONE_IN = 64,
    /* No brief command lasts this long, so a lower slow-log threshold times them all. */
    BRIEF_US = 1000,
    SLOW_LOG_WORDS = 32,
    SLOW_LOG_WORD_BYTES = 128,
};

struct command_stats *meter_row(struct meter *meter, const struct command *command)
{
    size_t slot = (uintptr_t)command / sizeof *command % COMMAND_SLOTS;
    while (meter->rows[slot].command != command && meter->rows[slot].command)
        slot = (slot + 1) % COMMAND_SLOTS;
    meter->rows[slot].command = command;
    return &meter->rows[slot];
}

void meter_trim_slow_log(struct meter *meter, size_t most)
{
    struct slow_command *oldest = TAILQ_LAST(&meter->slow_log, slow_log);
    for (struct slow_command *newer; meter->slow_count > most;
         meter->slow_count--, oldest = newer) {
        newer = TAILQ_PREV(oldest, slow_log, link);
        TAILQ_REMOVE(&meter->slow_log, oldest, link);
        buffer_free(&oldest->reply.buffer);
        mem_free(oldest);
    }
}

void meter_count_error(struct meter *meter, struct bytes message)
{
    struct error_stats first = {.count = 1};
    for (size_t i = 0; i < message.len && i < sizeof first.code - 1; i++) {
        unsigned char c = (unsigned char)message.data[i];
        if (isspace(c))
            break;
        first.code[i] = (char)(isalnum(c) ? c : '_');
    }
    size_t at = 0;
    while (at < meter->error_codes && strcmp(meter->errors[at].code, first.code) != 0)
        at++;
    if (at < meter->error_codes)
        meter->errors[at].count++;
    else if (at < ERROR_CODES_MAX)
        meter->errors[meter->error_codes++] = first;
}

void meter_reset_totals(struct meter *meter)
{
    /* Rows keep their places, as the commands that are running hold on to theirs. */
    for (size_t i = 0; i < COMMAND_SLOTS; i++)
        meter->rows[i] = (struct command_stats){meter->rows[i].command};
    meter->error_codes = 0;
}

static void write_abridged(struct writer *out, const struct call *call)
{
    size_t shown = min_u64(call->argc, SLOW_LOG_WORDS);
    struct buffer text = {0};
    write_array(out, shown);
    for (size_t i = 0; i < shown; i++) {
        struct bytes word = call_public_word(call, i);
        buffer_clear(&text);
        if (i == shown - 1 && shown < call->argc) {
            buffer_printf(&text, "... (%zu more arguments)", call->argc - i);
        } else {
            buffer_append(&text, (struct bytes){word.data, min_u64(word.len, SLOW_LOG_WORD_BYTES)});
            if (word.len > SLOW_LOG_WORD_BYTES)
                buffer_printf(&text, "... (%zu more bytes)", word.len - SLOW_LOG_WORD_BYTES);
        }
        write_bulk(out, buffer_bytes(&text));
    }
    buffer_free(&text);
}

static void log_slow(const struct call *call, uint64_t took_us)
{
    struct engine *engine = call->engine;
    struct meter *meter = &engine->meter;
    struct slow_command *slow = mem_zalloc(sizeof *slow);
    write_array(&slow->reply, 6);
    write_integer(&slow->reply, meter->next_slow_id++);
    write_integer(&slow->reply, (int64_t)(engine->now_us / US_PER_SECOND));
    write_integer(&slow->reply, (int64_t)took_us);
    write_abridged(&slow->reply, call);
    write_text(&slow->reply, engine->caller->peer.address);
    write_bulk(&slow->reply, buffer_bytes(&engine->caller->name));
    TAILQ_INSERT_HEAD(&meter->slow_log, slow, link);
    meter->slow_count++;
    meter_trim_slow_log(meter, (size_t)engine->settings.slowlog_max_len);
}

static void note_spike(struct latency_spikes *spikes, uint64_t second, uint64_t ms)
{
    struct latency_spike *latest = &spikes->ring[(spikes->count - 1) % LATENCY_HISTORY];
    if (spikes->count && latest->second == second)
        latest->ms = max_u64(latest->ms, ms);
    else
        spikes->ring[spikes->count++ % LATENCY_HISTORY] = (struct latency_spike){second, ms};
    spikes->worst_ms = max_u64(spikes->worst_ms, ms);
}

static NOINLINE void note_duration(const struct call *call, uint64_t took_us)
{
    struct engine *engine = call->engine;
    const struct settings *settings = &engine->settings;
    unsigned flags = call->command->flags;
    if (took_us >= (uint64_t)settings->slowlog_threshold_us && !(flags & CMD_NO_SLOWLOG))
        log_slow(call, took_us);
    uint64_t ms = took_us / US_PER_MS;
    if (settings->latency_threshold_ms && ms >= (uint64_t)settings->latency_threshold_ms)
        note_spike(&engine->meter.spikes[flags & CMD_FAST ? LATENCY_FAST_COMMAND : LATENCY_COMMAND],
                   engine->now_us / US_PER_SECOND, ms);
}

struct timing meter_start(const struct call *call)
{
    struct engine *engine = call->engine;
    struct timing timing = {meter_row(&engine->meter, call->command), engine->clock_us, 1};
    bool brief = call->command->flags & (CMD_FAST | CMD_BRIEF) && call->argc <= BRIEF_WORDS &&
                 call->size <= BRIEF_BYTES &&
                 (uint64_t)engine->settings.slowlog_threshold_us >= BRIEF_US;
    if (brief && timing.row->calls >= ALWAYS_TIMED_CALLS)
        timing.weight = timing.row->calls % TIMED_ONE_IN ? 0 : TIMED_ONE_IN;
    if (timing.weight)
        timing.start_us = engine_read_clock(engine);
    return timing;
}

void meter_stop(const struct call *call, const struct timing *timing, size_t reply_size)
{
    timing->row->calls++;
    unsigned weight = reply_size > BRIEF_BYTES ? 1 : timing->weight;
    if (!weight)
        return;
    uint64_t now_us = engine_read_clock(call->engine);
    uint64_t took_us = now_us - min_u64(timing->start_us, now_us);
    timing->row->us += took_us * (took_us < BRIEF_US ? weight : 1);
    note_duration(call, took_us);
}
