/* A directory in memory, which knows what has been synced, and can fill up, fail and lose power. */
#pragma once

#include "sim.h"

enum { SIM_FILES_MAX = 64 };

struct sim_file {
    char name[80]; /* empty for a free place */
    struct buffer data, synced;
    size_t reserved;
    bool is_named_durably, is_removed;
    int opens;
    bool lost_pages; /* to a failed sync: no later one brings them back */
};

struct sim_disk {
    struct disk disk;
    struct sim_file files[SIM_FILES_MAX];

    size_t capacity;
    bool cannot_reserve, fails_writes, fails_syncs;

    bool is_saving, is_syncing;
    char saving_name[80];
    struct buffer saving_data;
    struct sync_list sync_list;
    size_t saves_begun, syncs;

    /* Optional: called wherever a crash would leave something different behind. */
    void (*on_step)(void *context);
    void *context;
};

struct sim_disk *sim_disk_new(void);
/* The files as a crash would leave them now. */
struct sim_disk *sim_disk_copy(struct sim_disk *disk);
void sim_disk_free(struct sim_disk *disk);
/* NULL if there is none. */
struct buffer *sim_disk_find(struct sim_disk *disk, const char *name);
/* Creates it, durably, or empties it. */
struct buffer *sim_disk_put(struct sim_disk *disk, const char *name);
/* Each of what was not synced stays, goes, or stays in part. No server may be using the disk. */
void sim_disk_cut_power(struct sim_disk *disk, struct chance *chance);

static inline struct sim_disk *disk_of(const struct sim *sim)
{
    return (struct sim_disk *)sim->host.disk;
}

/* A server that has begun to load the disk, or has refused to. */
struct sim *sim_boot(struct sim_disk *disk, uint64_t seed, uint64_t now_ms, bool appendonly);
/* These two end the work in the background, if there is any, and tell the engine. */
void sim_end_saving(struct sim *sim);
void sim_end_syncing(struct sim *sim);
/* Takes turns, ending such work, until nothing is left that can be done without moving the clock.
 */
void sim_settle(struct sim *sim);
/* As kill -9 does. The disk stays. */
void sim_kill(struct sim *sim);
