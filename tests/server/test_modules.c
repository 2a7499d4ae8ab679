#include "sim.h"

#include "base/memory.h"
#include "engine/turn.h"
#include "plugin/install.h"

#include <inttypes.h>

static struct buffer told;
static struct writer stream;
static uint32_t selected;
static const struct ebm_reply *kept;
static const char *expiry_pattern; /* what on_expiry calls, with the key as its one word */
static bool describes;

#define SHOWN(text) (int)(text).len, (text).data ? (text).data : ""

static int64_t integer(struct ebm *eb, struct ebm_text text)
{
    int64_t value = 0;
    assert_true(eb->to_integer(text, &value));
    return value;
}

static void forward(struct ebm *eb, const struct ebm_request *request)
{
    eb->reply_with(eb, eb->call(eb, "", request->words + 1, request->count - 1));
}

/* Each word is a pattern. All the replies are held until the last call is over. */
static void run_each(struct ebm *eb, const struct ebm_request *request)
{
    const struct ebm_reply *replies[8];
    for (size_t i = 1; i < request->count; i++)
        replies[i] = eb->call(eb, EBM_CALL(eb, "ECHO ?", request->words[i])->text.data, NULL, 0);
    eb->reply_array(eb, request->count - 1);
    for (size_t i = 1; i < request->count; i++)
        eb->reply_with(eb, replies[i]);
}

static void recurse(struct ebm *eb, const struct ebm_request *request)
{
    EBM_CALL(eb, "INCR ?", EBM_TEXT("depth"));
    eb->reply_with(eb, eb->call(eb, "", request->words, 1));
}

static void swap_kept(struct ebm *eb, const struct ebm_request *request)
{
    if (kept) {
        eb->reply_with(eb, kept);
        eb->release(eb, kept);
    } else {
        eb->reply_null(eb);
    }
    eb->keep(eb, kept = eb->call(eb, "", request->words + 1, request->count - 1));
}

/* Each letter is a step. */
static void answer(struct ebm *eb, const struct ebm_request *request)
{
    for (size_t i = 0; i < request->words[1].len; i++) {
        char step = request->words[1].data[i];
        if (step == 'i')
            eb->reply_integer(eb, 1);
        else if (step == 'a')
            eb->reply_array(eb, 2);
        else if (step == 'm')
            eb->reply_map(eb, 1);
        else if (step == 's')
            eb->reply_status(eb, "one\r\n+two");
        else if (step == 'e')
            eb->reply_error(eb, "OOPS %s", "one\r\n+two");
        else if (step == 'w')
            eb->wait(eb, NULL, 0);
    }
}

static void pop(struct ebm *eb, const struct ebm_request *request)
{
    const struct ebm_reply *popped = EBM_CALL(eb, "LPOP ?", request->words[1]);
    if (popped->type == EBM_NULL)
        eb->wait(eb, NULL, 100);
    else
        eb->reply_with(eb, popped);
}

static void spin(struct ebm *eb, const struct ebm_request *request)
{
    EBM_CALL(eb, "INCR ?", request->words[1]);
    eb->wait(eb, NULL, 0);
}

static void await(struct ebm *eb, const struct ebm_request *request)
{
    if (request->was_woken)
        eb->reply_status(eb, "WOKEN");
    else
        eb->wait(eb, &request->words[1], 0);
}

static void send_signal(struct ebm *eb, const struct ebm_request *request)
{
    eb->reply_integer(eb, eb->signal(eb, request->words[1]));
}

static void on_due(struct ebm *eb, const struct ebm_item *item);
static const struct ebm_item_kind alarm = {on_due};

static void on_due(struct ebm *eb, const struct ebm_item *item)
{
    assert_true(eb->now(eb) > item->deadline);
    buffer_printf(&told, "item %" PRIu32 " %.*s %" PRIu64 "; ", item->db, SHOWN(item->name),
                  item->deadline);
    if (eb->is(item->value, "again"))
        eb->set_item(eb, &alarm, item->name, 0, item->value);
    else if (item->value.len)
        EBM_CALL(eb, "RPUSH rung ?", item->value);
}

static void set_alarm(struct ebm *eb, const struct ebm_request *request)
{
    const struct ebm_text *words = request->words;
    eb->reply_integer(eb, eb->set_item(eb, &alarm, words[1], (uint64_t)integer(eb, words[2]),
                                       request->count > 3 ? words[3] : (struct ebm_text){0}));
}

