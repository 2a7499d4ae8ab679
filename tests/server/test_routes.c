/* Routes: every expiry gives one entry, here and wherever the journal is replayed. */
#include "sim.h"

#include "base/memory.h"
#include "engine/turn.h"
#include "snapshot/file.h"
#include "snapshot/payload.h"
#include "store/expiry.h"
#include "store/observer.h"
#include "store/routes.h"
#include "store/stream.h"

#include <stdio.h>
#include <stdlib.h>

static struct writer journalled;
static uint32_t selected;
static bool needed_ebuckets;

static void listen(struct engine *engine, const struct unit *unit)
{
    (void)engine;
    unit_append(unit, true, &selected, &journalled);
    needed_ebuckets |= unit->needs_ebuckets;
}

/* The entries of a stream in the client's database, as in "key=a type=string, key=b ...". */
static const char *entries_of(struct sim *sim, const char *stream)
{
    struct key key;
    struct bytes name = bytes_of(stream);
    key_open(&key, sim->client->db, name, key_hash(&sim->engine->store, name));
    sim->text.len = 0;
    buffer_printf(&sim->text, "%s", "");
    for (struct stream_cursor at = stream_seek(stream_of(&key), 0, BACK); at.block;
         stream_advance(&at, BACK)) {
        struct packed_fields fields = stream_block_fields(at.block, at.index);
        for (size_t i = 0; i < fields.count; i++) {
            struct bytes field = packed_take(&fields.names), value = packed_take(&fields.values);
            const char *gap = sim->text.len ? ", " : "";
            buffer_printf(&sim->text, "%s%.*s=%.*s", i ? " " : gap, (int)field.len, field.data,
                          (int)value.len, value.data);
        }
    }
    return sim->text.data;
}

#define expect_entries(sim, text) assert_string_equal(entries_of(sim, "s"), text)

static int setup(void **state)
{
    sim_setup(state);
    struct sim *sim = *state;
    selected = 0;
    needed_ebuckets = false;
    journal_listen(sim->engine, JOURNAL_REPLICAS, listen);
    expect_reply(sim, "EXPIRY ROUTE j* s", "+OK");
    return 0;
}

static void expect_same(struct sim *sim, struct sim *twin, const char *request)
{
    assert_string_equal(sim_run(twin, "%s", request), sim_run(sim, "%s", request));
}

/* Whatever a test did, its journal must give the same routes and the same stream. */
static int teardown(void **state)
{
    struct sim *sim = *state, *twin = sim_new(7);
    struct client *replayer = sim_connect(twin);
    replayer->is_replaying = true;
    sim_advance_to(sim, sim_now(sim));
    sim_set_clock(twin, sim_now(sim));
    buffer_append(&replayer->input, buffer_bytes(&journalled.buffer));
    sim_run_as(twin, replayer, "PING");
    assert_int_equal(replayer->replay_fault.len, 0);
    sim_run(sim, "SELECT 0");
    expect_same(sim, twin, "EXPIRY ROUTES\r\nXRANGE s - +\r\nPEXPIRETIME s\r\nDBSIZE");
    assert_int_equal(twin->engine->stats.routed_entries, 0);
    sim_free(twin);
    buffer_free(&journalled.buffer);
    return sim_teardown(state);
}

static void routes_are_listed_replaced_and_removed(void **state)
{
    struct sim *sim = *state;
    assert_true(needed_ebuckets);
    expect_reply(sim, "EXPIRY ROUTE k* t MAXLEN 5\r\nEXPIRY ROUTE j* u", "+OK +OK");
    expect_reply(sim, "EXPIRY ROUTES", "[[\"j*\" \"u\" nil] [\"k*\" \"t\" :5]]");
    expect_reply(sim, "SELECT 1\r\nEXPIRY ROUTES\r\nSET j 1 PXAT 1\r\nDBSIZE\r\nSELECT 0",
                 "+OK [] +OK :0 +OK");
    expect_reply(sim, "EXPIRY UNROUTE j*\r\nEXPIRY UNROUTE j*\r\nEXPIRY UNROUTE k*", ":1 :0 :1");
    assert_null(sim->engine->store.observers);
}

