#include "base/allocator.h"

#include <jemalloc/jemalloc.h>
#include <stdbool.h>
#include <stdint.h>

const bool allocator_checks_blocks = false;

/* Returning pages to the system takes milliseconds, so a thread of jemalloc's own does it, for
 * those that have been free for a second. */
const char *malloc_conf = "dirty_decay_ms:1000,narenas:1,oversize_threshold:0";

/* Whoever frees an oversize block returns its pages there and then. The first arena is made before
 * the option above is applied, and has to be told too. */
void allocator_start(void)
{
    size_t never = SIZE_MAX;
    mallctl("arena.0.oversize_threshold", NULL, NULL, &never, sizeof never);
    /* The thread starts only here, and a daemon comes here again, as it does not survive a fork. */
    mallctl("background_thread", NULL, NULL, &(bool){true}, sizeof(bool));
}

size_t allocator_used_bytes(void)
{
    /* Only the calling thread holds data, and its counters cost nothing to read. */
    static _Thread_local const volatile uint64_t *allocated, *freed;
    if (!allocated) {
        mallctl("thread.allocatedp", (void *)&allocated, &(size_t){sizeof allocated}, NULL, 0);
        mallctl("thread.deallocatedp", (void *)&freed, &(size_t){sizeof freed}, NULL, 0);
    }
    return *allocated - *freed;
}
