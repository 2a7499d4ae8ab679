/* How long commands take: totals for each row, the slow log and latency spikes. */
#pragma once

#include "engine/command.h"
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

struct latency_spikes {
    uint64_t latest_at; /* Unix seconds; 0 if there has been none */
    uint64_t latest_ms, worst_ms;
};

struct meter {
    struct command_stats rows[COMMAND_SLOTS];
    TAILQ_HEAD(slow_log, slow_command) slow_log; /* newest first */
    size_t slow_count;
    int64_t next_slow_id;
    struct latency_spikes spikes[2]; /* of slow commands, and of CMD_FAST ones */
};

struct command_stats *meter_row(struct meter *meter, const struct command *command);
void meter_trim_slow_log(struct meter *meter, size_t most);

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
