#include "store/large_members.h"

#include "base/memory.h"
#include "store/graveyard.h"
#include "store/timing.h"

static struct member member_in(struct entry *entry, uint64_t hash)
{
    return (struct member){entry_name(entry), entry_value(entry), entry, hash};
}

struct large_members *large_new(struct chance *chance)
{
    struct large_members *large = mem_alloc(sizeof *large);
    table_init(&large->table, chance);
    large->deadlines = timing_new(OWN_WORD);
    return large;
}

static void adopt(const struct member *member, void *copy)
{
    large_adopt(copy, member, large_deadline(member));
}

static void *clone(const void *value)
{
    const struct large_members *large = value;
    struct large_members *copy = large_new(large->table.chance);
    large_walk(large, adopt, copy);
    return copy;
}

static void release(void *value, struct graveyard *graveyard)
{
    struct large_members *large = value;
    graveyard_add_table(graveyard, &large->table);
    graveyard_add_index(graveyard, large->deadlines);
    mem_free(large);
}

static size_t memory(const void *value)
{
    enum { SAMPLES = 32, TABLE_BYTES_AN_ENTRY = 10, INDEX_BYTES_AN_ENTRY = 7 };
    const struct large_members *large = value;
    size_t sampled = 0;
    for (int i = 0; i < SAMPLES; i++)
        sampled += entry_memory(table_random(&large->table)) + TABLE_BYTES_AN_ENTRY;
    return sizeof *large + sampled * large->table.count / SAMPLES +
           ebSize(large->deadlines) * INDEX_BYTES_AN_ENTRY;
}

const struct large_value_ops large_members_ops = {clone, release, memory};

uint64_t large_deadline(const struct member *member)
{
    return timing_get(member->place, OWN_WORD);
}

bool large_find(const struct large_members *large, struct bytes name, struct member *member)
{
    member->hash = table_hash(&large->table, name);
    struct entry *entry = table_find(&large->table, member->hash, name);
    if (entry)
        *member = member_in(entry, member->hash);
    return entry;
}

struct member large_random(const struct large_members *large)
{
    return member_in(table_random(&large->table), 0);
}

struct visit {
    member_visitor *visit;
    void *context;
};

static void visit_entry(struct entry *entry, void *context)
{
    const struct visit *visit = context;
    struct member member = member_in(entry, 0);
    visit->visit(&member, visit->context);
}

void large_walk(const struct large_members *large, member_visitor *visit, void *context)
{
    table_walk(&large->table, visit_entry, &(struct visit){visit, context});
}

uint64_t large_scan(const struct large_members *large, uint64_t cursor, size_t count,
                    member_visitor *visit, void *context)
{
    return table_scan(&large->table, cursor, count, visit_entry, &(struct visit){visit, context});
}

void large_add(struct large_members *large, uint64_t hash, struct bytes name, struct bytes value,
               uint64_t deadline)
{
    struct entry *entry = entry_new(name, deadline != NO_DEADLINE, value.len);
    memcpy(entry_data(entry), value.data, value.len);
    table_insert(&large->table, hash, entry);
    timing_set(large->deadlines, entry, OWN_WORD, deadline);
}

void large_adopt(struct large_members *large, const struct member *member, uint64_t deadline)
{
    large_add(large, table_hash(&large->table, member->name), member->name, member->value,
              deadline);
}

static struct entry *reshape(struct large_members *large, const struct member *member,
                             size_t value_len, uint64_t deadline)
{
    uintptr_t old_address = (uintptr_t)member->place;
    struct entry *entry = table_reshape(&large->table, member->hash, member->place,
                                        deadline != NO_DEADLINE, value_len);
    if ((uintptr_t)entry != old_address)
        timing_moved(large->deadlines, entry, OWN_WORD);
    if (deadline != timing_get(entry, OWN_WORD))
        timing_set(large->deadlines, entry, OWN_WORD, deadline);
    return entry;
}

void large_update(struct large_members *large, const struct member *member, struct bytes value,
                  uint64_t deadline)
{
    memcpy(entry_data(reshape(large, member, value.len, deadline)), value.data, value.len);
}

void large_set_deadline(struct large_members *large, const struct member *member, uint64_t deadline)
{
    reshape(large, member, member->value.len, deadline);
}

void large_remove(struct large_members *large, const struct member *member)
{
    timing_set(large->deadlines, member->place, OWN_WORD, NO_DEADLINE);
    table_remove(&large->table, member->hash, member->place);
    entry_free(member->place);
}

size_t large_remove_due(struct large_members *large, uint64_t until, size_t most,
                        member_visitor *visit, void *context)
{
    size_t removed = 0;
    struct entry *entries[TABLE_BATCH];
    for (size_t count; (count = timing_pop(large->deadlines, until, entries, most - removed));) {
        table_remove_batch(&large->table, entries, count);
        for (size_t i = 0; i < count; i++) {
            visit_entry(entries[i], &(struct visit){visit, context});
            entry_free(entries[i]);
        }
        removed += count;
    }
    return removed;
}
