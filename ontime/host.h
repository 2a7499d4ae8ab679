/* The part of the module API of Redis and Valkey that ontime uses. No package ships their header,
 * so the calls are declared here, under the hosts' names, and resolved when the module loads. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct host_context;
struct host_string;
struct host_key;
struct host_cursor;
struct host_reply;
struct host_info;
struct host_filter;
struct host_dict;
struct host_figures;

enum { HOST_OK = 0, HOST_ERROR = 1 };
enum { HOST_NO_DEADLINE = -1 };
enum { CONTEXT_MULTI = 1 << 1, CONTEXT_REPLICA = 1 << 3, CONTEXT_CLUSTER = 1 << 5 };

/* Redis 7.0 knows only the first three, and Valkey all but the last. */
enum {
    OPEN_READ = 1 << 0,
    OPEN_EVEN_IF_ABSENT = 1 << 1, /* the hosts' mode for writing */
    OPEN_NO_TOUCH = 1 << 16,
    OPEN_NO_MISS_EVENT = 1 << 17,
    OPEN_NO_STATS = 1 << 18,
    OPEN_NO_EXPIRY = 1 << 19,
    OPEN_SEE_DEAD = 1 << 21,
    OPEN_QUIETLY = OPEN_READ | OPEN_NO_TOUCH | OPEN_NO_MISS_EVENT | OPEN_NO_STATS,
    OPEN_TO_LOOK = OPEN_QUIETLY | OPEN_NO_EXPIRY | OPEN_SEE_DEAD,
};

/* Classes of keyspace event. */
enum {
    NOTIFY_GENERIC = 1 << 2,
    NOTIFY_HASH = 1 << 6,
    NOTIFY_EXPIRED = 1 << 8,
    NOTIFY_EVICTED = 1 << 9,
    NOTIFY_LOADED = 1 << 12,
    NOTIFY_REDIS_TRIMMED = 1 << 17,
};

/* Server events. From 18 on, the two hosts give the numbers different meanings. */
enum host_event_id {
    EVENT_FLUSH = 2,
    EVENT_LOADING = 3,
    EVENT_CLIENT = 4,
    EVENT_SWAPDB = 11,
    EVENT_LOOP = 15,
    EVENT_CONFIG = 16,
    EVENT_REDIS_MIGRATION = 18,
    EVENT_VALKEY_MIGRATION = 19,
};

struct host_event {
    uint64_t id, version;
};

typedef void host_event_handler(struct host_context *, struct host_event, uint64_t step, void *);
typedef int host_command(struct host_context *, struct host_string **words, int count);
typedef int host_key_handler(struct host_context *, int class, const char *, struct host_string *);
typedef void host_key_visitor(struct host_context *, struct host_string *, struct host_key *,
                              void *);
typedef void host_field_visitor(struct host_key *, struct host_string *, struct host_string *,
                                void *);

