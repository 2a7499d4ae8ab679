/* A stream's entries against a plain array, and what depends on the clock. */
#include "sim.h"

#include "base/memory.h"
#include "store/stream_group.h"

enum { MODEL_MAX = 1500, LONGEST = 20000, MOST_WORDS = 6 };

struct model_entry {
    stream_id id;
    struct bytes words[MOST_WORDS];
    size_t word_count;
};

struct model {
    struct sim *sim;
    struct key key;
    char noise[LONGEST];
    struct model_entry entries[MODEL_MAX];
    size_t length;
};

static size_t draw(struct model *model, size_t bound)
{
    return chance_below(&model->sim->chance, bound);
}

static struct key open_key(struct sim *sim, struct bytes name)
{
    struct key key;
    key_open(&key, sim->engine->store.dbs, name, key_hash(&sim->engine->store, name));
    return key;
}

static void append_one(struct model *model)
{
    stream_id last = stream_of(&model->key)->last_id;
    stream_id later = stream_id_of(stream_id_ms(last) + 1 + draw(model, 1ULL << draw(model, 40)),
                                   draw(model, 3) ? 0 : UINT64_MAX - draw(model, 3));
    struct model_entry *entry = &model->entries[model->length++];
    *entry = (struct model_entry){draw(model, 4) ? last + 1 : later,
                                  .word_count = draw(model, 8) ? 4 : 2 + 2 * draw(model, 3)};
    for (size_t i = 0; i < entry->word_count; i += 2) {
        entry->words[i] = (struct bytes){model->noise + i, draw(model, 30) ? 3 : draw(model, 200)};
        size_t len = draw(model, draw(model, 300) ? 12 : LONGEST);
        entry->words[i + 1] = (struct bytes){model->noise + draw(model, LONGEST - len), len};
    }
    stream_append(&model->key, entry->id, (struct field_words){entry->words, entry->word_count});
}

static void remove_run(struct model *model, size_t index, size_t count)
{
    model->length -= count;
    memmove(model->entries + index, model->entries + index + count,
            (model->length - index) * sizeof *model->entries);
}

static void delete_some(struct model *model)
{
    size_t index = draw(model, model->length);
    for (size_t left = draw(model, 10) ? 1 : 150; left && index < model->length; left--) {
        stream_id twice[] = {model->entries[index].id, model->entries[index].id};
        assert_int_equal(stream_delete(&model->key, twice, 2), 1);
        remove_run(model, index, 1);
    }
}

static void trim_some(struct model *model)
{
    size_t excess = draw(model, draw(model, 10) ? 1 + model->length / 20 : model->length);
    bool by_id = draw(model, 2), roughly = draw(model, 2);
    struct stream_trim trim = {by_id ? model->entries[excess].id : 0,
                               by_id ? UINT64_MAX : model->length - excess, UINT64_MAX, roughly};
    size_t removed = stream_trim(&model->key, &trim);
    assert_in_range(excess - removed, 0, roughly ? 100 : 0);
    remove_run(model, 0, removed);
}

static void check_entry(const struct stream_cursor *cursor, const struct model_entry *entry)
{
    assert_true(cursor->block && cursor->id == entry->id);
    struct packed_fields fields = stream_block_fields(cursor->block, cursor->index);
    assert_int_equal(2 * fields.count, entry->word_count);
    for (size_t i = 0; i < entry->word_count; i++)
        assert_true(
            bytes_equal(packed_take(i % 2 ? &fields.values : &fields.names), entry->words[i]));
}

static void check_from(struct model *model, stream_id id, enum end end, size_t reach)
{
    struct stream_cursor cursor = stream_seek(stream_of(&model->key), id, end);
    for (size_t i = 0; i < model->length; i++) {
        const struct model_entry *entry = &model->entries[end == BACK ? i : model->length - 1 - i];
        if (end == BACK ? entry->id < id : entry->id > id)
            continue;
        if (!reach--)
            return;
        check_entry(&cursor, entry);
        stream_advance(&cursor, end);
    }
    assert_null(cursor.block);
}

