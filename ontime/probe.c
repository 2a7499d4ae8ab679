#include "ontime/probe.h"

#include <string.h>

enum { UNUSED_CLASS = 1 << 30, CLIENT_OFFSET = 2 * sizeof(void *) };

static const char COMMAND[] = "ontime.probe";

static struct probe *result; /* while the probe runs */
static const void *filtered_client;

/* It is compared and never followed, so a different layout does no harm. */
static const void *client_in(const void *context_or_filter)
{
    const void *client;
    memcpy(&client, (const char *)context_or_filter + CLIENT_OFFSET, sizeof client);
    return client;
}

static void on_filter(struct host_filter *filter)
{
    filtered_client = client_in(filter);
}

static int on_event(struct host_context *context, int class, const char *event,
                    struct host_string *key)
{
    (void)context, (void)class, (void)event, (void)key;
    return HOST_OK;
}

/* Causes an event in database 1 for a client of database 0. No call removes a command again. */
static int on_command(struct host_context *context, struct host_string **words, int count)
{
    (void)count;
    if (!result)
        return host.ReplyWithError(context, "ERR this command is for ontime's own use");
    host.SelectDb(context, 0);
    host.SelectDb(host.context, 1);
    host.NotifyKeyspaceEvent(host.context, UNUSED_CLASS, COMMAND, words[0]);
    result->moves_clients = host.GetSelectedDb(context) != 0;
    result->filter_is_a_context = filtered_client && filtered_client == client_in(context);
    return host.ReplyWithNull(context);
}

struct probe probe_host(struct host_context *loading)
{
    if (!host.is_valkey || host.SelectDb(host.context, 1) != HOST_OK)
        return (struct probe){.moves_clients = false};
    struct probe probe = {.moves_clients = true}; /* stands if the command cannot be run */
    host.CreateCommand(loading, COMMAND, on_command, "admin", 0, 0, 0);
    host.SubscribeToKeyspaceEvents(host.context, UNUSED_CLASS, on_event);
    void *filter = host.RegisterCommandFilter(host.context, on_filter, 0);
    result = &probe;
    struct host_reply *reply = host.Call(host.context, COMMAND, "");
    result = NULL;
    if (reply)
        host.FreeCallReply(reply);
    host.UnregisterCommandFilter(host.context, filter);
    return probe;
}
