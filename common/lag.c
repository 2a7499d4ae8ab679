#include "common/lag.h"

#include <string.h>

enum { STEPS = 1 << LAG_STEP_BITS, US_A_MS = 1000, US_A_MINUTE = 60000000 };

static unsigned bucket_of(uint64_t us)
{
    unsigned shift = 63 - LAG_STEP_BITS - (unsigned)__builtin_clzll(us | STEPS);
    return shift * STEPS + (unsigned)(us >> shift);
}

static uint64_t highest_in(unsigned bucket)
{
    unsigned shift = bucket < STEPS ? 0 : bucket / STEPS - 1;
    uint64_t lowest = (uint64_t)(bucket - shift * STEPS) << shift;
    return lowest + ((UINT64_C(1) << shift) - 1);
}

void lag_record(struct lag *lag, uint64_t us, uint64_t count)
{
    lag->counts[bucket_of(us)] += count;
    lag->total += count;
    if (count && us > lag->max)
        lag->max = us;
}

uint64_t lag_percentile(const struct lag *lag, unsigned percent)
{
    uint64_t rank = lag->total / 100 * percent + (lag->total % 100 * percent + 99) / 100;
    unsigned bucket = 0;
    for (uint64_t seen = lag->counts[0]; seen < rank;)
        seen += lag->counts[++bucket];
    uint64_t highest = highest_in(bucket);
    return highest < lag->max ? highest : lag->max;
}

uint64_t lag_max(const struct lag *lag)
{
    return lag->max;
}

void lag_reset(struct lag *lag)
{
    memset(lag, 0, sizeof *lag);
}

static struct lag *window_at(struct recent_lag *recent, uint64_t now_us, size_t index)
{
    struct lag_window *window = &recent->windows[index];
    uint64_t period = (now_us / US_A_MINUTE + index) / 2;
    if (window->period != period)
        lag_reset(&window->lag);
    window->period = period;
    return &window->lag;
}

void recent_lag_record(struct recent_lag *recent, uint64_t now_us, uint64_t deadline_ms,
                       uint64_t count)
{
    for (size_t i = 0; count && i < 2; i++)
        lag_record(window_at(recent, now_us, i), now_us - deadline_ms * US_A_MS, count);
}

const struct lag *recent_lag_at(struct recent_lag *recent, uint64_t now_us)
{
    return window_at(recent, now_us, (now_us / US_A_MINUTE + 1) % 2);
}