static void cancel_alarm(struct ebm *eb, const struct ebm_request *request)
{
    eb->reply_integer(eb, eb->cancel_item(eb, &alarm, request->words[1]));
}

static void on_expiry(struct ebm *eb, const struct ebm_expiry *expiry)
{
    buffer_printf(&told, "%" PRIu32 " %s %.*s/%.*s=%.*s %" PRIu64 "; ", expiry->db,
                  type_name((enum type)expiry->type), SHOWN(expiry->key), SHOWN(expiry->member),
                  SHOWN(expiry->value), expiry->deadline);
    const struct ebm_reply *fields = describes ? eb->describe_expiry(eb) : NULL;
    for (size_t i = 0; fields && i < fields->count; i++)
        buffer_printf(&told, "%s ", fields->elements[i].text.data);
    if (expiry_pattern)
        EBM_CALL(eb, expiry_pattern, expiry->key);
}

static void on_event(struct ebm *eb, enum ebm_event event)
{
    static const char *const names[] = {"loaded", "primary", "replica"};
    assert_int_equal(eb->call(eb, "DBSIZE", NULL, 0)->type, EBM_INTEGER);
    buffer_printf(&told, "%s; ", names[event]);
}

static const char *start(struct ebm *eb, const struct ebm_text *args, size_t count)
{
    assert_int_equal(eb->call(eb, "PING", NULL, 0)->type, EBM_ERROR);
    assert_false(eb->set_item(eb, &alarm, *args, 0, *args));
    return count == 1 ? NULL : "one argument";
}

static const struct ebm_command commands[] = {
    {"t.write", forward, -2, EBM_GROWS},
    {"T.Read", forward, -2},
    {"t.typed", forward, -3, EBM_FAST, {2, -1, 1, EBM_SET}, "command key...", "Check types"},
    {"t.each", run_each, -2, EBM_WRITES},
    {"t.recurse", recurse, 1, EBM_WRITES},
    {"t.keep", swap_kept, -2, EBM_NO_SCRIPT},
    {"t.answer", answer, 2},
    {"t.pop", pop, 2, EBM_WRITES | EBM_BLOCKS, {1, 1, 1, EBM_LIST}},
    {"t.spin", spin, 2, EBM_WRITES | EBM_BLOCKS, {1, 1, 1}},
    {"t.await", await, 2, EBM_BLOCKS},
    {"t.signal", send_signal, 2, EBM_WRITES},
    {"t.alarm", set_alarm, -3, EBM_WRITES},
    {"t.alarm_ro", set_alarm, -3},
    {"t.cancel", cancel_alarm, 2, EBM_WRITES},
    {0},
};

static const struct ebm_module module = {EBM_ABI, 7,        "test",    start,
                                         NULL,    commands, on_expiry, on_event};

static void listen(struct engine *engine, const struct unit *unit)
{
    (void)engine;
    unit_append(unit, true, &selected, &stream);
}

static const char *take(struct sim *sim, struct buffer *buffer)
{
    buffer_clear(&sim->text);
    buffer_printf(&sim->text, "%.*s", (int)buffer->len, buffer_bytes(buffer).data);
    buffer->len = 0;
    return sim->text.data;
}

static const char *journalled(struct sim *sim)
{
    const char *text = sim_show(sim, buffer_bytes(&stream.buffer));
    stream.buffer.len = 0;
    return text;
}

#define expect_told(sim, text) assert_string_equal(take(sim, &told), text)
#define expect_journal(sim, text) assert_string_equal(journalled(sim), text)

static int setup(void **state)
{
    sim_setup(state);
    struct sim *sim = *state;
    kept = NULL;
    expiry_pattern = NULL;
    describes = false;
    selected = 0;
    const struct bytes words[] = {BYTES("/test.so"), BYTES("an argument")};
    assert_true(plugin_install(sim->engine, &module, words, 2, &told));
    journal_listen(sim->engine, JOURNAL_REPLICAS, listen);
    assert_int_equal(engine_wake_time(sim->engine), WAKE_AT_ONCE);
    engine_turn(sim->engine);
    expect_told(sim, "loaded; primary; ");
    return 0;
}

