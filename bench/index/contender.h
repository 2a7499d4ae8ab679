/* What an index gives the workloads. Each module defines one `contender`. */
#ifndef CONTENDER_H
#define CONTENDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A 64-byte heap object. `meta` starts zeroed and belongs to the contender. */
struct item {
    uint64_t due;
    uint64_t fired;
    uint64_t meta[6];
};

struct contender {
    size_t meta_bytes; /* how much of `meta` it uses, the deadline included */
    bool exact;        /* it promises deadline order and no lateness */
    void *(*create)(void);
    void (*destroy)(void *index);
    void (*add)(void *index, struct item *item, uint64_t due);
    void (*remove)(void *index, struct item *item);
    void (*move)(void *index, struct item *item, uint64_t due);
    /* Calls on_expired for at most `budget` items. True means "call again". */
    bool (*expire)(void *index, uint64_t now, size_t budget);
};

extern const struct contender contender;

void on_expired(struct item *item);
_Noreturn void fail(const char *why);

/* The host server's allocator: all contenders use it and are charged by it. */
extern void *(*host_realloc)(void *block, size_t size);
extern void (*host_free)(void *block);

#endif
