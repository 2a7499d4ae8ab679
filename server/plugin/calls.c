#include "plugin/calls.h"

#include "base/memory.h"
#include "base/quoting.h"
#include "engine/requests/dispatch.h"
#include "plugin/frame.h"
#include "plugin/replies.h"

enum { WORDS_ON_STACK = 16, SHOWN_MAX = 128 };

/* The first word of a queued command. */
struct origin {
    struct plugin *plugin;
    struct db *db;
};

/* Stores at most `room` words, and returns how many there are; 0 if a ? is left without one. */
static size_t spell(const char *pattern, const struct ebm_text *words, size_t count,
                    struct bytes *argv, size_t room)
{
    size_t argc = 0, used = 0;
    for (const char *at = pattern; *at || used < count; argc++) {
        while (*at == ' ')
            at++;
        struct bytes word = {at, 0};
        for (; *at && *at != ' '; at++)
            word.len++;
        if (!word.len && used == count)
            break;
        if (!word.len || (word.len == 1 && *word.data == '?')) {
            if (used == count)
                return 0;
            word = bytes_of_text(words[used++]);
        }
        if (argc < room)
            argv[argc] = word;
    }
    return argc;
}

/* The server's state was judged for the module's command as a whole, so that it is never cut short.
 * What is left to refuse is the module's own mistakes. */
static enum status check(struct call *call, const struct plugins *plugins, enum access access)
{
    const struct command *command = call->command;
    if (access == MAY_NOTHING)
        return fail(call, "ERR A module cannot call commands as it starts or stops");
    if (!command)
        return fail(call, "ERR A module called the unknown command '%.*s'",
                    BYTES_SHOWN(call->argv[0], SHOWN_MAX));
    if (!command_takes(command, call->argc))
        return fail(call, "ERR A module called '%s' with the wrong number of arguments",
                    command->name);
    if (command->flags & CMD_NO_SCRIPT)
        return fail(call, "ERR A module may not call '%s'", command->name);
    if (command->flags & (CMD_WRITE | CMD_MAY_WRITE) && access == MAY_READ)
        return fail(call, "ERR A module called '%s' where it may only read", command->name);
    if ((access == MAY_QUEUE ? plugins->queue_round : plugins->call_depth) == NESTING_MAX)
        return fail(call, "ERR A module's calls may nest at most %d deep", NESTING_MAX);
    for (size_t i = 1; i < call->argc; i++)
        if (call->argv[i].len > client_longest_string(call->client))
            return ERR_STRING_TOO_LONG;
    return OK;
}

/* Nobody else would learn of it. Mass expiry could repeat it a million times a second. */
static void complain(struct plugin *plugin, struct bytes name, struct bytes resp)
{
    struct engine *engine = plugin->all->engine;
    if (plugin->complained_us && engine->now_us - plugin->complained_us < US_PER_SECOND)
        return;
    plugin->complained_us = engine->now_us;
    struct buffer shown = {0};
    quote_word(&shown, name);
    buffer_append(&shown, BYTES(": "));
    quote_word(&shown, (struct bytes){resp.data + 1, resp.len - strlen("-\r\n")});
    engine_log(engine, LOG_WARNING, "Module %s: a command called for an expiry failed: %.*s",
               plugin->listing.name, BYTES_SHOWN(buffer_bytes(&shown), ECHO_MAX));
    buffer_free(&shown);
}

static enum status enqueue(struct call *call, struct frame *frame)
{
    struct writer *queue = &frame->plugin->all->queue;
    struct origin origin = {frame->plugin, frame->db};
    /* It touches no key, and must hold for what is queued next. */
    if (strcmp(call->command->name, "select") == 0)
        return call->command->run(call);
    write_array(queue, 1 + call->argc);
    write_bulk(queue, (struct bytes){(const char *)&origin, sizeof origin});
    for (size_t i = 0; i < call->argc; i++)
        write_bulk(queue, call->argv[i]);
    return reply_status(call, "QUEUED");
}

