/* Fills a draft (draft.h) with members that may repeat. It makes what members_put would, sooner:
 * while they have no deadlines and come in the small form's order, they are only appended. */
#pragma once

#include "store/large_members.h"
#include "store/small_members.h"

enum { LOADER_SLOTS = 2 * SMALL_COUNT_MAX };

struct loader {
    struct key *draft; /* absent while members are being appended */
    enum type type;
    size_t expected;
    struct large_builder builder; /* in use if many members are expected */

    struct buffer records;
    size_t count, text_size, numerals;
    uint16_t last; /* these two hold a record's offset, plus 1 */
    uint16_t slots[LOADER_SLOTS];
};

/* Memory is set aside for `expected` members, which may be 0 for unknown. */
void loader_start(struct loader *loader, struct key *draft, enum type type, size_t expected);
/* These two return false if they find that a name came twice. */
bool loader_add(struct loader *loader, struct bytes name, struct bytes value, uint64_t deadline);
bool loader_end(struct loader *loader);