static void take_step(struct model *model)
{
    size_t kind = model->length ? draw(model, 4) : 0;
    if (kind == 1)
        delete_some(model);
    else if (kind == 2)
        trim_some(model);
    for (size_t left = kind ? 0 : 1 + draw(model, 120); left && model->length < MODEL_MAX; left--)
        append_one(model);
    assert_int_equal(stream_of(&model->key)->length, model->length);
    stream_id near = model->entries[draw(model, model->length + !model->length)].id;
    check_from(model, near + draw(model, 3) - 1, draw(model, 2) ? FRONT : BACK, 4);
}

static void random_changes_match_an_array(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        struct model *model = mem_zalloc(sizeof *model);
        model->sim = sim_new(seed);
        for (size_t i = 0; i < LONGEST; i++)
            model->noise[i] = (char)draw(model, 256);
        model->key = open_key(model->sim, BYTES("stream"));
        for (size_t step = 0; step < 500; step++)
            take_step(model);
        check_from(model, STREAM_ID_MAX, FRONT, MODEL_MAX);
        expect_reply(model->sim, "COPY stream copy\nDEL stream", ":1 :1");
        model->key = open_key(model->sim, BYTES("copy"));
        check_from(model, 0, BACK, MODEL_MAX);
        sim_free(model->sim);
        mem_free(model);
    }
}

static void ids_rise_whatever_the_clock_does(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "XADD s * f v\nXADD s * f v", "\"1000-0\" \"1000-1\"");
    sim_set_clock(sim, 500);
    expect_reply(sim, "XADD s * f v", "\"1000-2\"");
    sim_set_clock(sim, 2000);
    expect_reply(sim, "XADD s * f v", "\"2000-0\"");
    sim_run(sim, "XADD s 3000-18446744073709551615 f v");
    expect_within(sim_run(sim, "XADD s 3000-* f v"), "equal or smaller");
    expect_reply(sim, "XADD s * f v", "\"3001-0\"");
    sim_run(sim, "XSETID s 18446744073709551615-18446744073709551614");
    expect_reply(sim, "XADD s * f v", "\"18446744073709551615-18446744073709551615\"");
    expect_within(sim_run(sim, "XADD s * f v"), "exhausted");
}

static void idle_times_decide_claims(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "XGROUP CREATE s g 0 MKSTREAM\nXADD s 1 f v\nXREADGROUP GROUP g a STREAMS s >");
    sim_advance_to(sim, 1040);
    sim_run(sim, "XADD s 2 f v\nXREADGROUP GROUP g a STREAMS s >");
    sim_advance_to(sim, 1100);
    expect_reply(sim, "XPENDING s g IDLE 61 - + 9", "[[\"1-0\" \"a\" :100 :1]]");
    expect_reply(sim, "XCLAIM s g b 101 1 2 JUSTID", "[]");
    expect_reply(sim, "XAUTOCLAIM s g c 100 0 JUSTID", "[\"0-0\" [\"1-0\"] []]");
    sim_advance_to(sim, 1105);
    sim_run(sim, "COPY s t");
    expect_reply(sim, "XPENDING t g - + 9", "[[\"1-0\" \"c\" :5 :1] [\"2-0\" \"a\" :65 :1]]");
    expect_reply(sim, "XINFO CONSUMERS t g",
                 "[[\"name\" \"a\" \"pending\" :1 \"idle\" :65 \"inactive\" :65] "
                 "[\"name\" \"b\" \"pending\" :0 \"idle\" :5 \"inactive\" :-1] "
                 "[\"name\" \"c\" \"pending\" :1 \"idle\" :5 \"inactive\" :5]]");
    expect_reply(sim, "XREADGROUP GROUP g d CLAIM 5 STREAMS t >",
                 "[[\"t\" [[\"2-0\" [\"f\" \"v\"] :65 :1] [\"1-0\" [\"f\" \"v\"] :5 :1]]]]");
}

