#include "ontime/reselect.h"

#include "ontime/probe.h"

#include <string.h>
#include <strings.h>

enum { CLIENT_DISCONNECTED = 1, UNKNOWN = -1, VALKEY_9_1 = 0x0901 };

static bool needed;

/* The database that a connection was in when it last sent a command that strays. It is kept for
 * each, because a paused command runs long after it was filtered. */
static struct host_dict *homes;

/* The same for the client of a script or a module, whose commands run at once. */
static struct {
    uint64_t id;
    int home;
} inner;

/* Whether a command can cause events in a database that its client has not selected. */
static bool strays(const char *command)
{
    static const char *const straying[] = {"copy", "move", "debug", "cluster"};
    for (size_t i = 0; i < sizeof straying / sizeof *straying; i++) {
        size_t size = strlen(straying[i]);
        if ((command[0] | ('a' - 'A')) == straying[i][0] &&
            !strncasecmp(command, straying[i], size) && (!command[size] || command[size] == '|'))
            return true;
    }
    return false;
}

/* No call gives a filter the database of a script's client. But a filter holds its client at the
 * same offset as a context, as the probe has checked, and GetSelectedDb reads nothing else. */
static int selected_in(struct host_filter *filter)
{
    return host.GetSelectedDb((struct host_context *)filter);
}

static bool word_is(struct host_filter *filter, int position, const char *word)
{
    return position < host.CommandFilterArgsCount(filter) &&
           !strcasecmp(host.StringPtrLen(host.CommandFilterArgGet(filter, position), NULL), word);
}

/* A replayed log is not filtered, so nothing tells where a COPY in it came from. A filter cannot
 * reply, but the host's error quotes a subcommand that it does not know. */
static void refuse_replay(struct host_filter *filter)
{
    static const char why[] = "LOADAOF (ontime refuses it, as this Valkey would replay writes "
                              "into the wrong database; restart instead)";
    if (word_is(filter, 0, "debug") && word_is(filter, 1, "loadaof"))
        host.CommandFilterArgReplace(filter, 1, host.CreateString(NULL, why, sizeof why - 1));
}

static void remember_home(struct host_filter *filter)
{
    if (!strays(host.StringPtrLen(host.CommandFilterArgGet(filter, 0), NULL)))
        return;
    refuse_replay(filter);
    uint64_t id = host.CommandFilterGetClientId(filter);
    if (host.GetClientInfoById(NULL, id) == HOST_OK) {
        host.DictReplaceC(homes, &id, sizeof id, (void *)(intptr_t)selected_in(filter));
    } else {
        inner.id = id;
        inner.home = selected_in(filter);
    }
}

static void forget_home(struct host_context *context, struct host_event event, uint64_t step,
                        void *data)
{
    (void)context, (void)event;
    struct {
        uint64_t version, flags, id;
    } *client = data;
    if (step == CLIENT_DISCONNECTED)
        host.DictDelC(homes, &client->id, sizeof client->id, NULL);
}

static int home_of(struct host_context *context)
{
    uint64_t id = host.GetClientId(context);
    if (id == inner.id)
        return inner.home;
    /* Valkey keeps a transaction's database apart, where the fault does not reach it. */
    if (host.GetContextFlags(context) & CONTEXT_MULTI)
        return host.GetSelectedDb(context);
    int missing;
    void *home = host.DictGetC(homes, &id, sizeof id, &missing);
    return missing ? UNKNOWN : (int)(intptr_t)home;
}

/* Inside a transaction GetSelectedDb would not say. */
static int really_selected(struct host_context *context, struct name name)
{
    struct host_string *string = host.CreateString(NULL, name.bytes, name.size);
    struct host_key *key = host.OpenKey(context, string, OPEN_TO_LOOK | OPEN_EVEN_IF_ABSENT);
    int db = host.GetDbIdFromModuleKey(key);
    host.CloseKey(key);
    host.FreeString(NULL, string);
    return db;
}

int reselect_after_event(struct host_context *context, struct name key)
{
    const char *command = host.GetCurrentCommandName(context);
    if (!command || !strays(command))
        return host.GetSelectedDb(context);
    int db = really_selected(context, key);
    int home = needed ? home_of(context) : UNKNOWN;
    if (home != UNKNOWN)
        host.SelectDb(context, home);
    return db;
}

/* Returns NULL if there is none. */
static const char *obstacle(struct probe probe)
{
    /* Only 9.1 is known to keep a transaction's database apart. */
    if (host.GetServerVersion() >> 8 != VALKEY_9_1 || !probe.filter_is_a_context)
        return "ontime cannot repair that in this version: use Valkey 9.1.0, or one database";
    /* A paused COPY is past the filter. */
    if (host.AvoidReplicaTraffic())
        return "ontime cannot repair that for clients that are paused now: load it after the pause";
    return NULL;
}

bool reselect_start(struct host_context *loading)
{
    struct probe probe = probe_host(loading);
    needed = probe.moves_clients;
    if (!needed)
        return true;
    const char *why = obstacle(probe);
    if (why) {
        host.Log(host.context, "warning",
                 "This Valkey leaves clients in the wrong database after MOVE and COPY. %s", why);
        return false;
    }
    homes = host.CreateDict(NULL);
    inner.id = 0;
    inner.home = UNKNOWN;
    host.RegisterCommandFilter(host.context, remember_home, 0);
    host_subscribe(EVENT_CLIENT, forget_home);
    return true;
}

bool reselect_is_needed(void)
{
    return needed;
}

void reselect_stop(void)
{
    if (needed)
        host.FreeDict(NULL, homes);
}
