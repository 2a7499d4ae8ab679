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

/* The last one to two minutes. Every removal goes in both windows, and each is emptied every two
 * minutes, a minute after the other. All zeros is empty. */
struct recent_lag {
    struct lag_window {
        uint64_t period;
        struct lag lag;
    } windows[2];
};

void recent_lag_record(struct recent_lag *recent, uint64_t now_us, uint64_t deadline_ms,
                       uint64_t count);
const struct lag *recent_lag_at(struct recent_lag *recent, uint64_t now_us);