static void counters_stay_in_range(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "XADD s 1 f v\nXSETID s 1 ENTRIESADDED 9223372036854775807\nXADD s 2 f v");
    sim_run(sim, "XGROUP CREATE s g 0\nXREADGROUP GROUP g a COUNT 1 STREAMS s >");
    expect_within(sim_run(sim, "XINFO GROUPS s"), ":9223372036854775806 \"lag\" :1]");
}

static void only_entries_spoil_a_watch(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "XADD s 1 f v\nWATCH s\nXGROUP CREATE s g 0\nXREADGROUP GROUP g a STREAMS s >");
    expect_reply(sim, "XACK s g 1\nMULTI\nEXEC", ":1 +OK []");
    expect_reply(sim, "WATCH s\nXDEL s 1\nMULTI\nEXEC\nEXISTS s", "+OK :1 +OK nil :1");
}

static void a_huge_stream_is_compact_and_is_freed_in_the_background(void **state)
{
    struct sim *sim = *state;
    enum { ENTRIES = 20000 };
    struct key key = open_key(sim, BYTES("s"));
    struct bytes words[] = {BYTES("field"), BYTES("sixteen bytes ..")};
    for (size_t i = 0; i < ENTRIES; i++)
        stream_append(&key, stream_next_id(&key), (struct field_words){words, 2});
    assert_in_range(stream_ops.memory(stream_of(&key)), 17 * ENTRIES, 26 * ENTRIES);

    sim_run(sim, "XGROUP CREATE s g 0\nXREADGROUP GROUP g a STREAMS s >\nCOPY s t");
    static const char *const requests[] = {"XGROUP DESTROY s g", "DEL s", "DEL t"};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        expect_reply(sim, requests[i], ":1");
        assert_int_not_equal(sim->engine->store.graveyard.count, 0);
        sim_advance_to(sim, sim_now(sim) + 1);
        assert_int_equal(sim->engine->store.graveyard.count, 0);
    }
}

static void long_trims_count_exactly_and_free_in_the_background(void **state)
{
    enum { ENTRIES = 30000 };
    struct sim *sim = *state;
    struct key key = open_key(sim, BYTES("s"));
    struct bytes words[] = {BYTES("f"), BYTES("v")};
    size_t buried = 0;
    for (size_t round = 0; round < 24; round++) {
        while (stream_of(&key)->length < ENTRIES)
            stream_append(&key, stream_of(&key)->last_id + 1, (struct field_words){words, 2});
        const struct stream *stream = stream_of(&key);
        for (size_t i = 0; i < 300; i++)
            stream_delete(&key, &(stream_id){stream->last_id - chance_below(&sim->chance, ENTRIES)},
                          1);
        stream_id middle = stream->last_id - chance_below(&sim->chance, ENTRIES);
        size_t length = stream->length, kept = round ? chance_below(&sim->chance, length) : 0;
        size_t limit = round % 3 == 2 ? chance_below(&sim->chance, length) : UINT64_MAX;
        size_t removed =
            stream_trim(&key, &(struct stream_trim){round % 2 ? middle : 0,
                                                    round % 2 ? UINT64_MAX : kept, limit});

        size_t left = 0;
        for (struct stream_cursor at = stream_seek(stream, 0, BACK); at.block; left++)
            stream_advance(&at, BACK);
        assert_true(left == stream->length && left + removed == length && removed <= limit);
        if (limit - removed >= 100)
            assert_true(round % 2 ? stream_end_id(stream, FRONT) - middle < 5 : left == kept);
        buried += sim->engine->store.graveyard.count;
        sim_advance_to(sim, sim_now(sim) + 1);
        key = open_key(sim, BYTES("s"));
    }
    assert_true(buried > 10);
}

