/* A histogram of how late things expired, in microseconds. Each power of two is cut into 32
 * buckets, so a percentile is at most 1/32 too high, and never too low. All zeros is empty. */
#pragma once

#include <stdint.h>

enum {
    LAG_STEP_BITS = 5,
    LAG_BUCKETS = (64 - LAG_STEP_BITS + 1) << LAG_STEP_BITS,
};

struct lag {
    uint64_t total, max;
    uint64_t counts[LAG_BUCKETS];
};

/* Records `count` removals that were each `us` late. */
void lag_record(struct lag *lag, uint64_t us, uint64_t count);

/* The lag that `percent` (1 to 100) of the removals kept within, or 0 if there were none. */
uint64_t lag_percentile(const struct lag *lag, unsigned percent);

/* The greatest lag, exactly, or 0. */
uint64_t lag_max(const struct lag *lag);

void lag_reset(struct lag *lag);
