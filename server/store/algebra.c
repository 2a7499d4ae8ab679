#include "store/algebra.h"

#include "base/hints.h"
#include "base/number.h"
#include "store/members.h"
#include "store/numerals.h"
#include "store/score.h"

#include <math.h>
#include <stdlib.h>

enum {
    FEW_SEARCHES = 12, /* of a small collection, beyond which one walk through it is cheaper */
    LEAST_CHUNK = FEW_SEARCHES,
    MOST_CHUNK = 1024,
    MERGE_PAGE = 16,
};

/* One operand being applied to the result so far. An item's votes count the operands after the
 * first that had it. */
struct step {
    const struct formula *formula;
    const struct operand *operand;
    struct roster *result;
    size_t matches;
    size_t merged; /* how many items a merge has passed */
};

static double zero_if_nan(double value)
{
    return isnan(value) ? 0 : value;
}

static double weighted(const struct step *step, const struct member *member)
{
    bool has_score = member->value.len && step->formula->aggregate != AGGREGATE_COUNT;
    return step->operand->weight * (has_score ? score_unpack(member->value) : 1);
}

static double combine(enum aggregate aggregate, double so_far, double score)
{
    if (aggregate == AGGREGATE_MIN)
        return score < so_far ? score : so_far;
    if (aggregate == AGGREGATE_MAX)
        return score > so_far ? score : so_far;
    return zero_if_nan(so_far + score);
}

static const struct chance *chance_of(const struct step *step)
{
    return step->operand->key.db->store->chance;
}

static void take(const struct member *member, void *context)
{
    struct step *step = context;
    roster_add(step->result, member->name, zero_if_nan(weighted(step, member)));
}

static void unite(struct roster_item *kept, const struct roster_item *twin, const void *context)
{
    const struct formula *formula = context;
    kept->score = combine(formula->aggregate, kept->score, twin->score);
}

static void index_result(const struct step *step)
{
    roster_index(step->result, chance_of(step), unite, step->formula);
}

static bool is_in_the_running(const struct step *step, const struct roster_item *item)
{
    bool intersects = step->formula->operation == INTERSECTION;
    return item->votes == (intersects ? step->operand - step->formula->operands - 1 : 0);
}

static void vote(struct step *step, struct roster_item *item, const struct member *member)
{
    item->votes++;
    item->score = combine(step->formula->aggregate, item->score, weighted(step, member));
    step->matches++;
}

static void vote_if_listed(const struct member *member, void *context)
{
    struct step *step = context;
    struct roster_item *item = roster_find(step->result, chance_of(step), member->name);
    if (item && is_in_the_running(step, item))
        vote(step, item, member);
}

static void vote_in_merge(const struct member *member, void *context)
{
    struct step *step = context;
    for (int order = -1; order < 0 && step->merged < step->result->count;
         step->merged += order <= 0) {
        struct roster_item *item = &step->result->items[step->merged];
        order = numerals_compare(item->name, member->name);
        if (!order && is_in_the_running(step, item))
            vote(step, item, member);
    }
}

/* Walks only that stretch of the operand in which the items fall. */
static void merge(struct step *step)
{
    const struct key *key = &step->operand->key;
    uint64_t cursor = members_seek(key, step->result->items->name);
    do
        cursor = members_page(key, cursor, MERGE_PAGE, vote_in_merge, step);
    while (cursor && step->merged < step->result->count);
}

static FLATTEN void search(struct step *step, struct roster_item *items, size_t item_count)
{
    struct roster_item *sought[SOUGHT_AT_ONCE];
    struct bytes names[SOUGHT_AT_ONCE];
    struct sighting sightings[SOUGHT_AT_ONCE];
    size_t count = 0;
    for (size_t i = 0; i < item_count; i++) {
        __builtin_prefetch(items[i].name.data);
        sought[count] = &items[i];
        names[count] = items[i].name;
        count += is_in_the_running(step, &items[i]);
    }
    size_t found = members_get_batch(&step->operand->key, names, count, sightings);
    for (size_t i = 0; i < found; i++)
        vote(step, sought[sightings[i].index], &sightings[i].member);
}

