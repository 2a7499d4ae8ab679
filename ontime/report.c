#include "ontime/report.h"

#include "common/lag.h"
#include "ontime/alarm.h"
#include "ontime/audit.h"
#include "ontime/tracker.h"

#include <inttypes.h>
#include <stdio.h>

enum { US_A_MINUTE = 60000000 };

/* Each is emptied every other minute, so the older one covers the last one to two. */
static struct lag windows[2];
static uint64_t minute;

static const struct lag *older_window(uint64_t now_us)
{
    uint64_t now = now_us / US_A_MINUTE;
    if (now != minute)
        lag_reset(&windows[now % 2]);
    if (now - minute > 1)
        lag_reset(&windows[(now + 1) % 2]);
    minute = now;
    return &windows[(now + 1) % 2];
}

void report_removals(uint64_t deadline, size_t count)
{
    uint64_t now = clock_us();
    if (now / 1000 <= deadline)
        return; /* a command had moved the deadline into the past */
    older_window(now);
    for (size_t i = 0; i < 2; i++)
        lag_record(&windows[i], now - deadline * 1000, count);
}

/* The host puts "ontime_" before the name of each field. So that these have the same names as in
 * ebuckets-server, they go as further lines of one field's value. */
static void write_section(struct host_info *info, int crashing)
{
    if (crashing || host.InfoAddSection(info, "expiry") != HOST_OK)
        return;
    uint64_t next = tracker_next_deadline();
    const struct lag *lag = older_window(clock_us());
    char lines[512];
    snprintf(lines, sizeof lines,
             EBUCKETS_VERSION "\r\n"
                              "expiry_tracked_keys:%zu\r\n"
                              "expiry_backlog:%zu\r\n"
                              "expiry_lag_p50_us:%" PRIu64 "\r\n"
                              "expiry_lag_p99_us:%" PRIu64 "\r\n"
                              "expiry_lag_max_us:%" PRIu64 "\r\n"
                              "expiry_next_deadline_ms:%" PRIu64 "\r\n"
                              "expiry_index_bytes:%zu",
             audit_count_keys(), tracker_count_due(clock_passed_ms()), lag_percentile(lag, 50),
             lag_percentile(lag, 99), lag_max(lag), next == EB_NONE ? 0 : next,
             host.allocated_bytes);
    host.InfoAddFieldCString(info, "version", lines);
}

void report_start(void)
{
    minute = 0;
    host.RegisterInfoFunc(host.context, write_section);
}
