#include "ontime/reselect.h"

#include <assert.h>
#include <string.h>
#include <strings.h>

enum { CLIENT_DISCONNECTED = 1, UNKNOWN = -1 };

/* The database that a connection was in when it last sent a command that strays. It is kept for
 * each, because a paused command runs long after it was filtered. */
static struct host_dict *homes;

/* The same for the client of a script or a module, whose commands run at once. */
static struct {
    uint64_t id;
    int home;
} inner;

static int moved_from;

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

/* No call gives a filter the database of a script's client. In Valkey 9.1 a filter holds its client
 * at the same offset as a context, and GetSelectedDb reads nothing else. */
static int selected_in(struct host_filter *filter)
{
    static_assert(sizeof(void *) == 8, "the offsets agree only with 64-bit pointers");
    return host.GetSelectedDb((struct host_context *)filter);
}

static void remember_home(struct host_filter *filter)
{
    if (!strays(host.StringPtrLen(host.CommandFilterArgGet(filter, 0), NULL)))
        return;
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

int reselect_after_event(struct host_context *context, const char *event, struct name key)
{
    const char *command = host.GetCurrentCommandName(context);
    if (!command || !strays(command))
        return host.GetSelectedDb(context);
    int db = really_selected(context, key);
    if (!strcmp(event, "move_from"))
        moved_from = db;
    int home = !strcmp(event, "move_to") ? moved_from : home_of(context);
    if (home != UNKNOWN)
        host.SelectDb(context, home);
    else if (!strcmp(event, "copy_to")) /* a replayed log is not filtered */
        host.Log(context, "warning",
                 "DEBUG LOADAOF replayed a COPY. If it was from another database, Valkey runs "
                 "what follows in database %d: restart to load the log correctly",
                 db);
    return db;
}

void reselect_start(void)
{
    homes = host.CreateDict(NULL);
    inner.id = 0;
    inner.home = UNKNOWN;
    host.RegisterCommandFilter(host.context, remember_home, 0);
    host_subscribe(EVENT_CLIENT, forget_home);
}

void reselect_stop(void)
{
    host.FreeDict(NULL, homes);
}
