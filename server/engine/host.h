/* All that the engine asks of the world outside. Tests supply a simulated one. */
#pragma once

#include "base/buffer.h"

enum log_level { LOG_DEBUG, LOG_VERBOSE, LOG_NOTICE, LOG_WARNING, LOG_NOTHING };

struct host_usage {
    int64_t process_id;
    size_t allocated_bytes, resident_bytes, system_bytes;
    uint64_t user_cpu_us, system_cpu_us;
};

struct client;
struct disk;
struct settings;
struct store;

/* Replaces the file with a snapshot, durably, and whole or not at all. */
typedef bool disk_saver(struct disk *disk, const char *name, struct store *store,
                        struct buffer *error);

/* The files in `dir`. What returns false for failure appends the cause to `error`. */
struct disk {
    bool (*has)(struct disk *disk, const char *name);
    bool (*open)(struct disk *disk, const char *name, struct bytes *contents, struct buffer *error);
    void (*close)(struct disk *disk, struct bytes contents);
    /* Takes the sole right to save here, for good, unless the file is one that was never opened. */
    bool (*claim)(struct disk *disk, const char *name, struct buffer *error);
    disk_saver *save;
    /* Saves the store as it is now, in the background. Unless that is cancelled, the host ends it
     * with saving_report. */
    disk_saver *start_saving;
    void (*cancel_saving)(struct disk *disk);
};

enum { SETTINGS_FILE_MAX = 16 << 20 };

/* Settings files, by their paths. What returns false appends the cause to `error`. */
struct files {
    bool (*read)(struct files *files, const char *path, struct buffer *text, struct buffer *error);
    /* Appends the paths that match a shell's pattern, sorted, each with a terminator. */
    bool (*list)(struct files *files, const char *pattern, struct buffer *paths,
                 struct buffer *error);
    /* Durably, and whole or not at all. The file keeps its owner and mode, and a link stays one. */
    bool (*replace)(struct files *files, const char *path, struct bytes text, struct buffer *error);
};

struct host {
    uint64_t (*now_us)(struct host *host); /* Unix time, which may step either way */
    void (*measure)(struct host *host, struct host_usage *usage);
    /* Serves pending clients, then takes in what has arrived, without waiting. The engine calls
     * it from inside a long script. */
    void (*exchange)(struct host *host);
    void (*log)(struct host *host, enum log_level level, struct bytes line);
    void (*sleep)(struct host *host, uint64_t us);
    struct disk *disk;
    /* Connects a client that the engine has made with no connection, with TLS if tls-replication
     * says so. Its output is sent once that is done, and its `peer` is filled in. A failure is
     * logged and closes the client, as the engine may at any stage. Only during a turn. */
    void (*dial)(struct host *host, struct client *client, const char *name, int port);
    /* Puts its own part of new settings in force, or else appends the cause to `error`. NULL if it
     * has no part. */
    bool (*adopt)(struct host *host, const struct settings *settings, bool renew_tls,
                  struct buffer *error);
    struct files *files;
};
