#include "engine/settings/settings.h"

#include "base/memory.h"
#include "engine/clients/limits.h"
#include "engine/memory/memory_cap.h"
#include "engine/settings/inert_settings.h"
#include "engine/settings/passwords.h"
#include "engine/settings/replication_settings.h"
#include "engine/settings/setting_kinds.h"

#define FIELD(kind, name)                                                                          \
    &setting_##kind, offsetof(struct settings, name), sizeof((struct settings *)0)->name
#define MEGABYTE ((int64_t)1 << 20)

enum { HASHED_LETTERS = 32 };

static const char *const log_levels[] = {"debug", "verbose", "notice", "warning", "nothing", NULL};
static const char *const syslog_facilities[] = {"local0", "local1", "local2", "local3",
                                                "local4", "local5", "local6", "local7",
                                                "user",   "daemon", NULL};
static const char *const supervisors[] = {"no", "systemd", "auto", NULL};
static const char *const sync_policies[] = {"always", "everysec", "no", NULL};
static const char *const debug_accesses[] = {"no", "yes", "local", NULL};
static const char *const tls_auths[] = {"no", "yes", "optional", NULL};

const struct setting setting_rows[] = {
    {"port", "6379", FIELD(integer, port), 0, 65535, .access = SETTING_AT_START,
     .summary = "TCP port to listen on; 0 for none"},
    {"bind", "127.0.0.1", FIELD(text, bind), .access = SETTING_AT_START, .form = SETTING_WORDS,
     .summary = "addresses to listen on; a leading - makes one optional"},
    {"protected-mode", "yes", FIELD(flag, protected_mode),
     .summary = "with no password, refuse connections from other hosts"},
    {"requirepass", "", FIELD(password, requirepass), .is_secret = true,
     .summary = "password that clients must give; empty for none"},
    {"masterauth", "", FIELD(text, masterauth), .is_secret = true, .alias = "primaryauth",
     .summary = "password to give to the primary"},
    {"masteruser", "", FIELD(text, masteruser), .is_secret = true, .alias = "primaryuser",
     .summary = "user name to give to the primary; empty for its default user"},
    {"replicaof", "", FIELD(endpoint, replicaof), .access = SETTING_AT_START, .form = SETTING_WORDS,
     .alias = "slaveof", .summary = "host and port of the primary to follow; REPLICAOF changes it"},
    {"replica-serve-stale-data", "yes", FIELD(flag, serves_stale_data),
     .alias = "slave-serve-stale-data",
     .summary = "answer reads while the link to the primary is down"},
    {"replica-priority", "100", FIELD(integer, replica_priority), 0, INT32_MAX,
     .alias = "slave-priority", .summary = "Sentinel promotes the lowest, and never 0"},
    {"replica-announced", "yes", FIELD(flag, is_announced),
     .summary = "let Sentinel tell clients of this replica"},
    {"replica-announce-ip", "", FIELD(text, announced_ip), .alias = "slave-announce-ip",
     .summary = "this replica's address as others reach it; empty for the one it connects from"},
    {"replica-announce-port", "0", FIELD(integer, announced_port), 0, 65535,
     .alias = "slave-announce-port",
     .summary = "its port as others reach it; 0 for the one it listens on"},
    {"min-replicas-to-write", "0", FIELD(integer, min_replicas), 0, INT32_MAX,
     .alias = "min-slaves-to-write", .summary = "refuse writes with fewer good replicas than this"},
    {"min-replicas-max-lag", "10", FIELD(integer, min_replicas_max_lag), 0, INT32_MAX,
     .alias = "min-slaves-max-lag",
     .summary =
         "seconds since its last answer within which a replica is good; 0 turns the check off"},
    {"repl-backlog-size", "10mb", FIELD(memory, repl_backlog_size), 1, INT64_MAX,
     .summary = "bytes of recent writes kept for replicas that reconnect"},
    {"repl-backlog-ttl", "3600", FIELD(integer, repl_backlog_ttl), 0, INT32_MAX,
     .summary = "seconds with no replica after which a primary frees them; 0 for never"},
    {"repl-ping-replica-period", "10", FIELD(integer, repl_ping_period), 1, INT32_MAX,
     .alias = "repl-ping-slave-period", .summary = "seconds between pings to replicas"},
    {"repl-timeout", "60", FIELD(integer, repl_timeout), 1, INT32_MAX,
     .summary = "seconds of silence after which either side closes a replication link"},
    {"shutdown-timeout", "10", FIELD(integer, shutdown_timeout), 0, INT32_MAX,
     .summary = "most seconds that a shutdown waits for lagging replicas"},
    {"dir", ".", FIELD(text, dir), .access = SETTING_PROTECTED,
     .summary = "working directory, which holds the snapshot"},
    {"logfile", "", FIELD(text, logfile), .access = SETTING_AT_START,
     .summary = "file for log lines; empty for standard output"},
    {"loglevel", "notice", FIELD(choice, loglevel), .choices = log_levels,
     .summary = "debug, verbose, notice, warning or nothing"},
    {"syslog-enabled", "no", FIELD(flag, syslog_enabled), .access = SETTING_AT_START,
     .summary = "send log lines to syslog too"},
    {"syslog-ident", "redis", FIELD(text, syslog_ident), .access = SETTING_AT_START,
     .summary = "the server's name in syslog"},
    {"syslog-facility", "local0", FIELD(choice, syslog_facility), .choices = syslog_facilities,
     .access = SETTING_AT_START, .summary = "local0 to local7, user or daemon"},
    {"daemonize", "no", FIELD(flag, daemonize), .access = SETTING_AT_START,
     .summary = "go into the background once the data is loaded"},
    {"pidfile", "", FIELD(text, pidfile), .access = SETTING_AT_START,
     .summary = "file that holds the process's number while it runs"},
    {"supervised", "no", FIELD(choice, supervised), .choices = supervisors,
     .access = SETTING_AT_START, .summary = "with systemd or auto, tell systemd when it is ready"},
    {"databases", "16", FIELD(integer, databases), 1, 1 << 20, .access = SETTING_AT_START,
     .summary = "number of databases"},
    {"activedefrag", "yes", FIELD(flag, active_defrag),
     .summary = "move data together so that spare memory can be given back"},
    {"active-expire-effort", "1", FIELD(integer, active_expire_effort), 1, 10,
     .summary = "expiry's share of a busy server: 1 is 50%, 10 is 95%"},
    {"notify-keyspace-events", "", FIELD(events, event_flags),
     .summary = "which events to publish; Ex announces expired keys"},
    {"maxclients", "10000", FIELD(integer, maxclients), 1, UINT32_MAX,
     .summary = "most connections at once"},
    {"unixsocket", "", FIELD(text, unixsocket), .access = SETTING_AT_START,
     .summary = "path of a Unix socket to listen on; empty for none"},
    {"unixsocketperm", "0", FIELD(octal, unixsocketperm), 0, 0777, .access = SETTING_AT_START,
     .summary = "that socket's mode, in octal; 0 leaves it to the umask"},
    {"tls-port", "0", FIELD(integer, tls.port), 0, 65535, .access = SETTING_AT_START,
     .summary = "TCP port to listen on with TLS; 0 for none"},
    {"tls-cert-file", "", FIELD(text, tls.identity.cert_file), .access = SETTING_RELOADABLE,
     .summary = "the server's certificate chain"},
    {"tls-key-file", "", FIELD(text, tls.identity.key_file), .access = SETTING_RELOADABLE,
     .summary = "its private key"},
    {"tls-key-file-pass", "", FIELD(text, tls.identity.passphrase), .is_secret = true,
     .summary = "that key's passphrase"},
    {"tls-client-cert-file", "", FIELD(text, tls.client_identity.cert_file),
     .access = SETTING_RELOADABLE,
     .summary = "certificate chain to show to a primary; empty for the server's"},
    {"tls-client-key-file", "", FIELD(text, tls.client_identity.key_file),
     .access = SETTING_RELOADABLE, .summary = "its private key"},
    {"tls-client-key-file-pass", "", FIELD(text, tls.client_identity.passphrase), .is_secret = true,
     .summary = "that key's passphrase"},
    {"tls-ca-cert-file", "", FIELD(text, tls.ca_file), .access = SETTING_RELOADABLE,
     .summary = "file of the authorities to trust"},
    {"tls-ca-cert-dir", "", FIELD(text, tls.ca_dir), .access = SETTING_RELOADABLE,
     .summary = "hashed directory of the authorities to trust"},
    {"tls-auth-clients", "yes", FIELD(choice, tls.auth_clients), .choices = tls_auths,
     .summary = "whether clients need a certificate: yes, no or optional"},
    {"tls-replication", "no", FIELD(flag, tls.replication),
     .summary = "connect to the primary with TLS"},
    {"tls-protocols", "", FIELD(text, tls.protocols), .form = SETTING_WORDS,
     .summary = "versions to allow; empty for TLSv1.2 and TLSv1.3"},
    {"tls-ciphers", "", FIELD(text, tls.ciphers),
     .summary = "ciphers up to TLSv1.2; empty for OpenSSL's"},
    {"tls-ciphersuites", "", FIELD(text, tls.suites),
     .summary = "ciphers of TLSv1.3; empty for OpenSSL's"},
    {"tls-prefer-server-ciphers", "no", FIELD(flag, tls.prefers_own_ciphers),
     .summary = "choose a cipher in the server's order, not the client's"},
    {"tls-dh-params-file", "", FIELD(text, tls.dh_file), .access = SETTING_RELOADABLE,
     .summary = "parameters for DHE ciphers; empty for OpenSSL's"},
    {"tls-session-caching", "yes", FIELD(flag, tls.caches_sessions),
     .summary = "let clients resume TLS sessions"},
    {"tls-session-cache-size", "20480", FIELD(integer, tls.cache_size), 0, INT32_MAX,
     .summary = "most sessions kept; 0 for any number"},
    {"tls-session-cache-timeout", "300", FIELD(integer, tls.cache_seconds), 0, INT32_MAX,
     .summary = "seconds for which a session can be resumed"},
    {"tcp-backlog", "511", FIELD(integer, tcp_backlog), 0, INT32_MAX, .access = SETTING_AT_START,
     .summary = "length of the queue of new connections"},
    {"tcp-keepalive", "300", FIELD(integer, tcp_keepalive), 0, INT32_MAX,
     .summary = "seconds of silence before a peer is probed; 0 for never"},
    {"proto-max-bulk-len", "512mb", FIELD(memory, proto_max_bulk_len), MEGABYTE, INT32_MAX,
     .summary = "longest argument or string"},
    {"client-query-buffer-limit", "1gb", FIELD(memory, query_buffer_limit), MEGABYTE, INT64_MAX,
     .summary = "most input of one client that may wait to run"},
    {"client-output-buffer-limit", "normal 1gb 0 0 replica 256mb 64mb 60 pubsub 256mb 0 0",
     FIELD(output_limits, output_limits), .form = SETTING_WORDS,
     .summary = "by class: most unread output, and how much may stay for how many seconds"},
    {"maxmemory-clients", "auto", FIELD(memory_share, maxmemory_clients),
     .summary =
         "most input and output of all clients: bytes, a percentage of maxmemory, auto or 0"},
    {"timeout", "0", FIELD(integer, timeout), 0, INT32_MAX,
     .summary = "seconds after which an idle client is closed; 0 for never"},
    {"slowlog-log-slower-than", "10000", FIELD(integer, slowlog_threshold_us), -1, INT64_MAX,
     .alias = "commandlog-execution-slower-than",
     .summary = "microseconds from which a command enters the slow log; -1 for never"},
    {"slowlog-max-len", "128", FIELD(integer, slowlog_max_len), 0, INT64_MAX,
     .alias = "commandlog-slow-execution-max-len", .summary = "most entries in the slow log"},
    {"latency-monitor-threshold", "0", FIELD(integer, latency_threshold_ms), 0, INT64_MAX,
     .summary = "milliseconds from which LATENCY LATEST shows a command; 0 for never"},
    {"tracking-table-max-keys", "1000000", FIELD(integer, tracking_table_max_keys), 0, INT64_MAX,
     .summary = "most keys tracked for client-side caches; 0 for any number"},
    {"busy-reply-threshold", "5000", FIELD(integer, busy_reply_threshold_ms), 0, INT64_MAX,
     .alias = "lua-time-limit",
     .summary = "milliseconds of one script from which others get BUSY; 0 for never"},
    {"lua-memory-limit", "1gb", FIELD(memory, lua_memory_limit), MEGABYTE, INT64_MAX,
     .summary = "most memory that one script may take, and its longest reply"},
    {"enable-debug-command", "no", FIELD(choice, debug_access), .choices = debug_accesses,
     .access = SETTING_AT_START, .summary = "who may run DEBUG: no, yes or local"},
    {"dbfilename", "dump.rdb", FIELD(file_name, dbfilename), .access = SETTING_PROTECTED,
     .summary = "name of the snapshot, which is loaded at start"},
    {"save", "", FIELD(save_rules, save), .form = SETTING_LIST,
     .summary = "pairs of seconds and changes after which to save; with appendonly no, Redis's by "
                "default"},
    {"stop-writes-on-bgsave-error", "yes", FIELD(flag, stop_writes_on_bgsave_error),
     .summary = "with save rules, refuse writes while saving fails"},
    {"appendonly", "yes", FIELD(flag, appendonly), .summary = "log every write before its reply"},
    {"appendfsync", "everysec", FIELD(choice, sync_policy), .choices = sync_policies,
     .summary = "when the log is synced: always, everysec or no"},
    {"auto-aof-rewrite-percentage", "100", FIELD(integer, rewrite_percent), 0, INT32_MAX,
     .summary = "growth of the log at which it is compacted; 0 for never"},
    {"auto-aof-rewrite-min-size", "256mb", FIELD(memory, rewrite_min_size), 0, INT64_MAX,
     .summary = "size up to which the log is left alone"},
    {"appenddirname", "appendonlydir", FIELD(file_name, appenddirname), .access = SETTING_AT_START,
     .summary = "where to look for a log that Redis wrote"},
    {"appendfilename", "appendonly.aof", FIELD(file_name, appendfilename),
     .access = SETTING_AT_START, .summary = "what that log is called"},
    {"maxmemory", "0", FIELD(memory, maxmemory), 0, INT64_MAX,
     .summary = "bytes in use from which keys are evicted or writes refused; 0 for no cap"},
    {"maxmemory-policy", "noeviction", FIELD(choice, maxmemory_policy),
     .choices = memory_policy_names, .summary = "which keys to evict"},
    {"maxmemory-samples", "5", FIELD(integer, maxmemory_samples), 1, 64,
     .summary = "how thoroughly keys are compared for eviction"},
    {"lfu-log-factor", "10", FIELD(integer, lfu_log_factor), 0, INT32_MAX,
     .summary = "how slowly a key's frequency grows"},
    {"lfu-decay-time", "1", FIELD(integer, lfu_decay_minutes), 0, INT32_MAX,
     .summary = "minutes in which an unused key's frequency drops by one; 0 for never"},
    {0},
};
_Static_assert(COUNT_OF(setting_rows) <= SETTING_ROWS_MAX, "a rewrite may have to edit every row");

