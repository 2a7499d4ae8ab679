/* Decodes bytes into operations on the model, four bytes to each. One operation can repeat
 * thousands of times, so that a short script reaches bursts, crowds and the outbox. */
#include "model.h"

enum { WORK_MAX = 80000 }; /* repeats in one script */

struct script {
    struct model *model;
    uint64_t now, random;
    size_t work;
    uint8_t shape;
    EBucketsCursor cursor;
};

static uint64_t below(struct script *script, uint64_t bound)
{
    return next_random(&script->random) % bound;
}

static uint64_t draw_time(struct script *script)
{
    uint64_t now = script->now;
    unsigned bits = script->shape / 8;
    uint64_t span = UINT64_C(1) << bits;
    switch (script->shape % 8) {
    case 0: /* a crowd */
        return now + span;
    case 1: /* a few crowds */
        return now + span * below(script, 4);
    case 2: /* one TTL as time passes */
        return now + span + script->work / (bits + 1);
    case 3: /* a long tail */
        return now + below(script, UINT64_C(2) << below(script, bits + 20));
    case 4: /* either side of a bucket's boundary */
        return (now | (span - 1)) + below(script, 2);
    case 5: /* the past */
        return now - below(script, span);
    case 6: /* both ends of time */
        return below(script, 2) ? below(script, span) : EB_MAX_EXPIRE - below(script, span);
    default:
        return now + below(script, span);
    }
}

static uint64_t draw_deadline(struct script *script)
{
    return draw_time(script) % (EB_MAX_EXPIRE + 1);
}

enum change { ADD, RESCHEDULE, REMOVE, REMOVE_NEWEST, RELOCATE, CHANGES };

static void change(struct script *script, enum change what)
{
    struct model *model = script->model;
    script->work++;
    if (what == ADD || !model->count)
        model_add(model, draw_deadline(script));
    else if (what == RESCHEDULE)
        model_reschedule(model, below(script, model->count), draw_deadline(script));
    else if (what == RELOCATE)
        model_relocate(model, below(script, model->count));
    else
        model_remove(model, what == REMOVE ? below(script, model->count) : model->count - 1);
}

static void meddle(void *ctx)
{
    struct script *script = ctx;
    change(script, below(script, CHANGES));
    if (below(script, 4) == 0)
        model_check_next(script->model);
    if (below(script, 16) == 0)
        model_pop(script->model, script->now, 2);
}

static void run_operation(struct script *script, unsigned code, size_t repeats, uint8_t argument)
{
    struct model *model = script->model;
    switch (code) {
    default:
        while (repeats--)
            change(script, code < CHANGES ? code : ADD);
        break;
    case 6:
        for (size_t i = 0; i <= argument; i++)
            if (ebRelocateSome(&model->eb, &script->cursor, heap_move))
                script->cursor = (EBucketsCursor){0};
        break;
    case 7:
        script->now = draw_deadline(script);
        break;
    case 8:
        model_expire(model, argument % 4 ? draw_time(script) : UINT64_MAX, repeats, NULL, NULL);
        break;
    case 9:
        model_expire(model, draw_time(script), repeats, meddle, script);
        break;
    case 10:
        model_pop(model, draw_time(script), argument);
        break;
    case 11:
        model_check_count(model, draw_time(script));
        model_check_next(model);
        break;
    case 12:
        model_check_walk(model, draw_time(script), repeats);
        break;
    case 13:
        model_check_pick(model, next_random(&script->random));
        break;
    case 14:
        heap_fail(argument % 64, argument < 128 ? 1 : repeats);
        break;
    case 15:
        model_check_all(model);
        break;
    }
}

void run_script(const uint8_t *bytes, size_t size)
{
    heap_fail(0, 0);
    struct script script = {.model = model_new(size % 2 ? &by_accessors : &by_offset),
                            .now = EPOCH};
    for (; size >= 4 && script.work < WORK_MAX; bytes += 4, size -= 4) {
        script.shape = bytes[1];
        script.random += bytes[3];
        /* Few values ask for over 2^10 repeats, or the fuzzer would spend all its time on them. */
        unsigned repeat_bits = bytes[2] < 16 ? bytes[2] : bytes[2] % 11;
        size_t repeats = 1 + below(&script, UINT64_C(1) << repeat_bits);
        run_operation(&script, bytes[0] % 16, repeats, bytes[3]);
    }
    model_free(script.model);
    heap_fail(0, 0);
}
