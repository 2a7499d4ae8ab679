/* Arguments of the commands that index, pop or wait for ordered values. */
#pragma once

#include "engine/requests/call.h"

/* An integer below `min`, or anything else, fails with "ERR " and `complaint`. */
enum status parse_at_least(struct call *call, struct bytes text, int64_t min, const char *complaint,
                           size_t *value);
/* How many to pop, which may be none. */
enum status parse_pop_count(struct call *call, struct bytes text, size_t *count);
enum status parse_numkeys(struct call *call, struct bytes text, size_t *count);

/* Seconds, with any fraction rounded up to a millisecond, as the deadline for `block`. */
enum status parse_timeout(struct call *call, struct bytes text, uint64_t *deadline);
/* The same in whole milliseconds. */
enum status parse_timeout_ms(struct call *call, struct bytes text, uint64_t *deadline);

/* Both ends are included, and a negative one counts from the end. */
struct index_range {
    int64_t start, stop;
};

struct span {
    size_t first, count;
};

/* Takes two words. */
enum status parse_index_range(const struct bytes *words, struct index_range *range);
/* What the range covers of `length` items: {0, 0} if nothing. */
struct span index_range_within(struct index_range range, size_t length);

/* [timeout] numkeys key... END [COUNT count], where the row's keys say if there is a timeout. */
struct multi_pop {
    bool at_back; /* END is the second of its two names */
    size_t count;
    uint64_t deadline; /* set only if there is a timeout */
};

/* `front` and `back` are in lower case. */
enum status parse_multi_pop(struct call *call, const char *front, const char *back,
                            struct multi_pop *pop);
