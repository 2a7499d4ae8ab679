/* MONITOR, SLOWLOG and LATENCY: what has run, and what was slow. */
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "engine/monitoring/monitor.h"
#include "engine/requests/refusal.h"

static enum status monitor(struct call *call)
{
    if (!call->may_block)
        return fail(call, "ERR MONITOR isn't allowed for DENY BLOCKING client");
    monitor_start(call->client);
    return reply_ok(call);
}

static enum status slowlog_get(struct call *call)
{
    if (call->argc > 3)
        return refuse_subcommand_use(call);
    int64_t most = 10;
    if (call->argc == 3 && (!bytes_to_i64(call->argv[2], &most) || most < -1))
        return fail(call, "ERR count should be greater than or equal to -1");
    const struct meter *meter = &call->engine->meter;
    size_t count = min_u64((uint64_t)most, meter->slow_count);
    write_array(call->out, count);
    for (const struct slow_command *slow = TAILQ_FIRST(&meter->slow_log); count--;
         slow = TAILQ_NEXT(slow, link))
        write_encoded(call->out, &slow->reply);
    return REPLIED;
}

static enum status slowlog_len(struct call *call)
{
    return reply_integer(call, (int64_t)call->engine->meter.slow_count);
}

static enum status slowlog_reset(struct call *call)
{
    meter_trim_slow_log(&call->engine->meter, 0);
    return reply_ok(call);
}

static const char *const event_names[LATENCY_EVENTS] = {
    [LATENCY_COMMAND] = "command",
    [LATENCY_FAST_COMMAND] = "fast-command",
};

/* NULL if there is no such event. */
static struct latency_spikes *spikes_named(const struct call *call, struct bytes name)
{
    for (size_t i = 0; i < LATENCY_EVENTS; i++)
        if (bytes_equal(name, bytes_of(event_names[i])))
            return &call->engine->meter.spikes[i];
    return NULL;
}

static void write_spike(struct writer *out, const struct latency_spikes *spikes, size_t number)
{
    const struct latency_spike *spike = &spikes->ring[number % LATENCY_HISTORY];
    write_integer(out, (int64_t)spike->second);
    write_integer(out, (int64_t)spike->ms);
}

static enum status latency_latest(struct call *call)
{
    struct open_array events = write_array_start(call->out);
    for (size_t i = 0; i < LATENCY_EVENTS; i++) {
        const struct latency_spikes *spikes = &call->engine->meter.spikes[i];
        if (!spikes->count)
            continue;
        write_array(call->out, 4);
        write_text(call->out, event_names[i]);
        write_spike(call->out, spikes, spikes->count - 1);
        write_integer(call->out, (int64_t)spikes->worst_ms);
        events.count++;
    }
    write_array_end(&events);
    return REPLIED;
}

static enum status latency_history(struct call *call)
{
    const struct latency_spikes *spikes = spikes_named(call, call->argv[2]);
    size_t end = spikes ? spikes->count : 0, kept = min_u64(end, LATENCY_HISTORY);
    write_array(call->out, kept);
    for (size_t number = end - kept; number < end; number++) {
        write_array(call->out, 2);
        write_spike(call->out, spikes, number);
    }
    return REPLIED;
}

static bool forget(struct latency_spikes *spikes)
{
    if (!spikes || !spikes->count)
        return false;
    spikes->count = spikes->worst_ms = 0;
    return true;
}

static enum status latency_reset(struct call *call)
{
    int64_t forgotten = 0;
    for (size_t i = 0; call->argc == 2 && i < LATENCY_EVENTS; i++)
        forgotten += forget(&call->engine->meter.spikes[i]);
    for (size_t i = 2; i < call->argc; i++)
        forgotten += forget(spikes_named(call, call->argv[i]));
    return reply_integer(call, forgotten);
}

enum { LOGS = CMD_ADMIN | CMD_NO_DATA, OBSERVES = LOGS | CMD_NO_SCRIPT };

static const struct command slowlog_rows[] = {
    {"slowlog|get", slowlog_get, -2, LOGS,
     DOC("[count:int]", "Show the newest slow commands: 10, this many, or all for -1")},
    {"slowlog|len", slowlog_len, 2, LOGS, DOC("", "Count the entries of the slow log")},
    {"slowlog|reset", slowlog_reset, 2, LOGS, DOC("", "Empty the slow log")},
    HELP_ROW("slowlog"),
    {0},
};

static const struct command latency_rows[] = {
    {"latency|latest", latency_latest, 2, OBSERVES,
     DOC("", "Show each event's last and worst spike")},
    {"latency|history", latency_history, 3, OBSERVES,
     DOC("event", "Show an event's recent spikes, one for each second")},
    {"latency|reset", latency_reset, -2, OBSERVES,
     DOC("[event...]", "Forget the spikes of these events, or of all")},
    HELP_ROW("latency"),
    {0},
};

static const struct command rows[] = {
    {"monitor", monitor, 1, OBSERVES, DOC("", "Show this connection every command as it runs")},
    {"slowlog", NULL, -2, .subcommands = slowlog_rows,
     DOC("", "Look at the commands that took long")},
    {"latency", NULL, -2, .subcommands = latency_rows, DOC("", "Look at latency spikes")},
    {0},
};

const struct family observation_family = {NULL, rows};
