/* ontime: makes a stock Redis or Valkey expire its keys on time. See docs/ontime.md. */
#include "ontime/alarm.h"
#include "ontime/cycle.h"
#include "ontime/events.h"
#include "ontime/foresight.h"
#include "ontime/inbox.h"
#include "ontime/report.h"
#include "ontime/reselect.h"
#include "ontime/scan.h"
#include "ontime/slots.h"

#define EXPORTED __attribute__((visibility("default")))

EXPORTED int RedisModule_OnLoad(struct host_context *context, struct host_string **arguments,
                                int count);
EXPORTED int RedisModule_OnUnload(struct host_context *context);

static bool can_start(struct host_context *loading, int argument_count)
{
    if (argument_count) {
        host.Log(host.context, "warning", "ontime takes no arguments");
        return false;
    }
    if (!alarm_start())
        return false;
    if (reselect_start(loading))
        return true;
    alarm_stop();
    return false;
}

int RedisModule_OnLoad(struct host_context *context, struct host_string **arguments, int count)
{
    (void)arguments;
    if (!host_attach(context))
        return HOST_ERROR;
    if (!can_start(context, count)) {
        host_detach();
        return HOST_ERROR;
    }
    tracker_start();
    foresight_start();
    slots_start();
    events_start();
    report_start();
    cycle_start();
    return HOST_OK;
}

/* The host drops the subscriptions and the filter itself. */
int RedisModule_OnUnload(struct host_context *context)
{
    (void)context;
    alarm_stop();
    scan_stop();
    inbox_stop();
    tracker_stop();
    reselect_stop();
    host_detach();
    return HOST_OK;
}
