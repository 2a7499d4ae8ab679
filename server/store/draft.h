/* A value that is built aside, with the usual mutators, and then takes a key's place whole or not
 * at all. Until then nothing is recorded, and its members may have any deadline, even a past one.
 * There is one draft at a time, and no other key is written meanwhile. */
#pragma once

#include "store/key.h"

struct draft {
    struct key key; /* absent at first */
    uint32_t kinds_wanted;
    uint64_t changes_made;
};

void draft_begin(struct draft *draft, const struct key *target);
void draft_discard(struct draft *draft);
/* Replaces `target` with what is alive of the draft. If nothing is, or `deadline` has come, that
 * deletes it. */
void draft_publish(struct draft *draft, struct key *target, uint64_t deadline);
