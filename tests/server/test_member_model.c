/* Sets and sorted sets with member TTLs, against arrays. Their sizes cross the small form's limit,
 * and the clock jumps without expiry running, so that commands meet backlogs: in a pause too,
 * when nothing may be removed. */
#include "sim.h"

#include "base/memory.h"
#include "engine/clients/pause.h"

#include <inttypes.h>
#include <stdlib.h>

enum { NAMES = 700, KEYS_OF_A_TYPE = 2, SCORES = 12, ROUNDS = 60, SEEDS = 4 };

struct collection {
    char name[3];
    struct {
        uint64_t deadline; /* 0 if absent */
        int score;
    } members[NAMES];
};

struct model {
    struct sim *sim;
    struct collection sets[KEYS_OF_A_TYPE], zsets[KEYS_OF_A_TYPE];
    struct buffer request, reply;
};

/* Live members, in the order of a sorted set. */
struct order {
    int members[NAMES];
    int count;
};

static int draw(struct model *model, int bound)
{
    return (int)chance_below(&model->sim->chance, (uint64_t)bound);
}

static bool is_sorted(const struct collection *collection)
{
    return collection->name[0] == 'z';
}

static bool is_live(const struct model *model, const struct collection *collection, int member)
{
    return collection->members[member].deadline >= sim_now(model->sim);
}

static struct order order_of(const struct model *model, const struct collection *collection)
{
    struct order order = {.count = 0};
    for (int score = 0; score < (is_sorted(collection) ? SCORES : 1); score++)
        for (int member = 0; member < NAMES; member++)
            if (collection->members[member].score == score && is_live(model, collection, member))
                order.members[order.count++] = member;
    return order;
}

#define ask(model, ...) buffer_printf(&(model)->request, __VA_ARGS__)
#define expect(model, ...) buffer_printf(&(model)->reply, __VA_ARGS__)

static void check(struct model *model)
{
    const char *reply = sim_run(model->sim, "%s", model->request.data);
    if (strcmp(reply, model->reply.data) != 0)
        fail_msg("%s gave %s, not %s", model->request.data, reply, model->reply.data);
    buffer_clear(&model->request);
    buffer_clear(&model->reply);
}