/* clang-format off */
#define HOST_REQUIRED_CALLS(X) \
    X(void, Log, struct host_context *, const char *level, const char *format, ...) \
    X(int, IsModuleNameBusy, const char *) \
    X(void, SetModuleAttribs, struct host_context *, const char *, int version, int api) \
    X(void, SetModuleOptions, struct host_context *, int) \
    X(int, GetServerVersion, void) \
    X(struct host_context *, GetDetachedThreadSafeContext, struct host_context *) \
    X(void, FreeThreadSafeContext, struct host_context *) \
    X(int, GetContextFlags, struct host_context *) \
    X(int, AvoidReplicaTraffic, void) \
    X(void, GetRandomBytes, unsigned char *, size_t) \
    X(void *, Realloc, void *, size_t) \
    X(void *, Alloc, size_t) \
    X(void, Free, void *) \
    X(size_t, MallocSize, void *) \
    X(struct host_string *, CreateString, struct host_context *, const char *, size_t) \
    X(void, FreeString, struct host_context *, struct host_string *) \
    X(const char *, StringPtrLen, const struct host_string *, size_t *) \
    X(int, SelectDb, struct host_context *, int) \
    X(int, GetSelectedDb, struct host_context *) \
    X(unsigned long long, DbSize, struct host_context *) \
    X(struct host_key *, OpenKey, struct host_context *, struct host_string *, int mode) \
    X(void, CloseKey, struct host_key *) \
    X(long long, GetAbsExpire, struct host_key *) \
    X(int, GetDbIdFromModuleKey, struct host_key *) \
    X(size_t, ValueLength, struct host_key *) \
    X(struct host_cursor *, ScanCursorCreate, void) \
    X(void, ScanCursorDestroy, struct host_cursor *) \
    X(int, Scan, struct host_context *, struct host_cursor *, host_key_visitor *, void *) \
    X(int, ScanKey, struct host_key *, struct host_cursor *, host_field_visitor *, void *) \
    X(struct host_reply *, Call, struct host_context *, const char *, const char *format, ...) \
    X(void, FreeCallReply, struct host_reply *) \
    X(int, SubscribeToKeyspaceEvents, struct host_context *, int classes, host_key_handler *) \
    X(int, SubscribeToServerEvent, struct host_context *, struct host_event, host_event_handler *) \
    X(int, EventLoopAdd, int fd, int mask, void (*)(int, void *, int), void *) \
    X(int, EventLoopDel, int fd, int mask) \
    X(int, RegisterInfoFunc, struct host_context *, void (*)(struct host_info *, int crashing)) \
    X(int, InfoAddSection, struct host_info *, const char *) \
    X(int, InfoAddFieldCString, struct host_info *, const char *, const char *) \
    X(struct host_figures *, GetServerInfo, struct host_context *, const char *section) \
    X(const char *, ServerInfoGetFieldC, struct host_figures *, const char *) \
    X(void, FreeServerInfo, struct host_context *, struct host_figures *) \
    X(void *, RegisterCommandFilter, struct host_context *, void (*)(struct host_filter *), int) \
    X(struct host_string *, CommandFilterArgGet, struct host_filter *, int) \
    X(int, CommandFilterArgsCount, struct host_filter *) \
    X(int, CommandFilterArgReplace, struct host_filter *, int, struct host_string *) \
    X(int, UnregisterCommandFilter, struct host_context *, void *) \
    X(int, CreateCommand, struct host_context *, const char *, host_command *, const char *flags, \
      int first_key, int last_key, int key_step) \
    X(int, ReplyWithNull, struct host_context *) \
    X(int, ReplyWithError, struct host_context *, const char *) \
    X(int, NotifyKeyspaceEvent, struct host_context *, int, const char *, struct host_string *) \
    X(int, StringToLongLong, const struct host_string *, long long *) \
    X(const char *, GetCurrentCommandName, struct host_context *) \
    X(unsigned long long, GetClientId, struct host_context *) \
    X(int, GetClientInfoById, void *info, uint64_t) \
    X(struct host_dict *, CreateDict, struct host_context *) \
    X(void, FreeDict, struct host_context *, struct host_dict *) \
    X(int, DictReplaceC, struct host_dict *, void *, size_t, void *) \
    X(void *, DictGetC, struct host_dict *, void *, size_t, int *missing) \
    X(int, DictDelC, struct host_dict *, void *, size_t, void *)

/* NULL on a host that lacks the feature. */
#define HOST_OPTIONAL_CALLS(X) \
    X(int, GetOpenKeyModesAll, void) \
    X(uint64_t, CachedMicroseconds, void) \
    X(long long, HashFieldMinExpire, struct host_key *) \
    X(unsigned, ClusterKeySlotC, const char *, size_t) \
    X(int, ClusterCanAccessKeysInSlot, int) \
    X(unsigned long long, CommandFilterGetClientId, struct host_filter *)
/* clang-format on */

struct host {
#define HOST_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
    HOST_REQUIRED_CALLS(HOST_MEMBER)
    HOST_OPTIONAL_CALLS(HOST_MEMBER)
#undef HOST_MEMBER
    bool is_valkey;
    int open_modes; /* those that Redis 7.0 lacks */
    /* The module's own, so that selecting a database in it never moves a client. */
    struct host_context *context;
    size_t allocated_bytes;
};

extern struct host host;

/* Resolves the calls and names the module. Returns false, and logs why, if the host is unfit. */
bool host_attach(struct host_context *loading);
void host_detach(void);

void host_subscribe(enum host_event_id id, host_event_handler *handler);

/* The host's allocator, which counts towards maxmemory and ends the process if it fails. */
void *host_resize(void *block, size_t size);
void host_free(void *block);
