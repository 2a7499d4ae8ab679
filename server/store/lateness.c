#include "store/lateness.h"

#include "store/store.h"

enum { STAGGER_MS = 60 * MS_PER_SECOND, US_A_MS = 1000 };

static struct lag *window_at(struct store *store, size_t index)
{
    struct lateness_window *window = &store->stats.lateness.windows[index];
    uint64_t period = (store->clock / STAGGER_MS + index) / 2;
    if (window->period != period)
        lag_reset(&window->lag);
    window->period = period;
    return &window->lag;
}

void lateness_note(struct store *store, uint64_t deadline, size_t count)
{
    for (size_t i = 0; count && deadline >= store->loaded_at && i < 2; i++)
        lag_record(window_at(store, i), store->clock_us - deadline * US_A_MS, count);
}

const struct lag *lateness_recent(struct store *store)
{
    return window_at(store, (store->clock / STAGGER_MS + 1) % 2);
}
