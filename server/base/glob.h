/* Redis's patterns: *, ?, [a-c], [^a] and \ to escape. */
#pragma once

#include "base/bytes.h"

enum { GLOB_PART_MAX = 256 };

/* Takes time in proportion to the text, if the pattern is tame. */
bool glob_match(struct bytes pattern, struct bytes text);

/* Whether it has at most GLOB_PART_MAX bytes in a class, stars in a row, and characters between two
 * stars. The last does not apply where all are plain, with no ?, [ or \ among them. */
bool glob_is_tame(struct bytes pattern);
