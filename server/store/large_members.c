#include "store/large_members.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/number.h"
#include "store/graveyard.h"
#include "store/score.h"
#include "store/timing.h"

enum { NODES_FREED_A_STEP = 256 };

static struct member member_in(struct entry *entry, uint64_t hash)
{
    return (struct member){entry_name(entry), entry_value(entry), entry, hash};
}

static double score_in(const struct entry *entry)
{
    return score_unpack(entry_value(entry));
}

static void enter_order(struct large_members *large, struct entry *entry)
{
    if (large->order.root)
        order_insert(&large->order, score_in(entry), entry);
}

static void leave_order(struct large_members *large, const struct entry *entry)
{
    if (large->order.root)
        order_remove(&large->order, score_in(entry), entry);
}

/* It is in nothing yet. */
static struct entry *new_member(struct bytes name, struct bytes value, uint64_t deadline)
{
    struct entry *entry = entry_new_of(ENTRY_MEMBER, name, deadline != NO_DEADLINE, value.len);
    bytes_put(entry_data(entry), value);
    return entry;
}

void large_build_start(struct large_builder *builder, struct chance *chance, bool is_sorted,
                       size_t count)
{
    struct large_members *large = mem_alloc_data(sizeof *large);
    *large = (struct large_members){0};
    table_init(&large->table, chance);
    if (count)
        table_reserve(&large->table, count);
    large->deadlines = timing_new(OWN_WORD);
    if (is_sorted)
        order_init(&large->order);
    *builder = (struct large_builder){large};
}

static void admit(struct large_builder *builder, struct waiting_member waiting)
{
    struct large_members *large = builder->large;
    struct entry *entry = waiting.entry;
    if (!entry)
        return;
    if (builder->may_repeat && table_find(&large->table, waiting.hash, entry_name(entry))) {
        builder->did_repeat = true;
        entry_free(entry);
        return;
    }
    if (large->order.root)
        order_extend(&large->order, score_in(entry), entry);
    timing_set(large->deadlines, entry, OWN_WORD, waiting.deadline);
    table_insert(&large->table, waiting.hash, entry);
}

void large_build_add(struct large_builder *builder, const struct member *member, uint64_t deadline)
{
    struct waiting_member *place = &builder->waiting[builder->count++ % LARGE_BUILDER_DELAY];
    admit(builder, *place);
    place->hash = table_hash(&builder->large->table, member->name);
    table_prefetch_bucket(&builder->large->table, place->hash);
    place->entry = new_member(member->name, member->value, deadline);
    place->deadline = deadline;
}

struct large_members *large_build_end(struct large_builder *builder)
{
    for (size_t i = 0; i < LARGE_BUILDER_DELAY; i++)
        admit(builder, builder->waiting[(builder->count + i) % LARGE_BUILDER_DELAY]);
    return builder->large;
}

static void adopt(const struct member *member, void *builder)
{
    large_build_add(builder, member, large_deadline(member));
}

static void *clone(const void *value)
{
    const struct large_members *large = value;
    struct large_builder builder;
    large_build_start(&builder, large->table.chance, large->order.root, large->table.count);
    large_walk(large, adopt, &builder);
    return large_build_end(&builder);
}

static bool free_some_of_order(void *remains, struct graveyard *graveyard)
{
    (void)graveyard;
    struct large_members *large = remains;
    if (order_dismantle(&large->order, NODES_FREED_A_STEP))
        return false;
    mem_free(large);
    return true;
}

static void release(void *value, struct graveyard *graveyard)
{
    struct large_members *large = value;
    graveyard_add_table(graveyard, &large->table);
    graveyard_add_index(graveyard, large->deadlines);
    if (large->order.root)
        graveyard_add(graveyard, large, free_some_of_order);
    else
        mem_free(large);
}

static size_t memory(const void *value)
{
    enum {
        SAMPLES = 32,
        TABLE_BYTES_AN_ENTRY = 10,
        INDEX_BYTES_AN_ENTRY = 7,
        ORDER_BYTES_AN_ENTRY = 24
    };
    const struct large_members *large = value;
    size_t sampled = 0;
    for (int i = 0; i < SAMPLES; i++)
        sampled += entry_memory(table_random(&large->table)) + TABLE_BYTES_AN_ENTRY;
    return sizeof *large + sampled * large->table.count / SAMPLES +
           ebSize(large->deadlines) * INDEX_BYTES_AN_ENTRY +
           (large->order.root ? large->table.count * ORDER_BYTES_AN_ENTRY : 0);
}

static struct entry *move_member(struct entry *entry, void *context)
{
    struct large_members *large = context;
    struct entry *twin = entry_compact(entry);
    if (twin != entry) {
        timing_moved(large->deadlines, twin, OWN_WORD);
        if (large->order.root)
            order_replace(&large->order, score_in(entry), entry, twin);
    }
    return twin;
}

static bool compact(void **value, struct bookmark *bookmark)
{
    enum { TABLE, INDEX, ORDER };
    struct large_members *large = *value = mem_compact(*value);
    if (bookmark->part == TABLE)
        bookmark_advance(bookmark, table_compact(&large->table, bookmark, move_member, large));
    else if (bookmark->part == INDEX)
        bookmark_advance(bookmark, timing_compact(&large->deadlines, bookmark));
    else
        return !large->order.root || order_compact(&large->order, large->table.count, bookmark);
    return false;
}

const struct large_value_ops large_members_ops = {clone, release, memory, compact};

uint64_t large_deadline(const struct member *member)
{
    return timing_get(member->place, OWN_WORD);
}

