#include "store/roster.h"

#include "base/memory.h"
#include "base/number.h"
#include "store/large_members.h"
#include "store/numerals.h"
#include "store/placement.h"
#include "store/score.h"
#include "store/small_members.h"

#include <stdlib.h>

enum { LEAST_CAPACITY = 16 };

static void drop_index(struct roster *roster)
{
    mem_free(roster->index);
    roster->index = NULL;
    roster->index_size = roster->indexed = 0;
}

void roster_free(struct roster *roster)
{
    drop_index(roster);
    mem_free(roster->items);
}

void roster_reserve(struct roster *roster, size_t count)
{
    if (count <= roster->capacity)
        return;
    roster->capacity = max_u64(max_u64(count, 2 * roster->capacity), LEAST_CAPACITY);
    roster->items = mem_resize(roster->items, roster->capacity * sizeof *roster->items);
}

struct roster_item *roster_add(struct roster *roster, struct bytes name, double score)
{
    roster_reserve(roster, roster->count + 1);
    roster->items[roster->count] = (struct roster_item){name, score};
    return &roster->items[roster->count++];
}

/* ---- Searching ---- */

/* The slot that has the name, or else the empty one where it belongs. */
static uint32_t *slot_for(const struct roster *roster, struct bytes name, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        uint32_t *slot = &roster->index[at & (roster->index_size - 1)];
        if (!*slot || (roster->items[*slot - 1].hash == hash &&
                       bytes_equal(roster->items[*slot - 1].name, name)))
            return slot;
    }
}

static uint32_t *home_of(const struct roster *roster, size_t item)
{
    return &roster->index[roster->items[item].hash & (roster->index_size - 1)];
}

/* Each of the three misses on the way to a twin is started a few items before the next. */
static void prefetch_twins(const struct roster *roster, size_t item)
{
    if (item + 3 * ROSTER_AHEAD >= roster->count)
        return;
    __builtin_prefetch(home_of(roster, item + 3 * ROSTER_AHEAD));
    uint32_t far = *home_of(roster, item + 2 * ROSTER_AHEAD),
             near = *home_of(roster, item + ROSTER_AHEAD);
    __builtin_prefetch(&roster->items[far ? far - 1 : item]);
    if (near && roster->items[near - 1].hash == roster->items[item + ROSTER_AHEAD].hash) {
        __builtin_prefetch(roster->items[near - 1].name.data);
        roster_prefetch_ahead(roster, item);
    }
}

void roster_index(struct roster *roster, const struct chance *chance, roster_merger *merge,
                  const void *context)
{
    for (size_t i = roster->indexed; i < roster->count; i++) {
        roster_prefetch_ahead(roster, i);
        roster->items[i].hash = (uint32_t)chance_hash(chance, roster->items[i].name);
    }
    if (roster->index_size <= 2 * roster->count) {
        drop_index(roster);
        roster->index_size = (size_t)2 << (64 - __builtin_clzll(roster->count | 1));
        roster->index = mem_zalloc(roster->index_size * sizeof *roster->index);
    }
    for (size_t i = roster->indexed; i < roster->count; i++) {
        prefetch_twins(roster, i);
        const struct roster_item *item = &roster->items[i];
        uint32_t *slot = slot_for(roster, item->name, item->hash);
        if (*slot) {
            merge(&roster->items[*slot - 1], item, context);
        } else {
            roster->items[roster->indexed++] = *item;
            *slot = (uint32_t)roster->indexed;
        }
    }
    roster->count = roster->indexed;
}

struct roster_item *roster_find(const struct roster *roster, const struct chance *chance,
                                struct bytes name)
{
    uint32_t number = *slot_for(roster, name, (uint32_t)chance_hash(chance, name));
    return number ? &roster->items[number - 1] : NULL;
}

void roster_keep(struct roster *roster, uint32_t votes)
{
    size_t kept = 0;
    for (size_t i = 0; i < roster->count; i++) {
        roster->items[kept] = roster->items[i];
        kept += roster->items[i].votes == votes;
    }
    roster->count = kept;
    drop_index(roster);
}

/* ---- Sorting ---- */

static int compare_scores(const void *left, const void *right)
{
    const struct roster_item *a = left, *b = right;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    return bytes_compare(a->name, b->name);
}

static int compare_numerals(const void *left, const void *right)
{
    const struct roster_item *a = left, *b = right;
    return numerals_compare(a->name, b->name);
}

static bool has_numeral(const struct roster *roster)
{
    for (size_t i = 0; i < roster->count; i++)
        if (is_numeral(roster->items[i].name))
            return true;
    return false;
}

void roster_sort(struct roster *roster, enum type type)
{
    if (type == TYPE_SET && (roster->count > SMALL_COUNT_MAX || !has_numeral(roster)))
        return;
    int (*compare)(const void *, const void *) =
        type == TYPE_SET ? compare_numerals : compare_scores;
    for (size_t i = 1; i < roster->count; i++) {
        if (compare(&roster->items[i - 1], &roster->items[i]) > 0) {
            qsort(roster->items, roster->count, sizeof *roster->items, compare);
            return;
        }
    }
}

/* ---- Storing ---- */

/* `space` holds SCORE_SIZE_MAX bytes. */
static struct member member_for(const struct roster_item *item, enum type type, char *space)
{
    return (struct member){item->name,
                           type == TYPE_ZSET ? score_pack(space, item->score) : BYTES("")};
}

/* Returns NULL if the small form cannot take it. */
static struct entry *build_small(const struct roster *roster, struct bytes name, enum type type)
{
    char space[SCORE_SIZE_MAX];
    size_t text_size = 0;
    bool is_numeric = type == TYPE_SET;
    for (size_t i = 0; i < roster->count; i++) {
        struct member member = member_for(&roster->items[i], type, space);
        if (!small_takes(type, roster->count, member.name, member.value))
            return NULL;
        text_size += member.name.len + member.value.len;
        is_numeric = is_numeric && is_numeral(member.name);
    }
    char *at;
    struct entry *entry = small_build(name, roster->count, text_size, is_numeric, &at);
    for (size_t i = 0; i < roster->count; i++) {
        struct member member = member_for(&roster->items[i], type, space);
        at = small_write(at, member.name, member.value);
    }
    return entry;
}

static struct entry *build_large(const struct roster *roster, const struct key *key, enum type type)
{
    struct large_builder builder;
    large_build_start(&builder, key->db->store->chance, type == TYPE_ZSET, roster->count);
    for (size_t i = 0; i < roster->count; i++) {
        roster_prefetch_ahead(roster, i);
        char space[SCORE_SIZE_MAX];
        struct member member = member_for(&roster->items[i], type, space);
        large_build_add(&builder, &member, NO_DEADLINE);
    }
    struct entry *entry = entry_new(key->name, 0, sizeof(void *));
    entry_set_pointer(entry, large_build_end(&builder));
    entry->large = true;
    return entry;
}

void roster_store(const struct roster *roster, struct key *key, enum type type)
{
    if (!roster->count) {
        key_delete(key);
        return;
    }
    struct entry *entry = build_small(roster, key->name, type);
    if (!entry)
        entry = build_large(roster, key, type);
    entry->type = type;

    enum type old_type = key_type(key);
    place_replace(key, entry);
    if (old_type == TYPE_NONE)
        record(key, KEY_CREATED);
    record_overwrite(key, old_type, type);
    record(key, KEY_WRITTEN);
}
