/* Changes of deadline. They are applied a batch at a time, which hides their cache misses. */
#pragma once

#include "ontime/tracker.h"

/* In place of a deadline, beside EB_NONE. */
#define INBOX_LOOK_LATER (EB_NONE - 1)
#define INBOX_EXPIRED (EB_NONE - 2)

void inbox_note(struct database *database, struct name name, uint64_t deadline);

/* Keeps a key out of the tracker until inbox_resume. */
void inbox_postpone(struct database *database, struct name name);
void inbox_resume(void);

/* Brings the tracker up to date. It may open keys. */
void inbox_drain(void);

/* The same if a batch has gathered, but without `may_look` only if no key need be opened. */
void inbox_drain_full_batch(bool may_look);

/* How many deadlines were set since the last call. */
size_t inbox_take_count(void);

void inbox_stop(void);
