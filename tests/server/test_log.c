/* The append-only log, on a simulated disk. */
#include "sim_disk.h"

#include "base/memory.h"
#include "engine/turn.h"

#include <stdlib.h>

#define FIRST_FILE "ebuckets.1.aof"

struct rig {
    struct sim_disk *disk;
    struct sim *sim; /* NULL while no server runs */
    struct chance chance;
    uint64_t now_ms;
};

static void stop(struct rig *rig)
{
    if (rig->sim)
        sim_kill(rig->sim);
    rig->sim = NULL;
}

static struct sim *boot(struct rig *rig, bool appendonly)
{
    stop(rig);
    rig->sim = sim_boot(rig->disk, chance_next(&rig->chance), rig->now_ms, appendonly);
    sim_settle(rig->sim);
    return rig->sim;
}

static struct sim *restart(struct rig *rig)
{
    struct sim *sim = boot(rig, true);
    assert_string_equal(buffer_bytes(&sim->engine->loading.fault).data, "");
    return sim;
}

static struct sim *cut_power(struct rig *rig)
{
    stop(rig);
    sim_disk_cut_power(rig->disk, &rig->chance);
    return restart(rig);
}

static const char *refusal(struct rig *rig)
{
    assert_true(boot(rig, true)->engine->shutting_down);
    return rig->sim->engine->loading.fault.data;
}

static int setup(void **state)
{
    struct rig *rig = *state = mem_alloc(sizeof *rig);
    *rig = (struct rig){sim_disk_new(), .chance.state = 1, .now_ms = SIM_START_MS};
    restart(rig);
    return 0;
}

static int teardown(void **state)
{
    struct rig *rig = *state;
    stop(rig);
    sim_disk_free(rig->disk);
    mem_free(rig);
    return 0;
}

/* Replies as a host would send them: after a whole turn. */
static const char *ask(struct rig *rig, const char *request)
{
    sim_send(rig->sim->client, "%s", request);
    engine_turn(rig->sim->engine);
    return sim_read(rig->sim, rig->sim->client);
}

#define expect(rig, request, reply) assert_string_equal(ask(rig, request), reply)

static void pass_time(struct rig *rig, uint64_t ms)
{
    sim_set_clock(rig->sim, rig->now_ms += ms);
    sim_settle(rig->sim);
}

static void a_key_rescued_in_time_outlives_its_first_deadline(void **state)
{
    struct rig *rig = *state;
    ask(rig, "SET kept 1 PX 50\nSET gone 1 PX 50\nHSETEX h PX 50 FIELDS 2 f 1 g 1\nBGREWRITEAOF");
    pass_time(rig, 0);
    ask(rig, "INCR kept\nPERSIST kept\nHPERSIST h FIELDS 1 f");
    rig->now_ms += 100;
    restart(rig);
    expect(rig, "MGET kept gone\nHGETALL h", "[\"2\" nil] [\"f\" \"1\"]");
    /* It has been seen to expire, so a clock that steps back must not revive it. */
    rig->now_ms = SIM_START_MS;
    restart(rig);
    expect(rig, "DBSIZE\nHLEN h", ":2 :1");
}

static void a_snapshot_that_is_newer_by_an_expiry_wins(void **state)
{
    struct rig *rig = *state;
    ask(rig, "SET gone 1 PX 50\nCONFIG SET appendonly no");
    pass_time(rig, 100);
    expect(rig, "SAVE", "+OK");
    rig->now_ms = SIM_START_MS;
    restart(rig);
    expect(rig, "DBSIZE", ":0");
}

static void a_flush_saves_no_half_of_a_transaction(void **state)
{
    struct rig *rig = *state;
    ask(rig, "CONFIG SET appendonly no save '900 1'\nSET k old\nSAVE");
    ask(rig, "MULTI\nFLUSHALL\nSET k new\nEXEC");
    restart(rig);
    expect(rig, "EXISTS k", ":1");
}

static void a_waiting_worker_is_refused_while_the_log_fails(void **state)
{
    struct rig *rig = *state;
    ask(rig, "EXPIRY ROUTE job due\nXGROUP CREATE due g 0 MKSTREAM\nSET job 1 PX 5000");
    expect(rig, "XREADGROUP GROUP g me BLOCK 0 STREAMS due >", "");
    rig->disk->fails_syncs = true;
    pass_time(rig, 2000);
    pass_time(rig, 4000);
    expect_within(sim_read(rig->sim, rig->sim->client), "MISCONF Writes are refused");
    expect(rig, "XLEN due\nXPENDING due g - + 1", ":1 []");
}

