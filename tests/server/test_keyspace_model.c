/* Random writes, clock steps and reads against a plain model. Expiry runs late or not at all, and
 * at times may not remove anything, yet no reply may show something dead. */
#include "sim.h"

#include "base/memory.h"
#include "base/number.h"
#include "engine/turn.h"

#include <inttypes.h>
#include <stdio.h>

enum { DBS = 2, KEY_COUNT = 6, FIELDS = 700, SEEDS = 6, STEPS = 2500 };

/* A deadline of 0 means absent. */
struct model_key {
    uint64_t deadline;
    bool is_hash;
    uint64_t fields[FIELDS];
};

struct model {
    struct sim *sim;
    int db;
    struct model_key keys[DBS][KEY_COUNT];
};

struct field_counts {
    size_t all, timed;
};

static struct field_counts count_fields(const struct model_key *key)
{
    struct field_counts counts = {0};
    for (size_t i = 0; i < FIELDS; i++) {
        counts.all += key->fields[i] != 0;
        counts.timed += key->fields[i] && key->fields[i] != NO_DEADLINE;
    }
    return counts;
}

static void forget_the_dead(struct model *model)
{
    uint64_t now = sim_now(model->sim);
    for (size_t i = 0; i < (size_t)DBS * KEY_COUNT; i++) {
        struct model_key *key = &model->keys[i / KEY_COUNT][i % KEY_COUNT];
        for (size_t field = 0; field < FIELDS; field++)
            if (key->fields[field] < now)
                key->fields[field] = 0;
        if (key->deadline < now || (key->is_hash && !count_fields(key).all))
            *key = (struct model_key){0};
    }
}

static int draw(struct model *model, int bound)
{
    return (int)chance_below(&model->sim->chance, (uint64_t)bound);
}

static uint64_t draw_deadline(struct model *model)
{
    return sim_now(model->sim) + 1 + (uint64_t)draw(model, draw(model, 4) ? 20 : 400);
}

__attribute__((format(printf, 2, 3))) static void expect_text(const char *got, const char *format,
                                                              ...)
{
    char wanted[128];
    va_list args;
    va_start(args, format);
    vsnprintf(wanted, sizeof wanted, format, args);
    va_end(args);
    assert_string_equal(got, wanted);
}

static void put_fields(struct model *model, int k, struct model_key *key)
{
    int count = 1 + draw(model, draw(model, 4) ? 3 : FIELDS), first = draw(model, 8);
    uint64_t deadline = draw(model, 5) ? draw_deadline(model) : NO_DEADLINE;
    int value_len = draw(model, 30) ? 1 + draw(model, 20) : 300;
    struct buffer request = {0};
    buffer_printf(&request, "HSETEX k%d", k);
    if (deadline != NO_DEADLINE)
        buffer_printf(&request, " PXAT %" PRIu64, deadline);
    buffer_printf(&request, " FIELDS %d", count);
    for (int i = 0; i < count; i++) {
        buffer_printf(&request, " f%d %0*d", (first + i) % FIELDS, i ? 1 : value_len, 0);
        key->fields[(first + i) % FIELDS] = deadline;
    }
    expect_reply(model->sim, request.data, ":1");
    buffer_free(&request);
    key->is_hash = true;
    key->deadline = key->deadline ? key->deadline : NO_DEADLINE;
}

static void change_field(struct model *model, int k, struct model_key *key)
{
    struct sim *sim = model->sim;
    int f = draw(model, 10);
    uint64_t *field = &key->fields[f], deadline = draw_deadline(model);
    switch (draw(model, 3)) {
    case 0:
        expect_text(sim_run(sim, "HPEXPIREAT k%d %" PRIu64 " FIELDS 1 f%d", k, deadline, f),
                    "[:%d]", *field ? 1 : -2);
        *field = *field ? deadline : 0;
        break;
    case 1:
        expect_text(sim_run(sim, "HPERSIST k%d FIELDS 1 f%d", k, f), "[:%d]",
                    !*field                 ? -2
                    : *field == NO_DEADLINE ? -1
                                            : 1);
        *field = *field ? NO_DEADLINE : 0;
        break;
    default:
        expect_text(sim_run(sim, "HDEL k%d f%d", k, f), ":%d", *field != 0);
        *field = 0;
    }
}

static void relocate(struct model *model, int k, struct model_key *key)
{
    struct sim *sim = model->sim;
    int other = (k + 1 + draw(model, KEY_COUNT - 1)) % KEY_COUNT, far_db = !model->db;
    struct model_key *target = NULL;
    int way = draw(model, 3);
    if (way == 0) {
        expect_text(sim_run(sim, "COPY k%d k%d DB %d REPLACE", k, other, far_db), ":%d",
                    key->deadline != 0);
        target = &model->keys[far_db][other];
    } else if (way == 1) {
        expect_text(sim_run(sim, "RENAME k%d k%d", k, other), "%s",
                    key->deadline ? "+OK" : "-ERR no such key");
        target = &model->keys[model->db][other];
    } else {
        target = model->keys[far_db][k].deadline ? NULL : &model->keys[far_db][k];
        expect_text(sim_run(sim, "MOVE k%d %d", k, far_db), ":%d", key->deadline && target);
    }
    if (!key->deadline || !target)
        return;
    *target = *key;
    if (way)
        *key = (struct model_key){0};
}

