#include "engine/replication/primary.h"

#include "base/memory.h"
#include "base/number.h"
#include "engine/engine.h"
#include "store/routes.h"

#include <inttypes.h>

enum {
    ANSWER_WORD_MAX = 1024,
    REFUSAL_MEMORY_US = 5 * US_PER_SECOND,
    REFUSAL_SILENCE_US = 60 * US_PER_SECOND,
};

struct replica *primary_greet(struct client *client)
{
    if (!client->replica) {
        client->replica = mem_zalloc(sizeof *client->replica);
        client->replica->client = client;
    }
    return client->replica;
}

/* From "host:port" or "[host]:port". */
static void take_host(struct endpoint *address, const char *peer)
{
    const char *end = strrchr(peer, ':');
    size_t bracket = *peer == '[', len = end ? (size_t)(end - peer) - 2 * bracket : strlen(peer);
    *bytes_put(address->host, (struct bytes){peer + bracket, len}) = '\0';
}

static bool may_continue(const struct replica *replica, const struct bytes *id, int64_t next)
{
    const struct replication *replication = &replica->client->engine->replication;
    uint64_t offset = (uint64_t)next - 1;
    return id && next > 0 && !replica->wants_only_snapshot &&
           history_reaches(replication, *id, offset) &&
           (replica->is_ebuckets || offset >= replication->plain_from);
}

static bool was_within(const struct engine *engine, uint64_t then_us, uint64_t span_us)
{
    return then_us && engine->now_us - then_us < span_us;
}

/* Redis asks again every second, and to look for member TTLs costs a fork. */
static bool is_known_to_need_ebuckets(const struct engine *engine)
{
    return routes_total(&engine->store) ||
           was_within(engine, engine->replication.primary.sync.refused_us, REFUSAL_MEMORY_US);
}

const char *primary_refuse(struct client *client)
{
    struct engine *engine = client->engine;
    uint64_t *logged_us = &engine->replication.primary.refusal_logged_us;
    if (!was_within(engine, *logged_us, REFUSAL_SILENCE_US)) {
        *logged_us = engine->now_us;
        engine_log(engine, LOG_WARNING, "Refusing the replica at %s: " NOT_FOR_REDIS,
                   client->peer.address);
    }
    /* Under this code Redis tries PSYNC again later. Any other sends it to SYNC, with no offset. */
    return "NOMASTERLINK This replica is refused: " NOT_FOR_REDIS;
}

const char *primary_accept(struct client *client, const struct bytes *id, int64_t next)
{
    struct engine *engine = client->engine;
    struct primary *primary = &engine->replication.primary;
    struct replica *replica = primary_greet(client);
    if (engine_is_replica(engine) && engine->replication.uplink.state != UPLINK_STREAMING)
        return "NOMASTERLINK Can't SYNC while not connected with my master";
    bool continues = may_continue(replica, id, next);
    if (!continues && !replica->is_ebuckets && !replica->wants_only_snapshot &&
        is_known_to_need_ebuckets(engine))
        return primary_refuse(client);

    if (!*replica->address.host)
        take_host(&replica->address, client->peer.address);
    replica->used_psync = id;
    replica->state = continues ? REPLICA_CONTINUING : REPLICA_QUEUED;
    replica->sent = continues ? (uint64_t)next - 1 : 0;
    replica->acked_us = engine->now_us;
    TAILQ_INSERT_TAIL(&primary->replicas, replica, link);
    engine->stats.partial_syncs += continues;
    engine->stats.full_syncs += !continues;
    engine->stats.partial_syncs_refused += !continues && id && !bytes_is(*id, "?");
    engine_log(engine, LOG_NOTICE, "The replica at %s %s", client->peer.address,
               continues ? "goes on from the backlog" : "needs a snapshot");
    client_reset(client);
    client_hold(client, HELD_REPLICATING);
    return NULL;
}

void primary_forget(struct client *client)
{
    struct replica *replica = client->replica;
    if (replica->state != REPLICA_GREETING) {
        if (!replica->wants_only_snapshot)
            engine_log(client->engine, LOG_NOTICE, "The replica at %s is gone",
                       client->peer.address);
        TAILQ_REMOVE(&client->engine->replication.primary.replicas, replica, link);
        full_sync_review(client->engine);
    }
    mem_free(replica);
    client->replica = NULL;
}

void primary_drop(struct replica *replica, const char *why)
{
    struct client *client = replica->client;
    if (client->state != CLIENT_DROPPED)
        engine_log(client->engine, LOG_WARNING, "Dropping the replica at %s: %s",
                   client->peer.address, why);
    client_close(client, CLIENT_DROPPED);
}