static bool is_called(const struct setting *setting, struct bytes name)
{
    return bytes_is(name, setting->name) || (setting->alias && bytes_is(name, setting->alias));
}

/* The slot that holds the row of this name, or the free one where it belongs. */
static size_t slot_of(const struct settings *settings, struct bytes name)
{
    size_t slot = name.len;
    for (size_t i = 0; i < name.len && i < HASHED_LETTERS; i++)
        slot = slot * 31 + (unsigned char)ascii_lower(name.data[i]);
    while (settings->by_name[slot %= SETTING_SLOTS] && !is_called(settings->by_name[slot], name))
        slot++;
    return slot;
}

static void add_names(struct settings *settings, const struct setting *rows)
{
    for (const struct setting *row = rows; row->name; row++) {
        settings->by_name[slot_of(settings, bytes_of(row->name))] = row;
        if (row->alias)
            settings->by_name[slot_of(settings, bytes_of(row->alias))] = row;
    }
}

const struct setting *setting_find(const struct settings *settings, struct bytes name)
{
    return settings->by_name[slot_of(settings, name)];
}

const struct setting *setting_next(const struct setting *setting)
{
    if (!setting)
        return setting_rows;
    if (setting[1].name)
        return setting + 1;
    return setting->is_inert ? NULL : inert_rows;
}