static void bad_routes_are_refused(void **state)
{
    struct sim *sim = *state;
    expect_within(sim_run(sim, "EXPIRY ROUTE a b MAXLEN 0"), "at least 1");
    expect_within(sim_run(sim, "EXPIRY ROUTE a b MAXLEN"), "syntax");
    expect_within(sim_run(sim, "EXPIRY ROUTE %01025d b", 0), "at most 1024 bytes");
    expect_within(sim_run(sim, "SET b 1\r\nEXPIRY ROUTE a b"), "WRONGTYPE");
    for (int i = 1; i < ROUTES_MAX; i++)
        assert_string_equal(sim_run(sim, "EXPIRY ROUTE %d s", i), "+OK");
    expect_within(sim_run(sim, "EXPIRY ROUTE more s"), "at most 1024 routes");
    expect_reply(sim, "EXPIRY ROUTE 1 other", "+OK");
}

static void the_timer_delivers_keys_and_members_in_order(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET j1 v PX 4\r\nSET other v PX 1\r\nHSETEX jh PX 3 FIELDS 1 f x\r\n"
                 "SADDEX js PX 2 MEMBERS 1 m\r\nZADDEX jz PX 1 MEMBERS 1 1.5 m");
    sim_advance_to(sim, 1001);
    expect_entries(sim, "");
    sim_advance_to(sim, 1005);
    expect_entries(sim, "key=jz type=zset deadline=1001 member=m value=1.5, "
                        "key=js type=set deadline=1002 member=m, "
                        "key=jh type=hash deadline=1003 member=f value=x, "
                        "key=j1 type=string deadline=1004 value=v");
}

static void a_whole_collection_gives_its_contents(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "HSET jh key a size b\r\nSADD js m\r\nZADD jz 2 b 1 a\r\nRPUSH jl x x\r\n"
                 "XADD jx 5-1 f v\r\nPEXPIRE jh 1\r\nPEXPIRE js 2\r\nPEXPIRE jz 3\r\n"
                 "PEXPIRE jl 4\r\nPEXPIRE jx 5");
    sim_advance_to(sim, 1006);
    expect_entries(sim, "key=jh type=hash deadline=1001 size=2 item:key=a item:size=b truncated=0, "
                        "key=js type=set deadline=1002 size=1 item:m= truncated=0, "
                        "key=jz type=zset deadline=1003 size=2 item:a=1 item:b=2 truncated=0, "
                        "key=jl type=list deadline=1004 size=2 item:0=x item:1=x truncated=0, "
                        "key=jx type=stream deadline=1005 size=1 item:5-1:f=v truncated=0");
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == *part && strncmp(text, part, strlen(part)) == 0;
    return count;
}

static void contents_stop_at_the_limits(void **state)
{
    struct sim *sim = *state;
    static const char *const adders[] = {"HSET j", "SADD j", "ZADD j 1", "RPUSH j", "XADD j *"};
    static const int sizes[] = {256, 257, 2000};
    for (size_t i = 0; i < COUNT_OF(adders) * COUNT_OF(sizes); i++) {
        size_t adder = i / COUNT_OF(sizes);
        int size = sizes[i % COUNT_OF(sizes)];
        for (int n = 0; n < size; n++)
            sim_run(sim, "%s m%d %s", adders[adder], n, adder % 4 ? "" : "v");
        sim_run(sim, "DEL s\r\nEXPIRE j 0");
        char expected[32];
        snprintf(expected, sizeof expected, " size=%d ", size);
        const char *entry = entries_of(sim, "s");
        expect_within(entry, expected);
        expect_within(entry, size > 256 ? "truncated=1" : "truncated=0");
        assert_int_equal(occurrences(entry, " item:"), 256);
    }
    sim_run(sim, "RPUSH j %040000d\r\n", 1);
    sim_run(sim, "RPUSH j %040000d\r\nDEL s\r\nEXPIRE j 0", 2);
    assert_int_equal(occurrences(entries_of(sim, "s"), " item:"), 1);
}

