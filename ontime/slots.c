#include "ontime/slots.h"

#include "ontime/cycle.h"
#include "ontime/inbox.h"
#include "ontime/scan.h"

#include <string.h>

enum { SLOTS = 16384 };
enum { REDIS_IMPORT_FAILED = 1, REDIS_IMPORT_COMPLETED = 2 };
enum { VALKEY_IMPORT_STARTED = 0, VALKEY_IMPORT_ABORTED = 2, VALKEY_IMPORT_COMPLETED = 4 };

struct valkey_migration {
    uint64_t version;
    char job[41];
    struct {
        int first, last;
    } * ranges;
    uint32_t range_count;
};

static bool migrates;
static bool importing[SLOTS]; /* on Valkey, which has no call that tells */

/* A scan passes over slots that are being imported, so one that ran meanwhile missed keys. */
static void end_import(bool completed)
{
    inbox_resume();
    if (completed)
        scan_start();
    cycle_wake();
}

static void on_redis_migration(struct host_context *context, struct host_event event, uint64_t step,
                               void *data)
{
    (void)context, (void)event, (void)data;
    if (step == REDIS_IMPORT_FAILED || step == REDIS_IMPORT_COMPLETED)
        end_import(step == REDIS_IMPORT_COMPLETED);
}

static void on_valkey_migration(struct host_context *context, struct host_event event,
                                uint64_t step, void *data)
{
    (void)context, (void)event;
    bool ended = step == VALKEY_IMPORT_ABORTED || step == VALKEY_IMPORT_COMPLETED;
    if (!ended && step != VALKEY_IMPORT_STARTED)
        return;
    const struct valkey_migration *migration = data;
    for (uint32_t i = 0; i < migration->range_count; i++)
        for (int slot = migration->ranges[i].first; slot <= migration->ranges[i].last; slot++)
            importing[slot] = !ended;
    if (ended)
        end_import(step == VALKEY_IMPORT_COMPLETED);
}

void slots_start(void)
{
    memset(importing, 0, sizeof importing);
    migrates = (host.GetContextFlags(host.context) & CONTEXT_CLUSTER) && host.ClusterKeySlotC &&
               (host.is_valkey || host.ClusterCanAccessKeysInSlot);
    if (migrates && host.is_valkey)
        host_subscribe(EVENT_VALKEY_MIGRATION, on_valkey_migration);
    else if (migrates)
        host_subscribe(EVENT_REDIS_MIGRATION, on_redis_migration);
}

bool slots_hide_keys(void)
{
    return migrates && memchr(importing, true, sizeof importing);
}

bool slots_are_ours(struct name name)
{
    if (!migrates)
        return true;
    unsigned slot = host.ClusterKeySlotC(name.bytes, name.size);
    return host.is_valkey ? !importing[slot] : host.ClusterCanAccessKeysInSlot((int)slot);
}
