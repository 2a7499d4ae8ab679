/* Saving and loading, on a simulated disk. */
#include "sim_disk.h"

#include "base/memory.h"
#include "engine/turn.h"

static struct buffer *new_file(const struct sim *sim)
{
    return sim_disk_put(disk_of(sim), "dump.rdb");
}

static void finish_saving(struct sim *sim)
{
    assert_true(disk_of(sim)->is_saving);
    sim_end_saving(sim);
    sim_advance_to(sim, sim_now(sim));
}

static int setup(void **state)
{
    *state = sim_boot(sim_disk_new(), 1, SIM_START_MS, false);
    sim_settle(*state);
    return 0;
}

static int teardown(void **state)
{
    struct sim_disk *disk = disk_of(*state);
    sim_teardown(state);
    sim_disk_free(disk);
    return 0;
}

/* Another server on the same disk, which has begun to load. */
static struct sim *successor_of(const struct sim *sim)
{
    return sim_boot(disk_of(sim), 2, sim_now(sim), false);
}

static struct sim *restarted(const struct sim *sim)
{
    struct sim *next = successor_of(sim);
    while (loading_has_work(next->engine))
        engine_turn(next->engine);
    return next;
}

static void expect_saved(const struct sim *sim, const char *request, const char *reply)
{
    struct sim *next = restarted(sim);
    assert_false(next->engine->shutting_down);
    expect_reply(next, request, reply);
    sim_free(next);
}

/* Odd members die at 2000 ms, and every fourth has a deadline beyond. */
static void fill(struct sim *sim, int count)
{
    for (int i = 0; i < count; i++) {
        sim_run(sim, "HSET h m%d %d\nSADD s m%d\nZADD z %d m%d\nRPUSH l %d\nXADD x %d-1 f v", i, i,
                i, i, i, i, i);
        int at = i % 2 ? 2000 : 9000 + i;
        if (i % 4)
            sim_run(sim,
                    "HPEXPIREAT h %d FIELDS 1 m%d\nSPEXPIREAT s %d MEMBERS 1 m%d\n"
                    "ZPEXPIREAT z %d MEMBERS 1 m%d",
                    at, i, at, i, at, i);
    }
    sim_run(sim, "XGROUP CREATE x g 0\nXREADGROUP GROUP g c COUNT 2 STREAMS x >\nPEXPIREAT l 8000");
    sim_run(sim, "SET dying v PXAT 2000\nHSETEX fading PXAT 2000 FIELDS 1 f v");
    sim_run(sim, "SELECT 15\nSET far v\nSELECT 0");
}

static void every_type_returns_without_its_dead(void **state)
{
    static const char *const questions =
        "DBSIZE\nHLEN h\nSCARD s\nZRANGE z 0 -1 WITHSCORES\nLRANGE l 0 -1\nPEXPIRETIME l\n"
        "HMGET h m0 m1 m2\nHPEXPIRETIME h FIELDS 3 m0 m1 m2\nSPEXPIRETIME s MEMBERS 3 m0 m1 m2\n"
        "ZPEXPIRETIME z MEMBERS 3 m0 m1 m2\nXRANGE x - +\nXPENDING x g\nSELECT 15\nGET far\nSELECT "
        "0";
    struct sim *sim = *state;
    for (int round = 0; round < 4; round++) {
        bool dead_when_saved = round % 2;
        sim_set_clock(sim, SIM_START_MS);
        sim_run(sim, "FLUSHALL");
        fill(sim, round < 2 ? 4 : 1200);
        sim_set_clock(sim, dead_when_saved ? 3000 : 1500);
        expect_reply(sim, "SAVE", "+OK");
        sim_advance_to(sim, 3000);
        const char *answers = sim_run(sim, "%s", questions);
        expect_within(answers, "[:-1 :-2 :9002] [:-1 :-2 :9002] [:-1 :-2 :9002]");
        expect_saved(sim, questions, answers);

        struct sim *next = restarted(sim);
        expect_within(sim_run(next, "INFO persistence"), "rdb_changes_since_last_save:0\r");
        sim_listen(next, "x");
        sim_advance_to(next, 8001);
        expect_events(next, "expired l");
        sim_free(next);
    }
}

static void expect_refusal(const struct sim *sim, const char *cause)
{
    struct sim *next = restarted(sim);
    assert_true(next->engine->shutting_down);
    expect_within(next->engine->loading.fault.data, "dump.rdb");
    expect_within(next->engine->loading.fault.data, "at offset");
    expect_within(next->engine->loading.fault.data, cause);
    assert_false(saving_save(next->engine, NULL));
    sim_free(next);
}

