/* What the journal says of each kind of write. */
#include "sim.h"

#include "base/memory.h"

static struct writer stream;
static uint32_t selected;
static bool needed_ebuckets;

static void listen(struct engine *engine, const struct unit *unit)
{
    (void)engine;
    unit_append(unit, true, &selected, &stream);
    needed_ebuckets |= unit->needs_ebuckets;
}

static int setup(void **state)
{
    sim_setup(state);
    selected = 0;
    needed_ebuckets = false;
    journal_listen(((struct sim *)*state)->engine, JOURNAL_REPLICAS, listen);
    return 0;
}

static int teardown(void **state)
{
    buffer_free(&stream.buffer);
    return sim_teardown(state);
}

/* Takes what has been journalled, without the quotes. */
static const char *journalled(struct sim *sim)
{
    sim_show(sim, buffer_bytes(&stream.buffer));
    stream.buffer.len = 0;
    char *to = sim->text.data;
    for (const char *from = to; *from; from++)
        if (*from != '"')
            *to++ = *from;
    *to = '\0';
    return sim->text.data;
}

#define expect_journal(sim, request, commands)                                                     \
    (sim_run(sim, "%s", request), assert_string_equal(journalled(sim), commands))

static void expect_all(struct sim *sim, const char *const pairs[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        expect_journal(sim, pairs[i][0], pairs[i][1]);
}

#define EXPECT_ALL(sim, ...)                                                                       \
    static const char *const pairs[][2] = {__VA_ARGS__};                                           \
    expect_all(sim, pairs, COUNT_OF(pairs))

static void times_become_absolute(void **state)
{
    EXPECT_ALL(*state, {"SET a 1 EX 2 NX GET", "[SET a 1 PXAT 3000]"}, {"SET a 2 NX", ""},
               {"INCR a", "[INCR a]"}, {"INCRBYFLOAT a 0.5", "[SET a 2.5 PXAT 3000]"},
               {"GETEX a PX 5", "[PEXPIREAT a 1005]"}, {"GETEX a PERSIST", "[PERSIST a]"},
               {"GETEX a", ""}, {"EXPIRE a 0", "[DEL a]"}, {"SET a 1 PXAT 5", ""}, {"DEL a", ""},
               {"MSETEX 2 a 1 b 2 PX 1", "[MULTI] [SET a 1 PXAT 1001] [SET b 2 PXAT 1001] [EXEC]"},
               {"HSETEX h PX 9 FIELDS 2 f 1 g 2", "[HSETEX h PXAT 1009 FIELDS 2 f 1 g 2]"},
               {"HINCRBYFLOAT h f 1", "[HSETEX h PXAT 1009 FIELDS 1 f 2]"},
               {"HEXPIRE h 1 FIELDS 2 f none", "[HPEXPIREAT h 2000 FIELDS 1 f]"},
               {"HGETEX h PERSIST FIELDS 1 f", "[HPERSIST h FIELDS 1 f]"},
               {"HSETEX h KEEPTTL FIELDS 2 f 3 g 4",
                "[MULTI] [HSET h f 3] [HSETEX h PXAT 1009 FIELDS 1 g 4] [EXEC]"},
               {"HEXPIRE h 0 FIELDS 2 f g", "[HDEL h f g]"});
    assert_false(needed_ebuckets);
}

static void chance_and_waiting_are_settled(void **state)
{
    EXPECT_ALL(
        *state, {"SADD s a", "[SADD s a]"}, {"SPOP s", "[DEL s]"},
        {"RPUSH l 1 2 3 4", "[RPUSH l 1 2 3 4]"}, {"BLPOP none l 0", "[LPOP l]"},
        {"BRPOPLPUSH l m 0", "[LMOVE l m RIGHT LEFT]"}, {"LMPOP 1 l RIGHT COUNT 9", "[RPOP l 2]"},
        {"ZADD z 1 a", "[ZADD z 1 a]"}, {"BZPOPMAX z 0", "[ZPOPMAX z 1]"},
        {"XADD x MAXLEN ~ 5 * f v", "[XADD x 1000-0 f v]"},
        {"XADD x MAXLEN 1 * f v", "[XADD x MAXLEN 1 1000-1 f v]"},
        {"XGROUP CREATE x g 0", "[XGROUP CREATE x g 0]"},
        {"XREADGROUP GROUP g c STREAMS x >",
         "[MULTI] [XGROUP CREATECONSUMER x g c] [XCLAIM x g c 0 1000-1 TIME 1000 RETRYCOUNT "
         "1 FORCE JUSTID] [XGROUP SETID x g 1000-1 ENTRIESREAD 2] [EXEC]"},
        {"XREADGROUP GROUP g c STREAMS x >", ""}, {"XTRIM x MAXLEN ~ 0", "[XTRIM x MAXLEN 0]"},
        {"XAUTOCLAIM x g c 0 0", "[XACK x g 1000-1]"},
        {"EVAL \"redis.call('select', 1) redis.call('set', 'a', 1) redis.call('incr', 'a')\" 0",
         "[SELECT 1] [MULTI] [SET a 1] [incr a] [EXEC]"},
        {"PUBLISH c m", "[SELECT 0] [PUBLISH c m]"});
}

static void expiry_is_a_deletion_before_the_write_that_meets_it(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET a 1 PX 5\r\nSET b 1 PX 5\r\nHSET h f 1 g 2\r\nHPEXPIRE h 5 FIELDS 1 f");
    journalled(sim);
    sim_set_clock(sim, 1006);
    expect_journal(sim, "INCR a", "[MULTI] [DEL a] [INCR a] [EXEC]");
    expect_journal(sim, "EXPIRE h 0", "[MULTI] [HDEL h f] [DEL h] [EXEC]");
    sim_advance_to(sim, 1006);
    assert_string_equal(journalled(sim), "[DEL b]");
}

static void member_deadlines_that_redis_lacks_are_marked(void **state)
{
    struct sim *sim = *state;
    expect_journal(sim, "ZADDEX z PX 5 MEMBERS 1 1.5 a", "[ZADDEX z PXAT 1005 MEMBERS 1 1.5 a]");
    assert_true(needed_ebuckets);
    sim_advance_to(sim, 1006);
    assert_string_equal(journalled(sim), "[ZREM z a]");
}

static void a_group_that_is_ahead_of_its_stream_keeps_its_count(void **state)
{
    struct sim *sim = *state;
    sim_run(
        sim,
        "XADD x 1 f v\nXADD x 2 f v\nXSETID x 2 ENTRIESADDED 9\nXGROUP CREATE x g 1 ENTRIESREAD 8\n"
        "XGROUP CREATECONSUMER x g c\nXSETID x 2 ENTRIESADDED 2");
    journalled(sim);
    expect_journal(sim, "XREADGROUP GROUP g c NOACK STREAMS x >",
                   "[MULTI] [XSETID x 2-0 ENTRIESADDED 9] [XGROUP SETID x g 2-0 ENTRIESREAD 9] "
                   "[XSETID x 2-0 ENTRIESADDED 2] [EXEC]");
}

static void a_script_cannot_write_without_end(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "CONFIG SET lua-memory-limit 1mb");
    expect_within(sim_run(sim, "EVAL \"while 1 do redis.call('set', 'k', ('x'):rep(999)) end\" 0"),
                  "past lua-memory-limit");
    assert_in_range(stream.buffer.len, 1 << 20, (1 << 20) + 2000);
}

