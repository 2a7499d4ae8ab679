/* libebuckets: an index of deadlines that hands items back on time, earliest first.
 *
 * Time      is a uint64_t of ticks, usually milliseconds. The index has no clock: you pass `now`,
 *           and it may go backwards. An item is due when its deadline is <= now.
 * Items     stay yours. Each lends the index one 64-bit word, which starts as 0 and is 0 again
 *           whenever the item is not scheduled. A word serves one instance at a time; pass a
 *           scheduled item to no other. Remove an item before freeing it.
 * Failure   leaves the schedule as it was. Removing and expiring succeed with no memory left.
 *           A call that returns a size_t has no error codes: if refused, it returns 0.
 * Threads   may use different instances freely. One instance needs a lock, for queries too.
 * Callbacks in EBucketsType must not call the library. */
#ifndef EBUCKETS_H
#define EBUCKETS_H

#include <stddef.h>
#include <stdint.h>

#ifdef EB_BUILD_SHARED
#define EB_API __attribute__((visibility("default")))
#else
#define EB_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define EB_MAX_EXPIRE ((UINT64_C(1) << 52) - 1)
#define EB_NONE UINT64_MAX /* no deadline */

enum {
    EB_OK = 0,
    EB_NOMEM = -1,   /* the allocator failed */
    EB_RANGE = -2,   /* the deadline is above EB_MAX_EXPIRE */
    EB_ADDRESS = -3, /* a NULL item or callback, or an item above 2^48 without EB_WIDE_SLOTS */
    EB_FULL = -4,    /* the instance holds 2^32 - 1 items */
    EB_CORRUPT = -5, /* ebCheck found a fault */
    EB_BUSY = -6     /* a change was asked for from inside ebWalk */
};

typedef void *eItem;
typedef struct ebuckets ebuckets;

/* Describes your items. It must outlive its instances, unchanged. Unused members are zero. */
typedef struct EBucketsType {
    uint64_t (*getExpireMeta)(const eItem item); /* slower than metaOffset; both or neither */
    void (*setExpireMeta)(eItem item, uint64_t meta);
    size_t metaOffset;                    /* where the word is; with accessors, what to prefetch */
    void (*freeItem)(eItem item);         /* for ebDestroy */
    size_t (*itemSize)(const eItem item); /* for ebMemoryUsage */
    void *(*reallocFn)(void *, size_t);   /* both or neither; libc by default */
    void (*freeFn)(void *);
} EBucketsType;

enum { EB_CONTINUE, EB_STOP };
typedef int (*ebExpireCallback)(eItem item, void *ctx);

/* ---- Instances ---- */

/* Returns an empty instance, or NULL if the type is incomplete or memory is short. */
EB_API ebuckets *ebCreate(const EBucketsType *type);

/* Room for an instance inside a struct of yours. It may be moved between calls. */
typedef union EBucketsStorage {
    unsigned char bytes[32];
    uint64_t alignment;
} EBucketsStorage;

/* Like ebCreate, but allocates nothing: the instance is `(ebuckets *)storage`. */
EB_API ebuckets *ebInit(EBucketsStorage *storage, const EBucketsType *type);

/* Unschedules every item, passes it to freeItem if there is one, and frees the instance. The
 * items must still exist. NULL is ignored. */
EB_API void ebDestroy(ebuckets *eb);

/* Destroys in steps, freeing about `blocks` allocations a call. It never touches the items: they
 * may be freed already, and those that live on need their words zeroed. Returns 1 once the
 * instance is gone. Until then it returns 0, and no other call may use the instance. */
EB_API int ebDestroySome(ebuckets *eb, size_t blocks);

/* Returns `block`, or the address to which it has moved it, as reallocFn might. */
typedef void *(*ebMoveCallback)(void *block);

/* A place in a round of ebRelocateSome. All zeros is the start. */
typedef struct EBucketsCursor {
    uint64_t expire, chunk;
} EBucketsCursor;

/* For an allocator that defragments: offers `move` a few of the index's own blocks, and updates
 * `*eb` if that is one that moved. Returns 0, 1 once it has offered them all, or EB_BUSY. The
 * schedule may change between calls, and a block may then be missed. `move` must not call the
 * library, and must keep blocks below 2^48. */