static void every_cut_and_flipped_byte_is_refused(void **state)
{
    struct sim *sim = *state;
    fill(sim, 3);
    expect_reply(sim, "SAVE", "+OK");
    struct buffer *file = sim_disk_find(disk_of(sim), "dump.rdb");
    for (size_t len = file->len, at = 0; at < len; at++) {
        file->len = at;
        expect_refusal(sim, "");
        file->len = len;
        unsigned char *byte = (unsigned char *)file->data + at, sound = *byte;
        *byte ^= 1U << chance_below(&sim->chance, 8);
        expect_refusal(sim, "");
        *byte = sound;
    }
    expect_saved(sim, "DBSIZE", ":7");
}

static void what_cannot_be_held_is_named(void **state)
{
    const struct {
        struct bytes file;
        const char *cause;
    } cases[] = {
        {BYTES("REDIS0011\365\1x"), "no functions, at offset 9"},
        {BYTES("REDIS0011\367"), "no modules"},
        {BYTES("REDIS0011\7\2k\n"), "no module values, at offset 9, in the key 'k\\x0a'"},
        {BYTES("REDIS0015\377"), "version REDIS0015"},
        {BYTES("VALKEY081\377"), "version VALKEY081"},
        {BYTES("REDIS0003\376\20\377"), "database 16, and the setting 'databases' is 16"},
        {BYTES("REDIS0003\0\1k\1a\0\1k\1b\377"), "repeated, at offset 14"},
        {BYTES("REDIS0003\377*1\r\n"), "more follows its end"},
    };
    struct sim *sim = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        buffer_append(new_file(sim), cases[i].file);
        expect_refusal(sim, cases[i].cause);
    }
}

static void deadlines_in_seconds_and_slot_sizes_are_read(void **state)
{
    struct sim *sim = *state;
    buffer_append(new_file(sim), BYTES("REDIS0004\364\1\1\1\375\7\0\0\0\0\1k\1v\377"));
    expect_saved(sim, "PEXPIRETIME k", ":7000");
}

static void a_partly_loaded_file_is_neither_served_nor_replaced(void **state)
{
    struct sim *sim = *state;
    for (int i = 0; i < 3000; i++)
        sim_run(sim, "SET key%d value", i);
    expect_reply(sim, "SAVE", "+OK");
    struct sim *next = successor_of(sim);
    next->us_a_reading = US_PER_MS;
    engine_turn(next->engine);
    next->us_a_reading = 0;
    assert_in_range(next->engine->store.dbs->keyspace.table.count, 1, 2999);
    expect_within(sim_run(next, "INFO persistence"), "loading:1\r\nloading_start_time");
    static const char *const refused[] = {"GET key1", "SET k v", "SAVE", "BGSAVE", "FLUSHALL"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        expect_within(sim_run(next, "%s", refused[i]), "-LOADING");
    sim_run(next, "SHUTDOWN SAVE");
    assert_true(next->engine->shutting_down);
    sim_free(next);
    expect_saved(sim, "DBSIZE", ":3000");
}

static void rules_wake_the_server_only_to_save(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "CONFIG SET save '100 1 10 3'", "+OK");
    sim_run(sim, "GET k\nDEL k");
    assert_int_equal(engine_wake_time(sim->engine), WAKE_NEVER);
    sim_run(sim, "SET k 1");
    assert_int_equal(engine_wake_time(sim->engine), 101 * US_PER_SECOND);
    sim_run(sim, "INCR k\nINCR k");
    sim_advance_to(sim, 10999);
    assert_false(disk_of(sim)->is_saving);
    sim_advance_to(sim, 11000);
    expect_reply(sim, "INCR k\nSAVE", ":4 -ERR Background save already in progress");
    assert_int_equal(engine_wake_time(sim->engine), WAKE_NEVER);
    finish_saving(sim);
    expect_reply(sim, "LASTSAVE", ":11");
    expect_saved(sim, "GET k", "\"3\"");
    sim_advance_to(sim, 111000);
    finish_saving(sim);
    expect_saved(sim, "GET k", "\"4\"");
    assert_int_equal(engine_wake_time(sim->engine), WAKE_NEVER);
}

static void every_kind_of_write_counts(void **state)
{
    struct sim *sim = *state;
    fill(sim, 8);
    char writes[] = "SET a 1;APPEND a 1;SETBIT b 1 1;EXPIRE a 9;PERSIST a;RENAME a c;COPY c d;"
                    "MOVE d 1;DEL c;HSET h f v;HDEL h f;HPERSIST h FIELDS 1 m1;SPOP s;SPOP s 2;"
                    "ZINCRBY z 1 m0;ZREMRANGEBYRANK z 0 1;ZPOPMIN z;SUNIONSTORE u s;SPOP u 99;"
                    "LPUSH n 1;LPOP n;LSET l 0 x;LTRIM l 1 -1;LREM l 0 3;XACK x g 0-1;XDEL x 1-1;"
                    "XTRIM x MAXLEN 3;XGROUP CREATE y g $ MKSTREAM;XGROUP SETID x g 0;"
                    "XREADGROUP GROUP g c NOACK STREAMS x >;XGROUP DESTROY x g;SWAPDB 0 1;FLUSHDB";
    char *rest;
    for (char *write = strtok_r(writes, ";", &rest); write; write = strtok_r(NULL, ";", &rest)) {
        sim_run(sim, "SAVE\n%s", write);
        assert_string_equal(saving_unsaved_changes(sim->engine) ? write : "no change", write);
    }
}

