#include "engine/monitoring/rates.h"

enum { US_PER_TENTH = 100 * 1000 };

void rates_note(struct rates *rates, uint64_t now_us, struct traffic totals)
{
    uint64_t tenth = now_us / US_PER_TENTH;
    struct rate_mark *mark = &rates->marks[tenth % RATE_MARKS];
    if (mark->tenth != tenth)
        *mark = (struct rate_mark){tenth, totals};
}

struct traffic rates_last_second(const struct rates *rates, uint64_t now_us, struct traffic totals)
{
    uint64_t now = now_us / US_PER_TENTH;
    struct traffic end = totals, start = totals;
    for (uint64_t age = 0; age < RATE_MARKS; age++) {
        const struct rate_mark *mark = &rates->marks[(now - age) % RATE_MARKS];
        /* Totals only grow, so larger ones are from before the clock stepped back. */
        if (mark->tenth == now - age && mark->totals.commands <= start.commands &&
            mark->totals.input_bytes <= start.input_bytes &&
            mark->totals.output_bytes <= start.output_bytes)
            start = mark->totals;
        if (!age)
            end = start;
    }
    return (struct traffic){end.commands - start.commands, end.input_bytes - start.input_bytes,
                            end.output_bytes - start.output_bytes};
}