static void a_deadline_that_has_come_counts_as_expiry(void **state)
{
    struct sim *sim = *state;
    static const char *const cases[][2] = {
        {"SET j v\r\nEXPIRE j 0", "key=j type=string deadline=1000 value=v"},
        {"SET j v\r\nPEXPIRE j -7", "key=j type=string deadline=993 value=v"},
        {"SET j v\r\nEXPIREAT j -1", "key=j type=string deadline=0 value=v"},
        {"SET j v PXAT 5", "key=j type=string deadline=5 value=v"},
        {"SADD j old\r\nSET j new PXAT 5", "key=j type=string deadline=5 value=new"},
        {"SET j v\r\nGETEX j EXAT 1", "key=j type=string deadline=1000 value=v"},
        {"INCREX j PXAT 5", "key=j type=string deadline=5 value=1"},
        {"MSETEX 2 j a jj b PXAT 5",
         "key=j type=string deadline=5 value=a, key=jj type=string deadline=5 value=b"},
        {"HSET j f v\r\nHEXPIRE j 0 FIELDS 2 f f",
         "key=j type=hash deadline=1000 member=f value=v"},
        {"HSET j f v\r\nHGETEX j PXAT 5 FIELDS 1 f", "key=j type=hash deadline=5 member=f value=v"},
        {"HSETEX j PXAT 5 FIELDS 1 f v", "key=j type=hash deadline=5 member=f value=v"},
        {"SADD j m\r\nSPEXPIREAT j 5 MEMBERS 1 m", "key=j type=set deadline=5 member=m"},
        {"SADDEX j PXAT 5 MEMBERS 1 m", "key=j type=set deadline=5 member=m"},
        {"ZADD j 2 m\r\nZEXPIRE j 0 MEMBERS 1 m", "key=j type=zset deadline=1000 member=m value=2"},
        {"ZADDEX j PXAT 5 MEMBERS 1 2 m", "key=j type=zset deadline=5 member=m value=2"},
        {"EXPIRE j 0", ""},
        {"SET j v XX PXAT 5", ""},
        {"SET j v PX 5\r\nDEL j", ""},
        {"HSETEX j PX 5 FIELDS 1 f v\r\nHDEL j f", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sim_run(sim, "DEL s\r\n%s", cases[i][0]);
        expect_entries(sim, cases[i][1]);
        expect_reply(sim, "EXISTS j", ":0");
    }
    sim_listen(sim, "A");
    sim_run(sim, "SET j v\r\nEXPIRE j 0");
    expect_events(sim, "set j, del j, xadd s");
}

static void no_way_to_remove_a_live_job_counts_as_expiry(void **state)
{
    struct sim *sim = *state;
    static const char *const jobs[][10] = {
        {"SET j v PX 5", "UNLINK j", "GETDEL j", "DELEX j", "RENAME j k", "MOVE j 1",
         "SUNIONSTORE j none", "BITOP OR j none"},
        {"HSETEX j PX 5 FIELDS 1 f v", "HDEL j f", "HGETDEL j FIELDS 1 f"},
        {"SADDEX j PX 5 MEMBERS 1 m", "SREM j m", "SPOP j", "SPOP j 2", "SMOVE j set m"},
        {"ZADDEX j PX 5 MEMBERS 1 1 m", "ZREM j m", "ZPOPMIN j", "ZMPOP 1 j MAX",
         "ZREMRANGEBYRANK j 0 -1", "ZREMRANGEBYSCORE j 0 1", "ZREMRANGEBYLEX j - +"},
    };
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        for (const char *const *removal = jobs[i] + 1; *removal; removal++) {
            sim_run(sim, "%s\r\n%s", jobs[i][0], *removal);
            expect_reply(sim, "EXISTS j s", ":0");
        }
    }
    sim_run(sim, "HSET j f v");
    sim_listen(sim, "A");
    sim_run(sim, "HGETDEL j FIELDS 1 f");
    expect_events(sim, "hdel j, del j");
}

static void a_step_routes_only_a_few_members(void **state)
{
    struct sim *sim = *state;
    for (int i = 0; i < 1000; i++)
        sim_run(sim, "HSETEX j PX 5 FIELDS 1 %d v", i);
    sim_set_clock(sim, 1006);
    engine_tick(sim->engine);
    assert_true(expiry_step(&sim->engine->store));
    assert_in_range(sim->engine->store.stats.expired_members_active, 1, 32);
    sim_advance_to(sim, 1006);
    expect_reply(sim, "XLEN s", ":1000");
}

static void restoring_what_is_dead_delivers_it(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "HSET h a 1\r\nHSETEX h PX 5 FIELDS 1 b 2\r\nSELECT 3\r\nEXPIRY ROUTE j s");
    struct key key;
    struct sink sink = {0};
    key_open(&key, sim->engine->store.dbs, BYTES("h"), key_hash(&sim->engine->store, BYTES("h")));
    payload_write(&sink, &key);
    sim_set_clock(sim, 1010);
    struct writer request = {sim->client->input};
    struct bytes words[] = {BYTES("RESTORE"), BYTES("j"), BYTES("1008"), buffer_bytes(&sink.bytes),
                            BYTES("ABSTTL")};
    write_words(&request, words, COUNT_OF(words));
    sim->client->input = request.buffer;
    buffer_free(&sink.bytes);
    expect_reply(sim, "EXISTS j", "+OK :0");
    expect_entries(sim, "key=j type=hash deadline=1005 member=b value=2, "
                        "key=j type=hash deadline=1008 size=1 item:a=1 truncated=0");
}

