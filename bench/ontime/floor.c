/* What ontime costs before it indexes anything. This module hears the same event of a SET and does
 * nothing, or with any argument also learns the deadline, as ontime does. */
#include "ontime/foresight.h"
#include "ontime/look.h"

int RedisModule_OnLoad(struct host_context *context, struct host_string **arguments, int count);

static int hear(struct host_context *context, int class, const char *event, struct host_string *key)
{
    (void)context, (void)class, (void)event, (void)key;
    return HOST_OK;
}

static int learn(struct host_context *context, int class, const char *event,
                 struct host_string *key)
{
    (void)class, (void)event;
    if (foresight_take(key) == EB_NONE)
        look_up_string(&(struct database){.id = host.GetSelectedDb(context)}, key);
    return HOST_OK;
}

int RedisModule_OnLoad(struct host_context *context, struct host_string **arguments, int count)
{
    (void)arguments;
    if (!host_attach(context))
        return HOST_ERROR;
    if (count)
        foresight_start();
    return host.SubscribeToKeyspaceEvents(host.context, NOTIFY_GENERIC, count ? learn : hear);
}