static struct bytes inert_text(const struct inert_values *values, size_t index)
{
    const uint16_t *start = &values->starts[index];
    return (struct bytes){values->texts + start[0], (size_t)(start[1] - start[0])};
}

static size_t inert_total(const struct inert_values *values)
{
    return values->starts[SETTING_ROWS_MAX - 1];
}

/* Returns false if there is no room. */
static bool put_inert(struct inert_values *values, size_t index, struct bytes text)
{
    size_t start = values->starts[index], end = values->starts[index + 1],
           rest = inert_total(values) - end;
    if (start + text.len + rest > sizeof values->texts)
        return false;
    if (start + text.len != end) {
        memmove(values->texts + start + text.len, values->texts + end, rest);
        for (size_t i = index + 1; i < SETTING_ROWS_MAX; i++)
            values->starts[i] = (uint16_t)(values->starts[i] - end + start + text.len);
    }
    bytes_put(values->texts + start, text);
    return true;
}

void settings_init(struct settings *settings)
{
    *settings = (struct settings){0};
    for (const struct setting *setting = setting_rows; setting->name; setting++)
        setting_parse(setting, settings, bytes_of(setting->initial), NULL);
    add_names(settings, setting_rows);
    add_names(settings, inert_rows);
    struct inert_values *inert = &settings->inert;
    for (size_t i = 0; inert_rows[i].name; i++)
        put_inert(inert, i, bytes_of(inert_rows[i].initial));
    settings->save.is_given = false;
}

