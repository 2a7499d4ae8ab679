#include "base/allocator.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

size_t allocator_block_size(const void *block)
{
    return malloc_usable_size((void *)block);
}

void *allocator_map(size_t size)
{
    char *wide = mmap(NULL, 2 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED)
        return NULL;
    /* The higher fit adjoins the previous mapping, and the kernel then keeps the two as one. */
    size_t before = size - (uintptr_t)wide % size;
    munmap(wide, before);
    if (before < size)
        munmap(wide + before + size, size - before);
    /* Huge pages would fill in what is given back, and be copied whole after a fork. */
    madvise(wide + before, size, MADV_NOHUGEPAGE);
    return wide + before;
}

static uintptr_t page_mask(void)
{
    return -(uintptr_t)sysconf(_SC_PAGESIZE);
}

void allocator_touch(void *start, size_t size)
{
    uintptr_t first = (uintptr_t)start & page_mask();
    madvise((void *)first, (uintptr_t)start + size - first, MADV_POPULATE_WRITE);
}

void allocator_release(void *start, size_t size)
{
    uintptr_t mask = page_mask();
    uintptr_t first = ((uintptr_t)start + ~mask) & mask, end = ((uintptr_t)start + size) & mask;
    if (first < end)
        madvise((void *)first, end - first, MADV_DONTNEED);
}
