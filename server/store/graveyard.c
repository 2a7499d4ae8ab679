#include "store/graveyard.h"

#include "base/memory.h"
#include "store/large_members.h"

enum { INDEX_BLOCKS_A_STEP = 64 };

/* Holds an index or a table. */
struct grave {
    struct grave *below;
    ebuckets *index;
    struct table table;
    size_t progress;
};

static void push(struct graveyard *graveyard, struct grave *grave)
{
    grave->below = graveyard->top;
    graveyard->top = grave;
    graveyard->count++;
}

void graveyard_add_table(struct graveyard *graveyard, const struct table *table)
{
    if (!table->count)
        return;
    struct grave *grave = mem_zalloc(sizeof *grave);
    grave->table = *table;
    push(graveyard, grave);
}

void graveyard_add_index(struct graveyard *graveyard, ebuckets *index)
{
    if (!ebSize(index)) {
        ebDestroy(index);
        return;
    }
    struct grave *grave = mem_zalloc(sizeof *grave);
    grave->index = index;
    push(graveyard, grave);
}

void graveyard_release(struct graveyard *graveyard, struct entry *entry)
{
    if (entry->large) {
        struct large_members *large = entry_pointer(entry);
        graveyard_add_table(graveyard, &large->table);
        graveyard_add_index(graveyard, large->deadlines);
        mem_free(large);
    }
    entry_free(entry);
}

static void release(struct entry *entry, void *graveyard)
{
    graveyard_release(graveyard, entry);
}

bool graveyard_step(struct graveyard *graveyard)
{
    struct grave *grave = graveyard->top;
    if (!grave)
        return false;
    /* Off the stack for now: its entries may add graves of their own. */
    graveyard->top = grave->below;
    graveyard->count--;
    if (grave->index ? !ebDestroySome(grave->index, INDEX_BLOCKS_A_STEP)
                     : table_dismantle(&grave->table, &grave->progress, release, graveyard))
        push(graveyard, grave);
    else
        mem_free(grave);
    return true;
}
