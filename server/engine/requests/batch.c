#include "engine/requests/batch.h"

#include "base/hints.h"
#include "engine/clients/access.h"
#include "engine/requests/dispatch.h"

enum {
    BATCH_REQUESTS = 64,
    BATCH_PROBES = 64,
    VALUE_WEIGHT = 2,  /* in probes, of one that brings a value into cache as well */
    BATCH_WORDS = 512, /* bounds what is parsed again when a batch stops early */
    BUSY_BATCHES = 32,
};

struct request {
    struct client *client;
    size_t first_word, word_count;
    struct parsed parsed;
    struct call call;
};

struct batch {
    size_t count, served;
    struct buffer pinned_input; /* see isolate_running_request */
    struct request requests[BATCH_REQUESTS];
    struct probe probes[BATCH_PROBES + CALL_PROBES];
};

static bool has_room(const struct batch *batch, const struct word_list *words)
{
    return batch->count < BATCH_REQUESTS && words->count < BATCH_WORDS && word_list_has_room(words);
}

/* A client whose input has ended gets a last, incomplete request, which closes it. So does a
 * stranger, to have it screened once it is known whether an AUTH before it has succeeded. */
static void gather(struct batch *batch, struct client *client)
{
    struct engine *engine = client->engine;
    struct word_list *words = &engine->words;
    struct bytes input = bytes_from(buffer_bytes(&client->input), client->consumed);
    words->most = client->is_replaying ? 0 : REQUEST_WORDS_MAX;
    bool more = true;
    while (more && has_room(batch, words)) {
        struct request *request = &batch->requests[batch->count];
        request->client = client;
        request->first_word = words->count;
        parse_request(input, client_longest_string(client), &client->progress, words,
                      &request->parsed);
        request->word_count = words->count - request->first_word;
        batch->count += request->parsed.status != PARSE_INCOMPLETE || client->input_ended ||
                        client->is_stranger;
        if (request->parsed.status == PARSE_DONE)
            input = bytes_from(input, request->parsed.size);
        more = request->parsed.status == PARSE_DONE && (input.len || client->input_ended);
    }
    client->stopped = false;
    client->last_active_us = engine->now_us;
    client_set_runnable(client, more);
    client_set_pending(client);
}

static void consume(struct client *client, size_t size)
{
    client->consumed += size;
    bool is_used_up = client->consumed == client->input.len;
    if (client->input.capacity <= BUFFER_KEPT_MAX && is_used_up)
        client->input.len = client->consumed = 0;
    else if (is_used_up || client->input_share)
        input_settle(client, size);
}

/* Returns false if the request must be tried again. */
static bool run(struct request *request)
{
    struct call *call = request->word_count ? &request->call : NULL;
    if (request->client->is_uplink)
        return uplink_apply(request->client, call, request->parsed.size);
    return !call || dispatch(call);
}

static void serve(struct request *request)
{
    struct client *client = request->client;
    if (client->stopped || (client->is_stranger && !access_screen(client)))
        return;
    if (request->parsed.status != PARSE_DONE) {
        if (request->parsed.status == PARSE_INCOMPLETE && !client->input_ended)
            return;
        if (request->parsed.status == PARSE_MALFORMED)
            client_error(client, "ERR Protocol error: %s", request->parsed.error);
        client_close(client, CLIENT_CLOSING);
        return;
    }
    if (client_is_congested(client))
        client_hold(client, HELD_CONGESTED);
    else if (run(request))
        consume(client, request->parsed.size);
    else
        client_postpone(client);
}

/* Prepares requests from the next to be served on, and returns where it stopped. Those with many
 * keys are prefetched a few at a time, or they would evict each other. */
static size_t prepare(struct batch *batch, const struct word_list *words)
{
    size_t end = batch->served, probe_count = 0, weight = 0;
    for (; end < batch->count && weight < BATCH_PROBES; end++) {
        struct request *request = &batch->requests[end];
        if (!request->word_count || request->client->stopped)
            continue;
        struct probe *probes = batch->probes + probe_count;
        size_t added =
            call_prepare(&request->call, request->client, words->words + request->first_word,
                         request->word_count, probes);
        probe_count += added;
        weight += added && probes->reads_value ? VALUE_WEIGHT * added : added;
        request->call.size = request->parsed.size;
    }
    prefetch_keys(batch->probes, probe_count);
    return end;
}

/* Gives back the requests that have not run. Their clients go next, but for the one just served. */
static NOINLINE void stop_early(struct batch *batch)
{
    const struct client *latest = batch->requests[batch->served - 1].client;
    while (batch->count > batch->served) {
        struct client *client = batch->requests[--batch->count].client;
        client_postpone(client);
        if (client != latest)
            client_put_first(client);
    }
}

FLATTEN bool batch_run(struct engine *engine, uint64_t budget_us)
{
    if (TAILQ_EMPTY(&engine->runnable) || engine->shutting_down)
        return false;
    struct batch batch;
    batch.count = batch.served = 0;
    batch.pinned_input = (struct buffer){0};
    engine->batch = &batch;
    engine->epoch++;
    while (!TAILQ_EMPTY(&engine->runnable) && has_room(&batch, &engine->words))
        gather(&batch, TAILQ_FIRST(&engine->runnable));

    uint64_t start_us = engine->now_us;
    for (size_t prepared = 0; batch.served < batch.count && !engine->shutting_down;) {
        if (batch.served == prepared)
            prepared = prepare(&batch, &engine->words);
        serve(&batch.requests[batch.served++]);
        /* Any command that may be slow is timed, which moves the clock. */
        if (engine->now_us - start_us >= budget_us)
            stop_early(&batch);
    }
    word_list_clear(&engine->words);
    buffer_free(&batch.pinned_input);
    engine->batch = NULL;
    return true;
}

/* The running request points into its client's input, which is about to grow, and the other
 * clients of the batch may be freed. */
static void isolate_running_request(struct batch *batch)
{
    struct client *client = batch->requests[batch->served - 1].client;
    stop_early(batch);
    batch->pinned_input = input_detach(client);
}

void batch_serve_others(struct engine *engine, bool answer)
{
    struct batch *batch = engine->batch;
    struct client *client = engine->caller;
    if (!batch->pinned_input.data)
        isolate_running_request(batch);
    struct word_list words = engine->words;
    struct writer pushes = engine->caller_pushes;
    engine->words = (struct word_list){0};
    engine->caller_pushes = (struct writer){0};
    engine->busy_client = client;
    client_hold(client, HELD_BUSY);

    log_flush(engine);
    engine->host->exchange(engine->host);
    for (int i = 0; answer && i < BUSY_BATCHES && batch_run(engine, SLICE_US); i++)
        continue;

    client_release(client, HELD_BUSY);
    word_list_free(&engine->words);
    buffer_free(&engine->caller_pushes.buffer);
    engine->busy_client = NULL;
    engine->caller_pushes = pushes;
    engine->words = words;
    engine->caller = client;
    engine->batch = batch;
}
