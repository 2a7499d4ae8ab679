/* Commands and bytes per second, with no timer. The first turn in each tenth of a second notes the
 * totals, and a tenth that had no turn had no traffic. */
#pragma once

#include <stdint.h>

enum { RATE_MARKS = 11 };

struct traffic {
    uint64_t commands, input_bytes, output_bytes;
};

struct rates {
    struct rate_mark {
        uint64_t tenth;
        struct traffic totals;
    } marks[RATE_MARKS];
};

void rates_note(struct rates *rates, uint64_t now_us, struct traffic totals);
/* Over the ten tenths that ended last. */
struct traffic rates_last_second(const struct rates *rates, uint64_t now_us, struct traffic totals);