static void every_cut_of_the_tail_gives_a_whole_state(void **state)
{
    struct rig *rig = *state;
    for (int i = 0; i < 3; i++)
        ask(rig, "MULTI\nINCR a\nINCR b\nEXEC");
    struct buffer whole = {0};
    buffer_append(&whole, buffer_bytes(sim_disk_find(rig->disk, FIRST_FILE)));
    char last = '0';
    for (size_t cut = 0; cut <= 2 * whole.len + 1; cut++) {
        stop(rig);
        struct buffer *file = sim_disk_put(rig->disk, FIRST_FILE);
        buffer_append(file, (struct bytes){whole.data, cut / 2});
        memset(buffer_extend(file, cut % 2 * whole.len), 0, cut % 2 * whole.len);
        restart(rig);
        ask(rig, "INCR a\nINCR b");
        restart(rig);
        const char *counts = ask(rig, "DECR a\nDECR b");
        assert_int_equal(counts[1], counts[4]);
        assert_in_range(counts[1], last, '3');
        last = counts[1];
    }
    assert_int_equal(last, '3');
    buffer_free(&whole);
}

static void every_flipped_bit_is_refused(void **state)
{
    struct rig *rig = *state;
    ask(rig, "SET a 1\nBGREWRITEAOF");
    pass_time(rig, 0);
    ask(rig, "SET b 2");
    static const char *const names[] = {"ebuckets.2.base.rdb", "ebuckets.2.aof"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct buffer *file = sim_disk_find(rig->disk, names[i]);
        for (size_t at = 0; at < file->len; at++) {
            unsigned char *byte = (unsigned char *)file->data + at, sound = *byte;
            *byte ^= 1U << chance_below(&rig->chance, 8);
            expect_within(refusal(rig), i ? names[i] : "ebuckets.2.");
            expect_within(rig->sim->engine->loading.fault.data, "offset");
            *byte = sound;
        }
    }
    restart(rig);
    expect(rig, "MGET a b", "[\"1\" \"2\"]");
}

static void repair_keeps_the_original(void **state)
{
    struct rig *rig = *state;
    ask(rig, "SET a 1");
    struct buffer *file = sim_disk_find(rig->disk, FIRST_FILE), report = {0};
    size_t sound = file->len;
    ask(rig, "SET b 2");
    ask(rig, "SET c 3");
    size_t size = file->len;
    file->data[sound + 30] ^= 1;
    expect_within(refusal(rig), "--repair-log");
    assert_true(log_repair(rig->sim->engine, &report));
    assert_int_equal(sim_disk_find(rig->disk, FIRST_FILE ".damaged")->len, size);
    restart(rig);
    expect(rig, "KEYS *", "[\"a\"]");
    buffer_free(&report);
}

static void a_missing_file_is_not_taken_for_a_crash(void **state)
{
    struct rig *rig = *state;
    ask(rig, "SET a 1\nBGREWRITEAOF");
    pass_time(rig, 0);
    rig->disk->disk.remove(&rig->disk->disk, "ebuckets.2.base.rdb");
    expect_within(refusal(rig), "missing");
}

static void a_full_disk_refuses_writes_before_they_are_made(void **state)
{
    struct rig *rig = *state;
    rig->disk->capacity = 40000;
    int stored = 0;
    while (*ask(rig, "INCR n") == ':')
        stored++;
    assert_in_range(stored, 100, 1000);
    expect_within(ask(rig, "EVAL \"return redis.call('incr', 'n')\" 0"), "-MISCONF");
    expect_within(ask(rig, "INFO persistence"), "aof_last_write_status:err");
    assert_int_equal(strtol(ask(rig, "GET n") + 1, NULL, 10), stored);
    rig->disk->capacity = SIZE_MAX;
    pass_time(rig, 100);
    assert_int_equal(strtol(ask(rig, "INCR n") + 1, NULL, 10), stored + 1);
    restart(rig);
    assert_int_equal(strtol(ask(rig, "GET n") + 1, NULL, 10), stored + 1);
}