void settings_settle(struct settings *settings)
{
    static const struct save_rules without_log = {3, .list = {{3600, 1}, {300, 100}, {60, 10000}}};
    if (!settings->save.is_given)
        settings->save = settings->appendonly ? (struct save_rules){0} : without_log;
}

static bool parse_inert(const struct setting *setting, struct inert_values *values,
                        struct bytes text, struct buffer *error)
{
    _Alignas(int64_t) char field[SETTING_TEXT_MAX];
    if (!setting->kind->parse(setting, text, field, error))
        return false;
    struct buffer shown = {0};
    setting->kind->show(setting, field, &shown);
    size_t index = (size_t)(setting - inert_rows);
    bool fits = put_inert(values, index, buffer_bytes(&shown));
    if (fits) {
        values->is_given[index] = true;
    } else {
        buffer_printf(error, "the settings with no effect may hold %zu bytes in all",
                      sizeof values->texts);
    }
    buffer_free(&shown);
    return fits;
}

void settings_list_inert(const struct inert_values *values, const struct inert_values *before,
                         struct buffer *names)
{
    if (before && memcmp(values->is_given, before->is_given, sizeof values->is_given) == 0)
        return;
    for (size_t i = 0; inert_rows[i].name; i++)
        if (values->is_given[i] && !(before && before->is_given[i]) &&
            inert_rows[i].kind != &setting_fixed)
            buffer_printf(names, "%s%s", names->len ? ", " : "", inert_rows[i].name);
}

void setting_copy(const struct setting *setting, struct settings *to, const struct settings *from)
{
    if (setting->is_inert)
        memcpy(&to->inert, &from->inert,
               offsetof(struct inert_values, texts) + inert_total(&from->inert));
    else
        memcpy((char *)to + setting->offset, (const char *)from + setting->offset, setting->size);
}

bool setting_parse(const struct setting *setting, struct settings *settings, struct bytes text,
                   struct buffer *error)
{
    if (setting->is_inert)
        return parse_inert(setting, &settings->inert, text, error);
    return setting->kind->parse(setting, text, (char *)settings + setting->offset, error);
}

void setting_show(const struct setting *setting, const struct settings *settings,
                  struct buffer *text)
{
    if (setting->is_inert)
        buffer_append(text, inert_text(&settings->inert, (size_t)(setting - inert_rows)));
    else
        setting->kind->show(setting, (const char *)settings + setting->offset, text);
}
