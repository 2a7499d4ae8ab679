/* The real clock, memory figures, files and log behind the engine's host interface. */
#pragma once

#include "os/directory.h"
#include "os/service.h"

#include <stdio.h>

struct system {
    struct host host;
    FILE *log;
    size_t system_bytes, allowed_bytes;
    int page_counts;                 /* the kernel's file of them, or -1 until it is needed */
    const struct settings *settings; /* as they were at the start */
    struct files files;
    struct service service;
    struct loop *loop; /* while it runs */
    struct directory directory;
};

/* Logs to `logfile`, or to standard output if that is empty. Returns false with errno set. */
bool system_open(struct system *system, const struct settings *settings);
void system_close(struct system *system);
