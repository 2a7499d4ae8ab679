#include "store/sample.h"

#include "base/memory.h"
#include "base/number.h"
#include "store/large_members.h"
#include "store/small_members.h"

enum { TRIAL_PICKS = 64, PICK_OVERHEAD = 16, AFFORDABLE_BYTES = 1 << 28 };

static struct chance *chance_of(const struct key *key)
{
    return key->db->store->chance;
}

static void add_to_list(const struct member *member, void *context)
{
    struct member **end = context;
    *(*end)++ = *member;
}

static struct member *list_members(const struct key *key, size_t total)
{
    struct member *list = mem_alloc(total * sizeof *list), *end = list;
    members_walk(key, add_to_list, &end);
    return list;
}

/* Whether drawing until `count` picks suit beats going through every member. */
static bool should_draw(const struct key *key, size_t count, size_t total)
{
    if (!key->entry->large)
        return count == 1 || (members_ascend(key) && count < total / 8);
    return count <= total / 4 &&
           total > ((struct large_members *)entry_pointer(key->entry))->table.count / 4096;
}

/* Offers live members until `count` have been accepted. */
static void draw(const struct key *key, size_t count, member_test *accept, void *context)
{
    struct member picks[MEMBERS_BATCH];
    while (count) {
        size_t batch = key->entry->large ? min_u64(count, MEMBERS_BATCH) : 1;
        if (key->entry->large)
            large_random(entry_pointer(key->entry), picks, batch);
        else
            picks[0] = small_random(key->entry, chance_of(key));
        for (size_t i = 0; i < batch; i++)
            count -= !members_is_hidden(key, &picks[i]) && accept(&picks[i], context);
    }
}

struct drawing {
    member_visitor *visit;
    void *context;
    const void **seen; /* open addressing, by a member's place */
    unsigned seen_bits;
};

static bool visit_any(const struct member *member, void *context)
{
    const struct drawing *drawing = context;
    drawing->visit(member, drawing->context);
    return true;
}

static bool visit_unless_seen(const struct member *member, void *context)
{
    const struct drawing *drawing = context;
    size_t at = (uintptr_t)member->place * 0x9e3779b97f4a7c15 >> (64 - drawing->seen_bits);
    for (; drawing->seen[at]; at = (at + 1) % ((size_t)1 << drawing->seen_bits))
        if (drawing->seen[at] == member->place)
            return false;
    drawing->seen[at] = member->place;
    return visit_any(member, context);
}

void sample_with_repeats(const struct key *key, size_t count, member_visitor *visit, void *context)
{
    size_t total = members_count(key);
    /* With no repeats to reject, drawing pays for longer. */
    if (should_draw(key, key->entry->large ? count / 4 : count, total)) {
        draw(key, count, visit_any, &(struct drawing){visit, context});
        return;
    }
    struct member *list = list_members(key, total);
    const struct member *picks[MEMBERS_BATCH];
    for (size_t batch; (batch = min_u64(count, MEMBERS_BATCH)); count -= batch) {
        for (size_t i = 0; i < batch; i++)
            picks[i] = &list[chance_below(chance_of(key), total)];
        for (size_t i = 0; i < batch; i++)
            __builtin_prefetch(picks[i]->name.data);
        for (size_t i = 0; i < batch; i++)
            visit(picks[i], context);
    }
    mem_free(list);
}

static void add_size(const struct member *member, void *size)
{
    *(size_t *)size += member->name.len + member->value.len + PICK_OVERHEAD;
}

bool sample_is_affordable(const struct key *key, size_t count)
{
    if (count <= TRIAL_PICKS)
        return true;
    size_t size = 0;
    sample_with_repeats(key, TRIAL_PICKS, add_size, &size);
    return count / TRIAL_PICKS <= AFFORDABLE_BYTES / size;
}

void sample_distinct(const struct key *key, size_t count, member_visitor *visit, void *context)
{
    size_t total = members_count(key);
    if (count == total) {
        members_walk(key, visit, context);
    } else if (count == 1) {
        sample_with_repeats(key, 1, visit, context);
    } else if (should_draw(key, count, total)) {
        struct drawing drawing = {visit, context, .seen_bits = 65U - __builtin_clzll(count)};
        drawing.seen = mem_zalloc(sizeof(void *) << drawing.seen_bits);
        draw(key, count, visit_unless_seen, &drawing);
        mem_free(drawing.seen);
    } else {
        struct member *list = list_members(key, total);
        while (count--) {
            struct member *pick = &list[chance_below(chance_of(key), total)];
            visit(pick, context);
            *pick = list[--total];
        }
        mem_free(list);
    }
}

/* One pass that takes each member with the odds that make every subset as likely. */
struct lottery {
    struct chance *chance;
    size_t wanted, left;
    struct drawing drawing;
};

static bool visit_if_drawn(const struct member *member, void *context)
{
    struct lottery *lottery = context;
    if (chance_below(lottery->chance, lottery->left--) >= lottery->wanted)
        return false;
    lottery->wanted--;
    return visit_any(member, &lottery->drawing);
}

struct hand {
    size_t count;
    struct member members[MEMBERS_BATCH];
};

static bool hold_unless_held(const struct member *member, void *context)
{
    struct hand *hand = context;
    for (size_t i = 0; i < hand->count; i++)
        if (hand->members[i].place == member->place)
            return false;
    hand->members[hand->count++] = *member;
    return true;
}

/* In the large form a removal moves no other member, so several can be drawn together. */
static size_t pop_some(struct key *key, size_t most, member_visitor *visit, void *context)
{
    struct hand hand;
    hand.count = 0;
    draw(key, key->entry->large ? min_u64(most, MEMBERS_BATCH) : 1, hold_unless_held, &hand);
    for (struct member *member = hand.members; member < hand.members + hand.count; member++) {
        visit(member, context);
        if (key->entry->large)
            member->hash = chance_hash(chance_of(key), member->name);
        members_remove(key, member);
    }
    return hand.count;
}

void sample_pop(struct key *key, size_t count, member_visitor *visit, void *context)
{
    size_t total = members_count(key);
    if (count == total) {
        members_walk(key, visit, context);
        members_clear(key);
    } else if (!should_draw(key, count, total)) {
        members_remove_if(key, visit_if_drawn,
                          &(struct lottery){chance_of(key), count, total, {visit, context}});
    } else {
        while (count)
            count -= pop_some(key, count, visit, context);
    }
}
