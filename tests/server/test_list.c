/* Lists against a plain array, across both forms and every size of element. */
#include "sim.h"

#include "base/memory.h"
#include "base/number.h"
#include "store/list.h"

enum { MODEL_MAX = 6000, LONGEST = 40000, SHAPES = 16 };

/* An element is a shape: the run of `noise` that starts at its number and has its length. */
struct model {
    struct sim *sim;
    struct key key;
    char noise[LONGEST + SHAPES];
    size_t lengths[SHAPES];
    uint8_t shapes[MODEL_MAX];
    size_t length;
};

static size_t draw(struct model *model, size_t bound)
{
    return chance_below(&model->sim->chance, bound);
}

static struct bytes text_of(const struct model *model, uint8_t shape)
{
    return (struct bytes){model->noise + shape, model->lengths[shape]};
}

/* The later shapes, which are the long ones, are rare. */
static uint8_t draw_shape(struct model *model)
{
    return (uint8_t)draw(model, draw(model, 40) ? SHAPES / 2 : SHAPES);
}

static void splice(struct model *model, size_t index, size_t removed, const uint8_t *added)
{
    uint8_t *at = model->shapes + index;
    memmove(at + !!added, at + removed, model->length - index - removed);
    if (added)
        *at = *added;
    model->length += !!added - removed;
}

static void push_some(struct model *model, enum end end)
{
    for (size_t left = 1 + draw(model, draw(model, 8) ? 3 : 900);
         left && model->length < MODEL_MAX - 1; left--) {
        uint8_t shape = draw_shape(model);
        struct bytes text = text_of(model, shape);
        list_push(&model->key, end, &text, 1);
        splice(model, end == FRONT ? 0 : model->length, 0, &shape);
    }
}

static void trim_some(struct model *model)
{
    size_t most = draw(model, 30) ? min_u64(model->length, 3) : model->length;
    size_t front = draw(model, most + 1), back = draw(model, most - front + 1);
    list_trim(&model->key, front, back);
    splice(model, 0, front, NULL);
    model->length -= back;
}

static void put_one(struct model *model)
{
    uint8_t shape = (uint8_t)draw(model, SHAPES);
    bool replaces = draw(model, 2) || model->length == MODEL_MAX;
    size_t index = draw(model, model->length + !replaces);
    list_put(&model->key, index, replaces, text_of(model, shape));
    splice(model, index, replaces, &shape);
}

static void remove_some(struct model *model, enum end end)
{
    uint8_t shape = (uint8_t)draw(model, SHAPES);
    size_t most = draw(model, 4) ? 1 + draw(model, 40) : SIZE_MAX, removed = 0;
    for (size_t passed = 0; passed < model->length && removed < most;) {
        size_t index = end == FRONT ? passed : model->length - 1 - passed;
        bool matches = model->shapes[index] == shape;
        splice(model, index, matches, NULL);
        removed += matches;
        passed += !matches;
    }
    assert_int_equal(list_remove_equal(&model->key, text_of(model, shape), end, most), removed);
}

static void check_from(struct model *model, size_t index, size_t reach)
{
    struct deque_cursor forward = list_seek(&model->key, index), backward = forward;
    for (size_t i = index; i < min_u64(model->length, index + reach); i++)
        assert_true(bytes_equal(deque_step(&forward, BACK), text_of(model, model->shapes[i])));
    for (size_t i = index; i-- > index - min_u64(index, reach);)
        assert_true(bytes_equal(deque_step(&backward, FRONT), text_of(model, model->shapes[i])));
}

static void take_step(struct model *model)
{
    size_t kind = model->length ? draw(model, 10) : 0;
    enum end end = draw(model, 2) ? FRONT : BACK;
    if (kind < 3)
        push_some(model, end);
    else if (kind < 6)
        trim_some(model);
    else if (kind < 8)
        put_one(model);
    else
        remove_some(model, end);
    assert_int_equal(list_length(&model->key), model->length);
    assert_int_equal(model->key.entry != NULL, model->length > 0);
    if (model->length)
        check_from(model, draw(model, model->length + 1), draw(model, 16) ? 5 : MODEL_MAX);
}

static struct key open_key(struct sim *sim, struct bytes name)
{
    struct key key;
    key_open(&key, sim->engine->store.dbs, name, key_hash(&sim->engine->store, name));
    return key;
}

static void random_edits_match_an_array(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        struct model model = {sim_new(seed),
                              .lengths = {0, 1, 2, 3, 7, 16, 17, seed % 3 ? 30 : 700, 254, 255, 256,
                                          1015, 2100, 4087, 4088, LONGEST}};
        for (size_t i = 0; i < sizeof model.noise; i++)
            model.noise[i] = (char)draw(&model, 256);
        model.key = open_key(model.sim, BYTES("list"));
        for (size_t step = 0; step < 600; step++)
            take_step(&model);
        if (model.length) {
            expect_reply(model.sim, "COPY list copy\nDEL list", ":1 :1");
            model.key = open_key(model.sim, BYTES("copy"));
            check_from(&model, model.length / 2, MODEL_MAX);
        }
        sim_free(model.sim);
    }
}

static struct key fill(struct sim *sim, size_t count)
{
    struct key key = open_key(sim, BYTES("big"));
    for (size_t i = 0; i < count; i++)
        list_push(&key, BACK, i % 100 ? &BYTES("sixteen bytes ..") : &BYTES("one in a hundred"), 1);
    return key;
}

static size_t memory_of(const struct key *key)
{
    return large_list_ops.memory(entry_pointer(key->entry));
}

static void memory_follows_the_contents(void **state)
{
    struct key key = fill(*state, 100000);
    assert_in_range(memory_of(&key), 100000 * 17, 100000 * 35 / 2);
    assert_int_equal(list_remove_equal(&key, BYTES("sixteen bytes .."), FRONT, SIZE_MAX), 99000);
    assert_in_range(memory_of(&key), 1000 * 17, 1000 * 30);
    list_trim(&key, 995, 0);
    assert_false(key.entry->large);
}

static void a_huge_list_is_freed_in_the_background(void **state)
{
    struct sim *sim = *state;
    static const char *const requests[] = {"LTRIM big 0 5", "LTRIM big -5 -1", "DEL big"};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        fill(sim, 50000);
        sim_run(sim, "%s", requests[i]);
        assert_int_equal(sim->engine->store.graveyard.count, 1);
        sim_advance_to(sim, sim_now(sim) + 1);
        assert_int_equal(sim->engine->store.graveyard.count, 0);
    }
}

static void a_list_moved_onto_itself_keeps_its_deadline(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "RPUSH ring only\nPEXPIRE ring 50");
    sim_listen(sim, "A");
    expect_reply(sim, "LMOVE ring ring LEFT RIGHT\nPTTL ring", "\"only\" :50");
    expect_events(sim, "rpush ring, lpop ring");
    for (int i = 0; i < 300; i++)
        sim_run(sim, "RPUSH ring element-%d\nRPOPLPUSH ring ring", i);
    expect_reply(sim, "LINDEX ring 0\nLINDEX ring -1\nPTTL ring", "\"element-299\" \"only\" :50");
    sim_advance_to(sim, 1051);
    expect_reply(sim, "DBSIZE", ":0");
}

SUITE(list, cmocka_unit_test(random_edits_match_an_array), SIM_TEST(memory_follows_the_contents),
      SIM_TEST(a_huge_list_is_freed_in_the_background),
      SIM_TEST(a_list_moved_onto_itself_keeps_its_deadline))
