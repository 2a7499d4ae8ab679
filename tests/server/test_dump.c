/* DUMP and RESTORE in time, and the reader on damaged payloads. */
#include "sim.h"

#include "base/memory.h"
#include "base/number.h"
#include "base/quoting.h"
#include "snapshot/format.h"
#include "snapshot/payload.h"

#include <inttypes.h>

enum { FOOTER_SIZE = 10, MUTANTS = 1500 };

static struct buffer dump(struct sim *sim, const char *name)
{
    struct store *store = &sim->engine->store;
    struct key key;
    key_open(&key, store->dbs, bytes_of(name), key_hash(store, bytes_of(name)));
    assert_non_null(key.entry);
    struct sink sink = {0};
    payload_write(&sink, &key);
    return sink.bytes;
}

static const char *restore(struct sim *sim, const char *key_and_ttl, const struct buffer *payload,
                           const char *options)
{
    struct buffer word = {0};
    quote_word(&word, buffer_bytes(payload));
    const char *reply =
        sim_run(sim, "RESTORE %s %.*s %s", key_and_ttl, (int)word.len, word.data, options);
    buffer_free(&word);
    return reply;
}

static void restored_deadlines_fire_on_time(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "ZADDEX z PX 10 MEMBERS 1 1 a\nZADDEX z PX 50 MEMBERS 1 2 b\nZADD z 3 c");
    struct buffer payload = dump(sim, "z");
    sim_run(sim, "DEL z");
    sim_advance_to(sim, 1011);
    sim_listen(sim, "A");
    assert_string_equal(restore(sim, "y 89", &payload, ""), "+OK");
    expect_reply(sim, "ZPTTL y MEMBERS 3 a b c", "[:-2 :39 :-1]");
    expect_within(sim_run(sim, "INFO stats"), "expired_subkeys:0");
    sim_advance_to(sim, 1050);
    expect_events(sim, "restore y");
    sim_advance_to(sim, 1051);
    expect_events(sim, "zexpired y");
    sim_advance_to(sim, 1101);
    expect_events(sim, "expired y");
    buffer_free(&payload);
}

static void a_value_that_is_all_dead_stores_nothing(void **state)
{
    struct sim *sim = *state;
    for (int i = 0; i < 2000; i++)
        sim_run(sim, "SADDEX s PX 10 MEMBERS 1 m%d", i);
    struct buffer payload = dump(sim, "s");
    sim_set_clock(sim, 1010);
    assert_string_equal(restore(sim, "t 0", &payload, ""), "+OK");
    expect_reply(sim, "SCARD t\nSET k v", ":2000 +OK");
    sim_advance_to(sim, 1100);
    sim_listen(sim, "A");
    assert_string_equal(restore(sim, "k 0", &payload, "REPLACE"), "+OK");
    expect_events(sim, "del k");
    expect_reply(sim, "DBSIZE", ":0");
    buffer_free(&payload);
}

static void a_name_that_comes_twice_in_a_large_value_is_refused(void **state)
{
    enum { COUNT = 300 };
    static const int places[] = {1, 150, COUNT - 1, COUNT};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        struct sink sink = {0};
        sink_byte(&sink, RDB_ZSET);
        sink_length(&sink, COUNT);
        for (int member = 0; member < COUNT; member++) {
            char name[I64_TEXT_MAX];
            sink_string(&sink, format_i64(name, member - (member == places[i])));
            sink_unsigned(&sink, load_u64(&(double){-member}), sizeof(double));
        }
        payload_seal(&sink, RDB_REDIS_7_2);
        assert_string_equal(restore(*state, "z 0", &sink.bytes, ""),
                            places[i] < COUNT ? "-ERR Bad data format" : "+OK");
        buffer_free(&sink.bytes);
    }
    expect_reply(*state, "ZRANK z 0\nZRANK z 100\nZRANK z 299", ":299 :199 :0");
}

static void a_dump_passes_over_a_backlog(void **state)
{
    struct sim *sim = *state;
    for (int i = 0; i < 5000; i++)
        sim_run(sim, "ZADDEX z PX 10 MEMBERS 1 %d m%d", i, i);
    sim_run(sim, "ZADD z 7 a 9 b\nZADD plain 7 a 9 b");
    sim_set_clock(sim, 1011);
    sim_serve(sim);
    struct buffer payload = dump(sim, "z"), plain = dump(sim, "plain");
    assert_true(bytes_equal(buffer_bytes(&payload), buffer_bytes(&plain)));
    buffer_free(&payload);
    buffer_free(&plain);
}

static void restoring_wakes_waiters_and_sets_the_idle_time(void **state)
{
    struct sim *sim = *state;
    struct client *waiter = sim_connect(sim);
    sim_set_clock(sim, 100000);
    sim_run(sim, "RPUSH l a b");
    struct buffer payload = dump(sim, "l");
    sim_run_as(sim, waiter, "BLPOP m 0");
    restore(sim, "m 0", &payload, "");
    expect_output(sim, waiter, "[\"m\" \"a\"]");
    restore(sim, "n 0", &payload, "IDLETIME 60");
    expect_reply(sim, "OBJECT IDLETIME n", ":60");
    restore(sim, "o 0", &payload, "IDLETIME 9223372036854775807");
    expect_reply(sim, "OBJECT IDLETIME o", ":100");
    buffer_free(&payload);
}

