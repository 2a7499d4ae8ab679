/* A block with several holders, the last of which frees it. With it a long string passes from a
 * client's input to its key, and from there to any number of sockets, and is never copied. */
#pragma once

#include "base/memory.h"

struct share {
    size_t holders;
    void *block;
};

/* Takes over `block`, with the caller as its one holder. */
static inline struct share *share_new(void *block)
{
    struct share *share = mem_alloc(sizeof *share);
    *share = (struct share){1, block};
    return share;
}

static inline struct share *share_hold(struct share *share)
{
    share->holders++;
    return share;
}

static inline void share_release(struct share *share)
{
    if (--share->holders)
        return;
    mem_free(share->block);
    mem_free(share);
}
