/* Redis 8.8's ebuckets, called in the packaged redis-server through its ABI.
 * The declarations are ours: check them again for another version. */
#include "contender.h"

struct kind {
    void *(*meta_of)(void *item);
    void (*on_delete)(void *item, void *ctx);
    unsigned odd_addresses;
};

struct sweep {
    int (*visit)(void *item, void *ctx); /* 0 removes the item */
    uint64_t budget;
    void *ctx;
    uint64_t now, fired, next;
};

int ebAdd(void **root, struct kind *kind, void *item, uint64_t due);
int ebRemove(void **root, struct kind *kind, void *item);
void ebExpire(void **root, struct kind *kind, struct sweep *sweep);
void ebDestroy(void **root, struct kind *kind, void *ctx);

static void *meta_of(void *item)
{
    return ((struct item *)item)->meta;
}
static struct kind kind = {.meta_of = meta_of};
static void *root; /* the owner's pointer, which no contender is charged for */

static void *create(void)
{
    root = NULL;
    return &root;
}
static void destroy(void *index)
{
    ebDestroy(index, &kind, NULL);
}
static void add(void *index, struct item *item, uint64_t due)
{
    ebAdd(index, &kind, item, due);
}

static void drop(void *index, struct item *item)
{
    if (!ebRemove(index, &kind, item))
        fail("ebRemove missed an item");
}

static void move(void *index, struct item *item, uint64_t due)
{
    drop(index, item);
    add(index, item, due);
}

static int visit(void *item, void *ctx)
{
    (void)ctx;
    on_expired(item);
    return 0;
}

static bool expire(void *index, uint64_t now, size_t budget)
{
    struct sweep sweep = {.visit = visit, .budget = budget, .now = now};
    ebExpire(index, &kind, &sweep);
    return sweep.fired == budget;
}

/* Not held to exactness: the first item of a bucket fires one tick late. */
const struct contender contender = {16, false, create, destroy, add, drop, move, expire};