static void a_failed_write_is_never_acknowledged(void **state)
{
    struct rig *rig = *state;
    struct client *piper = sim_connect(rig->sim);
    rig->disk->fails_writes = true;
    sim_send(piper, "PING\nSET b 1\nGET b");
    expect_within(ask(rig, "SET a 1"), "-MISCONF The write could not be logged");
    expect_within(sim_read(rig->sim, piper), "+PONG -MISCONF");
    assert_int_equal(piper->state, CLIENT_CLOSING);
    expect_within(ask(rig, "SET c 1"), "-MISCONF Writes are refused");
    rig->disk->fails_writes = false;
    pass_time(rig, 100);
    expect(rig, "SET d 1", "+OK");
    restart(rig);
    expect(rig, "EXISTS a b d\nEXISTS c", ":3 :0");
}

static void a_failed_sync_is_made_good_by_a_new_base(void **state)
{
    struct rig *rig = *state;
    ask(rig, "SET a 1");
    rig->disk->fails_syncs = true;
    for (int i = 0; i < 100; i++)
        pass_time(rig, 1000);
    expect_within(ask(rig, "SET b 1"), "-MISCONF");
    expect(rig, "GET a", "\"1\"");
    rig->disk->fails_syncs = false;
    pass_time(rig, 1000);
    expect(rig, "SET c 1", "+OK");
    pass_time(rig, 1000);
    cut_power(rig);
    expect(rig, "EXISTS a c", ":2");
}

static void always_syncs_once_for_many_clients(void **state)
{
    struct rig *rig = *state;
    ask(rig, "CONFIG SET appendfsync always");
    size_t syncs = rig->disk->syncs;
    for (int i = 0; i < 9; i++)
        sim_send(sim_connect(rig->sim), "INCR n");
    expect(rig, "INCR n", ":10");
    assert_int_equal(rig->disk->syncs, syncs + 1);
    cut_power(rig);
    expect(rig, "GET n", "\"10\"");
}

static void a_power_cut_at_any_step_of_compaction_loses_nothing_synced(void **state)
{
    struct rig *rig = *state;
    for (int round = 0; round < 300; round++) {
        long synced = strtol(ask(rig, "INCR n") + 1, NULL, 10);
        pass_time(rig, 1000);
        ask(rig, "INCR n\nBGREWRITEAOF");
        for (uint64_t steps = chance_below(&rig->chance, 6); steps--;) {
            ask(rig, "INCR n");
            if (chance_below(&rig->chance, 2))
                (chance_below(&rig->chance, 2) ? sim_end_saving : sim_end_syncing)(rig->sim);
        }
        long latest = strtol(ask(rig, "GET n") + 1, NULL, 10);
        (round % 3 ? cut_power : restart)(rig);
        assert_in_range(strtol(ask(rig, "GET n") + 1, NULL, 10), round % 3 ? synced : latest,
                        latest);
        if (round % 8 == 0)
            ask(rig, "BGREWRITEAOF");
    }
}

static void the_log_is_compacted_as_it_grows(void **state)
{
    struct rig *rig = *state;
    ask(rig, "CONFIG SET auto-aof-rewrite-min-size 2kb");
    for (int i = 0; i < 500; i++) {
        ask(rig, "INCR n");
        pass_time(rig, 0);
        assert_in_range(rewrite_log_size(rig->sim->engine), 1, 2048);
    }
    assert_null(sim_disk_find(rig->disk, FIRST_FILE));
    restart(rig);
    expect(rig, "GET n", "\"500\"");
}

static void an_idle_log_is_left_alone_however_low_the_threshold(void **state)
{
    struct rig *rig = *state;
    ask(rig, "SET k v\nCONFIG SET auto-aof-rewrite-min-size 0 auto-aof-rewrite-percentage 1");
    ask(rig, "BGREWRITEAOF");
    pass_time(rig, 5000);
    assert_int_equal(rig->disk->saves_begun, 1);
}

static void the_newest_state_wins_whatever_appendonly_says(void **state)
{
    struct rig *rig = *state;
    ask(rig, "INCR n\nSAVE\nINCR n");
    for (int i = 0; i < 2 * POSITION_STINTS; i++) {
        boot(rig, false);
        ask(rig, "INCR n\nSAVE");
    }
    restart(rig);
    expect(rig, "INCR n", ":19");
    boot(rig, false);
    expect(rig, "INCR n\nCONFIG SET appendonly yes", ":20 +OK");
    pass_time(rig, 0);
    for (int i = 0; i < 2 * POSITION_STINTS; i++) {
        ask(rig, "INCR n");
        restart(rig);
    }
    expect(rig, "GET n", "\"36\"");
}

