/* Structures that are too large to free at once wait here, and are freed in steps. */
#pragma once

#include "ds/table.h"

#include <ebuckets.h>

/* A string of this size gives its pages back in steps. */
enum { GRAVEYARD_HUGE_VALUE = 16 << 20 };

struct graveyard {
    struct grave *top;
    size_t count;
};

/* Frees a part of `remains`, for some tens of microseconds. Returns true once all is gone. */
typedef bool free_step(void *remains, struct graveyard *graveyard);

void graveyard_add(struct graveyard *graveyard, void *remains, free_step *step);
/* These take over a table with its entries, and an index. */
void graveyard_add_table(struct graveyard *graveyard, const struct table *table);
void graveyard_add_index(struct graveyard *graveyard, ebuckets *index);

/* Frees a key's entry, or a member's, with all that it owns. */
void graveyard_release(struct graveyard *graveyard, struct entry *entry);

/* Returns false if there was nothing to do. */
bool graveyard_step(struct graveyard *graveyard);