/* Returns the size of the payload. */
static size_t expect_round_trip(struct sim *sim, const char *listing)
{
    struct buffer payload = dump(sim, "v"), before = {0};
    size_t size = payload.len;
    buffer_printf(&before, "%s", sim_run(sim, "%s", listing));
    sim_run(sim, "DEL v");
    /* An inline request may not be so long. */
    sim_send(sim->client, "*4\r\n$7\r\nRESTORE\r\n$1\r\nv\r\n$1\r\n0\r\n$%zu", size);
    client_receive(sim->client, buffer_bytes(&payload));
    expect_reply(sim, "", "+OK");
    assert_string_equal(sim_run(sim, "%s", listing), before.data);
    buffer_free(&before);
    buffer_free(&payload);
    return size;
}

static void a_list_keeps_elements_at_the_edges_of_every_encoding(void **state)
{
    static const int lengths[] = {0, 63, 64, 125, 126, 254, 255, 4095, 4096, 8192, 8193, 32769};
    struct sim *sim = *state;
    for (unsigned bits = 0; bits < 64; bits++) {
        int64_t most = INT64_MAX >> bits;
        sim_run(sim, "RPUSH v %" PRId64 " %" PRIu64 " %" PRId64 " %" PRId64 "0", most,
                (uint64_t)most + 1, -most - 1, -most);
    }
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        sim_run(sim, "RPUSH v \"%*s\"", lengths[i], "");
    expect_round_trip(sim, "LRANGE v 0 -1");
    /* So many nodes that their count takes two bytes. */
    for (int i = 0; i < 70; i++)
        sim_run(sim, "LPUSH v \"%20000d\"", i);
    expect_round_trip(sim, "LRANGE v 0 -1");
}

static void an_element_that_older_servers_would_misread_is_in_no_listpack(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "RPUSH v \"%16378s\"", "");
    struct buffer payload = dump(sim, "v");
    assert_memory_equal(payload.data, ((char[]){RDB_LIST_OF_LISTPACKS, 1, RDB_NODE_ELEMENT}), 3);
    buffer_free(&payload);
}

static void compression_resumes_after_elements_that_it_cannot_shorten(void **state)
{
    enum { NOISY = 12000, PLAIN = 300, PLAIN_SIZE = 4000 };
    struct sim *sim = *state;
    for (int i = 0; i < NOISY; i++)
        sim_run(sim, "RPUSH v %" PRIu64, chance_next(&sim->chance) >> 1);
    size_t noise = expect_round_trip(sim, "LRANGE v 0 -1");
    for (int i = 0; i < PLAIN; i++)
        sim_run(sim, "RPUSH v \"%*d\"", PLAIN_SIZE, i);
    assert_in_range(expect_round_trip(sim, "LRANGE v 0 -1") - noise, 1, PLAIN * PLAIN_SIZE / 8);
}

static void a_stream_outlives_the_entry_whose_names_it_shares(void **state)
{
    struct sim *sim = *state;
    struct buffer fields = {0};
    for (int i = 0; i < 100; i++)
        buffer_printf(&fields, " %d x", i);
    sim_run(sim, "XADD v 1-5%s\nXADD v 2-1 f a\nXADD v 2-2 f b\nXDEL v 1-5", fields.data);
    expect_reply(sim, "XLEN v", ":2");
    expect_round_trip(sim, "XRANGE v - +");
    sim_run(sim, "XADD v 3-0%s\nXADD v 4-0 f c\nXDEL v 2-1", fields.data);
    expect_round_trip(sim, "XRANGE v - +");
    buffer_free(&fields);
}

static void mutate(struct chance *chance, struct buffer *body)
{
    static const uint8_t edges[] = {0, 1, 0x3f, 0x7f, 0x80, 0x81, 0xc3, 0xf0, 0xf4, 0xfe, 0xff};
    size_t at = chance_below(chance, body->len);
    char edge = (char)edges[chance_below(chance, COUNT_OF(edges))];
    switch (chance_below(chance, 8)) {
    case 0:
        body->len = at + 1;
        break;
    case 1:
        buffer_insert(body, at, (struct bytes){&edge, 1});
        break;
    case 2:
        buffer_insert(body, at, BYTES("\x81\x7f\xff\xff\xff\xff\xff\xff\xff"));
        break;
    case 3:
    case 4:
        body->data[at] = edge;
        break;
    case 5:
        body->data[at]++;
        break;
    default:
        body->data[at] = (char)(body->data[at] ^ 1 << chance_below(chance, 8));
    }
}

