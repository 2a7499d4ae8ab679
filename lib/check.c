/* The invariants, as code. Checking changes nothing, so it cannot hide a fault. */
#include "crowd.h"
#include "leaf.h"

struct audit {
    const ebuckets *eb;
    bool sound;
    const struct slot *queued_slots[OUTBOX_SIZE];
    size_t bytes, queued;
    uint64_t earliest;
};

/* The deadlines that a subtree may hold, both ends included. */
struct span {
    uint64_t first, last;
};

static bool require(struct audit *audit, bool condition)
{
    audit->sound &= condition;
    return condition;
}

static void require_within(struct audit *audit, struct span span, uint64_t deadline)
{
    require(audit, deadline - span.first <= span.last - span.first);
}

static void note_deadline(struct audit *audit, struct span span, uint64_t deadline)
{
    require_within(audit, span, deadline);
    if (deadline < audit->earliest)
        audit->earliest = deadline;
}

/* Whether the outbox holds the word of this slot. If so, its item must not be read. */
static bool note_if_queued(struct audit *audit, struct span span, const struct slot *slot)
{
    for (size_t i = 0; i < outbox_length(audit->eb); i++) {
        if (audit->queued_slots[i] == slot) {
            note_deadline(audit, span, word_deadline(annex_of(audit->eb)->outbox[i]));
            audit->queued++;
            return true;
        }
    }
    return false;
}

/* The slots in use, items and holes together, or SIZE_MAX if the list of holes is broken. */
static size_t leaf_extent(const struct ref *leaf)
{
    if (leaf->kind == SORTED)
        return leaf->end;
    size_t extent = leaf->count, capacity = leaf_capacity(leaf);
    for (size_t hole = leaf->first_hole; hole; hole = slot_get(&leaf->slots[hole - 1])) {
        if (hole > capacity || ++extent > capacity)
            return SIZE_MAX;
    }
    return extent;
}

static void check_leaf(struct audit *audit, const struct ref *leaf, struct span span)
{
    size_t extent = leaf_extent(leaf), items = 0;
    if (!require(audit, extent <= leaf_capacity(leaf)))
        return;
    uint64_t previous = EB_NONE;
    for (size_t i = 0; i < extent; i++) {
        if (slot_is_hole(&leaf->slots[i]))
            continue;
        items++;
        if (note_if_queued(audit, span, &leaf->slots[i]))
            continue;
        uint64_t word = word_get(type_of(audit->eb), slot_item(&leaf->slots[i]));
        uint64_t deadline = leaf_word_deadline(word);
        require(audit, word == leaf_word(deadline, i));
        if (leaf->kind == SORTED)
            require(audit, deadline <= previous);
        note_deadline(audit, span, deadline);
        previous = deadline;
    }
    require(audit, items == leaf->count);
    audit->bytes += leaf_bytes(leaf);
}

static void check_crowd(struct audit *audit, const struct ref *crowd, struct span span)
{
    size_t left = crowd->count, end = crowd->end;
    note_deadline(audit, span, crowd->top->deadline);
    for (const struct chunk *chunk = crowd->top; chunk; chunk = chunk->below, end = CHUNK_SLOTS) {
        if (!require(audit, end - 1 < left))
            return;
        left -= end;
        require(audit, chunk->deadline == crowd->top->deadline);
        require(audit, eb_crowd_at(crowd, left) == slot_item(&chunk->slots[0]));
        for (size_t i = 0; i < end; i++) {
            eItem item = slot_item(&chunk->slots[i]);
            if (!note_if_queued(audit, span, &chunk->slots[i]))
                require(audit, word_get(type_of(audit->eb), item) == crowd_word(chunk, i));
        }
        audit->bytes += sizeof *chunk;
    }
    require(audit, !left);
}

static void check_subtree(struct audit *audit, const struct ref *ref, struct span span);

static void check_node(struct audit *audit, const struct ref *ref, struct span span)
{
    const struct node *node = ref->node;
    uint64_t width = UINT64_C(1) << ref->shift, items = 0;
    require_within(audit, span, node->base);
    require(audit, __builtin_popcount(node->occupied) >= 2);
    for (unsigned digit = 0; digit < FANOUT; digit++) {
        const struct ref *child = &node->children[digit];
        uint64_t first = node->base + digit * width;
        require(audit, (node->occupied >> digit & 1) == (child->block != NULL));
        check_subtree(audit, child, (struct span){first, first + width - 1});
        items += child->count;
    }
    require(audit, items == ref->count);
    audit->bytes += sizeof *node;
}

static void check_subtree(struct audit *audit, const struct ref *ref, struct span span)
{
    if (!require(audit, !ref->block == !ref->count) || !ref->block)
        return;
    if (ref->kind == NODE)
        check_node(audit, ref, span);
    else if (ref->kind == CROWD)
        check_crowd(audit, ref, span);
    else
        check_leaf(audit, ref, span);
}

int ebCheck(const ebuckets *eb)
{
    struct audit audit = {.eb = eb, .sound = true, .earliest = EB_NONE};
    for (size_t i = 0; i < outbox_length(eb); i++)
        audit.queued_slots[i] = slot_named_by(&eb->root, annex_of(eb)->outbox[i]);
    check_subtree(&audit, &eb->root, (struct span){0, EB_MAX_EXPIRE});
    require(&audit, audit.queued == outbox_length(eb));
    require(&audit, eb->earliest == EARLIEST_UNKNOWN || eb->earliest == audit.earliest);
    require(&audit, has_annex(eb) ? annex_of(eb)->trie_bytes == audit.bytes : is_leaf(&eb->root));
    return audit.sound ? EB_OK : EB_CORRUPT;
}
