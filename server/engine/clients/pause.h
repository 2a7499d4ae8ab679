/* CLIENT PAUSE: for a while the data stands still. What falls due meanwhile is hidden, and is
 * removed when the pause ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct call;
struct engine;

enum pause_scope { PAUSE_NONE, PAUSE_WRITES, PAUSE_ALL };

struct pause {
    enum pause_scope scope;
    uint64_t until; /* Unix ms */
};

/* Never shortens or narrows a pause that is on. */
void pause_start(struct engine *engine, enum pause_scope scope, uint64_t until);
void pause_end(struct engine *engine);
bool pause_holds(const struct call *call);
