/* maxmemory. Before each request, room is made: what waits to be freed goes first, then what is
 * dead, then a listener that is far behind, then what the policy evicts. If none of that is left,
 * commands that may grow are refused.
 *
 * An excess that one slice cannot clear is left to the background. Until it is gone, a write only
 * makes up for what has been added since, so memory keeps falling and nobody waits for the whole.
 */
#pragma once

#include "engine/requests/status.h"
#include "store/eviction.h"

struct call;
struct engine;

struct memory_cap {
    bool is_full;     /* as of the start of the running request */
    bool has_work;    /* for the background */
    size_t allowance; /* while there is such an excess, the use at which writes go ahead; or 0 */
    uint64_t exceeded_since_us; /* 0 while within the cap */
    uint64_t warned_us;
    struct eviction eviction;
};

/* The values of maxmemory-policy. Ends with NULL. */
extern const char *const memory_policy_names[];

/* Puts the engine's settings in force. */
void memory_cap_configure(struct engine *engine);

/* The bytes in use that do not count against the cap. */
size_t memory_cap_uncounted(const struct engine *engine);
/* For how long the cap has now been exceeded. */
uint64_t memory_cap_exceeded_us(const struct engine *engine);

/* For a request, when there is a cap. Returns false if it must wait for others to have a turn. */
bool memory_cap_make_room(struct call *call);
/* Replies with the refusal, and returns FAILED. */
enum status memory_cap_refuse(struct call *call);

bool memory_cap_has_work(const struct engine *engine);
/* Works for some microseconds. Returns false if there was nothing to do. */
bool memory_cap_step(struct engine *engine);
