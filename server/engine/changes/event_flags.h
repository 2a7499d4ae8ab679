/* The letters of notify-keyspace-events, as bits. */
#pragma once

#include "base/buffer.h"

/* The classes of event, then the forms of message; in the order that they read back. */
#define EVENT_CLASSES_IN_A "g$lshzxetda"
#define EVENT_LETTERS EVENT_CLASSES_IN_A "nocKEmSTIV"

/* Zero for an unknown letter. It folds to a constant for a literal one. */
static inline int64_t event_flag(char letter)
{
    const char *letters = EVENT_LETTERS, *found = letter ? strchr(letters, letter) : NULL;
    return found ? (int64_t)1 << (found - letters) : 0;
}

bool event_flags_parse(struct bytes text, int64_t *flags);
void event_flags_show(int64_t flags, struct buffer *text);