static int teardown(void **state)
{
    buffer_free(&told);
    buffer_free(&stream.buffer);
    return sim_teardown(state);
}

static void commands_are_rows_like_any_other(void **state)
{
    struct sim *sim = *state;
    expect_reply(
        sim, "MODULE LIST",
        "[[\"name\" \"test\" \"ver\" :7 \"path\" \"/test.so\" \"args\" [\"an argument\"]]]");
    expect_within(sim_run(sim, "COMMAND INFO t.typed"),
                  "\"t.typed\" :-3 [+readonly +fast +module] :2 :-1 :1");
    expect_within(sim_run(sim, "COMMAND DOCS t.typed"), "\"Check types\" \"group\" \"module\"");
    expect_within(sim_run(sim, "COMMAND LIST FILTERBY MODULE test"), "[\"t.write\" \"t.read\" ");
    expect_reply(sim, "COMMAND GETKEYS t.typed x a b", "[\"a\" \"b\"]");
    expect_reply(sim, "T.TYPED exists", "-ERR wrong number of arguments for 't.typed' command");
    expect_reply(sim, "T.WRITE SET b 1", "+OK");
    expect_within(sim_run(sim, "T.TYPED exists a b"), "-WRONGTYPE");
    expect_reply(sim, "T.TYPED exists a c", ":0");
    expect_reply(sim, "MULTI\r\nT.WRITE INCR b\r\nT.READ GET b\r\nEXEC",
                 "+OK +QUEUED +QUEUED [:2 \"2\"]");
    expect_reply(sim, "EVAL \"return redis.call('t.write', 'incr', 'b')\" 0", ":3");
    expect_within(sim_run(sim, "EVAL_RO \"return redis.call('t.write', 'ping')\" 0"), "read-only");
    expect_within(sim_run(sim, "EVAL \"return redis.call('t.keep', 'ping')\" 0"), "not allowed");
    sim_run(sim, "CONFIG SET slowlog-log-slower-than 0\r\nT.READ PING");
    expect_within(sim_run(sim, "SLOWLOG GET 1"), "[\"T.READ\" \"PING\"] \"client\"");
}

static void refusals_apply_to_the_command_as_a_whole(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "CONFIG SET maxmemory 1");
    expect_within(sim_run(sim, "T.WRITE SET k v"), "-OOM");
    expect_reply(sim, "T.EACH \"SET k v\"", "[+OK]");
    sim_run(sim, "CONFIG SET maxmemory 0 min-replicas-to-write 1");
    expect_within(sim_run(sim, "T.WRITE DEL k"), "-NOREPLICAS");
    sim_run(sim, "CONFIG SET min-replicas-to-write 0\r\nCLIENT PAUSE 50 WRITE");
    expect_reply(sim, "T.READ GET k", "\"v\"");
    expect_reply(sim, "T.WRITE DEL k", "");
    sim_advance_to(sim, 1051);
    expect_output(sim, sim->client, ":1");
}

static void mistaken_calls_get_errors(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "T.READ SET k v", "-ERR A module called 'set' where it may only read");
    expect_within(sim_run(sim, "T.READ T.WRITE SET k v"), "may only read");
    expect_within(sim_run(sim, "T.READ PUBLISH c m"), "may only read");
    expect_reply(sim, "T.WRITE nope", "-ERR A module called the unknown command 'nope'");
    expect_within(sim_run(sim, "T.WRITE GET"), "wrong number");
    expect_reply(sim, "T.WRITE MULTI", "-ERR A module may not call 'multi'");
    expect_within(sim_run(sim, "T.EACH \"GET ?\""), "too few");
    expect_within(sim_run(sim, "T.EACH \" \""), "no words");
    expect_reply(sim, "T.RECURSE", "-ERR A module's calls may nest at most 16 deep");
    expect_reply(sim, "GET depth", "\"16\"");
}

static void calls_are_journalled_as_their_effects_in_one_unit(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "T.EACH \"SET a 1 PX 5\" \" SELECT  2 \" \"T.WRITE INCR b\" \"GET b\"",
                 "[+OK +OK :1 \"1\"]");
    expect_journal(sim, "[\"MULTI\"] [\"SET\" \"a\" \"1\" \"PXAT\" \"1005\"] [\"SELECT\" \"2\"] "
                        "[\"INCR\" \"b\"] [\"EXEC\"]");
    expect_reply(sim, "GET a", "\"1\"");
    expect_reply(sim, "T.WRITE DEL nothing", ":0");
    expect_journal(sim, "");
}

