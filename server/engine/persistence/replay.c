#include "engine/persistence/replay.h"

#include "base/hints.h"
#include "engine/requests/dispatch.h"

enum { BATCH_COMMANDS = 32, BATCH_WORDS = 512 };

void replay_init(struct replay *replay, struct engine *engine)
{
    /* Held and marked pending from the start, it joins none of the engine's lists. */
    *replay = (struct replay){{.engine = engine,
                               .db = engine->store.dbs,
                               .is_pending = true,
                               .is_replaying = true,
                               .holds = HELD_BUSY,
                               .replies = REPLIES_OFF,
                               .peer = {.address = "log", .descriptor = -1}}};
}

void replay_free(struct replay *replay)
{
    if (replay->client.engine)
        transaction_discard(&replay->client);
    buffer_free(&replay->client.output.buffer);
    buffer_free(&replay->client.replay_fault);
    word_list_free(&replay->words);
    replay->client.engine = NULL;
}

/* Redis can note the time between commands. */
static void skip_remarks(struct bytes *input)
{
    for (const char *end;
         input->len && input->data[0] == '#' && (end = memchr(input->data, '\n', input->len));)
        *input = bytes_from(*input, (size_t)(end + 1 - input->data));
}

/* An unknown command passes, so that dispatch names it. */
static bool belongs_in_a_log(const struct command *command)
{
    if (!command)
        return true;
    if (command->flags & (CMD_BLOCKING | CMD_SCRIPT))
        return false;
    return command->flags & (CMD_WRITE | CMD_MAY_WRITE | CMD_EXEC) ||
           strcmp(command->name, "select") == 0 || strcmp(command->name, "multi") == 0 ||
           strcmp(command->name, "script|load") == 0;
}

static bool run(struct call *call)
{
    struct client *client = call->client;
    /* What is replayed was announced when it happened. */
    call->engine->store.changes.wanted = 0;
    /* Redis writes these settings for every stream. They mean nothing here, as in a snapshot. */
    if (!call->command && bytes_is(call->argv[0], "xcfgset"))
        return true;
    if (!belongs_in_a_log(call->command))
        client_error(client, "ERR a log cannot hold '%s'", call->command->name);
    else if (!dispatch(call) || client->state != CLIENT_OPEN)
        client_error(client, "ERR the transaction is past client-query-buffer-limit");
    return !client->replay_fault.len;
}

struct parsed_command {
    const char *start;
    size_t first_word, word_count;
};

FLATTEN enum replay_progress replay_step(struct replay *replay, struct bytes *commands)
{
    struct word_list *words = &replay->words;
    struct parsed_command batch[BATCH_COMMANDS];
    struct parsed parsed = {PARSE_DONE};
    struct bytes rest = *commands;
    size_t count = 0;
    word_list_clear(words);
    while (count < BATCH_COMMANDS && words->count < BATCH_WORDS) {
        skip_remarks(&rest);
        size_t first_word = words->count;
        parsed.status = rest.len && rest.data[0] != '#' ? PARSE_MALFORMED : PARSE_INCOMPLETE;
        if (rest.len && rest.data[0] == '*')
            parse_request(rest, client_longest_string(&replay->client), &(struct parse_progress){0},
                          words, &parsed);
        if (parsed.status != PARSE_DONE)
            break;
        if (words->count > first_word)
            batch[count++] =
                (struct parsed_command){rest.data, first_word, words->count - first_word};
        rest = bytes_from(rest, parsed.size);
    }

    struct call calls[BATCH_COMMANDS];
    struct probe probes[BATCH_COMMANDS + CALL_PROBES];
    for (size_t done = 0, prepared = 0; done < count; done++) {
        size_t probe_count = 0;
        if (done == prepared) {
            for (; prepared < count && probe_count < BATCH_COMMANDS; prepared++)
                probe_count += call_prepare(&calls[prepared], &replay->client,
                                            words->words + batch[prepared].first_word,
                                            batch[prepared].word_count, probes + probe_count);
            prefetch_keys(probes, probe_count);
        }
        if (!run(&calls[done])) {
            *commands = bytes_from(*commands, (size_t)(batch[done].start - commands->data));
            return REPLAY_FAILED;
        }
    }
    *commands = rest;
    if (parsed.status != PARSE_MALFORMED)
        return parsed.status == PARSE_DONE ? REPLAY_UNFINISHED : REPLAY_ENDED;
    client_error(&replay->client, "ERR it is damaged");
    return REPLAY_FAILED;
}
