/* Where a state of the data lies in the history of its directory. Snapshots and the log carry one,
 * which tells the newer of two files, or that neither came of the other. */
#pragma once

#include "base/buffer.h"

enum import { IMPORTED_SNAPSHOT, IMPORTED_LOG, IMPORTS };
enum { POSITION_STINTS = 8 };

/* One run of a server. */
struct stint {
    uint64_t id;
    uint64_t start; /* the count of changes before its first */
};

struct position {
    uint64_t history; /* drawn at random when the history begins */
    uint64_t changes;
    uint64_t imported[IMPORTS]; /* fingerprints of the foreign files that it began with, or 0 */
    struct stint stints[POSITION_STINTS]; /* the latest that changed anything, newest first */
};

void position_begin_stint(struct position *position, uint64_t id);
/* Whether `later` is `earlier`, or came of it. */
bool position_leads_to(const struct position *earlier, const struct position *later);

void position_show(const struct position *position, struct buffer *text);
bool position_parse(struct bytes text, struct position *position);