static void replies_keep_their_shape_and_can_be_held(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "T.WRITE RPUSH l a b c d e f g h i j k l m n o p q r s t", ":20");
    sim_run(sim, "XADD s 1-1 f \"\" g \"x\\r\\ny\"\r\nXADD s 1-2 h i");
    struct buffer direct = {0};
    buffer_printf(&direct, "%s", sim_run(sim, "XREAD STREAMS s 0"));
    expect_reply(sim, "T.KEEP XREAD STREAMS s 0", "nil");
    expect_reply(sim, "T.EACH \"LRANGE l -2 -1\" FLUSHALL \"LRANGE l 0 -1\" \"MGET l\"",
                 "[[\"s\" \"t\"] +OK [] [nil]]");
    expect_reply(sim, "T.KEEP PING", direct.data);
    buffer_free(&direct);
}

static void the_client_always_gets_one_whole_reply(void **state)
{
    struct sim *sim = *state;
    expect_reply(sim, "T.ANSWER amiii", "[[:1 :1] :1]");
    expect_reply(sim, "T.ANSWER s", "+one  +two");
    expect_reply(sim, "T.ANSWER e", "-OOPS one  +two");
    expect_reply(sim, "T.ANSWER -", "-ERR 't.answer' of the module 'test' gave no reply");
    expect_reply(sim, "T.ANSWER ai",
                 "-ERR 't.answer' of the module 'test' left its reply unfinished");
    expect_reply(sim, "T.ANSWER ii",
                 "-ERR 't.answer' of the module 'test' gave more than one reply");
    expect_within(sim_run(sim, "T.ANSWER aiw"), "more than one reply");
    expect_within(sim_run(sim, "T.ANSWER w"), "without the flag");
}

static void long_replies_are_whole_or_refused(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SETRANGE big 599999 x");
    assert_int_equal(strlen(sim_run(sim, "T.READ GET big")), strlen(sim_run(sim, "GET big")));
    expect_reply(sim, "CONFIG SET client-output-buffer-limit \"normal 1mb 0 0\"", "+OK");
    expect_within(sim_run(sim, "T.READ MGET big big"),
                  "-ERR The reply to a module's call is longer");
    expect_within(sim_run(sim, "T.READ T.READ MGET big big"), "module's call is longer");
    expect_within(sim_run(sim, "T.EACH \"GET big\" \"GET big\" PING"), "its reply is longer");
}

static void a_command_waits_for_a_key_or_a_signal(void **state)
{
    struct sim *sim = *state;
    struct client *first = sim_connect(sim), *second = sim_connect(sim);
    expect_reply_as(sim, first, "T.POP q", "");
    expect_reply_as(sim, second, "T.POP q", "");
    sim_run(sim, "RPUSH q job");
    expect_output(sim, first, "\"job\"");
    sim_advance_to(sim, 1100);
    expect_output(sim, second, "");
    sim_advance_to(sim, 1101);
    expect_output(sim, second, "nil");
    expect_reply(sim, "T.WRITE T.POP q", "nil");

    expect_reply_as(sim, first, "T.AWAIT a", "");
    expect_reply_as(sim, second, "T.AWAIT b", "");
    sim_run(sim, "SET a 1\r\nT.SIGNAL b\r\nSELECT 1\r\nT.SIGNAL a\r\nSELECT 0");
    expect_output(sim, first, "");
    expect_output(sim, second, "+WOKEN");

    expect_reply_as(sim, second, "T.SPIN n", "");
    sim_run(sim, "INCR n");
    expect_within(sim_read(sim, second), "changed something and waited again");
}

static void expirations_are_told_with_their_values(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "SET s v PX 1\r\nHSETEX h PX 2 FIELDS 1 f w\r\nZADDEX z PX 3 MEMBERS 1 1.5 m");
    sim_run(sim, "SELECT 3\r\nSADDEX t PX 4 MEMBERS 1 m\r\nRPUSH l a b\r\nPEXPIRE l 9");
    sim_advance_to(sim, 1005);
    expect_told(sim,
                "0 string s/=v 1001; 0 hash h/f=w 1002; 0 zset z/m=1.5 1003; 3 set t/m= 1004; ");
    describes = true;
    sim_set_clock(sim, 1010);
    expect_reply(sim, "LLEN l", ":0");
    expect_told(sim, "3 list l/= 1009; key l type list deadline 1009 size 2 item:0 a item:1 b "
                     "truncated 0 ");
}

