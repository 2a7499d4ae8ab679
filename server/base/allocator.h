/* The process's allocator. os/ supplies it: jemalloc, or the sanitizer's in such a build. */
#pragma once

#include <stddef.h>

void allocator_start(void);
size_t allocator_used_bytes(void);
/* The most that has been in use, to within about 100 KB; 0 if it is not known. */
size_t allocator_peak_bytes(void);