static void perform(struct frame *frame, const struct bytes *argv, size_t argc)
{
    struct plugins *plugins = frame->plugin->all;
    struct call call;
    struct probe probes[CALL_PROBES];
    size_t probe_count = call_prepare(&call, &plugins->client, argv, argc, probes);
    enum status status = check(&call, plugins, frame->access);
    if (status == OK && frame->access == MAY_QUEUE) {
        status = enqueue(&call, frame);
    } else if (status == OK) {
        plugins->call_depth++;
        dispatch_admitted(&call, probe_count);
        plugins->call_depth--;
    }
    if (status > FAILED)
        status_report(call.client, status, call.command->name);
}

/* Appends one whole reply to the output of the modules' client. Outer calls share that client, and
 * must find it as they left it. */
static void run(struct frame *frame, const struct bytes *argv, size_t argc)
{
    struct client *client = &frame->plugin->all->client;
    struct writer *out = &client->output, outer = *out;
    struct db *outer_db = client->db;
    client->db = frame->db;
    out->ceiling = outer.buffer.len + client->engine->limits.reply_max;
    out->has_overflowed = false;
    perform(frame, argv, argc);
    if (out->has_overflowed) {
        out->buffer.len = outer.buffer.len;
        client_error(client, "ERR The reply to a module's call is longer than "
                             "client-output-buffer-limit and maxmemory-clients allow");
    }
    out->ceiling = outer.ceiling;
    out->has_overflowed = outer.has_overflowed;
    frame->db = client->db;
    client->db = outer_db;
}

static void drop_output(struct buffer *output, size_t start)
{
    output->len = start;
    if (!start)
        buffer_clear(output);
}

const struct ebm_reply *calls_run(struct ebm *eb, const char *pattern, const struct ebm_text *words,
                                  size_t count)
{
    struct frame *frame = frame_of(eb);
    struct bytes few[WORDS_ON_STACK], *argv = few;
    size_t argc = spell(pattern, words, count, few, COUNT_OF(few));
    if (!argc)
        return replies_text(frame, EBM_ERROR,
                            BYTES("ERR A module's call has no words, or too few for its pattern"));
    if (argc > COUNT_OF(few))
        spell(pattern, words, count, argv = mem_alloc(argc * sizeof *argv), argc);

    struct buffer *output = &frame->plugin->all->client.output.buffer;
    size_t start = output->len;
    run(frame, argv, argc);
    struct bytes resp = bytes_from(buffer_bytes(output), start);
    if (frame->access == MAY_QUEUE && *resp.data == '-')
        complain(frame->plugin, argv[0], resp);
    const struct ebm_reply *reply = replies_parse(frame, resp);
    drop_output(output, start);
    if (argv != few)
        mem_free(argv);
    return reply;
}

static void run_saved(const struct bytes *words, size_t count, void *context)
{
    struct buffer *output = context;
    struct origin origin;
    memcpy(&origin, words->data, sizeof origin);
    run(&(struct frame){origin.plugin, MAY_WRITE, origin.db}, words + 1, count - 1);
    if (*output->data == '-')
        complain(origin.plugin, words[1], buffer_bytes(output));
    drop_output(output, 0);
}

void calls_run_queued(struct engine *engine)
{
    struct plugins *plugins = plugins_of(engine);
    if (!plugins->queue.buffer.len)
        return;
    struct interruption interruption = background_begin(plugins);
    while (plugins->queue.buffer.len) {
        struct buffer round = plugins->queue.buffer;
        plugins->queue.buffer = (struct buffer){0};
        plugins->queue_round++;
        parse_saved(buffer_bytes(&round), run_saved, &plugins->client.output.buffer);
        buffer_free(&round);
    }
    plugins->queue_round = 0;
    background_end(plugins, interruption);
}
