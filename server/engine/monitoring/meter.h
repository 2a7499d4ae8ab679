/* How commands fare: totals for each row and each kind of error, the slow log and latency spikes.
 */
#pragma once

#include "engine/requests/command.h"
#include "resp/writer.h"

#include <sys/queue.h>

struct call;

struct command_stats {
    const struct command *command;
    uint64_t calls, us, rejected, failed;
};

struct slow_command {
    TAILQ_ENTRY(slow_command) link;
    struct writer reply; /* as SLOWLOG GET shows it */
};

enum latency_event { LATENCY_COMMAND, LATENCY_FAST_COMMAND, LATENCY_EVENTS };
enum { LATENCY_HISTORY = 160 };

struct latency_spikes {
    size_t count; /* of seconds that had any; the ring holds the worst of each of the latest */
    uint64_t worst_ms;
    struct latency_spike {
        uint64_t second, ms;
    } ring[LATENCY_HISTORY];
};

/* Scripts can make up codes without end, so those past this many go uncounted. */
enum { ERROR_CODES_MAX = 128 };

struct error_stats {
    char code[32];
    uint64_t count;
};

struct meter {
    struct command_stats rows[COMMAND_SLOTS];
    TAILQ_HEAD(slow_log, slow_command) slow_log; /* newest first */
    size_t slow_count;
    int64_t next_slow_id;
    struct latency_spikes spikes[LATENCY_EVENTS];
    struct error_stats errors[ERROR_CODES_MAX];
    size_t error_codes;
    size_t peak_bytes; /* the most that INFO has seen */
};

struct command_stats *meter_row(struct meter *meter, const struct command *command);
void meter_trim_slow_log(struct meter *meter, size_t most);
/* `message` starts with its code. */
void meter_count_error(struct meter *meter, struct bytes message);
/* Zeroes the totals of commands and errors. */
void meter_reset_totals(struct meter *meter);

/* Reading the clock would be a third of a brief command's work, so only some of those are timed,
 * and stand for the rest. */
struct timing {
    struct command_stats *row;
    uint64_t start_us;
    unsigned weight; /* 0 if this one is not timed */
};

struct timing meter_start(const struct call *call);
/* `reply_size` tells when a command that looked brief was not. */
void meter_stop(const struct call *call, const struct timing *timing, size_t reply_size);
