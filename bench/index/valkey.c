/* Valkey 9.1's vset, called in the packaged valkey-server through its ABI.
 * It wants odd entry pointers, and fires late and unordered by design. */
#include "contender.h"

typedef long long due_getter(const void *entry);

void vsetInit(void **root);
void vsetRelease(void **root);
bool vsetAddEntry(void **root, due_getter *due_of, void *entry);
bool vsetRemoveEntry(void **root, due_getter *due_of, void *entry);
bool vsetUpdateEntry(void **root, due_getter *due_of, void *from, void *to, long long was,
                     long long due);
size_t vsetRemoveExpired(void **root, due_getter *due_of, int (*visit)(void *, void *),
                         long long now, size_t budget, void *ctx);

static void *entry_of(struct item *item)
{
    return (char *)item + 1;
}
static struct item *item_of(const void *entry)
{
    return (struct item *)((const char *)entry - 1);
}
static long long due_of(const void *entry)
{
    return (long long)item_of(entry)->meta[0];
}
static void *root; /* the owner's pointer, which no contender is charged for */

static void *create(void)
{
    vsetInit(&root);
    return &root;
}
static void destroy(void *index)
{
    vsetRelease(index);
}

static void add(void *index, struct item *item, uint64_t due)
{
    item->meta[0] = due;
    vsetAddEntry(index, due_of, entry_of(item));
}

static void drop(void *index, struct item *item)
{
    if (!vsetRemoveEntry(index, due_of, entry_of(item)))
        fail("vsetRemoveEntry missed an item");
}

static void move(void *index, struct item *item, uint64_t due)
{
    long long was = (long long)item->meta[0];
    item->meta[0] = due;
    if (!vsetUpdateEntry(index, due_of, entry_of(item), entry_of(item), was, (long long)due))
        fail("vsetUpdateEntry missed an item");
}

static int visit(void *entry, void *ctx)
{
    (void)ctx;
    on_expired(item_of(entry));
    return 1;
}

static bool expire(void *index, uint64_t now, size_t budget)
{
    return vsetRemoveExpired(index, due_of, visit, (long long)now, budget, NULL) == budget;
}

const struct contender contender = {8, false, create, destroy, add, drop, move, expire};
