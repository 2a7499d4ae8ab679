#include "ontime/cycle.h"

#include "ontime/alarm.h"
#include "ontime/audit.h"
#include "ontime/events.h"
#include "ontime/foresight.h"
#include "ontime/inbox.h"
#include "ontime/nudge.h"
#include "ontime/scan.h"

enum { BEFORE_SLEEP = 0 };
enum { EXPIRY_SLICE_US = 500, CHORE_SLICE_US = 250, PAUSE_POLL_MS = 1, MOST_OWED = 2048 };

static bool serving;
static enum { BEFORE_SLICE, IN_SLICE, AFTER_SLICE } stage; /* of this turn of the loop */

bool cycle_is_working(void)
{
    return stage == IN_SLICE;
}

/* A host may run commands between the slice and its sleep. */
void cycle_wake(void)
{
    if (stage != BEFORE_SLICE)
        alarm_by(ALARM_AT_ONCE);
}

/* The subtraction wraps if the clock is set back, which ends the slice too. */
static bool has_time(uint64_t start_us, uint64_t slice_us)
{
    return clock_us() - start_us < slice_us;
}

/* Nudges at least as many keys as got a deadline in this turn, to keep up with writers. */
static void expire(size_t written)
{
    size_t owed = written < MOST_OWED ? written : MOST_OWED;
    uint64_t passed = clock_passed_ms();
    if (tracker_next_deadline() <= passed) {
        if (host.GetContextFlags(host.context) & CONTEXT_REPLICA)
            return; /* a promotion is followed by a turn */
        if (host.AvoidReplicaTraffic()) {
            alarm_by(passed + 1 + PAUSE_POLL_MS); /* the end of a pause has no event */
            return;
        }
        uint64_t start = clock_us();
        size_t total = 0, nudged;
        do
            total += nudged = nudge_some(passed);
        while (nudged && (total < owed || has_time(start, EXPIRY_SLICE_US)));
    }
    uint64_t next = tracker_next_deadline();
    if (next != EB_NONE)
        alarm_by(next + 1);
}

static bool do_a_chore(void)
{
    bool freed = tracker_free_some();
    return scan_some() || audit_some() || freed;
}

static void do_chores(void)
{
    audit_plan();
    if (!do_a_chore())
        return;
    for (uint64_t start = clock_us(); has_time(start, CHORE_SLICE_US) && do_a_chore();)
        continue;
    alarm_by(ALARM_AT_ONCE);
}

static void on_loop(struct host_context *context, struct host_event event, uint64_t step,
                    void *data)
{
    (void)context, (void)event, (void)data;
    stage = step == BEFORE_SLEEP ? IN_SLICE : BEFORE_SLICE;
    if (stage != IN_SLICE)
        return;
    if (!serving)
        events_begin_serving();
    serving = true;
    foresight_drop();
    inbox_drain();
    expire(inbox_take_count());
    do_chores();
    stage = AFTER_SLICE;
}

void cycle_start(void)
{
    serving = false;
    stage = BEFORE_SLICE;
    host_subscribe(EVENT_LOOP, on_loop);
}
