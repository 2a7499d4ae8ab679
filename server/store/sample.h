/* Uniform random picks among a collection's live members. */
#pragma once

#include "store/members.h"

/* Repeats let a short request ask for any amount of output. Judged by a few picks, this says
 * whether `count` of them stay within about 256 MB. */
bool sample_is_affordable(const struct key *key, size_t count);

/* The key must be present. Picks `count` times, so a member may repeat. */
void sample_with_repeats(const struct key *key, size_t count, member_visitor *visit, void *context);
/* `count` must not exceed the number of members. */
void sample_distinct(const struct key *key, size_t count, member_visitor *visit, void *context);
/* The same for a set, and removes each after its visit. */
void sample_pop(struct key *key, size_t count, member_visitor *visit, void *context);
