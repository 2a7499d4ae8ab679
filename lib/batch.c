#include "batch.h"

#include "crowd.h"

enum { INSERTION_SORT_MAX = 16, RADIX_BITS_MAX = 10 };

/* Lists the items in slot order, and starts to fetch their words. */
static void list_items(const EBucketsType *type, const struct ref *ref, eItem *items)
{
    size_t count = ref->count;
    if (ref->kind == NODE) {
        for (uint32_t left = ref->node->occupied; left; left &= left - 1) {
            list_items(type, first_child(ref, left), items);
            items += first_child(ref, left)->count;
        }
    } else if (ref->kind == CROWD) {
        for (size_t i = 0; i < count; i++)
            items[i] = eb_crowd_at(ref, i);
    } else {
        /* Holes fall at random, so they are overwritten and not branched around. */
        const struct slot *slot = ref->slots;
        for (size_t listed = 0; listed < count; slot++) {
            eItem item = slot_item(slot);
            word_prefetch(type, item);
            items[listed] = item;
            listed += !is_null(item);
        }
    }
}

void eb_batch_read(struct batch *batch, const EBucketsType *type, const struct ref *ref)
{
    size_t count = ref->count;
    list_items(type, ref, batch->items);

    uint64_t in_any = 0, in_all = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        uint64_t deadline = word_deadline(word_get(type, batch->items[i]));
        batch->deadlines[i] = deadline;
        in_any |= deadline;
        in_all &= deadline;
    }
    batch->count = count;
    batch->differing_bits = in_any & ~in_all;
}

static void insertion_sort(const struct batch *batch, uint16_t *order)
{
    for (size_t i = 0; i < batch->count; i++) {
        size_t to = i;
        for (; to && batch->deadlines[order[to - 1]] < batch->deadlines[i]; to--)
            order[to] = order[to - 1];
        order[to] = (uint16_t)i;
    }
}

/* A stable sort of `from` into `to`, descending by `width` bits of the deadline at `shift`. */
static void radix_pass(const struct batch *batch, const uint16_t *from, uint16_t *to,
                       unsigned shift, unsigned width)
{
    uint16_t next[1 << RADIX_BITS_MAX];
    size_t mask = ((size_t)1 << width) - 1;
    memset(next, 0, (mask + 1) * sizeof *next);
    for (size_t i = 0; i < batch->count; i++)
        next[batch->deadlines[i] >> shift & mask]++;
    for (size_t digit = mask + 1, start = 0; digit--;) {
        size_t size = next[digit];
        next[digit] = (uint16_t)start;
        start += size;
    }
    for (size_t i = 0; i < batch->count; i++)
        to[next[batch->deadlines[from[i]] >> shift & mask]++] = from[i];
}

static void radix_sort(const struct batch *batch, uint16_t *order)
{
    unsigned shift = (unsigned)__builtin_ctzll(batch->differing_bits);
    unsigned bits = 64 - (unsigned)__builtin_clzll(batch->differing_bits) - shift;
    unsigned passes = (bits + RADIX_BITS_MAX - 1) / RADIX_BITS_MAX;
    unsigned width = (bits + passes - 1) / passes;

    /* The passes go back and forth between two arrays, and the last must land in `order`. */
    uint16_t spare[LEAF_MAX];
    uint16_t *arrays[] = {order, spare};
    for (size_t i = 0; i < batch->count; i++)
        arrays[passes % 2][i] = (uint16_t)i;
    for (; passes; passes--, shift += width)
        radix_pass(batch, arrays[passes % 2], arrays[(passes - 1) % 2], shift, width);
}

void eb_batch_order(const struct batch *batch, uint16_t *order)
{
    if (batch->count <= INSERTION_SORT_MAX || !batch->differing_bits)
        insertion_sort(batch, order);
    else
        radix_sort(batch, order);
}
