#include "base/allocator.h"

const bool allocator_checks_blocks = true;

/* GCC ships the function without its header. */
size_t sanitizer_allocated_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes");

void allocator_start(void)
{
}

size_t allocator_used_bytes(void)
{
    return sanitizer_allocated_bytes();
}
