/* Elements packed end to end, which can be walked both ways for one byte of overhead each.
 *
 *     | joint | element | joint | element | joint |
 *
 * An element's code is its length, and a joint is the XOR of the codes on its two sides, with 0
 * beyond the ends: whoever knows one side learns the other. An element of STRIP_LONG bytes or more
 * has that code, and its length in four bytes at each of its ends. */
#pragma once

#include "base/bytes.h"
#include "ds/end.h"

enum { STRIP_LONG = 255 };

struct strip {
    char *first, *last; /* joints; the same one if the strip is empty */
    size_t count;
};

/* A place between two elements. */
struct joint {
    char *at;
    uint8_t before; /* the code in front of it */
};

static inline struct joint strip_end(struct strip strip, enum end end)
{
    return end == FRONT ? (struct joint){strip.first, 0}
                        : (struct joint){strip.last, (uint8_t)*strip.last};
}

static inline uint8_t joint_after(struct joint joint)
{
    return (uint8_t)*joint.at ^ joint.before;
}

/* What an element adds to a strip. */
static inline size_t strip_cost(size_t len)
{
    return 1 + len + (len < STRIP_LONG ? 0 : 2 * sizeof(uint32_t));
}

/* Steps over the element that lies towards `end`, and returns it. */
static inline struct bytes joint_step(struct joint *joint, enum end end)
{
    uint8_t code = end == BACK ? joint_after(*joint) : joint->before;
    uint32_t len = code, margin = 0;
    if (__builtin_expect(code == STRIP_LONG, false)) {
        margin = sizeof len;
        memcpy(&len, end == BACK ? joint->at + 1 : joint->at - margin, sizeof len);
    }
    size_t cost = 1 + (size_t)len + 2 * margin;
    char *start = end == BACK ? joint->at : joint->at - cost;
    *joint = end == BACK ? (struct joint){start + cost, code}
                         : (struct joint){start, (uint8_t)*start ^ code};
    return (struct bytes){start + 1 + margin, len};
}

/* The joint that has `index` elements in front of it. */
struct joint strip_seek(struct strip strip, size_t index);

/* An edit replaces the bytes from one joint to another, both included. The strip's owner makes the
 * room, and strip_patch fills it. */
struct strip_edit {
    size_t offset, old_size, new_size;
    uint8_t before, after;
    const struct bytes *element;
};

/* Plans to put `element`, unless it is NULL, in the place of `removed` elements at `index`. */
struct strip_edit strip_plan(struct strip strip, size_t index, size_t removed,
                             const struct bytes *element);
void strip_patch(char *at, const struct strip_edit *edit);

/* Removes, in place, up to `most` elements equal to `unwanted`: those nearest to `end`. */
size_t strip_remove_equal(struct strip *strip, struct bytes unwanted, enum end end, size_t most);
