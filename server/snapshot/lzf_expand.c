/* LZF is a sequence of two kinds of item. Counts are of bytes.
 *
 *     literal:  | 000 count-1 (5 bits) | the bytes |
 *     repeat:   | count-2 (3 bits) distance-1 (high 5) | more count, if that was 7 | low 8 | */
#include "snapshot/lzf_expand.h"

enum { COUNT_SHIFT = 5, LITERAL_MAX = 1 << COUNT_SHIFT, LONG_REPEAT = 7, STRIDE = 16 };
_Static_assert((int)LITERAL_MAX <= (int)LZF_SLACK, "a literal is copied whole");

static void repeat(char *to, size_t distance, size_t count)
{
    const char *from = to - distance, *end = to + count;
    /* A pattern shorter than a stride doubles with each copy. */
    for (; distance < STRIDE && to < end; distance *= 2) {
        memmove(to, from, STRIDE);
        to += distance;
    }
    for (; to < end; to += STRIDE, from += STRIDE)
        memcpy(to, from, STRIDE);
}

bool lzf_expand(struct bytes packed, char *text, size_t len)
{
    const uint8_t *at = (const uint8_t *)packed.data, *end = at + packed.len;
    size_t made = 0;
    while (at < end) {
        size_t first = *at++, left = (size_t)(end - at), count = first >> COUNT_SHIFT;
        if (!count) {
            count = first + 1;
            if (count > left || count > len - made)
                return false;
            if (left >= LITERAL_MAX)
                memcpy(text + made, at, LITERAL_MAX);
            else
                memcpy(text + made, at, count);
            at += count;
        } else {
            if (left <= (count == LONG_REPEAT))
                return false;
            count += 2 + (count == LONG_REPEAT ? *at++ : 0);
            size_t distance = (first % LITERAL_MAX << 8 | *at++) + 1;
            if (distance > made || count > len - made)
                return false;
            repeat(text + made, distance, count);
        }
        made += count;
    }
    return made == len;
}
