#include "store/graveyard.h"

#include "base/allocator.h"
#include "base/hints.h"
#include "base/memory.h"
#include "base/number.h"
#include "store/types.h"

enum { INDEX_BLOCKS_A_STEP = 64, BYTES_A_STEP = 512 * 1024 };

struct grave {
    struct grave *below;
    void *remains;
    free_step *step;
};

void graveyard_add(struct graveyard *graveyard, void *remains, free_step *step)
{
    struct grave *grave = mem_alloc(sizeof *grave);
    *grave = (struct grave){graveyard->top, remains, step};
    graveyard->top = grave;
    graveyard->count++;
}

bool graveyard_step(struct graveyard *graveyard)
{
    if (!graveyard->top)
        return false;
    /* Off the stack for now: the step may add graves of its own. */
    struct grave grave = *graveyard->top;
    mem_free(graveyard->top);
    graveyard->top = grave.below;
    graveyard->count--;
    if (!grave.step(grave.remains, graveyard))
        graveyard_add(graveyard, grave.remains, grave.step);
    return true;
}

/* The allocator would give all the pages back in one call, and hold up the process meanwhile. The
 * value's first bytes hold the address reached. */
static bool release_some_pages(void *entry, struct graveyard *graveyard)
{
    (void)graveyard;
    char *value = entry_data(entry);
    uintptr_t from = load_u64(value), end = (uintptr_t)value + entry_value_len(entry);
    uintptr_t to = min_u64((from | (BYTES_A_STEP - 1)) + 1, end);
    allocator_release((void *)from, to - from);
    memcpy(value, &to, sizeof to);
    if (to == end)
        entry_free(entry);
    return to == end;
}

NOINLINE void graveyard_release(struct graveyard *graveyard, struct entry *entry)
{
    /* One that a reply still needs must stay whole, and goes with that reply. */
    if (entry->inline_len == ENTRY_BOXED && entry_value_len(entry) >= GRAVEYARD_HUGE_VALUE &&
        !entry_is_lent(entry)) {
        char *from = entry_data(entry) + sizeof from;
        memcpy(entry_data(entry), (const void *)&from, sizeof from);
        graveyard_add(graveyard, entry, release_some_pages);
        return;
    }
    if (entry->large)
        value_types[entry->type].large->release(entry_pointer(entry), graveyard);
    entry_free(entry);
}

struct table_remains {
    struct table table;
    size_t progress;
};

static bool release_large(void *entry, struct graveyard *graveyard)
{
    graveyard_release(graveyard, entry);
    return true;
}

/* A segment may have a thousand large values, and each is a step's work. */
static void release(struct entry *entry, void *graveyard)
{
    if (entry->large)
        graveyard_add(graveyard, entry, release_large);
    else
        graveyard_release(graveyard, entry);
}

static bool free_some_of_table(void *remains, struct graveyard *graveyard)
{
    struct table_remains *table = remains;
    if (table_dismantle(&table->table, &table->progress, release, graveyard))
        return false;
    mem_free(table);
    return true;
}

void graveyard_add_table(struct graveyard *graveyard, const struct table *table)
{
    if (!table->count)
        return;
    struct table_remains *remains = mem_alloc(sizeof *remains);
    *remains = (struct table_remains){*table, 0};
    graveyard_add(graveyard, remains, free_some_of_table);
}

static bool free_some_of_index(void *index, struct graveyard *graveyard)
{
    (void)graveyard;
    return ebDestroySome(index, INDEX_BLOCKS_A_STEP);
}

void graveyard_add_index(struct graveyard *graveyard, ebuckets *index)
{
    if (ebSize(index))
        graveyard_add(graveyard, index, free_some_of_index);
    else
        ebDestroy(index);
}