/* Whatever was accepted must be a value that commands can use, and that survives another trip. */
static void use_mutant(struct sim *sim)
{
    if (!strcmp(sim_run(sim, "EXISTS k"), ":0"))
        return;
    struct buffer again = dump(sim, "k");
    assert_string_equal(restore(sim, "k 0", &again, "REPLACE"), "+OK");
    buffer_free(&again);
    sim_run(sim, "HGETALL k\nSMEMBERS k\nSADD k 5\nZRANGE k 0 -1 WITHSCORES\nLRANGE k 0 -1\n"
                 "XINFO STREAM k FULL\nXINFO CONSUMERS k g\nXPENDING k g - + 9\n"
                 "XREADGROUP GROUP g c STREAMS k >\nXAUTOCLAIM k g d 0 0\nXADD k * f v");
}

static void try_mutants(struct sim *sim, struct bytes body, unsigned version)
{
    size_t refused = 0;
    for (size_t i = 0; i < MUTANTS; i++) {
        struct sink sink = {0};
        buffer_append(&sink.bytes, body);
        for (size_t left = i ? 1 + chance_below(&sim->chance, 2) : 0; left; left--)
            mutate(&sim->chance, &sink.bytes);
        payload_seal(&sink, version);
        sim_run(sim, "SET k kept");
        const char *reply = restore(sim, "k 0", &sink.bytes, "REPLACE");
        buffer_free(&sink.bytes);
        if (!strcmp(reply, "+OK")) {
            use_mutant(sim);
            continue;
        }
        assert_int_not_equal(i, 0);
        expect_within(reply, "-ERR Bad data format");
        expect_reply(sim, "GET k", "\"kept\"");
        refused++;
    }
    assert_in_range(refused, MUTANTS / 4, MUTANTS - 2);
    assert_int_equal(sim->engine->store.drafts.keyspace.table.count, 0);
}

static void damage_to_our_payloads_is_refused_or_harmless(void **state)
{
    static const char *const makers[] = {
        "SETRANGE v 300 abcabcabc",
        "RPUSH v a 1 -200 70000 9000000000 \"\"",
        "SADD v -3 1 20 300",
        "ZADD v 1 a 1 b 2.5 c",
        "HSET v a 1 b x c 300",
        "SADDEX v PX 500 MEMBERS 2 a b\nSADD v 3",
        "ZADDEX v PX 500 MEMBERS 2 1.5 a inf b\nZADD v 3 c",
        "HSETEX v PX 500 FIELDS 2 a 1 b x\nHSET v c 300",
        ("XADD v 1-1 f a\nXADD v 2-0 g 1 h 2\nXADD v 3-0 f b\nXGROUP CREATE v g 0\n"
         "XREADGROUP GROUP g c COUNT 1 STREAMS v >\nXREADGROUP GROUP g d COUNT 1 STREAMS v >"),
    };
    struct sim *sim = *state;
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        sim_run(sim, "DEL v\n%s", makers[i]);
        struct buffer payload = dump(sim, "v");
        try_mutants(sim, (struct bytes){payload.data, payload.len - FOOTER_SIZE}, RDB_REDIS_8_8);
        buffer_free(&payload);
    }
}

static void damage_to_other_encodings_is_refused_or_harmless(void **state)
{
    const struct bytes bodies[] = {
        /* scores as text */
        BYTES("\3\2\1a\3\61\56\65\1b\376"),
        /* zipmap */
        BYTES("\11\17\2\1a\1\2x\56\56\1b\0\2\56\56\377"),
        /* ziplist */
        BYTES("\12\35\35\0\0\0\27\0\0\0\5\0\0\2ab\4\366\2\376\377\3\300\54\1\4\360\0\0\20\377"),
        /* intset */
        BYTES("\13\20\4\0\0\0\2\0\0\0\373\377\377\377\2\0\0\0"),
        /* listpack with deadlines */
        BYTES("\27\27\27\0\0\0\3\0\201a\2\201x\2\364\0\0\0\0\1\0\0\0\11\377"),
        /* stream with a group and a producer */
        BYTES("\33\0\0\5\0\0\0\0\0\1\1\1g\5\0\1\0\0\0\0\11\1\1p\1\1m\0\1\1\0"),
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        try_mutants(*state, bodies[i], RDB_REDIS_8_8);
    try_mutants(
        *state,
        BYTES("\026\002\001a\001x\0\0\0\0\001\0\0\0\001b\001y\377\377\377\377\377\377\377\377"),
        RDB_VALKEY_9);
}

SUITE(dump, SIM_TEST(a_name_that_comes_twice_in_a_large_value_is_refused),
      SIM_TEST(restored_deadlines_fire_on_time), SIM_TEST(a_value_that_is_all_dead_stores_nothing),
      SIM_TEST(a_dump_passes_over_a_backlog),
      SIM_TEST(restoring_wakes_waiters_and_sets_the_idle_time),
      SIM_TEST(a_list_keeps_elements_at_the_edges_of_every_encoding),
      SIM_TEST(an_element_that_older_servers_would_misread_is_in_no_listpack),
      SIM_TEST(compression_resumes_after_elements_that_it_cannot_shorten),
      SIM_TEST(a_stream_outlives_the_entry_whose_names_it_shares),
      SIM_TEST(damage_to_our_payloads_is_refused_or_harmless),
      SIM_TEST(damage_to_other_encodings_is_refused_or_harmless))
