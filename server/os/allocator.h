/* What the process's allocator can tell: jemalloc, or the sanitizer's in such a build. */
#pragma once

#include <stddef.h>

size_t allocator_used_bytes(void);