EB_API int ebRelocateSome(ebuckets **eb, EBucketsCursor *cursor, ebMoveCallback move);

/* ---- Scheduling ---- */

/* Schedules `item` for `expire`, moving it if it is already scheduled. A build with
 * EB_BUCKET_KEY_PRECISION = n rounds `expire` up to the last tick of its 2^n-tick bucket.
 * Returns EB_OK or an error. */
EB_API int ebAdd(ebuckets *eb, const eItem item, uint64_t expire);

/* Unschedules `item`. Returns 1, 0 if it was not scheduled, or EB_BUSY. */
EB_API int ebRemove(ebuckets *eb, const eItem item);

/* Reports the new address of an item that was copied or reallocated; the old one may be freed.
 * Report every move before any other call. Returns EB_OK, or EB_ADDRESS with the item removed. */
EB_API int ebMoved(ebuckets *eb, eItem item);

/* Hints that `item`, whose word is in cache, will soon be rescheduled, removed or looked up. */
EB_API void ebPrefetch(const ebuckets *eb, const eItem item);

/* Hints that some item will soon be scheduled for `expire`. It pays from millions of items. */
EB_API void ebPrefetchAdd(const ebuckets *eb, uint64_t expire);

/* ---- Expiring: earliest first, and equal deadlines in no set order ---- */

/* Unschedules each due item and passes it to `cb`, until `cb` returns EB_STOP or the time budget
 * is spent. Returns how many it passed, or an error. `cb` may free the item and make any call but
 * a destroy; an item that it schedules at or before `now` is due in the same run. */
EB_API int ebExpire(ebuckets *eb, uint64_t now, ebExpireCallback cb, void *ctx);

/* Like ebExpire, for at most `max` items. */
EB_API size_t ebExpireSome(ebuckets *eb, uint64_t now, size_t max, ebExpireCallback cb, void *ctx);

/* Unschedules up to `max` due items into `items` and returns how many. It has no time budget. */
EB_API size_t ebPopDue(ebuckets *eb, uint64_t now, eItem *items, size_t max);

/* Makes ebExpire and ebExpireSome return once `clock` has advanced by `budget`, in any unit. They
 * read it every 16 items and pass it their `ctx`. A NULL clock lifts the limit.
 * Returns EB_OK, EB_NOMEM or EB_BUSY. */
EB_API int ebSetTimeBudget(ebuckets *eb, uint64_t (*clock)(void *ctx), uint64_t budget);

/* ---- Queries ---- */

EB_API size_t ebSize(const ebuckets *eb);

/* The earliest deadline, exactly, or EB_NONE if the instance is empty. */
EB_API uint64_t ebNextExpire(ebuckets *eb);

/* The item's deadline, or EB_NONE if it is not scheduled. It reads the item's instance. */
EB_API uint64_t ebGetExpire(const EBucketsType *type, const eItem item);

/* How many items are due at `now`, exactly. It reads at most one bucket of them. */
EB_API size_t ebCountDue(ebuckets *eb, uint64_t now);

/* Passes `cb` each item due at `until`, earliest first, until it returns EB_STOP, and returns how
 * many it passed. The items stay scheduled. `cb` may query this instance and report moves, but
 * must not destroy it. Any other change is refused with EB_BUSY. */
EB_API size_t ebWalk(ebuckets *eb, uint64_t until, ebExpireCallback cb, void *ctx);

/* Like ebWalk, but starts at the deadline `from`. It reads at most one bucket of earlier items. */
EB_API size_t ebWalkFrom(ebuckets *eb, uint64_t from, uint64_t until, ebExpireCallback cb,
                         void *ctx);

/* An item picked uniformly if `random` is uniform, or NULL if the instance is empty. Until the
 * next call of another kind, each number below ebSize picks a different item. */
EB_API eItem ebRandom(ebuckets *eb, uint64_t random);

/* The bytes that the index has asked of the allocator. With itemSize it adds the items: exactly
 * up to 64 of them, and beyond that estimated from 64 spread over the schedule. */
EB_API size_t ebMemoryUsage(ebuckets *eb);

/* Checks the whole index and every item's word, for tests. Returns EB_OK or EB_CORRUPT. */
EB_API int ebCheck(const ebuckets *eb);

#ifdef __cplusplus
}
#endif

#endif
