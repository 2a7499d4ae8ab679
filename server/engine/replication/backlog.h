/* The recent end of the replication stream. All replicas read this one copy, each at its offset. */
#pragma once

#include "base/buffer.h"

/* All zeroes is empty, at offset 0. */
struct backlog {
    uint64_t start, end;  /* it holds the stream's bytes from `start` up to `end` */
    struct buffer blocks; /* pointers to blocks of one size */
    size_t freed;         /* how many of those, from the first, are gone */
};

void backlog_append(struct backlog *backlog, struct bytes text);
/* What lies in one piece from this offset on, which must be before the end. */
struct bytes backlog_read(const struct backlog *backlog, uint64_t offset);
/* Frees some of what lies before `offset`. Returns false once no more can go. */
bool backlog_trim(struct backlog *backlog, uint64_t offset);
/* Frees it all, and goes on from `offset`. */
void backlog_reset(struct backlog *backlog, uint64_t offset);
size_t backlog_memory(const struct backlog *backlog);