/* Searches the operand for the items, or the items for its members, whichever is less work. */
static void match(struct step *step)
{
    const struct key *key = &step->operand->key;
    struct roster *result = step->result;
    if (!key->entry)
        return;
    /* To index an item costs more than to search for it, so an index must serve several steps. */
    size_t most_searches = step->formula->count == 2 ? SIZE_MAX : 2 * step->operand->size;
    if (result->count <= (key->entry->large ? most_searches : FEW_SEARCHES)) {
        for (size_t first = 0; first < result->count; first += SOUGHT_AT_ONCE)
            search(step, result->items + first, min_u64(result->count - first, SOUGHT_AT_ONCE));
    } else if (members_ascend(key) && members_ascend(&step->formula->operands->key)) {
        merge(step);
    } else {
        index_result(step);
        members_walk(key, vote_if_listed, step);
    }
}

/* Keeps the items that all the operands after the first have, or that none of them has. */
static void sift(const struct formula *formula, struct roster *result)
{
    bool intersects = formula->operation == INTERSECTION;
    for (size_t i = 1, left = result->count; i < formula->count && left; i++) {
        struct step step = {formula, &formula->operands[i], result};
        match(&step);
        left = intersects ? step.matches : left - step.matches;
    }
    roster_keep(result, intersects ? (uint32_t)formula->count - 1 : 0);
}

static int compare_sizes(const void *left, const void *right)
{
    const struct operand *a = left, *b = right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return a->number < b->number ? -1 : 1;
}

/* Smallest first, which is also the order in which Redis adds scores up. */
static void arrange(const struct formula *formula)
{
    bool is_sorted = true;
    for (size_t i = 0; i < formula->count; i++) {
        struct operand *operand = &formula->operands[i];
        operand->size = members_count(&operand->key);
        operand->number = i;
        is_sorted &= !i || operand[-1].size <= operand->size;
    }
    if (!is_sorted && formula->operation != DIFFERENCE)
        qsort(formula->operands, formula->count, sizeof *formula->operands, compare_sizes);
}

void algebra_evaluate(const struct formula *formula, struct roster *result)
{
    arrange(formula);
    const struct operand *first = formula->operands, *last = first + formula->count - 1;
    roster_reserve(result, first->size + (formula->operation == UNION ? last->size : 0));
    struct step step = {formula, first, result};
    members_walk(&first->key, take, &step);
    if (formula->operation != UNION) {
        sift(formula, result);
        return;
    }
    while (++step.operand <= last) {
        members_walk(&step.operand->key, take, &step);
        index_result(&step);
    }
}

/* The first operand is sifted a chunk at a time. */
struct counting {
    struct step step;
    size_t count, limit, least, chunk_size;
};

/* No more than could all be needed, but for a floor that rises while the limit is not met. */
static void size_chunk(struct counting *counting)
{
    size_t wanted = counting->limit - min_u64(counting->count, counting->limit);
    counting->chunk_size = min_u64(max_u64(wanted, counting->least), MOST_CHUNK);
}

static void count_chunk(struct counting *counting)
{
    struct roster *chunk = counting->step.result;
    sift(counting->step.formula, chunk);
    counting->count += chunk->count;
    counting->least = min_u64(2 * counting->least, MOST_CHUNK);
    size_chunk(counting);
    chunk->count = 0;
}

static void take_and_count(const struct member *member, void *context)
{
    struct counting *counting = context;
    if (counting->count >= counting->limit)
        return;
    take(member, &counting->step);
    if (counting->step.result->count == counting->chunk_size)
        count_chunk(counting);
}

size_t algebra_count(const struct formula *formula, size_t limit)
{
    arrange(formula);
    struct roster chunk = {0};
    struct counting counting = {{formula, formula->operands, &chunk}, 0, limit, LEAST_CHUNK};
    size_chunk(&counting);
    const struct key *first = &formula->operands->key;
    if (limit >= formula->operands->size) {
        members_walk(first, take_and_count, &counting);
    } else {
        uint64_t cursor = 0;
        do
            cursor = members_page(first, cursor, counting.chunk_size, take_and_count, &counting);
        while (cursor && counting.count < limit);
    }
    count_chunk(&counting);
    roster_free(&chunk);
    return min_u64(counting.count, limit);
}
