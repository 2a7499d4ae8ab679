/* A place in a walk that moves a structure's blocks out of sparse pages, a step at a time. The
 * structure may change between steps, or be replaced by another: any place is safe in any
 * structure, and the worst outcome is a block that is met twice or not at all. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zeroes is the start. */
struct bookmark {
    unsigned part;         /* of a structure that has several */
    uint64_t major, minor; /* the part's own */
};

/* Takes what a step of the present part returned: true if that part is finished. */
static inline void bookmark_advance(struct bookmark *bookmark, bool is_finished)
{
    if (is_finished)
        *bookmark = (struct bookmark){.part = bookmark->part + 1};
}