static void a_notices_calls_follow_in_the_same_unit(void **state)
{
    struct sim *sim = *state;
    expiry_pattern = "RPUSH gone ?";
    sim_run(sim, "SET a v PX 1\r\nSET b v PX 5");
    journalled(sim);
    sim_advance_to(sim, 1002);
    expect_journal(sim, "[\"MULTI\"] [\"DEL\" \"a\"] [\"RPUSH\" \"gone\" \"a\"] [\"EXEC\"]");
    sim_set_clock(sim, 1006);
    expect_reply(sim, "MULTI\r\nT.READ GET b\r\nLLEN gone\r\nEXEC\r\nLLEN gone",
                 "+OK +QUEUED +QUEUED [nil :1] :2");
    expect_journal(sim, "[\"MULTI\"] [\"DEL\" \"b\"] [\"RPUSH\" \"gone\" \"b\"] [\"EXEC\"]");
}

static void the_client_that_met_the_expiry_hears_of_the_notices_writes(void **state)
{
    struct sim *sim = *state;
    expiry_pattern = "RPUSH gone ?";
    sim_run(sim, "HELLO 3\r\nCLIENT TRACKING ON NOLOOP\r\nLLEN gone\r\nSET a v PX 1");
    sim_set_clock(sim, 1002);
    expect_reply(sim, "CLIENT REPLY SKIP\r\nDEL a", ">[\"invalidate\" [\"gone\"]]");
}

static void notices_that_cause_notices_come_to_an_end(void **state)
{
    struct sim *sim = *state;
    expiry_pattern = "SET ? v PXAT 1";
    expect_reply(sim, "SET k v PXAT 1", "+OK");
    assert_int_equal(told.len, (1 + 16) * strlen("0 string k/=v 1; "));
}

static void items_fall_due_in_order_with_keys_and_never_early(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "T.ALARM c 1001 x\r\nT.ALARM c 1030 late\r\nT.ALARM a 1010\r\nSET b v PXAT 1020");
    expect_reply(sim, "T.ALARM d 1005\r\nT.CANCEL d\r\nT.CANCEL d", ":1 :1 :0");
    expect_reply(sim, "T.ALARM_RO e 1005\r\nT.ALARM e 4503599627370496", ":0 :0");
    sim_run(sim, "SELECT 1\r\nT.ALARM c 1025 other");
    expect_within(sim_run(sim, "INFO modules"), ",items=3");
    assert_int_equal(engine_wake_time(sim->engine), 1011 * US_PER_MS);
    sim_advance_to(sim, 1010);
    expect_told(sim, "");
    journalled(sim);
    sim_set_clock(sim, 1031);
    engine_turn(sim->engine);
    expect_told(sim, "item 0 a 1010; 0 string b/=v 1020; item 1 c 1025; item 0 c 1030; ");
    expect_journal(sim, "[\"DEL\" \"b\"] [\"SELECT\" \"1\"] [\"RPUSH\" \"rung\" \"other\"] "
                        "[\"SELECT\" \"0\"] [\"RPUSH\" \"rung\" \"late\"]");
    expect_within(sim_run(sim, "INFO modules"), ",items=0");
}

static void an_item_that_sets_itself_again_starves_nothing(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "T.ALARM a 1001 again\r\nSET k v PXAT 1002");
    sim_set_clock(sim, 1003);
    engine_turn(sim->engine);
    expect_told(sim, "item 0 a 1001; 0 string k/=v 1002; item 0 a 1002; ");
}

static void items_share_the_budget_of_expiry(void **state)
{
    struct sim *sim = *state;
    for (int i = 0; i < 1000; i++)
        sim_run(sim, "T.ALARM %d 1001 x", i);
    sim_set_clock(sim, 1002);
    sim->us_a_reading = 5;
    engine_turn(sim->engine);
    assert_in_range(sim->engine->modules->first->item_count, 900, 999);
    sim_advance_to(sim, 1100);
    expect_reply(sim, "LLEN rung", ":1000");
}