bool replica_follows(const struct replica *replica)
{
    return replica->client->state == CLIENT_OPEN && !replica->wants_only_snapshot;
}

static bool has_offset(const struct replica *replica)
{
    return replica_follows(replica) && replica->state != REPLICA_QUEUED;
}

void primary_drop_replicas(struct engine *engine, const char *why)
{
    EACH_REPLICA (replica, engine)
        if (replica_follows(replica))
            primary_drop(replica, why);
}

void primary_drop_plain_replicas(struct engine *engine)
{
    EACH_REPLICA (replica, engine)
        if (has_offset(replica) && !replica->is_ebuckets)
            primary_drop(replica, NOT_FOR_REDIS);
}

uint64_t replica_debt(const struct client *client)
{
    if (!client_is_replica(client) || !has_offset(client->replica))
        return 0;
    uint64_t lag = client->engine->replication.backlog.end - client->replica->sent;
    return lag - min_u64((uint64_t)client->engine->settings.repl_backlog_size, lag);
}

uint64_t replica_lag_seconds(const struct replica *replica)
{
    return engine_elapsed_us(replica->client->engine, replica->acked_us) / US_PER_SECOND;
}

static bool is_online(const struct replica *replica)
{
    return replica_follows(replica) && replica->state == REPLICA_ONLINE;
}

size_t primary_count_good(const struct engine *engine)
{
    size_t count = 0;
    EACH_REPLICA (replica, engine)
        count += is_online(replica) && replica->has_acked &&
                 replica_lag_seconds(replica) <= (uint64_t)engine->settings.min_replicas_max_lag;
    return count;
}

static void hear(struct replica *replica, const struct bytes *words, size_t count)
{
    struct engine *engine = replica->client->engine;
    uint64_t offset;
    if (count < 3 || !bytes_is(words[0], "replconf") || !bytes_is(words[1], "ack") ||
        !bytes_to_u64(words[2], &offset) || replica->state < REPLICA_LOADING)
        return;
    if (!replica->has_acked)
        engine_log(engine, LOG_NOTICE, "The replica at %s is online",
                   replica->client->peer.address);
    replica->state = REPLICA_ONLINE;
    replica->has_acked = true;
    replica->acked = max_u64(replica->acked, min_u64(offset, replica->sent));
    replica->acked_us = engine->now_us;
    engine->replication.primary.waiters_due_us = 0;
}

static bool has_spoken(const struct replica *replica)
{
    const struct client *client = replica->client;
    return client->input_ended || client->input.len - client->consumed > replica->seen_input;
}

static void read_answers(struct replica *replica)
{
    struct client *client = replica->client;
    struct word_list *words = &client->engine->words;
    struct parsed parsed;
    do {
        parse_request(bytes_from(buffer_bytes(&client->input), client->consumed), ANSWER_WORD_MAX,
                      &client->progress, words, &parsed);
        if (parsed.status == PARSE_DONE) {
            hear(replica, words->words, words->count);
            client->consumed += parsed.size;
        }
        word_list_clear(words);
    } while (parsed.status == PARSE_DONE);
    replica->seen_input = client->input.len - client->consumed;
    client->last_active_us = client->engine->now_us;
    if (parsed.status == PARSE_MALFORMED)
        primary_drop(replica, parsed.error);
    else if (client->input_ended)
        client_close(client, CLIENT_DROPPED);
}

static bool can_be_fed(const struct replica *replica)
{
    return is_online(replica) && client_unsent(replica->client) < REPLICA_WINDOW &&
           replica->sent < replica->client->engine->replication.backlog.end;
}

/* It may have as much again as this turn has written, or it could never keep up with large values.
 */
static void feed(struct replica *replica, size_t fresh_bytes)
{
    struct client *client = replica->client;
    const struct replication *replication = &client->engine->replication;
    if (replica->state == REPLICA_CONTINUING && replica_follows(replica)) {
        buffer_printf(&client->output.buffer, "+CONTINUE%s%s\r\n", replica->takes_new_id ? " " : "",
                      replica->takes_new_id ? replication->id : "");
        replica->state = REPLICA_ONLINE;
        client_set_pending(client);
    }
    if (!can_be_fed(replica))
        return;
    while (replica->sent < replication->backlog.end &&
           client_unsent(replica->client) < REPLICA_WINDOW + fresh_bytes) {
        struct bytes piece = backlog_read(&replication->backlog, replica->sent);
        buffer_append(&client->output.buffer, piece);
        replica->sent += piece.len;
    }
    client_set_pending(client);
}