static void expect_members(struct model *model, const struct order *order, int first, int count,
                           int step)
{
    expect(model, "[");
    for (int i = 0; i < count; i++)
        expect(model, "%s\"m%03d\"", i ? " " : "", order->members[first + i * step]);
    expect(model, "]");
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

static int count_below(const struct collection *zset, const struct order *order, int score)
{
    int count = 0;
    while (count < order->count && zset->members[order->members[count]].score < score)
        count++;
    return count;
}

/* ---- Reads ---- */

static void read_member(struct model *model, const struct collection *collection)
{
    int member = draw(model, NAMES);
    char letter = collection->name[0];
    bool lives = is_live(model, collection, member);
    uint64_t deadline = collection->members[member].deadline;
    ask(model, "%cCARD %s\n", letter, collection->name);
    ask(model, "%cPEXPIRETIME %s MEMBERS 1 m%03d", letter, collection->name, member);
    expect(model, ":%d [:%" PRId64 "]", order_of(model, collection).count,
           lives ? (int64_t)deadline : -2);
    check(model);

    const char *pick = sim_run(model->sim, "%cRANDMEMBER %s", letter, collection->name);
    if (order_of(model, collection).count)
        assert_true(is_live(model, collection, (int)strtol(pick + strlen("\"m"), NULL, 10)));
    else
        assert_string_equal(pick, "nil");
}

static void read_ranks(struct model *model, const struct collection *zset)
{
    struct order order = order_of(model, zset);
    int first = draw(model, order.count + 1), wanted = 1 + draw(model, 40);
    int count = least(wanted, order.count - first);
    bool reversed = draw(model, 2);
    ask(model, "ZRANGE %s %d %d %s", zset->name, first, first + wanted - 1, reversed ? "REV" : "");
    expect_members(model, &order, reversed ? order.count - 1 - first : first, count,
                   reversed ? -1 : 1);
    if (count) {
        ask(model, "\nZRANK %s m%03d", zset->name, order.members[first]);
        ask(model, "\nZREVRANK %s m%03d", zset->name, order.members[first]);
        expect(model, " :%d :%d", first, order.count - 1 - first);
    }
    check(model);
}

static void read_scores(struct model *model, const struct collection *zset)
{
    struct order order = order_of(model, zset);
    int min = draw(model, SCORES), max = min + draw(model, 4);
    int low = count_below(zset, &order, min), high = count_below(zset, &order, max);
    int offset = least(draw(model, 20), high - low), count = least(9, high - low - offset);
    ask(model, "ZCOUNT %s %d (%d\n", zset->name, min, max);
    ask(model, "ZRANGEBYSCORE %s %d (%d LIMIT %d 9\n", zset->name, min, max, offset);
    ask(model, "ZREVRANGEBYSCORE %s (%d %d LIMIT %d 9", zset->name, max, min, offset);
    expect(model, ":%d ", high - low);
    expect_members(model, &order, low + offset, count, 1);
    expect(model, " ");
    expect_members(model, &order, high - 1 - offset, count, -1);
    check(model);
}

static void read_algebra(struct model *model, const struct collection *a,
                         const struct collection *b)
{
    struct order only_a = {.count = 0}, all_a = order_of(model, a), either = {.count = 0};
    for (int i = 0; i < all_a.count; i++)
        if (!is_live(model, b, all_a.members[i]))
            only_a.members[only_a.count++] = all_a.members[i];
    for (int member = 0; member < NAMES; member++)
        if (is_live(model, a, member) || is_live(model, b, member))
            either.members[either.count++] = member;
    ask(model, "ZINTERCARD 2 %s %s\nZDIFF 2 %s %s\n", a->name, b->name, a->name, b->name);
    ask(model, "ZUNION 2 %s %s WEIGHTS 0 0", a->name, b->name);
    expect(model, ":%d ", all_a.count - only_a.count);
    expect_members(model, &only_a, 0, only_a.count, 1);
    expect(model, " ");
    expect_members(model, &either, 0, either.count, 1);
    check(model);
}

static struct collection *any_of(struct model *model, struct collection *collections)
{
    return &collections[draw(model, KEYS_OF_A_TYPE)];
}

static struct collection *any(struct model *model)
{
    return any_of(model, draw(model, 2) ? model->sets : model->zsets);
}

static void read_something(struct model *model)
{
    int kind = draw(model, 7);
    if (kind < 2)
        read_member(model, any(model));
    else if (kind < 4)
        read_ranks(model, any_of(model, model->zsets));
    else if (kind < 6)
        read_scores(model, any_of(model, model->zsets));
    else
        read_algebra(model, any(model), any(model));
}

/* ---- Writes ---- */

static uint64_t some_deadline(struct model *model)
{
    return sim_now(model->sim) + 1 + (uint64_t)draw(model, 60);
}

/* With a plain add, which keeps a live member's deadline, or with one that sets it. */
static void add(struct model *model, struct collection *collection)
{
    int count = 1 + draw(model, draw(model, 3) ? 20 : NAMES / 2),
        first = draw(model, NAMES - count), added = 0;
    uint64_t deadline = draw(model, 3) ? some_deadline(model) : NO_DEADLINE;
    ask(model, "%cADD%s %s", collection->name[0], deadline == NO_DEADLINE ? "" : "EX",
        collection->name);
    if (deadline != NO_DEADLINE)
        ask(model, " PXAT %" PRIu64 " MEMBERS %d", deadline, count);
    for (int member = first; member < first + count; member++) {
        bool is_new = !is_live(model, collection, member);
        added += is_new;
        if (is_new || deadline != NO_DEADLINE)
            collection->members[member].deadline = deadline;
        if (is_sorted(collection))
            ask(model, " %d", collection->members[member].score = draw(model, SCORES));
        ask(model, " m%03d", member);
    }
    expect(model, ":%d", deadline == NO_DEADLINE ? added : 1);
    check(model);
}

static void retime(struct model *model, struct collection *collection)
{
    enum { COUNT = 20 };
    uint64_t deadline = draw(model, 3) ? some_deadline(model) : NO_DEADLINE;
    if (deadline == NO_DEADLINE)
        ask(model, "%cPERSIST %s", collection->name[0], collection->name);
    else
        ask(model, "%cPEXPIREAT %s %" PRIu64, collection->name[0], collection->name, deadline);
    ask(model, " MEMBERS %d", COUNT);
    for (int i = 0; i < COUNT; i++) {
        int member = draw(model, NAMES), code = -2;
        if (is_live(model, collection, member)) {
            code = deadline == NO_DEADLINE && collection->members[member].deadline == deadline ? -1
                                                                                               : 1;
            collection->members[member].deadline = deadline;
        }
        ask(model, " m%03d", member);
        expect(model, "%s:%d", i ? " " : "[", code);
    }
    expect(model, "]");
    check(model);
}

static void remove_ranks(struct model *model, struct collection *zset)
{
    struct order order = order_of(model, zset);
    int first = draw(model, order.count + 1), wanted = 1 + draw(model, 100);
    int count = least(wanted, order.count - first);
    ask(model, "ZREMRANGEBYRANK %s %d %d", zset->name, first, first + wanted - 1);
    expect(model, ":%d", count);
    for (int i = 0; i < count; i++)
        zset->members[order.members[first + i]].deadline = 0;
    if (first) {
        ask(model, "\nZPOPMIN %s", zset->name);
        expect(model, " [\"m%03d\" \"%d\"]", order.members[0],
               zset->members[order.members[0]].score);
        zset->members[order.members[0]].deadline = 0;
    }
    check(model);
}

static void pop_and_move(struct model *model, struct collection *from, struct collection *to)
{
    int count = least(order_of(model, from).count, draw(model, 30));
    const char *reply = sim_run(model->sim, "SPOP %s %d", from->name, count);
    for (; (reply = strchr(reply + 1, 'm')); count--) {
        int member = (int)strtol(reply + 1, NULL, 10);
        assert_true(is_live(model, from, member));
        from->members[member].deadline = 0;
    }
    assert_int_equal(count, 0);

    for (int member = draw(model, NAMES); member < NAMES; member += 50) {
        ask(model, "SMOVE %s %s m%03d", from->name, to->name, member);
        expect(model, ":%d", is_live(model, from, member));
        check(model);
        if (is_live(model, from, member) && from != to) {
            to->members[member] = from->members[member];
            from->members[member].deadline = 0;
        }
    }
}

/* The destination is among the sources, and the result has no deadlines. */
static void intersect_into(struct model *model, struct collection *to,
                           const struct collection *other)
{
    if (is_sorted(to))
        ask(model, "ZINTERSTORE %s 2 %s %s WEIGHTS 1 0", to->name, to->name, other->name);
    else
        ask(model, "SINTERSTORE %s %s %s", to->name, other->name, to->name);
    for (int member = 0; member < NAMES; member++)
        to->members[member].deadline =
            is_live(model, to, member) && is_live(model, other, member) ? NO_DEADLINE : 0;
    expect(model, ":%d", order_of(model, to).count);
    check(model);
}

static void copy_across(struct model *model, struct collection *pair)
{
    bool exists = order_of(model, &pair[0]).count;
    ask(model, "COPY %s %s REPLACE", pair[0].name, pair[1].name);
    expect(model, ":%d", exists);
    check(model);
    if (exists)
        memcpy(pair[1].members, pair[0].members, sizeof pair->members);
}

static void write_something(struct model *model)
{
    struct collection *pair = draw(model, 2) ? model->sets : model->zsets;
    int kind = draw(model, 24);
    if (kind < 14)
        add(model, any(model));
    else if (kind < 17)
        retime(model, any(model));
    else if (kind < 19)
        remove_ranks(model, any_of(model, model->zsets));
    else if (kind < 21)
        pop_and_move(model, any_of(model, model->sets), any_of(model, model->sets));
    else if (kind < 23)
        intersect_into(model, any_of(model, pair), any_of(model, pair));
    else
        copy_across(model, pair);
}

static void play_round(struct model *model, bool pauses)
{
    struct sim *sim = model->sim;
    for (int i = 0; i < 12; i++)
        write_something(model);
    if (pauses) {
        pause_start(sim->engine, PAUSE_WRITES, NO_DEADLINE);
        expect_reply(sim, "PING", "+PONG");
    }
    uint64_t expired = sim->engine->store.stats.expired_members;
    for (int i = 0; i < 20; i++) {
        if (i % 10 == 0)
            sim_set_clock(sim, sim_now(sim) + (uint64_t)draw(model, 25));
        read_something(model);
    }
    if (pauses) {
        assert_int_equal(sim->engine->store.stats.expired_members, expired);
        pause_end(sim->engine);
        expect_reply(sim, "PING", "+PONG");
    }
    if (!draw(model, 4))
        sim_advance_to(sim, sim_now(sim) + (uint64_t)draw(model, 20));
}

static void play(bool pauses)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct model *model = mem_alloc(sizeof *model);
        *model = (struct model){sim_new(seed), {{"s0"}, {"s1"}}, {{"z0"}, {"z1"}}};
        for (int round = 0; round < ROUNDS; round++)
            play_round(model, pauses);
        assert_true(model->sim->engine->store.stats.expired_members > 1000);
        sim_free(model->sim);
        buffer_free(&model->request);
        buffer_free(&model->reply);
        mem_free(model);
    }
}

static void no_command_sees_a_dead_member(void **state)
{
    (void)state;
    play(false);
}

static void reads_are_exact_while_the_dead_must_stay(void **state)
{
    (void)state;
    play(true);
}

SUITE(member_model, cmocka_unit_test(no_command_sees_a_dead_member),
      cmocka_unit_test(reads_are_exact_while_the_dead_must_stay))