static void items_wait_out_a_pause(void **state)
{
    struct sim *sim = *state;
    sim_run(sim, "T.ALARM a 1001\r\nCLIENT PAUSE 50 WRITE");
    sim_advance_to(sim, 1050);
    expect_told(sim, "");
    sim_advance_to(sim, 1051);
    expect_told(sim, "item 0 a 1001; ");
}

static void expect_refusal(const struct ebm_module *other, const char *cause)
{
    struct sim *sim = sim_new(1);
    struct buffer error = {0};
    const struct bytes words[] = {BYTES("/a.so"), BYTES("x")};
    assert_true(plugin_install(sim->engine, &module, words, 2, &error));
    assert_false(plugin_install(sim->engine, other, words, 1, &error));
    expect_within(error.data, cause);
    buffer_free(&error);
    sim_free(sim);
}

static void a_faulty_module_is_refused_with_the_cause(void **state)
{
    (void)state;
    static const struct {
        struct ebm_command commands[3];
        const char *cause;
    } cases[] = {
        {{{"GET", forward, 1}}, "\"GET\" has the name of a built-in"},
        {{{"T.POP", forward, 1}}, "in the module 'test'"},
        {{{"x", forward, 1}, {"X", forward, 1}}, "in the module 'other'"},
        {{{"a b", forward, 1}}, "needs a name"},
        {{{"x", NULL, 1}}, "no function"},
        {{{"x", forward, 0}}, "arity"},
        {{{"x", forward, 1, 1 << 20}}, "unknown flag"},
        {{{"x", forward, 2, 0, {1, 2, 1}}}, "key positions"},
        {{{"x", forward, -2, 0, {1, -2, 1}}}, "key positions"},
        {{{"x", forward, 2, 0, {1, 1, 0}}}, "key positions"},
        {{{"x", forward, 1, .syntax = "[key"}}, "syntax"},
        {{{"x", forward, 1, .syntax = "[A|B]"}}, "syntax"},
        {{{"x", forward, 1, .syntax = "a  b"}}, "syntax"},
        {{{"x", forward, 1, .syntax = "a]"}}, "syntax"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_refusal(&(struct ebm_module){EBM_ABI, 1, "other", .commands = cases[i].commands},
                       cases[i].cause);
    expect_refusal(&(struct ebm_module){EBM_ABI + 1}, "version 2 of the module interface");
    expect_refusal(&(struct ebm_module){EBM_ABI, 1, "a,b"}, "needs a name");
    expect_refusal(&module, "'test' is already loaded");

    static struct ebm_command many[COMMANDS_MAX + 1];
    for (size_t i = 0; i < COMMANDS_MAX; i++)
        many[i].name = "x";
    expect_refusal(&(struct ebm_module){EBM_ABI, 1, "other", .commands = many}, "room for only");
    char crowded[200] = "a";
    for (size_t i = 1; i + 2 < sizeof crowded; i += 2)
        bytes_put(crowded + i, BYTES(" a"));
    const struct ebm_command wordy[] = {{"x", forward, 1, .syntax = crowded}, {0}};
    expect_refusal(&(struct ebm_module){EBM_ABI, 1, "other", .commands = wordy}, "syntax");
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

SUITE(modules, TEST(commands_are_rows_like_any_other),
      TEST(refusals_apply_to_the_command_as_a_whole), TEST(mistaken_calls_get_errors),
      TEST(calls_are_journalled_as_their_effects_in_one_unit),
      TEST(replies_keep_their_shape_and_can_be_held), TEST(the_client_always_gets_one_whole_reply),
      TEST(long_replies_are_whole_or_refused), TEST(a_command_waits_for_a_key_or_a_signal),
      TEST(expirations_are_told_with_their_values), TEST(a_notices_calls_follow_in_the_same_unit),
      TEST(the_client_that_met_the_expiry_hears_of_the_notices_writes),
      TEST(notices_that_cause_notices_come_to_an_end),
      TEST(items_fall_due_in_order_with_keys_and_never_early),
      TEST(an_item_that_sets_itself_again_starves_nothing), TEST(items_share_the_budget_of_expiry),
      TEST(items_wait_out_a_pause), cmocka_unit_test(a_faulty_module_is_refused_with_the_cause))
