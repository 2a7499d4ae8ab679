/* Letting the allocator move the index's own blocks. */
#include "crowd.h"
#include "outbox.h"

struct relocation {
    ebuckets *eb;
    EBucketsCursor *cursor;
    ebMoveCallback move;
};

/* Returns whether that was the crowd's last chunk. */
static bool relocate_chunk(const struct relocation *job, struct ref *crowd)
{
    size_t count = eb_crowd_chunk_count(crowd);
    size_t number = (size_t)++job->cursor->chunk;
    if (number <= count)
        eb_crowd_move_chunk(job->eb, crowd, number, job->move);
    return number >= count;
}

/* Offers the blocks on the way to the first bucket that may hold the cursor's deadline or a later
 * one. Returns true if the subtree has no more; if it has, the cursor leads to them. */
static bool relocate_below(const struct relocation *job, struct ref *ref)
{
    if (ref->kind == CROWD)
        return relocate_chunk(job, ref);
    if (!ref->block)
        return true;
    uintptr_t old_address = (uintptr_t)ref->block;
    ref->block = job->move(ref->block);
    if (ref->kind != NODE)
        return true;
    if ((uintptr_t)ref->block != old_address)
        annex_of(job->eb)->shortcut.span = 0;

    EBucketsCursor *cursor = job->cursor;
    if (cursor->expire < ref->node->base)
        cursor->expire = ref->node->base;
    if (!node_covers(ref, cursor->expire))
        return true;
    uint32_t left = ref->node->occupied & UINT32_MAX << digit_of(ref, cursor->expire);
    if (left && !relocate_below(job, first_child(ref, left)))
        return false;
    left &= left - 1;
    if (left)
        *cursor =
            (EBucketsCursor){ref->node->base | (uint64_t)__builtin_ctz(left) << ref->shift, 0};
    return !left;
}

int ebRelocateSome(ebuckets **eb, EBucketsCursor *cursor, ebMoveCallback move)
{
    if (is_walking(*eb))
        return EB_BUSY;
    outbox_flush(*eb); /* its words may name chunks */
    if (!((*eb)->type & EMBEDDED))
        *eb = move(*eb);
    if (has_annex(*eb))
        (*eb)->type = (uintptr_t)move(annex_of(*eb)) | ((*eb)->type & TYPE_FLAGS);
    return relocate_below(&(struct relocation){*eb, cursor, move}, &(*eb)->root);
}
