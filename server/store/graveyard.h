/* Structures that are too large to free at once wait here, and are freed in steps. */
#pragma once

#include "ds/table.h"

#include <ebuckets.h>

struct grave;

struct graveyard {
    struct grave *top;
    size_t count;
};

/* Frees a key's entry, or a member's, with all that it owns. */
void graveyard_release(struct graveyard *graveyard, struct entry *entry);
/* Takes over a table with its entries, or an index. */
void graveyard_add_table(struct graveyard *graveyard, const struct table *table);
void graveyard_add_index(struct graveyard *graveyard, ebuckets *index);
/* Works for some tens of microseconds. Returns false if there was nothing to do. */
bool graveyard_step(struct graveyard *graveyard);