static void look_after(struct replica *replica)
{
    struct client *client = replica->client;
    if (replica->state == REPLICA_QUEUED || replica->state == REPLICA_CHOSEN) {
        buffer_append(&client->output.buffer, BYTES("\n"));
        client_set_pending(client);
    }
    bool owes_answers = replica->state >= REPLICA_LOADING && replica->used_psync;
    if (!owes_answers && client->state == CLIENT_OPEN &&
        client_unsent(replica->client) < REPLICA_WINDOW)
        client->last_active_us = client->engine->now_us;
    if (replication_has_timed_out(client))
        primary_drop(replica, "it has been silent for longer than repl-timeout");
}

static void do_chores(struct engine *engine)
{
    struct replication *replication = &engine->replication;
    struct primary *primary = &replication->primary;
    bool is_followed = false;
    EACH_REPLICA (replica, engine) {
        look_after(replica);
        is_followed |= replica_follows(replica);
    }
    if (is_followed)
        primary->attended_us = engine->now_us;
    if (engine_is_replica(engine) || !replication->has_history)
        return;
    uint64_t ttl_us = (uint64_t)engine->settings.repl_backlog_ttl * US_PER_SECOND;
    if (is_followed && ++primary->seconds_since_ping >= engine->settings.repl_ping_period) {
        primary->seconds_since_ping = 0;
        write_words(&replication->fresh, &BYTES("PING"), 1);
    } else if (ttl_us && engine_elapsed_us(engine, primary->attended_us) > ttl_us) {
        history_end(engine, "repl-backlog-ttl has passed");
    }
}

static void trim(struct engine *engine)
{
    struct replication *replication = &engine->replication;
    uint64_t end = replication->backlog.end;
    uint64_t needed = end - min_u64((uint64_t)engine->settings.repl_backlog_size, end);
    EACH_REPLICA (replica, engine)
        if (has_offset(replica))
            needed = min_u64(needed, replica->sent);
    replication->primary.has_more_to_trim = backlog_trim(&replication->backlog, needed);
}

void primary_turn(struct engine *engine, bool is_new_second)
{
    struct replication *replication = &engine->replication;
    struct primary *primary = &replication->primary;
    EACH_REPLICA (replica, engine)
        if (replica->client->state == CLIENT_OPEN && has_spoken(replica))
            read_answers(replica);
    if (is_new_second)
        do_chores(engine);
    if (primary->wants_acks && replication->has_history && !engine_is_replica(engine))
        write_words(&replication->fresh,
                    (struct bytes[]){BYTES("REPLCONF"), BYTES("GETACK"), BYTES("*")}, 3);
    primary->wants_acks = false;

    size_t fresh_bytes = replication->fresh.buffer.len;
    backlog_append(&replication->backlog, buffer_bytes(&replication->fresh.buffer));
    buffer_clear(&replication->fresh.buffer);
    full_sync_turn(engine);
    EACH_REPLICA (replica, engine) {
        feed(replica, fresh_bytes);
        limits_review(replica->client);
    }
    trim(engine);
    if (primary->waiters_due_us <= engine->now_us)
        wait_review(engine);
}

uint64_t primary_due_us(const struct engine *engine)
{
    const struct primary *primary = &engine->replication.primary;
    EACH_REPLICA (replica, engine)
        if (can_be_fed(replica) || (replica->client->state == CLIENT_OPEN && has_spoken(replica)))
            return 0;
    if (primary->has_more_to_trim || full_sync_has_work(engine))
        return 0;
    return TAILQ_EMPTY(&primary->waiters) ? UINT64_MAX : primary->waiters_due_us;
}

uint64_t primary_part(struct engine *engine)
{
    struct primary *primary = &engine->replication.primary;
    engine_tick(engine);
    if (!primary->parting_us) {
        primary->parting_us = engine->now_us;
        primary->wants_acks = true;
    }
    primary_turn(engine, false);
    uint64_t patience_us =
        primary->leaves_at_once ? 0 : (uint64_t)engine->settings.shutdown_timeout * US_PER_SECOND;
    bool waits = engine->now_us - primary->parting_us < patience_us;
    EACH_REPLICA (replica, engine) {
        uint64_t missing = engine->replication.backlog.end - replica->acked;
        if (!is_online(replica) || !replica->used_psync || !missing)
            continue;
        if (waits)
            return primary->parting_us + patience_us;
        engine_log(engine, LOG_WARNING, "The replica at %s may lack the last %" PRIu64 " bytes",
                   replica->client->peer.address, missing);
    }
    return UINT64_MAX;
}
