/* A score as the value of a sorted set's member: an integer of 2 or 4 bytes, or else a double.
 * Negative zero is stored as zero. */
#pragma once

#include "base/bytes.h"

enum { SCORE_SIZE_MAX = sizeof(double) };

/* `space` holds SCORE_SIZE_MAX bytes. */
static inline struct bytes score_pack(char *space, double score)
{
    if (score >= INT32_MIN && score <= INT32_MAX && score == (int32_t)score) {
        int32_t whole = (int32_t)score;
        memcpy(space, &whole, sizeof whole);
        return (struct bytes){space, whole == (int16_t)whole ? sizeof(int16_t) : sizeof whole};
    }
    memcpy(space, &score, sizeof score);
    return (struct bytes){space, sizeof score};
}

static inline double score_unpack(struct bytes value)
{
    int16_t narrow;
    int32_t wide;
    double score;
    if (value.len == sizeof narrow)
        return *(int16_t *)memcpy(&narrow, value.data, sizeof narrow);
    if (value.len == sizeof wide)
        return *(int32_t *)memcpy(&wide, value.data, sizeof wide);
    return *(double *)memcpy(&score, value.data, sizeof score);
}
