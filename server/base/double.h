/* Doubles as the protocol spells them, such as the scores of a sorted set. */
#pragma once

#include "base/bytes.h"

enum { DOUBLE_TEXT_MAX = 32 };

/* Infinities pass; NaN, leading space and values out of range do not. */
bool bytes_to_double(struct bytes text, double *value);
/* For the end of a range, where Redis takes all that strtod does, and nothing for zero. */
bool bytes_to_double_loosely(struct bytes text, double *value);

/* Digit for digit as Redis prints it. `space` holds DOUBLE_TEXT_MAX bytes; `value` is not NaN. */
struct bytes format_double(char *space, double value);
