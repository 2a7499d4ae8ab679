#include "ontime/events.h"

#include "ontime/cycle.h"
#include "ontime/foresight.h"
#include "ontime/inbox.h"
#include "ontime/look.h"
#include "ontime/nudge.h"
#include "ontime/reselect.h"
#include "ontime/scan.h"

#include <string.h>

enum { FLUSH_STARTED = 0 };
enum { LOADING_SNAPSHOT, LOADING_LOG, LOADING_FROM_PRIMARY, LOADING_ENDED, LOADING_FAILED };

static enum { SERVING, LOADING_FILES, SYNCING } phase;

static bool is(const char *event, const char *wanted)
{
    return event[0] == wanted[0] && !strcmp(event, wanted);
}

static bool may_set_deadline(const char *event)
{
    return is(event, "expire") || is(event, "hexpire") || is(event, "persist") ||
           is(event, "hpersist") || is(event, "restore") || is(event, "rename_to") ||
           is(event, "move_to") || is(event, "copy_to");
}

static bool removes(const char *event)
{
    return is(event, "del") || is(event, "evicted") || is(event, "rename_from") ||
           is(event, "move_from") || is(event, "key_trimmed");
}

/* The key is in the cache now. But Redis 7.0 cannot open one without expiring it if it is due, and
 * replicas would then get the removal ahead of the command that wrote the key. */
static uint64_t new_deadline(struct database *database, struct host_string *key)
{
    uint64_t foreseen = foresight_take(key);
    if (foreseen != EB_NONE)
        return foreseen;
    return host.open_modes & OPEN_NO_EXPIRY ? look_up_string(database, key) : INBOX_LOOK_LATER;
}

static int on_key(struct host_context *context, int class, const char *event,
                  struct host_string *key)
{
    struct name name;
    name.bytes = host.StringPtrLen(key, &name.size);
    int db = host.is_valkey ? reselect_after_event(context, name) : host.GetSelectedDb(context);
    if (phase == SYNCING)
        return HOST_OK;
    struct database *database = tracker_database(db);
    if (may_set_deadline(event))
        inbox_note(database, name, new_deadline(database, key));
    else if (class == NOTIFY_LOADED) /* its string is on the stack, and cannot be opened */
        inbox_note(database, name, INBOX_LOOK_LATER);
    else if (removes(event))
        inbox_note(database, name, EB_NONE);
    else if (is(event, "expired") && !nudge_claims(key))
        inbox_note(database, name, INBOX_EXPIRED);
    else
        return HOST_OK;
    if (!cycle_is_working())
        inbox_drain_full_batch(phase == LOADING_FILES); /* nothing expires during a load */
    cycle_wake();
    return HOST_OK;
}

static void on_flush(struct host_context *context, struct host_event event, uint64_t step,
                     void *data)
{
    (void)context, (void)event;
    const struct {
        uint64_t version;
        int32_t is_sync, db;
    } *flush = data;
    if (step != FLUSH_STARTED)
        return;
    inbox_drain();
    tracker_flush(flush->db);
    cycle_wake();
}

static void on_swap(struct host_context *context, struct host_event event, uint64_t step,
                    void *data)
{
    (void)context, (void)event, (void)step;
    const struct {
        uint64_t version;
        int32_t first, second;
    } *swap = data;
    tracker_swap(swap->first, swap->second);
}

/* A full sync may load into databases that a module cannot see, and swap them in or drop them at
 * the end. So its events are ignored, and what it left is read afterwards. */
static void on_loading(struct host_context *context, struct host_event event, uint64_t step,
                       void *data)
{
    (void)context, (void)event, (void)data;
    if (step == LOADING_FROM_PRIMARY) {
        phase = SYNCING;
    } else if (step == LOADING_SNAPSHOT || step == LOADING_LOG) {
        phase = LOADING_FILES;
    } else {
        if (phase == SYNCING) {
            tracker_flush(-1);
            scan_start();
        }
        phase = SERVING;
    }
}

/* In Valkey's import mode a due key seems to be gone, and so it was forgotten. */
static void on_config(struct host_context *context, struct host_event event, uint64_t step,
                      void *data)
{
    (void)context, (void)event, (void)step;
    const struct {
        uint64_t version;
        uint32_t count;
        const char **names;
    } *changed = data;
    for (uint32_t i = 0; i < changed->count; i++)
        if (is(changed->names[i], "import-mode"))
            scan_start();
}

static void subscribe_to_commands(int classes)
{
    classes |= NOTIFY_GENERIC | NOTIFY_EXPIRED | NOTIFY_EVICTED;
    if (host.HashFieldMinExpire)
        classes |= NOTIFY_HASH;
    if (host.ClusterCanAccessKeysInSlot)
        classes |= NOTIFY_REDIS_TRIMMED;
    host.SubscribeToKeyspaceEvents(host.context, classes, on_key);
}

void events_start(void)
{
    phase = SERVING;
    host_subscribe(EVENT_FLUSH, on_flush);
    host_subscribe(EVENT_SWAPDB, on_swap);
    host_subscribe(EVENT_LOADING, on_loading);
    if (host.is_valkey)
        host_subscribe(EVENT_CONFIG, on_config);
    /* Such a host must replay its log unheard: its fault cannot be repaired there. */
    if (reselect_is_needed())
        host.SubscribeToKeyspaceEvents(host.context, NOTIFY_LOADED, on_key);
    else
        subscribe_to_commands(NOTIFY_LOADED);
}

void events_begin_serving(void)
{
    if (reselect_is_needed())
        subscribe_to_commands(0);
    scan_start();
}