static void a_replay_ignores_deadlines(void **state)
{
    struct sim *sim = *state;
    struct client *replayer = sim_connect(sim);
    replayer->is_replaying = true;
    expect_reply_as(sim, replayer, "SET a 1 PXAT 5\r\nINCR a\r\nPERSIST a", "+OK :2 :1");
    expect_reply(sim, "GET a", "\"2\"");
    sim_run_as(sim, replayer, "LPUSH a 1");
    assert_true(bytes_start_with(buffer_bytes(&replayer->replay_fault), BYTES("WRONGTYPE")));
}

#define JOURNAL_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

static void an_eviction_is_a_deletion_outside_the_request_that_caused_it(void **state)
{
    struct sim *sim = *state;
    expect_journal(sim, "SET a v\nSET b v PXAT 9000", "[SET a v] [SET b v PXAT 9000]");
    sim_run(sim, "CONFIG SET maxmemory 1 maxmemory-policy volatile-lru");
    expect_journal(sim, "PEXPIREAT a 8000", "[DEL b] [PEXPIREAT a 8000]");
    expect_journal(sim, "CONFIG SET maxmemory-policy noeviction", "[DEL a]");
}

SUITE(journal,
      cmocka_unit_test_setup_teardown(an_eviction_is_a_deletion_outside_the_request_that_caused_it,
                                      setup, teardown),
      JOURNAL_TEST(times_become_absolute), JOURNAL_TEST(chance_and_waiting_are_settled),
      JOURNAL_TEST(expiry_is_a_deletion_before_the_write_that_meets_it),
      JOURNAL_TEST(member_deadlines_that_redis_lacks_are_marked),
      JOURNAL_TEST(a_group_that_is_ahead_of_its_stream_keeps_its_count),
      JOURNAL_TEST(a_script_cannot_write_without_end), JOURNAL_TEST(a_replay_ignores_deadlines))