static void write_something(struct model *model)
{
    struct sim *sim = model->sim;
    int k = draw(model, KEY_COUNT), choice = draw(model, 20);
    struct model_key *key = &model->keys[model->db][k];
    uint64_t deadline = draw_deadline(model);
    if (choice < 13 && (key->is_hash || !key->deadline)) {
        (choice < 8 ? put_fields : change_field)(model, k, key);
    } else if (choice < 14) {
        expect_text(sim_run(sim, "SET k%d v PXAT %" PRIu64, k, deadline), "+OK");
        *key = (struct model_key){.deadline = deadline};
    } else if (choice < 16) {
        expect_text(sim_run(sim, "PEXPIREAT k%d %" PRIu64, k, deadline), ":%d", key->deadline != 0);
        key->deadline = key->deadline ? deadline : 0;
    } else if (choice < 19) {
        relocate(model, k, key);
    } else {
        expect_text(sim_run(sim, "SELECT %d", model->db = !model->db), "+OK");
    }
}

static size_t count_quoted(const char *reply)
{
    size_t quotes = 0;
    for (; *reply; reply++)
        quotes += *reply == '"';
    return quotes / 2;
}

static void check_counts(struct model *model)
{
    size_t keys = 0, timed = 0, timed_hashes = 0;
    for (const struct model_key *key = model->keys[model->db];
         key < model->keys[model->db] + KEY_COUNT; key++) {
        keys += key->deadline != 0;
        timed += key->deadline && key->deadline != NO_DEADLINE;
        timed_hashes += count_fields(key).timed != 0;
    }
    expect_text(sim_run(model->sim, "DBSIZE"), ":%zu", keys);
    assert_int_equal(count_quoted(sim_run(model->sim, "KEYS *")), keys);
    const char *pick = sim_run(model->sim, "RANDOMKEY");
    assert_true(keys ? model->keys[model->db][pick[2] - '0'].deadline : !strcmp(pick, "nil"));

    const char *line = strstr(sim_run(model->sim, "INFO keyspace"), model->db ? "db1:" : "db0:");
    assert_int_equal(line != NULL, keys != 0);
    if (!line)
        return;
    char start[64], end[64];
    snprintf(start, sizeof start, "keys=%zu,expires=%zu,", keys, timed);
    snprintf(end, sizeof end, "subexpiry=%zu\r", timed_hashes);
    assert_memory_equal(line + strlen("db0:"), start, strlen(start));
    assert_memory_equal(strstr(line, "subexpiry"), end, strlen(end));
}

static int64_t shown_deadline(uint64_t deadline)
{
    return !deadline ? -2 : deadline == NO_DEADLINE ? -1 : (int64_t)deadline;
}

static void check_a_key(struct model *model)
{
    struct sim *sim = model->sim;
    int k = draw(model, KEY_COUNT), f = draw(model, draw(model, 2) ? 10 : FIELDS);
    const struct model_key *key = &model->keys[model->db][k];
    size_t count = count_fields(key).all;
    switch (key->deadline && !key->is_hash ? 0 : draw(model, 5)) {
    case 0:
        expect_text(sim_run(sim, "PEXPIRETIME k%d", k), ":%" PRId64, shown_deadline(key->deadline));
        break;
    case 1:
        expect_text(sim_run(sim, "HLEN k%d", k), ":%zu", count);
        break;
    case 2:
        expect_text(sim_run(sim, "HPEXPIRETIME k%d FIELDS 1 f%d", k, f), "[:%" PRId64 "]",
                    shown_deadline(key->fields[f]));
        break;
    case 3:
        assert_int_equal(count_quoted(sim_run(sim, "HKEYS k%d", k)), count);
        break;
    default: {
        const char *pick = sim_run(sim, "HRANDFIELD k%d", k);
        int64_t picked = 0;
        assert_int_equal(count_quoted(pick), count != 0);
        if (count)
            assert_true(bytes_to_i64((struct bytes){pick + 2, strlen(pick) - 3}, &picked) &&
                        key->fields[picked]);
    }
    }
}

static void step(struct model *model)
{
    struct sim *sim = model->sim;
    int choice = draw(model, 100);
    if (choice < 15)
        sim_set_clock(sim, sim_now(sim) + (uint64_t)draw(model, 12));
    else if (choice < 17)
        sim_advance_to(sim, sim_now(sim) + 1);
    else if (choice < 19 && !sim->engine->pause.scope)
        pause_start(sim->engine, PAUSE_WRITES, sim_now(sim) + 5);
    else if (choice < 30)
        check_counts(model);
    else if (choice < 60 || sim->engine->pause.scope)
        check_a_key(model);
    else
        write_something(model);
    if (sim->engine->pause.scope && !draw(model, 12))
        pause_end(sim->engine);
    forget_the_dead(model);
}

static void replies_match_the_model(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct model *model = mem_zalloc(sizeof *model);
        struct sim *sim = model->sim = sim_new(seed);
        for (int i = 0; i < STEPS; i++)
            step(model);

        /* The timer alone must leave nothing dead in place. */
        sim_advance_to(sim, sim_now(sim) + 1000);
        forget_the_dead(model);
        for (size_t db = 0; db < DBS; db++) {
            size_t live = 0;
            for (size_t k = 0; k < KEY_COUNT; k++)
                live += model->keys[db][k].deadline != 0;
            assert_int_equal(sim->engine->store.dbs[db].keyspace.table.count, live);
        }
        assert_int_equal(engine_wake_time(sim->engine), WAKE_NEVER);
        sim_free(sim);
        mem_free(model);
    }
}

SUITE(keyspace_model, cmocka_unit_test(replies_match_the_model))
