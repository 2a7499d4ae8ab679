#include "instance.h"

#include "crowd.h"
#include "leaf.h"

#include <stdlib.h>

_Static_assert(sizeof(ebuckets) <= sizeof(EBucketsStorage), "the storage must hold an instance");
_Static_assert(_Alignof(EBucketsType) > (uintptr_t)TYPE_FLAGS, "the flags need an address's bits");

static void *type_realloc(const EBucketsType *type, void *block, size_t size)
{
    return (type->reallocFn ? type->reallocFn : realloc)(block, size);
}

static void type_free(const EBucketsType *type, void *block)
{
    (type->freeFn ? type->freeFn : free)(block);
}

void *eb_resize(ebuckets *eb, void *block, size_t old_size, size_t size)
{
    block = type_realloc(type_of(eb), block, size);
    if (block && has_annex(eb))
        annex_of(eb)->trie_bytes += size - old_size;
    return block;
}

void eb_free(ebuckets *eb, void *block, size_t size)
{
    type_free(type_of(eb), block);
    if (has_annex(eb))
        annex_of(eb)->trie_bytes -= size;
}

size_t eb_free_subtree(ebuckets *eb, struct ref *ref, size_t blocks)
{
    if (ref->kind == NODE) {
        for (uint32_t *left = &ref->node->occupied; *left; *left &= *left - 1) {
            struct ref *child = first_child(ref, *left);
            blocks = eb_free_subtree(eb, child, blocks);
            if (child->block)
                return 0;
        }
    }
    for (; ref->block && blocks; blocks--) {
        if (ref->kind == CROWD) {
            eb_crowd_pop_chunk(eb, ref);
        } else {
            eb_free(eb, ref->block, ref->kind == NODE ? sizeof(struct node) : leaf_bytes(ref));
            *ref = (struct ref){0};
        }
    }
    return blocks;
}

bool eb_need_annex(ebuckets *eb)
{
    if (has_annex(eb))
        return true;
    const EBucketsType *type = type_of(eb);
    struct annex *annex = type_realloc(type, NULL, sizeof *annex);
    if (!annex)
        return false;
    *annex =
        (struct annex){.type = *type, .original_type = type, .trie_bytes = leaf_bytes(&eb->root)};
    eb->type = (uintptr_t)annex | HAS_ANNEX | (eb->type & EMBEDDED);
    return true;
}

static void drop_annex(ebuckets *eb)
{
    struct annex *annex = annex_of(eb);
    eb->type = (uintptr_t)annex->original_type | (eb->type & EMBEDDED);
    type_free(type_of(eb), annex);
}

void eb_drop_idle_annex(ebuckets *eb)
{
    if (is_leaf(&eb->root) && has_annex(eb) && !annex_of(eb)->clock)
        drop_annex(eb);
}

static bool is_complete(const EBucketsType *type)
{
    return type && !type->getExpireMeta == !type->setExpireMeta &&
           !type->reallocFn == !type->freeFn;
}

static ebuckets *set_up(ebuckets *eb, const EBucketsType *type, uint64_t flags)
{
    if (eb)
        *eb = (ebuckets){.earliest = EB_NONE, .type = (uintptr_t)type | flags};
    return eb;
}

ebuckets *ebCreate(const EBucketsType *type)
{
    return is_complete(type) ? set_up(type_realloc(type, NULL, sizeof(ebuckets)), type, 0) : NULL;
}

ebuckets *ebInit(EBucketsStorage *storage, const EBucketsType *type)
{
    return is_complete(type) ? set_up((ebuckets *)storage, type, EMBEDDED) : NULL;
}

int ebDestroySome(ebuckets *eb, size_t blocks)
{
    eb_free_subtree(eb, &eb->root, blocks);
    if (eb->root.block)
        return 0;
    if (has_annex(eb))
        drop_annex(eb);
    if (!(eb->type & EMBEDDED))
        type_free(type_of(eb), eb);
    return 1;
}

void ebDestroy(ebuckets *eb)
{
    if (!eb)
        return;
    void (*free_item)(eItem) = type_of(eb)->freeItem;
    for (eItem item; ebPopDue(eb, EB_MAX_EXPIRE, &item, 1);) {
        if (free_item)
            free_item(item);
    }
    ebDestroySome(eb, SIZE_MAX);
}
