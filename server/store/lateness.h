/* How long after their deadlines things were removed, over the last one to two minutes. */
#pragma once

#include "common/lag.h"

#include <stddef.h>

struct store;

/* Every removal goes in both windows. Each is emptied every two minutes, a minute after the other.
 */
struct lateness {
    struct lateness_window {
        uint64_t period;
        struct lag lag;
    } windows[2];
};

/* What fell due before the data was loaded is left out: it was not this server that was late. */
void lateness_note(struct store *store, uint64_t deadline, size_t count);
const struct lag *lateness_recent(struct store *store);