static void whatever_meets_a_dead_key_delivers_it(void **state)
{
    struct sim *sim = *state;
    static const char *const requests[] = {"GET j",
                                           "SET j new",
                                           "DEL j",
                                           "RENAME j k",
                                           "RENAME live j",
                                           "COPY live j",
                                           "WATCH j",
                                           "SUNIONSTORE j no",
                                           "EVAL_RO \"return redis.call('get', 'j')\" 0",
                                           "EXPIRY UNROUTE j*"};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        sim_set_clock(sim, 1000);
        sim_run(sim, "DEL s\r\nSET live 1\r\nSET j v PX 5");
        sim_set_clock(sim, 1006);
        sim_run(sim, "%s", requests[i]);
        expect_entries(sim, "key=j type=string deadline=1005 value=v");
    }
}

static void members_that_died_before_their_key_go_first(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "HSETEX j PX 2 FIELDS 1 b 2\r\nHSETEX j PX 1 FIELDS 1 a 1\r\n"
                 "HSETEX j PX 4 FIELDS 1 c 3\r\nPEXPIRE j 3");
    sim_set_clock(sim, 1010);
    expect_reply(sim, "HLEN j", ":0");
    expect_entries(sim, "key=j type=hash deadline=1001 member=a value=1, "
                        "key=j type=hash deadline=1002 member=b value=2, "
                        "key=j type=hash deadline=1003 size=1 item:c=3 truncated=0");
}

static void overlapping_routes_give_one_entry_a_stream(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "EXPIRY ROUTE *1 s MAXLEN 1\r\nEXPIRY ROUTE * t MAXLEN 2");
    sim_run(sim, "MSETEX 3 j1 a j11 b j21 c PXAT 5");
    expect_reply(sim, "XLEN s\r\nXLEN t", ":3 :2");
    sim_run(sim, "SET k1 d PXAT 5");
    expect_entries(sim, "key=k1 type=string deadline=5 value=d");
}

static void nothing_done_to_the_stream_loses_a_later_entry(void **state)
{
    struct sim *sim = *state;
    static const char *const requests[] = {
        "DEL s",       "SET s mine",     "XADD s 18446744073709551615-18446744073709551615 f v",
        "PEXPIRE s 9", "RENAME s moved", "SET s second PX 1000"};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        sim_run(sim, "XTRIM s MAXLEN 0\r\n%s\r\nSET j v PXAT 5", requests[i]);
        expect_entries(sim, "key=j type=string deadline=5 value=v");
        expect_reply(sim, "PTTL s", ":-1");
    }
    expect_reply(sim, "GET s:displaced:1000\r\nXLEN s:displaced:1001\r\nPTTL s:displaced:1002",
                 "\"mine\" :1 :1000");
    expect_within(sim_run(sim, "INFO expiry"), "expiry_route_displacements:3");
    sim_run(sim, "FLUSHALL\r\nSET j again PXAT 5");
    expect_entries(sim, "key=j type=string deadline=5 value=again");
}

static void a_route_may_match_its_own_stream(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "EXPIRY ROUTE * s\r\nXADD s 1-1 f v\r\nPEXPIRE s 5");
    sim_set_clock(sim, 1006);
    sim_run(sim, "SET j v PXAT 5");
    sim_advance_to(sim, 5000);
    expect_entries(sim, "key=j type=string deadline=5 value=v, "
                        "key=s type=stream deadline=1005 size=1 item:1-1:f=v truncated=0");
}

static void a_command_may_hold_the_stream_as_the_key_goes(void **state)
{
    struct sim *sim = *state;
    struct client *other = sim_connect(sim);
    sim_run(sim, "SET j1 a PX 5\r\nSET j2 b PX 5\r\nSET j3 c PX 5");
    sim_set_clock(sim, 1006);
    expect_within(sim_run_as(sim, other, "XREAD BLOCK 0 STREAMS s j1 0 0"), "\"key\" \"j1\"");
    sim_run(sim, "DEL j2 s");
    expect_entries(sim, "key=j2 type=string deadline=1005 value=b");
    sim_run_as(sim, other, "HELLO 3\r\nCLIENT TRACKING ON");
    expect_reply_as(sim, other, "EXISTS s j3",
                    ":1 >[\"invalidate\" [\"j3\"]] >[\"invalidate\" [\"s\"]]");
}

