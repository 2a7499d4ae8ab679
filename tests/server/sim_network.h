/* Wires between simulated servers, and the snapshots that they send over them. Each end of a wire
 * is a client that has the other as its `connection`. */
#pragma once

#include "sim.h"

enum { SIM_PORTS = 3 };

struct sim_node {
    struct snapshots snapshots;
    struct buffer snapshot;
    size_t snapshot_read;
    struct sim *sim;                   /* NULL while it is down */
    struct sim_node *ports[SIM_PORTS]; /* whom it reaches at port 1, 2 and so on */
    void (*on_snapshot)(struct sim_node *node);
};

static inline struct sim_node *sim_node_of(const struct engine *engine)
{
    return (struct sim_node *)engine->host->snapshots;
}

void sim_plug_in(struct sim_node *node, struct sim *sim);
/* Takes from 1 to `most` bytes of output over each of its wires, and cuts those it has closed. */
void sim_carry(struct sim_node *node, size_t most);
void sim_cut(struct client *end);
void sim_cut_all(struct sim_node *node);
