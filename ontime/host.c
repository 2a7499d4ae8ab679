#include "ontime/host.h"

enum { API_VERSION = 1 };

/* A host switches these features off while any module has not declared that it copes. */
enum { COPES_WITH_ASYNC_LOADING = 1 << 2, COPES_WITH_VALKEY_MIGRATION = 1 << 5 };
enum { CLOSING_A_KEY_IS_NO_CHANGE = 1 << 1 };

struct host host;

typedef int resolver(const char *name, void *call);

/* Returns the name of a required call that the host lacks, or NULL. */
static const char *resolve_calls(resolver *resolve)
{
    const char *missing = NULL;
#define OPTIONAL(result, name, ...) resolve("RedisModule_" #name, (void *)&host.name);
#define REQUIRED(result, name, ...)                                                                \
    if (resolve("RedisModule_" #name, (void *)&host.name) != HOST_OK)                              \
        missing = #name;
    HOST_OPTIONAL_CALLS(OPTIONAL)
    HOST_REQUIRED_CALLS(REQUIRED)
    return missing;
}

bool host_attach(struct host_context *loading)
{
    resolver *resolve = *(resolver **)loading; /* a context begins with it */
    const char *missing = resolve_calls(resolve);
    if (missing) {
        host.Log(loading, "warning", "ontime needs Redis 7.0 or later: there is no %s", missing);
        return false;
    }
    if (host.IsModuleNameBusy("ontime")) {
        host.Log(loading, "warning", "ontime is already loaded");
        return false;
    }
    void *call;
    host.is_valkey = resolve("ValkeyModule_GetServerVersion", &call) == HOST_OK;
    host.open_modes = host.GetOpenKeyModesAll ? host.GetOpenKeyModesAll() : 0;
    host.SetModuleAttribs(loading, "ontime", EBUCKETS_VERSION_NUMBER, API_VERSION);
    host.SetModuleOptions(loading, CLOSING_A_KEY_IS_NO_CHANGE | COPES_WITH_ASYNC_LOADING |
                                       (host.is_valkey ? COPES_WITH_VALKEY_MIGRATION : 0));
    host.context = host.GetDetachedThreadSafeContext(loading);
    return true;
}

void host_detach(void)
{
    host.FreeThreadSafeContext(host.context);
}

void host_subscribe(enum host_event_id id, host_event_handler *handler)
{
    host.SubscribeToServerEvent(host.context, (struct host_event){id, 1}, handler);
}

void *host_resize(void *block, size_t size)
{
    if (block)
        host.allocated_bytes -= host.MallocSize(block);
    block = block ? host.Realloc(block, size) : host.Alloc(size);
    host.allocated_bytes += host.MallocSize(block);
    return block;
}

void host_free(void *block)
{
    if (!block)
        return;
    host.allocated_bytes -= host.MallocSize(block);
    host.Free(block);
}