static void a_blocked_worker_is_woken_by_the_timer(void **state)
{
    struct sim *sim = *state;
    struct client *worker = sim_connect(sim);
    sim_run(sim, "XGROUP CREATE s g 0 MKSTREAM\r\nSET j v PX 5");
    expect_reply_as(sim, worker, "XREADGROUP GROUP g w BLOCK 0 STREAMS s >", "");
    sim_advance_to(sim, 1006);
    expect_output(sim, worker,
                  "[[\"s\" [[\"1006-0\" [\"key\" \"j\" \"type\" \"string\" \"deadline\" \"1005\" "
                  "\"value\" \"v\"]]]]]");
}

static void the_removal_and_its_entry_are_one_transaction(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET j v PX 5");
    size_t start = journalled.buffer.len;
    sim_advance_to(sim, 1006);
    assert_string_equal(sim_show(sim, bytes_from(buffer_bytes(&journalled.buffer), start)),
                        "[\"MULTI\"] [\"DEL\" \"j\"] [\"XADD\" \"s\" \"1006-0\" \"key\" \"j\" "
                        "\"type\" \"string\" \"deadline\" \"1005\" \"value\" \"v\"] [\"EXEC\"]");
}

static void routes_move_with_their_data(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET k v PX 5\r\nRENAME k j\r\nSET j2 v PX 5\r\nRENAME j2 k\r\nSWAPDB 0 1");
    sim_advance_to(sim, 1006);
    expect_reply(sim, "EXPIRY ROUTES\r\nSELECT 1", "[] +OK");
    expect_entries(sim, "key=j type=string deadline=1005 value=v");
}

static int collect(void *file, struct bytes piece)
{
    buffer_append(file, piece);
    return 0;
}

static void a_snapshot_keeps_routes_and_what_is_yet_to_be_delivered(void **state)
{
    struct sim *sim = *state, *next = sim_new(3);
    sim_run(sim, "SET j2 b PX 2\r\nSET j3 c PX 50\r\nSADDEX j1 PX 1 MEMBERS 1 m\r\nSELECT 2\r\n"
                 "EXPIRY ROUTE * t MAXLEN 9");
    sim_set_clock(sim, 1010);
    struct buffer file = {0}, error = {0};
    assert_int_equal(file_write(&sim->engine->store, collect, &file), 0);

    sim_set_clock(next, 2000);
    sim_run(next, "EXPIRY ROUTE stale s");
    struct file_reader reader = {buffer_bytes(&file)};
    assert_int_equal(file_read_step(&reader, &next->engine->store, &error), FILE_LOADED);
    next->engine->store.loaded_at = 2000;
    expect_reply(next, "GET j3\r\nSET j3 new\r\nEXPIRY ROUTES", "nil +OK [[\"j*\" \"s\" nil]]");
    expect_entries(next, "key=j1 type=set deadline=1001 member=m, "
                         "key=j2 type=string deadline=1002 value=b, "
                         "key=j3 type=string deadline=1050 value=c");
    expect_within(sim_run(next, "INFO expiry"), "expiry_lag_max_us:0");
    expect_reply(next, "SELECT 2\r\nEXPIRY ROUTES", "+OK [[\"*\" \"t\" :9]]");
    buffer_free(&file);
    sim_free(next);
}

static void eviction_spares_streams_and_what_is_bound_for_them(void **state)
{
    struct sim *sim = *state;
    static const char *const policies[] = {"allkeys-lru", "allkeys-random", "volatile-ttl"};
    sim_run(sim, "SET j v PXAT 5\r\nHSETEX jh PX 5 FIELDS 1 f v");
    for (int i = 0; i < 2000; i++)
        sim_run(sim, "SET j%d v PX 5", i);
    for (size_t i = 0; i < COUNT_OF(policies); i++) {
        sim_run(sim, "CONFIG SET maxmemory 0 maxmemory-policy %s", policies[i]);
        for (int n = 0; n < 1000; n++)
            sim_run(sim, "SET cache%d v PX 9", n);
        uint64_t evicted = sim->engine->store.stats.evicted_keys;
        sim_run(sim, "CONFIG SET maxmemory 1");
        sim_advance_to(sim, 1000);
        assert_true(sim->engine->store.stats.evicted_keys > evicted + 900);
        expect_within(sim_run(sim, "SET more v"), "-OOM");
    }
    sim_advance_to(sim, 1020);
    expect_reply(sim, "XLEN s", ":2002");
}

