/* When the heap's spare memory goes back to the system. A round releases what is unused, compacts
 * the data if that was not enough, and releases what that has emptied. */
#pragma once

#include "store/compaction.h"

struct engine;

struct defrag {
    enum { DEFRAG_RESTING, DEFRAG_RELEASING, DEFRAG_MOVING, DEFRAG_TRIMMING } phase;
    bool is_asked_for;
    struct compaction compaction;
    bool needs_depth;      /* the latest pass was shallow, and left most of what was spare */
    size_t spare_before;   /* the latest pass */
    size_t stubborn_bytes; /* spare, and beyond the reach of the latest pass */
    uint64_t passes;

    /* As of the latest look; `looked_us` is 0 while there is too little spare to watch. */
    uint64_t looked_us, commands;
    size_t used_bytes;
    bool is_calm;
    uint64_t wasteful_since_us;

    uint64_t steps, pass_ended_us;   /* of the latest pass */
    uint64_t steps_paced, resume_us; /* while clients are served, it waits after each slice */
};

/* Decides whether a round is to start. */
void defrag_turn(struct engine *engine);
/* No command may be running. Returns false if there was nothing to do. */
bool defrag_step(struct engine *engine);
/* When either has work, in Unix µs: 0 for at once, and UINT64_MAX for never. */
uint64_t defrag_due_us(const struct engine *engine);
/* Has a whole round made soon, whatever it may gain. */
void defrag_ask(struct engine *engine);
/* After the data is freed: leaves nothing spare. */
void defrag_free(struct defrag *defrag);
