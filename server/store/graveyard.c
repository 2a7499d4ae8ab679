#include "store/graveyard.h"

#include "base/hints.h"
#include "base/memory.h"
#include "store/types.h"

enum { INDEX_BLOCKS_A_STEP = 64 };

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

NOINLINE void graveyard_release(struct graveyard *graveyard, struct entry *entry)
{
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
        entry_free(entry);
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
