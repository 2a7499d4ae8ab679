#include "model.h"

#include <stdlib.h>
#include <string.h>

/* ---- The oracle ---- */

static size_t count_later(const struct model *model, uint64_t now)
{
    size_t low = 0, high = model->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (model->sorted[middle] > now)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t count_due(const struct model *model, uint64_t now)
{
    return model->count - count_later(model, now);
}

/* Equal deadlines are inserted and erased at their far end, which moves the fewest. */
static size_t count_not_before(const struct model *model, uint64_t deadline)
{
    return deadline ? count_later(model, deadline - 1) : model->count;
}

static void remember(struct model *model, struct item *item, uint64_t expire)
{
    item->deadline = rounded(expire);
    size_t at = count_not_before(model, item->deadline);
    memmove(&model->sorted[at + 1], &model->sorted[at], (model->count - at) * sizeof(uint64_t));
    model->sorted[at] = item->deadline;
    item->index = model->count++;
    model->items[item->index] = item;
}

static void forget(struct model *model, const struct item *item)
{
    size_t at = count_not_before(model, item->deadline);
    memmove(&model->sorted[at - 1], &model->sorted[at], (model->count - at) * sizeof(uint64_t));
    struct item *last = model->items[--model->count];
    last->index = item->index;
    model->items[item->index] = last;
}

static bool holds(const struct model *model, const struct item *item)
{
    return item && item->index < model->count && model->items[item->index] == item;
}

static void discard(struct model *model, struct item *item)
{
    assert(holds(model, item) && item->word == 0 && ebGetExpire(model->type, item) == EB_NONE);
    forget(model, item);
    free(item);
}

/* ---- Changes ---- */

struct model *model_new(const EBucketsType *type)
{
    struct model *model = malloc(sizeof *model);
    assert(model);
    model->type = type;
    model->count = 0;
    model->eb = ebCreate(type);
    assert(model->eb);
    return model;
}

void model_free(struct model *model)
{
    model_check_all(model);
    ebDestroy(model->eb);
    assert(heap.blocks == 0);
    for (size_t i = 0; i < model->count; i++) {
        assert(model->items[i]->word == 0);
        free(model->items[i]);
    }
    free(model);
}

static bool try_add(struct model *model, struct item *item, uint64_t expire)
{
    size_t failures = heap.failures;
    uint64_t before = ebGetExpire(model->type, item);
    int status = ebAdd(model->eb, item, expire);
    assert(status == EB_OK || (status == EB_NOMEM && heap.failures > failures));
    assert(ebGetExpire(model->type, item) == (status == EB_OK ? rounded(expire) : before));
    return status == EB_OK;
}

void model_add(struct model *model, uint64_t expire)
{
    struct item *item = calloc(1, sizeof *item);
    assert(item);
    if (model->count < MODEL_MAX && try_add(model, item, expire))
        remember(model, item, expire);
    else
        free(item);
    assert(ebSize(model->eb) == model->count);
}

void model_reschedule(struct model *model, size_t index, uint64_t expire)
{
    struct item *item = model->items[index];
    ebPrefetch(model->eb, item);
    ebPrefetchAdd(model->eb, expire);
    if (try_add(model, item, expire)) {
        forget(model, item);
        remember(model, item, expire);
    }
    assert(ebSize(model->eb) == model->count);
}

void model_remove(struct model *model, size_t index)
{
    struct item *item = model->items[index];
    assert(ebRemove(model->eb, item) == 1);
    assert(ebRemove(model->eb, item) == 0);
    discard(model, item);
    assert(ebSize(model->eb) == model->count);
}

void model_relocate(struct model *model, size_t index)
{
    struct item *copy = malloc(sizeof *copy);
    assert(copy);
    *copy = *model->items[index];
    free(model->items[index]);
    model->items[index] = copy;
    assert(ebMoved(model->eb, copy) == EB_OK);
}

/* ---- Expiring ---- */

static void discard_earliest(struct model *model, struct item *item, uint64_t now)
{
    assert(item->deadline <= now && item->deadline == model->sorted[model->count - 1]);
    discard(model, item);
}

struct visit {
    struct model *model;
    uint64_t now;
    size_t max, seen;
    void (*meddle)(void *);
    void *ctx;
};

static int on_expired(eItem item, void *ctx)
{
    struct visit *visit = ctx;
    discard_earliest(visit->model, item, visit->now);
    assert(ebSize(visit->model->eb) == visit->model->count);
    if (visit->meddle)
        visit->meddle(visit->ctx);
    visit->seen++;
    return EB_CONTINUE;
}

void model_expire(struct model *model, uint64_t now, size_t max, void (*meddle)(void *), void *ctx)
{
    struct visit visit = {.model = model, .now = now, .meddle = meddle, .ctx = ctx};
    size_t expired = ebExpireSome(model->eb, now, max, on_expired, &visit);
    assert(expired == visit.seen && expired <= max);
    assert(expired == max || count_due(model, now) == 0);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

void model_pop(struct model *model, uint64_t now, size_t max)
{
    eItem popped[256];
    size_t expected = smaller(count_due(model, now), max);
    assert(max <= LENGTH(popped) && ebPopDue(model->eb, now, popped, max) == expected);
    for (size_t i = 0; i < expected; i++)
        discard_earliest(model, popped[i], now);
}

/* ---- Queries ---- */

void model_check_next(struct model *model)
{
    assert(ebNextExpire(model->eb) == (model->count ? model->sorted[model->count - 1] : EB_NONE));
}

void model_check_count(struct model *model, uint64_t now)
{
    assert(ebCountDue(model->eb, now) == count_due(model, now));
}

static int on_walked(eItem walked, void *ctx)
{
    struct visit *visit = ctx;
    struct model *model = visit->model;
    const struct item *item = walked;
    assert(holds(model, item) && item->deadline == model->sorted[model->count - ++visit->seen]);
    if (visit->seen % 100 == 1) {
        model_check_next(model);
        model_check_count(model, item->deadline);
    }
    return visit->seen < visit->max ? EB_CONTINUE : EB_STOP;
}

void model_check_walk(struct model *model, uint64_t until, size_t max)
{
    struct visit visit = {.model = model, .max = max};
    size_t walked = ebWalk(model->eb, until, on_walked, &visit);
    assert(walked == visit.seen && walked == smaller(count_due(model, until), max));

    size_t ahead = count_not_before(model, until);
    visit.seen = model->count - ahead;
    visit.max = visit.seen + smaller(ahead, max);
    assert(ebWalkFrom(model->eb, until, EB_NONE, on_walked, &visit) == smaller(ahead, max));
}

void model_check_pick(struct model *model, uint64_t random)
{
    const struct item *item = ebRandom(model->eb, random);
    assert(model->count ? holds(model, item) : !item);
}

void model_check_all(struct model *model)
{
    assert(ebCheck(model->eb) == EB_OK);
    for (size_t i = 0; i < model->count; i++)
        assert(ebGetExpire(model->type, model->items[i]) == model->items[i]->deadline);
    size_t usage = ebMemoryUsage(model->eb);
    assert(usage == heap.bytes);
}