bool large_find(const struct large_members *large, struct bytes name, struct member *member)
{
    member->hash = table_hash(&large->table, name);
    member->place = table_find(&large->table, member->hash, name);
    if (member->place)
        *member = member_in(member->place, member->hash);
    return member->place;
}

size_t large_find_batch(const struct large_members *large, const struct bytes *names, size_t count,
                        struct sighting *sightings)
{
    _Static_assert((int)SOUGHT_AT_ONCE <= TABLE_BATCH, "the table takes a whole batch");
    struct entry *entries[SOUGHT_AT_ONCE];
    table_find_batch(&large->table, names, count, entries);
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        sightings[found].index = i;
        sightings[found].member.place = entries[i];
        found += entries[i] != NULL;
    }
    for (size_t i = 0; i < found; i++)
        sightings[i].member = member_in(sightings[i].member.place, 0);
    return found;
}

void large_random(const struct large_members *large, struct member *picks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        entry_prefetch(picks[i].place = table_random(&large->table));
    for (size_t i = 0; i < count; i++)
        picks[i] = member_in(picks[i].place, 0);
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
    if (large->order.root)
        large_walk_range(large, (struct rank_range){0, large->table.count}, false, visit, context);
    else
        table_walk(&large->table, visit_entry, &(struct visit){visit, context});
}

static int visit_item(eItem entry, void *visit)
{
    visit_entry(entry, visit);
    return EB_CONTINUE;
}

void large_walk_due(const struct large_members *large, uint64_t until, member_visitor *visit,
                    void *context)
{
    ebWalk(large->deadlines, until, visit_item, &(struct visit){visit, context});
}

size_t large_position(const struct large_members *large, const struct member *member)
{
    return order_rank(&large->order, score_unpack(member->value), member->place);
}

void large_walk_range(const struct large_members *large, struct rank_range range, bool downwards,
                      member_visitor *visit, void *context)
{
    struct order_run run;
    for (size_t left = range.count; left; left -= run.count) {
        size_t next = range.first + (downwards ? left - 1 : range.count - left);
        order_read(&large->order, next, left, downwards, &run);
        for (size_t i = 0; i < run.count; i++)
            visit_entry(run.entries[downwards ? run.count - 1 - i : i],
                        &(struct visit){visit, context});
    }
}

uint64_t large_scan(const struct large_members *large, uint64_t cursor, size_t count,
                    member_visitor *visit, void *context)
{
    return table_scan(&large->table, cursor, count, visit_entry, &(struct visit){visit, context});
}

void large_add(struct large_members *large, uint64_t hash, struct bytes name, struct bytes value,
               uint64_t deadline)
{
    struct entry *entry = new_member(name, value, deadline);
    enter_order(large, entry);
    timing_set(large->deadlines, entry, OWN_WORD, deadline);
    table_insert(&large->table, hash, entry);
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

/* Then the entry may move, which it must not do while it is in the tree. */
static bool gains_word(const struct member *member, uint64_t deadline)
{
    return deadline != NO_DEADLINE && !((const struct entry *)member->place)->word_count;
}

void large_update(struct large_members *large, const struct member *member, struct bytes value,
                  uint64_t deadline)
{
    bool reorders =
        large->order.root && (gains_word(member, deadline) || !bytes_equal(value, member->value));
    if (reorders)
        leave_order(large, member->place);
    struct entry *entry = reshape(large, member, value.len, deadline);
    entry_reclaim(entry);
    memcpy(entry_data(entry), value.data, value.len);
    if (reorders)
        enter_order(large, entry);
}

void large_set_deadline(struct large_members *large, const struct member *member, uint64_t deadline)
{
    bool may_move = gains_word(member, deadline);
    if (may_move)
        leave_order(large, member->place);
    struct entry *entry = reshape(large, member, member->value.len, deadline);
    if (may_move)
        enter_order(large, entry);
}

void large_remove(struct large_members *large, const struct member *member)
{
    timing_set(large->deadlines, member->place, OWN_WORD, NO_DEADLINE);
    table_remove(&large->table, member->hash, member->place);
    leave_order(large, member->place);
    entry_free(member->place);
}

/* For entries that are in no tree. `count` is at most TABLE_BATCH. */
static void remove_batch(struct large_members *large, struct entry *const *entries, size_t count)
{
    table_remove_batch(&large->table, entries, count);
    for (size_t i = 0; i < count; i++)
        timing_prefetch(large->deadlines, entries[i], OWN_WORD);
    for (size_t i = 0; i < count; i++) {
        timing_set(large->deadlines, entries[i], OWN_WORD, NO_DEADLINE);
        entry_free(entries[i]);
    }
}

void large_remove_range(struct large_members *large, struct rank_range range)
{
    struct order_run run;
    for (size_t left = range.count; left; left -= run.count) {
        order_take(&large->order, range.first, left, &run);
        remove_batch(large, run.entries, run.count);
    }
}

struct selection {
    member_test *should_go;
    void *context;
    struct buffer entries;
};

static void select_if_going(const struct member *member, void *context)
{
    struct selection *selection = context;
    if (selection->should_go(member, selection->context))
        buffer_append(&selection->entries,
                      (struct bytes){(const char *)&member->place, sizeof member->place});
}

void large_remove_if(struct large_members *large, member_test *should_go, void *context)
{
    struct selection selection = {should_go, context};
    large_walk(large, select_if_going, &selection);
    struct entry **entries = (struct entry **)selection.entries.data;
    for (size_t i = 0, count = selection.entries.len / sizeof(void *); i < count; i += TABLE_BATCH)
        remove_batch(large, entries + i, min_u64(count - i, TABLE_BATCH));
    buffer_free(&selection.entries);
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
            leave_order(large, entries[i]);
            entry_free(entries[i]);
        }
        removed += count;
    }
    return removed;
}