/* One twin's graveyard is emptied after each request, and the other's hardly at all. */
static void a_deleted_consumer_is_gone_before_it_is_freed(void **state)
{
    (void)state;
    static const char *const requests[] = {
        "XGROUP DELCONSUMER s g a\nXPENDING s g",
        "XGROUP DELCONSUMER s g b\nXINFO GROUPS s",
        "XPENDING s g %zu + 5",
        "XACK s g %zu",
        "XCLAIM s g b 0 %zu FORCE JUSTID",
        "XCLAIM s g c 0 %zu JUSTID",
        "XAUTOCLAIM s g c 0 %zu COUNT 2 JUSTID",
        "XREADGROUP GROUP g c COUNT 2 CLAIM 0 STREAMS s >",
        "XINFO STREAM s FULL COUNT 3",
        "COPY s t REPLACE\nXPENDING t g",
        "XGROUP SETID s g %zu\nXREADGROUP GROUP g a COUNT 1500 STREAMS s >",
    };
    struct sim *twins[] = {sim_new(1), sim_new(1)};
    for (size_t i = 0; i < 2; i++) {
        for (size_t id = 1; id <= 2000; id++)
            sim_run(twins[i], "XADD s %zu f v", id);
        sim_run(twins[i], "XGROUP CREATE s g 0\nXREADGROUP GROUP g a STREAMS s >");
    }
    size_t met_abandoned = 0;
    for (size_t step = 0; step < 400; step++) {
        const char *request = requests[chance_below(&twins[0]->chance, COUNT_OF(requests))];
        size_t id = chance_below(&twins[0]->chance, 2000);
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
        assert_string_equal(sim_run(twins[0], request, id), sim_run(twins[1], request, id));
        sim_advance_to(twins[0], SIM_START_MS);
        if (step % 8 == 0)
            graveyard_step(&twins[1]->engine->store.graveyard);
        struct key key = open_key(twins[1], BYTES("s"));
        met_abandoned += group_find(stream_of(&key), BYTES("g"))->abandoned > 0;
    }
    assert_true(met_abandoned > 100);
    sim_free(twins[0]);
    sim_free(twins[1]);
}

static void trimming_what_is_acknowledged_stops_at_the_slowest_group(void **state)
{
    struct sim *sim = *state;
    for (int i = 1; i <= 350; i++)
        sim_run(sim, "XADD s %d f v", i);
    sim_run(sim, "XGROUP CREATE s fast $\nXGROUP CREATE s slow 0\n"
                 "XREADGROUP GROUP slow c COUNT 150 STREAMS s >\n"
                 "XREADGROUP GROUP slow c COUNT 70 NOACK STREAMS s >\nXACK s slow 7");
    expect_reply(sim, "XTRIM s MAXLEN 0 ACKED\nXTRIM s MAXLEN 0 ACKED\nXLEN s", ":71 :0 :279");
    struct key key = open_key(sim, BYTES("s"));
    assert_int_equal(groups_await(stream_of(&key), stream_id_of(150, 0)), AWAITED);
    assert_int_equal(groups_await(stream_of(&key), stream_id_of(221, 0)), AWAITED_FROM_HERE);
}

SUITE(stream, SIM_TEST(trimming_what_is_acknowledged_stops_at_the_slowest_group),
      SIM_TEST(long_trims_count_exactly_and_free_in_the_background),
      cmocka_unit_test(a_deleted_consumer_is_gone_before_it_is_freed),
      cmocka_unit_test(random_changes_match_an_array), SIM_TEST(ids_rise_whatever_the_clock_does),
      SIM_TEST(idle_times_decide_claims), SIM_TEST(counters_stay_in_range),
      SIM_TEST(only_entries_spoil_a_watch),
      SIM_TEST(a_huge_stream_is_compact_and_is_freed_in_the_background))