struct counter {
    struct expiry_observer observer;
    size_t heard;
};

static void count_notice(struct expiry_observer *observer, const struct expiration *expiration)
{
    assert_true(bytes_equal(expiration->value, BYTES("v")));
    ((struct counter *)observer)->heard++;
}

static void another_observer_shares_the_hook(void **state)
{
    struct sim *sim = *state;
    struct counter counter = {{count_notice}};
    observer_add(&sim->engine->store, &counter.observer);
    sim_run(sim, "SET j v PXAT 5\r\nEXPIRY UNROUTE j*\r\nHSETEX k PX 1 FIELDS 1 f v");
    sim_advance_to(sim, 1002);
    observer_remove(&sim->engine->store, &counter.observer);
    assert_int_equal(counter.heard, 2);
    expect_reply(sim, "XLEN s", ":1");
}

/* Every job has a number of its own as its value, and nothing takes one back. */
static void every_job_arrives_exactly_once(void **state)
{
    enum { JOBS = 6000 };
    struct sim *sim = *state;
    for (int job = 0; job < JOBS; job++) {
        uint64_t deadline = sim_now(sim) - 2 + chance_below(&sim->chance, job % 2 ? 8 : 400);
        int hash = (int)chance_below(&sim->chance, 3);
        if (job % 5 == 0)
            sim_run(sim, "SET j:%d <%d> PXAT %zu", job, job, (size_t)deadline);
        else
            sim_run(sim, "HSETEX j%d PXAT %zu FIELDS 1 f%0*d <%d>", hash, (size_t)deadline,
                    hash ? 1 : 200, job, job);
        uint64_t draw = chance_below(&sim->chance, 1000);
        if (draw < 20)
            sim_advance_to(sim, sim_now(sim) + 1);
        else if (draw < 40)
            sim_set_clock(sim, sim_now(sim) + (draw == 20 ? 300 : 2));
        else if (draw < 200)
            sim_run(sim, "MULTI\r\nGET j:%d\r\nHLEN j%d\r\nEXEC", job / 10 * 5, hash);
    }
    sim_advance_to(sim, sim_now(sim) + 1000);
    expect_reply(sim, "DBSIZE\r\nXLEN s", ":1 :6000");
    bool seen[JOBS] = {0};
    for (const char *at = entries_of(sim, "s"); *at; at++) {
        if (*at != '<')
            continue;
        long job = strtol(at + 1, NULL, 10);
        assert_false(seen[job]);
        seen[job] = true;
    }
    assert_null(memchr(seen, false, sizeof seen));
}

#define ROUTE_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

SUITE(routes, ROUTE_TEST(routes_are_listed_replaced_and_removed),
      ROUTE_TEST(bad_routes_are_refused), ROUTE_TEST(the_timer_delivers_keys_and_members_in_order),
      ROUTE_TEST(a_whole_collection_gives_its_contents), ROUTE_TEST(contents_stop_at_the_limits),
      ROUTE_TEST(a_deadline_that_has_come_counts_as_expiry),
      ROUTE_TEST(no_way_to_remove_a_live_job_counts_as_expiry),
      ROUTE_TEST(a_step_routes_only_a_few_members), ROUTE_TEST(restoring_what_is_dead_delivers_it),
      ROUTE_TEST(whatever_meets_a_dead_key_delivers_it),
      ROUTE_TEST(members_that_died_before_their_key_go_first),
      ROUTE_TEST(overlapping_routes_give_one_entry_a_stream),
      ROUTE_TEST(nothing_done_to_the_stream_loses_a_later_entry),
      ROUTE_TEST(a_route_may_match_its_own_stream),
      ROUTE_TEST(a_command_may_hold_the_stream_as_the_key_goes),
      ROUTE_TEST(a_blocked_worker_is_woken_by_the_timer),
      ROUTE_TEST(the_removal_and_its_entry_are_one_transaction),
      ROUTE_TEST(routes_move_with_their_data),
      ROUTE_TEST(a_snapshot_keeps_routes_and_what_is_yet_to_be_delivered),
      ROUTE_TEST(eviction_spares_streams_and_what_is_bound_for_them),
      ROUTE_TEST(another_observer_shares_the_hook), ROUTE_TEST(every_job_arrives_exactly_once))
