#include "ontime/report.h"

#include "common/lag.h"
#include "ontime/alarm.h"
#include "ontime/audit.h"
#include "ontime/tracker.h"

#include <inttypes.h>
#include <stdio.h>

static struct recent_lag recent;

void report_removals(uint64_t deadline, size_t count)
{
    uint64_t now = clock_us();
    if (now / 1000 > deadline) /* or else a command had moved the deadline into the past */
        recent_lag_record(&recent, now, deadline, count);
}

/* The host puts "ontime_" before the name of each field. So that these have the same names as in
 * ebuckets-server, they go as further lines of one field's value. */
static void write_section(struct host_info *info, int crashing)
{
    if (crashing || host.InfoAddSection(info, "expiry") != HOST_OK)
        return;
    uint64_t next = tracker_next_deadline();
    const struct lag *lag = recent_lag_at(&recent, clock_us());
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
    recent = (struct recent_lag){0};
    host.RegisterInfoFunc(host.context, write_section);
}
