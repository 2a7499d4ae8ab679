/* The working directory, behind the engine's disk interface. */
#pragma once

#include "engine/host.h"
#include "engine/settings.h"

#include <sys/stat.h>
#include <sys/types.h>

struct engine;

struct directory {
    struct disk disk;
    int lock;           /* -1 until it is claimed */
    struct stat loaded; /* the file that was read, or all zeroes */
    pid_t saver;        /* the child that is saving, or 0 */
    char temporary[SETTING_TEXT_MAX + sizeof ".saving"];
};

void directory_init(struct directory *directory);
void directory_close(struct directory *directory);
/* On SIGCHLD. The engine's disk must be a directory. */
void directory_reap(struct engine *engine);