static void a_failed_save_stops_writes_until_one_succeeds(void **state)
{
    struct sim *sim = *state;
    struct client *queuer = sim_connect(sim);
    sim_run(sim, "SET k old\nSAVE\nSET k new\nCONFIG SET save '3600 1'");
    sim_run_as(sim, queuer, "MULTI\nSET k queued");
    disk_of(sim)->capacity = 20;
    expect_reply(sim, "SAVE", "-ERR Cannot save 'dump.rdb': No space left on device");
    expect_reply(sim, "SHUTDOWN", "-ERR Errors trying to SHUTDOWN. Check logs.");
    saving_request_stop(sim->engine);
    sim_advance_to(sim, sim_now(sim));
    assert_false(sim->engine->shutting_down);

    expect_reply(sim, "BGSAVE", "+Background saving started");
    finish_saving(sim);
    expect_within(sim_run(sim, "INFO persistence"), "rdb_last_bgsave_status:err");
    expect_within(sim_run(sim, "DEL k"), "-MISCONF");
    expect_within(sim_run(sim, "EVAL \"return redis.call('del', 'k')\" 0"), "-MISCONF");
    expect_within(sim_run_as(sim, queuer, "EXEC"), "because of: MISCONF");
    expect_reply(sim, "GET k", "\"new\"");
    expect_reply(sim, "CONFIG SET stop-writes-on-bgsave-error no\nSET j 1", "+OK +OK");
    sim_run(sim, "CONFIG SET stop-writes-on-bgsave-error yes");
    expect_saved(sim, "GET k", "\"old\"");

    size_t attempts = disk_of(sim)->saves_begun;
    disk_of(sim)->capacity = SIZE_MAX;
    sim_advance_to(sim, SIM_START_MS + 4999);
    assert_int_equal(disk_of(sim)->saves_begun, attempts);
    sim_advance_to(sim, SIM_START_MS + 5000);
    finish_saving(sim);
    expect_reply(sim, "DEL k", ":1");
    expect_saved(sim, "GET k", "\"new\"");
}

static void a_transaction_is_saved_whole(void **state)
{
    struct sim *sim = *state;
    expect_within(sim_run(sim, "MULTI\nINCR k\nBGSAVE\nINCR k\nEXEC"), "saving scheduled");
    sim_advance_to(sim, sim_now(sim));
    finish_saving(sim);
    expect_saved(sim, "GET k", "\"2\"");
}

static void flushall_empties_the_file_only_under_rules(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET k v\nSAVE\nFLUSHALL");
    expect_saved(sim, "DBSIZE", ":1");
    sim_run(sim, "SET k v\nCONFIG SET save '3600 1'\nBGSAVE\nFLUSHALL");
    assert_false(disk_of(sim)->is_saving);
    expect_saved(sim, "DBSIZE", ":0");
}

static void a_reload_keeps_the_data_and_spoils_watches(void **state)
{
    struct sim *sim = *state;
    sim->engine->settings.debug_access = DEBUG_FOR_ALL;
    fill(sim, 4);
    sim_listen(sim, "A");
    expect_reply(sim, "WATCH h\nDEBUG RELOAD\nDBSIZE\nMULTI\nEXEC", "+OK +OK :7 +OK nil");
    expect_events(sim, "");
    assert_int_equal(saving_unsaved_changes(sim->engine), 0);
}

#define DISK_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

SUITE(snapshot, DISK_TEST(every_type_returns_without_its_dead),
      DISK_TEST(every_cut_and_flipped_byte_is_refused), DISK_TEST(what_cannot_be_held_is_named),
      DISK_TEST(deadlines_in_seconds_and_slot_sizes_are_read),
      DISK_TEST(a_partly_loaded_file_is_neither_served_nor_replaced),
      DISK_TEST(rules_wake_the_server_only_to_save), DISK_TEST(every_kind_of_write_counts),
      DISK_TEST(a_failed_save_stops_writes_until_one_succeeds),
      DISK_TEST(a_transaction_is_saved_whole),
      DISK_TEST(flushall_empties_the_file_only_under_rules),
      DISK_TEST(a_reload_keeps_the_data_and_spoils_watches))