static void files_that_have_parted_ways_are_both_named(void **state)
{
    struct rig *rig = *state;
    ask(rig, "INCR n");
    boot(rig, false);
    ask(rig, "INCR n\nSAVE");
    struct buffer branch = {0};
    buffer_append(&branch, buffer_bytes(sim_disk_find(rig->disk, "dump.rdb")));
    rig->disk->disk.remove(&rig->disk->disk, "dump.rdb");
    restart(rig);
    ask(rig, "DECR n\nDECR n");
    const struct bytes strangers[] = {buffer_bytes(&branch), BYTES("REDIS0003\0\1k\1v\377")};
    for (size_t i = 0; i < COUNT_OF(strangers); i++) {
        buffer_append(sim_disk_put(rig->disk, "dump.rdb"), strangers[i]);
        expect_within(refusal(rig), FIRST_FILE "' and './dump.rdb'");
    }
    buffer_free(&branch);
}

static void a_foreign_snapshot_is_imported_once(void **state)
{
    struct rig *rig = *state;
    buffer_append(sim_disk_put(rig->disk, "dump.rdb"), BYTES("REDIS0003\0\1n\0011\377"));
    restart(rig);
    expect(rig, "INCR n", ":2");
    restart(rig);
    expect(rig, "INCR n", ":3");
}

static void a_redis_log_loses_only_its_unfinished_transaction(void **state)
{
    struct rig *rig = *state;
#define INCR "*2\r\n$4\r\nINCR\r\n$1\r\nn\r\n"
    struct buffer *file = sim_disk_put(rig->disk, "appendonly.aof");
    buffer_append(file, BYTES(INCR "*2\r\n$5\r\nPFADD\r\n$1\r\nk\r\n"));
    expect_within(refusal(rig), "at offset 21");
    file->len = 0;
    buffer_append(file, BYTES("REDIS0003\0\1n\0011\377#TS:1\r\n" INCR "*1\r\n$5\r\nMULTI\r\n" INCR
                              "*1\r\n$4\r\nEX"));
    restart(rig);
    expect(rig, "GET n", "\"2\"");
}

static void save_rules_default_to_none_only_with_the_log(void **state)
{
    struct rig *rig = *state;
    rig->sim->engine->settings.save.is_given = false;
    expect(rig, "CONFIG SET appendonly no\nCONFIG GET save",
           "+OK [\"save\" \"3600 1 300 100 60 10000\"]");
    expect(rig, "CONFIG SET appendonly yes\nCONFIG GET save", "+OK [\"save\" \"\"]");
    expect(rig, "CONFIG SET save '' appendonly no\nCONFIG GET save", "+OK [\"save\" \"\"]");
}

static void a_write_larger_than_the_disk_is_refused_alone(void **state)
{
    struct rig *rig = *state;
    enum { SIZE = 3 << 20 };
    rig->disk->capacity = SIZE;
    sim_send(rig->sim->client, "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$%d\r\n%0*d", SIZE, SIZE, 0);
    expect_within(ask(rig, "EXISTS k"), "larger than the space left on the disk :0");
    expect(rig, "SET k v", "+OK");
}

static void a_large_unit_keeps_its_place_and_outlasts_a_failed_write(void **state)
{
    struct rig *rig = *state;
#define APPEND_MUCH "EVAL \"return redis.call('append', 'k', ('v'):rep(2e6))\" 0"
    ask(rig, "CONFIG SET appendfsync always\nSET k 0\nSELECT 1\n" APPEND_MUCH "\nAPPEND k 1");
    ask(rig, APPEND_MUCH);
    cut_power(rig);
    expect(rig, "STRLEN k\nSELECT 1\nGETRANGE k 1999999 2000001", ":1 +OK \"v1v\"");
    rig->disk->fails_writes = true;
    expect_within(ask(rig, APPEND_MUCH), "-MISCONF");
    rig->disk->fails_writes = false;
    pass_time(rig, 100);
    expect(rig, "APPEND k 2", ":6000002");
    restart(rig);
    expect(rig, "SELECT 1\nSTRLEN k", "+OK :6000002");
}

static void the_log_is_compacted_before_it_fills_a_small_disk(void **state)
{
    struct rig *rig = *state;
    rig->disk->capacity = 4 << 20;
    for (int i = 0; i < 100; i++) {
        expect(rig, "EVAL \"return redis.call('set', 'k', ('v'):rep(1e5))\" 0", "+OK");
        pass_time(rig, 0);
    }
}

