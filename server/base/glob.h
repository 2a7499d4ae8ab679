/* Redis's glob patterns: * ? [a-z] [^abc], and \ to quote. */
#pragma once

#include "base/bytes.h"

/* Takes at most the pattern's length times the text's. */
bool glob_match(struct bytes pattern, struct bytes text);
