/* States that the API cannot reach, or not in a test's time, set up through the private headers. */
#include "support.h"

#include "../../lib/leaf.h"

/* Flips bits of `field`, expects the check to notice, and flips them back. */
#define EXPECT_CAUGHT(eb, field, bits)                                                             \
    ((field) ^= (bits), assert(ebCheck(eb) == EB_CORRUPT), (field) ^= (bits))

static void the_check_finds_a_damaged_leaf(void)
{
    struct fixture f = fixture_new(10, 1);
    struct ref *leaf = &f.eb->root;
    ebRemove(f.eb, &f.items[4]);
    EXPECT_CAUGHT(f.eb, f.items[3].word, 2);
    EXPECT_CAUGHT(f.eb, f.eb->earliest, 1);
    EXPECT_CAUGHT(f.eb, leaf->count, 9);
    EXPECT_CAUGHT(f.eb, leaf->first_hole, 1024);

    slot_set(&leaf->slots[4], 5); /* a hole that links to itself */
    assert(ebCheck(f.eb) == EB_CORRUPT);
    slot_set(&leaf->slots[4], 0);

    ebWalk(f.eb, EB_NONE, keep_going, NULL);
    EXPECT_CAUGHT(f.eb, f.items[3].word, 16 * TICK << DEADLINE_SHIFT); /* out of order */
    fixture_free(f);
}

static void the_check_finds_a_damaged_crowd(void)
{
    struct fixture f = fixture_new(2000, 0);
    EXPECT_CAUGHT(f.eb, f.items[3].word, UINT64_C(1) << CROWD_INDEX_SHIFT);
    EXPECT_CAUGHT(f.eb, f.eb->root.top->below->deadline, 1);
    EXPECT_CAUGHT(f.eb, f.eb->root.count, 2000 ^ 1);
    fixture_free(f);
}

static void the_check_finds_a_damaged_node(void)
{
    struct fixture f = fixture_new(2000, 1);
    EXPECT_CAUGHT(f.eb, f.eb->root.count, 1);
    EXPECT_CAUGHT(f.eb, f.eb->root.node->occupied, 1u << 31);
    EXPECT_CAUGHT(f.eb, f.eb->root.node->base, UINT64_C(1) << 50);
    EXPECT_CAUGHT(f.eb, annex_of(f.eb)->trie_bytes, 1);
    annex_of(f.eb)->outbox[0] = f.items[1999].word + 2; /* names the free slot after it */
    EXPECT_CAUGHT(f.eb, annex_of(f.eb)->queued, 1);
    fixture_free(f);
}

static void a_full_instance_refuses_more(void)
{
    struct fixture f = fixture_new(2000, 1);
    struct item extra = {0};
    f.eb->root.count = UINT32_MAX;
    assert(ebAdd(f.eb, &extra, 1) == EB_FULL && extra.word == 0);
    f.eb->root.count = 2000;
    fixture_free(f);
}

int main(void)
{
    RUN(the_check_finds_a_damaged_leaf);
    RUN(the_check_finds_a_damaged_crowd);
    RUN(the_check_finds_a_damaged_node);
    RUN(a_full_instance_refuses_more);
}
