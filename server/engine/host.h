/* All that the engine asks of the world outside. Tests supply a simulated one. */
#pragma once

#include "base/buffer.h"

enum log_level { LOG_DEBUG, LOG_VERBOSE, LOG_NOTICE, LOG_WARNING, LOG_NOTHING };

struct host_usage {
    size_t allocated_bytes, system_bytes;
    size_t allowed_bytes; /* by the machine, its cgroup and ulimit; 0 if not known */
};

struct cpu_time {
    uint64_t user_us, system_us;
};

struct client;
struct disk;
struct settings;
struct store;

static inline const char *failure_of(int code)
{
    return code ? strerror(code) : NULL;
}

/* What a snapshot is called until it is whole. */
#define SAVING_SUFFIX ".saving"
#define KEEP_SIZE UINT64_MAX

/* Replaces the file with a snapshot, durably, and whole or not at all. The names that were made
 * before are durable first. */
typedef int disk_saver(struct disk *disk, const char *name, struct store *store);
typedef void name_visitor(const char *name, void *context);

/* The files are synced in order, and then the names in `dir`. */
struct sync_list {
    int files[2];
    size_t count;
    bool with_folder;
};

/* The files in `dir`. What returns an int gives 0 or an errno. */
struct disk {
    bool (*has)(struct disk *disk, const char *name);
    /* The visitor may remove what it is shown. */
    int (*list)(struct disk *disk, const char *folder, name_visitor *visit, void *context);
    int (*open)(struct disk *disk, const char *name, struct bytes *contents);
    void (*close)(struct disk *disk, struct bytes contents);
    void (*remove)(struct disk *disk, const char *name);
    /* Takes the sole right to write here, for good. Fails, appending the cause to `error`, if
     * another server has it, or if `name` is given and that file is not the one last opened. */
    bool (*claim)(struct disk *disk, const char *name, struct buffer *error);

    disk_saver *save;
    /* Saves the store as it is now, in the background, one at a time. Unless that is cancelled,
     * the host ends it with saving_report. */
    disk_saver *start_saving;
    void (*cancel_saving)(struct disk *disk);

    /* Opens or creates a file for writing, and cuts it to `size` unless that is KEEP_SIZE. */
    int (*open_log)(struct disk *disk, const char *name, uint64_t size, int *file);
    /* Takes space for these offsets, and leaves the file's size alone. */
    int (*reserve)(struct disk *disk, int file, uint64_t from, uint64_t to);
    /* UINT64_MAX if it is not known. */
    uint64_t (*free_bytes)(struct disk *disk);
    /* A failure may leave a part written. */
    int (*write)(struct disk *disk, int file, uint64_t offset, struct bytes data);
    int (*sync)(struct disk *disk, struct sync_list list);
    /* One at a time. The host ends it with log_report_sync. */
    void (*start_syncing)(struct disk *disk, struct sync_list list);
    void (*release)(struct disk *disk, int file);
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

struct engine;

/* Snapshots for replicas, one at a time. */
struct snapshots {
    /* Has full_sync_write run in the background, on the engine as it is now. Returns 0 or an errno.
     */
    int (*start)(struct snapshots *snapshots, struct engine *engine);
    /* Appends some of what that has written, without waiting. If there is none, a turn will follow
     * once there is. Returns false when it is over, with `*failure` set unless all went well. */
    bool (*read)(struct snapshots *snapshots, struct buffer *piece, size_t most,
                 const char **failure);
    /* After every start, however it went. */
    void (*stop)(struct snapshots *snapshots);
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
    struct snapshots *snapshots;
    /* These two are not in `measure`, as each costs a system call. */
    size_t (*resident_bytes)(struct host *host);
    struct cpu_time (*cpu_time)(struct host *host);
    int64_t process_id;
};