static void a_stop_is_refused_only_if_it_would_lose_a_write(void **state)
{
    struct rig *rig = *state;
    buffer_append(sim_disk_put(rig->disk, "dump.rdb"), BYTES("REDIS0003\0\1n\0011\377"));
    rig->disk->capacity = 0;
    restart(rig);
    expect_within(ask(rig, "INCR n"), "-MISCONF");
    assert_true(saving_shut_down(rig->sim->engine, false, false));

    restart(rig);
    expect(rig, "CONFIG SET appendonly no\nINCR n\nCONFIG SET appendonly yes", "+OK :2 +OK");
    assert_false(saving_shut_down(rig->sim->engine, false, false));
    rig->disk->capacity = SIZE_MAX;
    assert_true(saving_shut_down(rig->sim->engine, false, false));
    restart(rig);
    expect(rig, "GET n", "\"2\"");
}

static void save_rules_wait_for_the_log_to_load(void **state)
{
    struct rig *rig = *state;
    for (int i = 0; i < 10; i++)
        ask(rig, "INCR n");
    stop(rig);
    struct engine *engine = (rig->sim = sim_boot(rig->disk, 1, rig->now_ms, true))->engine;
    engine->settings.save = (struct save_rules){.list = {{0, 1}}, .count = 1, .is_given = true};
    while (loading_step(engine))
        saving_turn(engine);
    expect(rig, "INCR n", ":11");
}

static void no_snapshot_outruns_the_log_with_half_a_transaction(void **state)
{
    struct rig *rig = *state;
    ask(rig, "CONFIG SET save '3600 1'\nSET k old");
    size_t logged = sim_disk_find(rig->disk, FIRST_FILE)->len;
    ask(rig, "MULTI\nFLUSHALL\nSET k new\nEXEC");
    pass_time(rig, 0);
    sim_disk_find(rig->disk, FIRST_FILE)->len = logged;
    restart(rig);
    expect(rig, "GET k", "\"new\"");
}

static void no_damage_makes_the_newer_snapshot_seem_the_older(void **state)
{
    struct rig *rig = *state;
    ask(rig, "INCR n\nINCR n");
    boot(rig, false);
    ask(rig, "INCR n\nSAVE");
    struct buffer *file = sim_disk_find(rig->disk, "dump.rdb");
    for (size_t bit = 0; bit < 8 * file->len; bit++) {
        unsigned char *byte = (unsigned char *)file->data + bit / 8;
        *byte ^= 1U << bit % 8;
        expect_within(refusal(rig), "dump.rdb");
        *byte ^= 1U << bit % 8;
    }
}

#define LOG_TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

SUITE(log, LOG_TEST(a_key_rescued_in_time_outlives_its_first_deadline),
      LOG_TEST(a_snapshot_that_is_newer_by_an_expiry_wins),
      LOG_TEST(a_flush_saves_no_half_of_a_transaction),
      LOG_TEST(a_waiting_worker_is_refused_while_the_log_fails),
      LOG_TEST(every_cut_of_the_tail_gives_a_whole_state), LOG_TEST(every_flipped_bit_is_refused),
      LOG_TEST(repair_keeps_the_original), LOG_TEST(a_missing_file_is_not_taken_for_a_crash),
      LOG_TEST(a_full_disk_refuses_writes_before_they_are_made),
      LOG_TEST(a_failed_write_is_never_acknowledged),
      LOG_TEST(a_failed_sync_is_made_good_by_a_new_base),
      LOG_TEST(always_syncs_once_for_many_clients),
      LOG_TEST(a_power_cut_at_any_step_of_compaction_loses_nothing_synced),
      LOG_TEST(the_log_is_compacted_as_it_grows),
      LOG_TEST(an_idle_log_is_left_alone_however_low_the_threshold),
      LOG_TEST(the_newest_state_wins_whatever_appendonly_says),
      LOG_TEST(files_that_have_parted_ways_are_both_named),
      LOG_TEST(a_foreign_snapshot_is_imported_once),
      LOG_TEST(a_large_unit_keeps_its_place_and_outlasts_a_failed_write),
      LOG_TEST(a_write_larger_than_the_disk_is_refused_alone),
      LOG_TEST(the_log_is_compacted_before_it_fills_a_small_disk),
      LOG_TEST(a_stop_is_refused_only_if_it_would_lose_a_write),
      LOG_TEST(save_rules_wait_for_the_log_to_load),
      LOG_TEST(no_snapshot_outruns_the_log_with_half_a_transaction),
      LOG_TEST(no_damage_makes_the_newer_snapshot_seem_the_older),
      LOG_TEST(save_rules_default_to_none_only_with_the_log),
      LOG_TEST(a_redis_log_loses_only_its_unfinished_transaction))
