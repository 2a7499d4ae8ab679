/* Every setting, for the command line and for CONFIG alike. */
#pragma once

#include "base/buffer.h"

enum { SETTING_TEXT_MAX = 1024, SETTING_ROWS_MAX = 256, SAVE_RULES_MAX = 16 };

enum debug_access { DEBUG_FOR_NONE, DEBUG_FOR_ALL, DEBUG_FOR_LOCAL };

enum supervised { SUPERVISED_NO, SUPERVISED_SYSTEMD, SUPERVISED_AUTO };

enum { PASSWORDS_MAX = 16, PASSWORD_HASH_SIZE = 32 };

struct passwords {
    size_t count;
    uint8_t hashes[PASSWORDS_MAX][PASSWORD_HASH_SIZE];
};

struct password_setting {
    char text[SETTING_TEXT_MAX];
    struct passwords hashed;
};

/* Save once this long has passed since the latest snapshot, with this many changes. */
struct save_rule {
    uint64_t seconds, changes;
};

struct save_rules {
    size_t count;
    bool is_given; /* if not, they follow from appendonly */
    struct save_rule list[SAVE_RULES_MAX];
};

enum client_class { CLASS_NORMAL, CLASS_REPLICA, CLASS_PUBSUB, CLIENT_CLASSES };

/* In bytes, with 0 for none. */
struct output_limit {
    int64_t hard, soft, soft_seconds;
};

struct memory_share {
    enum { SHARE_BYTES, SHARE_PERCENT, SHARE_AUTO } unit;
    int64_t count;
};

enum tls_auth { TLS_AUTH_NO, TLS_AUTH_YES, TLS_AUTH_OPTIONAL };

struct tls_identity {
    char cert_file[SETTING_TEXT_MAX], key_file[SETTING_TEXT_MAX], passphrase[SETTING_TEXT_MAX];
};

struct tls_settings {
    int64_t port, replication, auth_clients;
    struct tls_identity identity, client_identity;
    char ca_file[SETTING_TEXT_MAX], ca_dir[SETTING_TEXT_MAX], dh_file[SETTING_TEXT_MAX];
    char protocols[SETTING_TEXT_MAX], ciphers[SETTING_TEXT_MAX], suites[SETTING_TEXT_MAX];
    int64_t prefers_own_ciphers;
    int64_t caches_sessions, cache_size, cache_seconds;
};

struct endpoint {
    int port; /* 0 for none */
    char host[256];
};

/* The values of inert_rows. */
struct inert_values {
    bool is_given[SETTING_ROWS_MAX];   /* someone has set it */
    uint16_t starts[SETTING_ROWS_MAX]; /* of each row's text, and then of the free space */
    char texts[8 * SETTING_TEXT_MAX];
};

enum { SETTING_SLOTS = 1024 };

