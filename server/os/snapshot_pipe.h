/* Snapshots for replicas: a forked child writes one into a pipe, and waits whenever that is full.
 */
#pragma once

#include "engine/host.h"
#include "os/poller.h"

struct snapshot_pipe {
    struct snapshots snapshots;
    struct poller *poller;
    struct watch outlet;
    pid_t child;
};

void snapshot_pipe_init(struct snapshot_pipe *pipe, struct poller *poller);
