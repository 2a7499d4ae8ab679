/* The two ends of a sequence, which also serve as directions. */
#pragma once

enum end { FRONT, BACK };

static inline enum end other_end(enum end end)
{
    return end == FRONT ? BACK : FRONT;
}
