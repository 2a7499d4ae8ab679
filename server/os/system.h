/* The real clock, memory figures, files and log behind the engine's host interface. */
#pragma once

#include "os/directory.h"

#include <stdio.h>

struct system {
    struct host host;
    FILE *log;
    struct loop *loop; /* while it runs */
    struct directory directory;
};

/* Logs to `logfile`, or to standard output if that is empty. Returns false with errno set. */
bool system_open(struct system *system, const char *logfile);
void system_close(struct system *system);