/* Plain data: a copy can be changed and then put in force, as a whole or with setting_copy. */
struct settings {
    const struct setting *by_name[SETTING_SLOTS]; /* a hash table of the rows, for setting_find */
    struct inert_values inert;
    /* The settings file, or empty, and where the relative paths in it start. Both are absolute. */
    char file[SETTING_TEXT_MAX], start_dir[SETTING_TEXT_MAX];
    /* A line for each loadmodule: its absolute path, then its arguments, all in quotes. */
    char modules[8 * SETTING_TEXT_MAX];
    int64_t port;
    char bind[SETTING_TEXT_MAX];
    char dir[SETTING_TEXT_MAX];
    char logfile[SETTING_TEXT_MAX];
    int64_t loglevel;
    int64_t syslog_enabled, syslog_facility;
    char syslog_ident[SETTING_TEXT_MAX];
    int64_t daemonize, supervised;
    char pidfile[SETTING_TEXT_MAX];
    int64_t protected_mode;
    struct password_setting requirepass;
    struct passwords user;
    char masterauth[SETTING_TEXT_MAX], masteruser[SETTING_TEXT_MAX];
    int64_t min_replicas, min_replicas_max_lag;
    struct endpoint replicaof;
    int64_t repl_backlog_size, repl_backlog_ttl, repl_ping_period, repl_timeout, shutdown_timeout;
    int64_t serves_stale_data, replica_priority, is_announced, announced_port;
    char announced_ip[SETTING_TEXT_MAX];
    int64_t databases;
    int64_t active_expire_effort;
    int64_t active_defrag;
    int64_t event_flags;
    int64_t maxclients;
    char unixsocket[SETTING_TEXT_MAX];
    int64_t unixsocketperm;
    struct tls_settings tls;
    int64_t tcp_backlog;
    int64_t tcp_keepalive;
    int64_t proto_max_bulk_len;
    int64_t query_buffer_limit;
    struct output_limit output_limits[CLIENT_CLASSES];
    struct memory_share maxmemory_clients;
    int64_t timeout;
    int64_t slowlog_threshold_us;
    int64_t slowlog_max_len;
    int64_t latency_threshold_ms;
    int64_t tracking_table_max_keys;
    int64_t busy_reply_threshold_ms;
    int64_t lua_memory_limit;
    int64_t maxmemory, maxmemory_policy, maxmemory_samples;
    int64_t lfu_log_factor, lfu_decay_minutes;
    int64_t debug_access;
    char dbfilename[SETTING_TEXT_MAX];
    struct save_rules save;
    int64_t stop_writes_on_bgsave_error;
    int64_t appendonly, sync_policy, rewrite_percent, rewrite_min_size;
    char appenddirname[SETTING_TEXT_MAX], appendfilename[SETTING_TEXT_MAX];
};

struct setting;

/* How one sort of value is read and shown. */
struct setting_kind {
    bool (*parse)(const struct setting *setting, struct bytes text, void *field,
                  struct buffer *error);
    void (*show)(const struct setting *setting, const void *field, struct buffer *text);
};

enum setting_access {
    SETTING_LIVE,
    SETTING_AT_START,
    SETTING_PROTECTED,
    SETTING_RELOADABLE, /* a path, which a client may set only to what it is, to have it read again
                         */
};

/* How a value is spelled in a file. A kind always sees one text, with the words joined by blanks.
 */
enum setting_form {
    SETTING_WORD,         /* exactly one word, which may be quoted */
    SETTING_WORDS,        /* as in "replicaof host port" */
    SETTING_LIST,         /* words, which each further line adds to, and an empty one clears */
    SETTING_QUOTED_WORDS, /* words that may hold blanks, so the kind sees each in quotes */
};

struct setting {
    const char *name;
    const char *initial;
    const struct setting_kind *kind;
    size_t offset, size; /* of its field in the settings */
    int64_t min, max;
    const char *const *choices;
    enum setting_access access;
    const char *summary;
    const char *alias; /* an older name, or NULL */
    enum setting_form form;
    bool is_secret; /* its value must reach no log, error or observer */
    bool is_inert;
    bool is_hidden; /* CONFIG GET shows it only by its exact name */
};

/* Ends with a row that has no name. */
extern const struct setting setting_rows[];

void settings_init(struct settings *settings);
/* Works out the defaults that depend on other settings. */
void settings_settle(struct settings *settings);
/* Steps through the rows above and then the inert ones, from NULL to NULL. */
const struct setting *setting_next(const struct setting *setting);
const struct setting *setting_find(const struct settings *settings, struct bytes name);
/* Appends the names of the inert settings that were given since `before`, which may be NULL. */
void settings_list_inert(const struct inert_values *values, const struct inert_values *before,
                         struct buffer *names);
/* Copies all that setting_parse reads and writes for this row, and leaves the rest of `to` alone.
 */
void setting_copy(const struct setting *setting, struct settings *to, const struct settings *from);
/* On failure changes nothing, and appends the cause to `error`. */
bool setting_parse(const struct setting *setting, struct settings *settings, struct bytes text,
                   struct buffer *error);
void setting_show(const struct setting *setting, const struct settings *settings,
                  struct buffer *text);
