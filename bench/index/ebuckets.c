/* libebuckets, through the offset or, with ACCESSORS defined, through the accessors. */
#include "contender.h"

#include <ebuckets.h>

#ifdef ACCESSORS
static uint64_t get_word(const eItem item)
{
    return ((struct item *)item)->meta[0];
}

static void set_word(eItem item, uint64_t word)
{
    ((struct item *)item)->meta[0] = word;
}

static EBucketsType type = {.getExpireMeta = get_word, .setExpireMeta = set_word};
#else
static EBucketsType type = {.metaOffset = offsetof(struct item, meta)};
#endif

static void *create(void)
{
    type.reallocFn = host_realloc;
    type.freeFn = host_free;
    ebuckets *eb = ebCreate(&type);
    if (!eb)
        fail("ebCreate failed");
    return eb;
}

static void destroy(void *index)
{
    ebDestroy(index);
}

/* Adding an item that is already there reschedules it. */
static void add(void *index, struct item *item, uint64_t due)
{
    if (ebAdd(index, item, due) < 0)
        fail("ebAdd failed");
}

static void drop(void *index, struct item *item)
{
    if (ebRemove(index, item) != 1)
        fail("ebRemove missed an item");
}

static int visit(eItem item, void *ctx)
{
    (void)ctx;
    on_expired(item);
    return EB_CONTINUE;
}

static bool expire(void *index, uint64_t now, size_t budget)
{
    return ebExpireSome(index, now, budget, visit, NULL) == budget;
}

const struct contender contender = {
    sizeof(uint64_t), true, create, destroy, add, drop, add, expire};
