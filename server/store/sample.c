#include "store/sample.h"

#include "base/memory.h"
#include "ds/map.h"
#include "store/large_members.h"
#include "store/small_members.h"

enum { TRIAL_PICKS = 64, PICK_OVERHEAD = 16, AFFORDABLE_BYTES = 1 << 30 };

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

/* Whether drawing until `count` picks suit beats listing every member. */
static bool should_draw(const struct key *key, size_t count, size_t total)
{
    if (!key->entry->large)
        return count == 1;
    return count < total / 4 &&
           total > ((struct large_members *)entry_pointer(key->entry))->table.count / 4096;
}

static struct member draw_live(const struct key *key)
{
    const struct entry *entry = key->entry;
    for (;;) {
        struct member member =
            entry->large
                ? large_random(entry_pointer(entry))
                : small_at(entry, chance_below(key->db->store->chance, small_count(entry)));
        if (!members_is_hidden(key, &member))
            return member;
    }
}

void sample_with_repeats(const struct key *key, size_t count, member_visitor *visit, void *context)
{
    size_t total = members_count(key);
    struct member *list = should_draw(key, count, total) ? NULL : list_members(key, total);
    while (count--) {
        struct member member =
            list ? list[chance_below(key->db->store->chance, total)] : draw_live(key);
        visit(&member, context);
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

static void free_entry(struct entry *entry, void *context)
{
    (void)context;
    entry_free(entry);
}

static void draw_distinct(const struct key *key, size_t count, member_visitor *visit, void *context)
{
    struct table drawn;
    table_init(&drawn, key->db->store->chance);
    while (drawn.count < count) {
        struct member member = draw_live(key);
        struct bytes identity = {(const char *)&member.place, sizeof member.place};
        if (!map_get(&drawn, identity)) {
            map_add(&drawn, identity, member.place);
            visit(&member, context);
        }
    }
    for (size_t progress = 0; table_dismantle(&drawn, &progress, free_entry, NULL);)
        continue;
}

void sample_distinct(const struct key *key, size_t count, member_visitor *visit, void *context)
{
    size_t total = members_count(key);
    if (count == total) {
        members_walk(key, visit, context);
    } else if (count == 1) {
        sample_with_repeats(key, 1, visit, context);
    } else if (should_draw(key, count, total)) {
        draw_distinct(key, count, visit, context);
    } else {
        struct member *list = list_members(key, total);
        while (count--) {
            struct member *pick = &list[chance_below(key->db->store->chance, total)];
            visit(pick, context);
            *pick = list[--total];
        }
        mem_free(list);
    }
}

void sample_pop(struct key *key, size_t count, member_visitor *visit, void *context)
{
    if (count == members_count(key)) {
        members_walk(key, visit, context);
        members_clear(key);
        return;
    }
    while (count--) {
        struct member member = draw_live(key);
        visit(&member, context);
        if (key->entry->large)
            member.hash = chance_hash(key->db->store->chance, member.name);
        members_remove(key, &member);
    }
}
