/* The working directory, behind the engine's disk interface. */
#pragma once

#include "engine/host.h"
#include "engine/settings/settings.h"

#include <sys/stat.h>
#include <uv.h>

struct engine;

struct directory {
    struct disk disk;
    int lock;                /* -1 until it is claimed */
    struct stat loaded;      /* the file that was read, or all zeroes */
    pid_t saver;             /* the child that is saving, or 0 */
    struct buffer temporary; /* the file that it writes */

    /* While there is a loop, slow calls go to its threads. */
    uv_loop_t *loop;
    struct engine *engine;
    uv_work_t sync_work;
    struct sync_list sync_list;
    int sync_result;
};

void directory_init(struct directory *directory);
void directory_close(struct directory *directory);
/* For these two the engine's disk must be a directory. `loop` is NULL once it has closed. */
void directory_use_loop(struct engine *engine, uv_loop_t *loop);
/* On SIGCHLD. */
void directory_reap(struct engine *engine);
