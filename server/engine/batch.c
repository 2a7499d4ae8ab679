#include "engine/batch.h"

#include "engine/dispatch.h"

enum { BATCH_REQUESTS = 32, BATCH_PROBES = 32 };

struct request {
    struct client *client;
    size_t first_word, word_count;
    struct parsed parsed;
    struct call call;
};

struct batch {
    size_t count;
    struct request requests[BATCH_REQUESTS];
    struct probe probes[BATCH_PROBES + CALL_PROBES];
};

static bool has_room(const struct batch *batch, const struct word_list *words)
{
    return batch->count < BATCH_REQUESTS && word_list_has_room(words);
}

/* A client whose input has ended gets a last, incomplete request, which closes it. */
static void gather(struct batch *batch, struct client *client)
{
    struct engine *engine = client->engine;
    struct word_list *words = &engine->words;
    struct bytes input = bytes_from(buffer_bytes(&client->input), client->consumed);
    bool more = true;
    while (more && has_room(batch, words)) {
        struct request *request = &batch->requests[batch->count];
        request->client = client;
        request->first_word = words->count;
        parse_request(input, (size_t)engine->settings.proto_max_bulk_len, &client->progress, words,
                      &request->parsed);
        request->word_count = words->count - request->first_word;
        batch->count += request->parsed.status != PARSE_INCOMPLETE || client->input_ended;
        if (request->parsed.status == PARSE_DONE)
            input = bytes_from(input, request->parsed.size);
        more = request->parsed.status == PARSE_DONE && (input.len || client->input_ended);
    }
    client->stopped = false;
    client->last_active_us = engine->now_us;
    client_set_runnable(client, more);
    client_set_pending(client);
}

/* The rest of the client's requests in this batch will be parsed again. */
static void postpone(struct client *client)
{
    client->stopped = true;
    client->progress = (struct parse_progress){0};
    client_set_runnable(client, true);
}

static void consume(struct client *client, size_t size)
{
    client->consumed += size;
    if (client->consumed == client->input.len) {
        buffer_clear(&client->input);
        client->consumed = 0;
    }
}

static void serve(struct request *request)
{
    struct client *client = request->client;
    if (client->stopped)
        return;
    if (request->parsed.status != PARSE_DONE) {
        if (request->parsed.status == PARSE_MALFORMED)
            client_error(client, "ERR Protocol error: %s", request->parsed.error);
        client_close(client, CLIENT_CLOSING);
        return;
    }
    client->held = client_is_congested(client);
    if (!client->held && (!request->word_count || dispatch(&request->call)))
        consume(client, request->parsed.size);
    else
        postpone(client);
}

bool batch_run(struct engine *engine)
{
    if (TAILQ_EMPTY(&engine->runnable))
        return false;
    struct batch batch;
    batch.count = 0;
    while (!TAILQ_EMPTY(&engine->runnable) && has_room(&batch, &engine->words))
        gather(&batch, TAILQ_FIRST(&engine->runnable));

    /* Requests with many keys are prefetched a few at a time, or they would evict each other. */
    for (size_t served = 0, prepared = 0; served < batch.count && !engine->shutting_down;) {
        size_t probe_count = 0;
        for (; prepared < batch.count && probe_count < BATCH_PROBES; prepared++) {
            struct request *request = &batch.requests[prepared];
            if (request->word_count && !request->client->stopped)
                probe_count += call_prepare(&request->call, request->client,
                                            engine->words.words + request->first_word,
                                            request->word_count, batch.probes + probe_count);
        }
        prefetch_keys(batch.probes, probe_count);
        while (served < prepared && !engine->shutting_down)
            serve(&batch.requests[served++]);
    }
    word_list_clear(&engine->words);
    return true;
}
