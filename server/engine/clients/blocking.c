#include "engine/clients/blocking.h"

#include "base/hints.h"
#include "base/memory.h"
#include "base/number.h"
#include "engine/requests/dispatch.h"

enum { TIMEOUTS_A_STEP = 32, PAUSED_LOOK_MS = 10 };

/* Added to the database's number in a queue's name. Those who wait for any change to a key queue
 * apart, so a change that is of no use to the others does not look at them. */
#define ANY_CHANGE ((uint32_t)1 << 31)
/* Added as well if the name is a signal's and not a key's. */
#define SIGNAL ((uint32_t)1 << 30)
#define DB_BITS (SIGNAL - 1)

static const EBucketsType timer_type = {.metaOffset = offsetof(struct client, waiter.timer_word)};

void blocking_init(struct blocking *blocking, struct chance *chance)
{
    registry_init(&blocking->keys, chance);
    registry_init(&blocking->teams, chance);
    blocking->timers = mem_require(ebCreate(&timer_type));
}

void blocking_free(struct blocking *blocking)
{
    registry_free(&blocking->keys);
    registry_free(&blocking->teams);
    ebDestroy(blocking->timers);
    buffer_free(&blocking->ready.buffer);
}

static size_t *count_of_alike(struct client *client)
{
    const struct waiter *waiter = &client->waiter;
    return &client->engine->blocking.by_type[waiter->or_when_gone ? TYPE_NONE : waiter->type];
}

/* A timer fires once the clock has passed its time. */
static void set_timer(struct client *client, uint64_t look_again)
{
    ebuckets *timers = client->engine->blocking.timers;
    uint64_t time = min_u64(client->waiter.deadline, look_again ? look_again - 1 : NO_DEADLINE);
    if (time > EB_MAX_EXPIRE)
        ebRemove(timers, client);
    else if (ebAdd(timers, client, time) != EB_OK)
        mem_exhausted();
}

/* Of the team that `place`'s client is on in that queue, or of its part that always runs. */
static struct bytes team_name(struct blocking *blocking, const struct interest *place,
                              bool always_runs)
{
    struct buffer *name = &blocking->teams.key_name;
    uintptr_t queue = (uintptr_t)place->topic | always_runs;
    buffer_clear(name);
    buffer_append(name, (struct bytes){(const char *)&queue, sizeof queue});
    buffer_append(name, buffer_bytes(&place->client->waiter.team));
    return buffer_bytes(name);
}

/* The last place of that team in the queue, or NULL if it has none yet. */
static struct interest *last_of_team(struct blocking *blocking, const struct interest *place)
{
    struct topic *team = registry_topic(&blocking->teams, team_name(blocking, place, false));
    return team ? registry_interest(&blocking->keys,
                                    TAILQ_LAST(&team->interests, interest_list)->client,
                                    place->topic->name)
                : NULL;
}

static void join_team(struct blocking *blocking, struct client *client, const struct block *how)
{
    struct waiter *waiter = &client->waiter;
    buffer_append(&waiter->team, *how->team);
    struct interest *place;
    TAILQ_FOREACH (place, &waiter->keys.list, client_link) {
        struct interest *last = last_of_team(blocking, place);
        if (last)
            registry_move_behind(place, last);
        registry_join(&blocking->teams, client, &waiter->teams, team_name(blocking, place, false));
        if (how->always_runs)
            registry_join(&blocking->teams, client, &waiter->teams,
                          team_name(blocking, place, true));
    }
}

static void start_waiting(struct call *call, const struct block *how)
{
    struct client *client = call->client;
    struct waiter *waiter = &client->waiter;
    struct blocking *blocking = &call->engine->blocking;
    uint32_t queues = client->db->number | (how->or_when_gone ? ANY_CHANGE : 0);
    if (how->signal)
        registry_join(&blocking->keys, client, &waiter->keys,
                      registry_key_name(&blocking->keys, queues | SIGNAL, *how->signal));
    for (size_t i = 0; !how->signal && i < (how->key_count ? how->key_count : call->keys.count);
         i++)
        registry_join(
            &blocking->keys, client, &waiter->keys,
            registry_key_name(&blocking->keys, queues, call->argv[key_word(&call->keys, i)]));
    if (how->team)
        join_team(blocking, client, how);
    write_words(&waiter->request, how->argv ? how->argv : call->argv, call->argc);
    waiter->deadline = how->deadline;
    waiter->type = how->type;
    waiter->or_when_gone = how->or_when_gone;
    waiter->is_silent = client->replies != REPLIES_ON;
    ++*count_of_alike(client);
    blocking->client_count++;
    client_hold(client, HELD_BLOCKED);
}

enum status block(struct call *call, struct block how)
{
    if (!call->client->waiter.keys.count)
        start_waiting(call, &how);
    set_timer(call->client, how.look_again);
    return BLOCKED;
}

void blocking_leave(struct client *client)
{
    struct blocking *blocking = &client->engine->blocking;
    if (!client->waiter.keys.count)
        return;
    registry_leave_all(&blocking->keys, &client->waiter.keys);
    registry_leave_all(&blocking->teams, &client->waiter.teams);
    buffer_free(&client->waiter.team);
    ebRemove(blocking->timers, client);
    buffer_free(&client->waiter.request.buffer);
    --*count_of_alike(client);
    blocking->client_count--;
    client_end_command(client, NULL);
    client_release(client, HELD_BLOCKED);
}

bool blocking_abort(struct client *client, const char *error)
{
    if (!client->waiter.keys.count)
        return wait_end(client, error);
    if (error && !client->waiter.is_silent)
        client_error(client, "%s", error);
    else if (!client->waiter.is_silent)
        write_null_array(&client->output);
    blocking_leave(client);
    return true;
}

static void run_words(const struct bytes *argv, size_t argc, void *context)
{
    struct client *client = context;
    enum reply_mode replies = client->replies;
    client->replies = client->waiter.is_silent ? REPLIES_OFF : REPLIES_ON;
    enum status status = dispatch_again(client, argv, argc);
    client->replies = replies;
    if (status != BLOCKED)
        blocking_leave(client);
}

/* It ends no wait but this client's. */
static void run_again(struct client *client)
{
    if (client->state == CLIENT_OPEN)
        parse_saved(buffer_bytes(&client->waiter.request.buffer), run_words, client);
}

bool blocking_time_out(struct engine *engine)
{
    uint64_t now = engine->store.now;
    eItem clients[TIMEOUTS_A_STEP];
    size_t count = ebPopDue(engine->blocking.timers, now - 1, clients, TIMEOUTS_A_STEP);
    for (size_t i = 0; i < count; i++) {
        struct client *client = clients[i];
        if (now > client->waiter.deadline)
            blocking_abort(client, NULL);
        else if (engine->pause.scope)
            set_timer(client, now + PAUSED_LOOK_MS);
        else
            run_again(client);
    }
    return count;
}

/* The mark on the first in a queue says that the queue is listed as ready. */
static void note_ready(struct blocking *blocking, const struct topic *topic)
{
    struct interest *first = topic ? TAILQ_FIRST(&topic->interests) : NULL;
    if (!first || first->mark)
        return;
    first->mark = true;
    write_words(&blocking->ready, &topic->name, 1);
}

static void note_ready_key(struct blocking *blocking, uint32_t queues, struct bytes key)
{
    struct registry *keys = &blocking->keys;
    note_ready(blocking, registry_topic(keys, registry_key_name(keys, queues, key)));
}

void blocking_signal(struct blocking *blocking, uint32_t db, struct bytes signal)
{
    note_ready_key(blocking, db | ANY_CHANGE | SIGNAL, signal);
}

void blocking_follow(struct engine *engine, const struct change *change)
{
    struct blocking *blocking = &engine->blocking;
    if (change->kind == DB_REPLACED) {
        const struct topic *topic;
        TAILQ_FOREACH (topic, &blocking->keys.topics, link) {
            uint32_t queues;
            registry_split_key_name(topic->name, &queues);
            if ((queues & DB_BITS) == change->db)
                note_ready(blocking, topic);
        }
    } else if (change->kind != KEY_ANNOTATED || change->label) {
        if (change->type != TYPE_NONE && blocking->by_type[change->type])
            note_ready_key(blocking, change->db, change_key(change));
        if (blocking->by_type[TYPE_NONE])
            note_ready_key(blocking, change->db | ANY_CHANGE, change_key(change));
    }
}

/* `place`'s client has just found nothing. */
static const struct interest *next_worth_running(struct blocking *blocking,
                                                 const struct interest *place)
{
    bool passes_team = !registry_topic(&blocking->teams, team_name(blocking, place, true));
    return TAILQ_NEXT(passes_team ? last_of_team(blocking, place) : place, topic_link);
}

static void serve_queue(const struct bytes *name, size_t count, void *context)
{
    (void)count;
    struct engine *engine = context;
    const struct topic *topic = registry_topic(&engine->blocking.keys, *name);
    if (!topic)
        return;
    TAILQ_FIRST(&topic->interests)->mark = false;
    uint32_t queues;
    struct bytes key = registry_split_key_name(*name, &queues);
    const struct db *db = &engine->store.dbs[queues & DB_BITS];
    bool serves_all = queues & ANY_CHANGE;
    enum type type = serves_all ? TYPE_NONE : key_peek_type(db, key);
    /* A key that has run dry is of no use to the thousands who may wait behind. */
    for (const struct interest *at = TAILQ_FIRST(&topic->interests), *next;
         at && (serves_all || type != TYPE_NONE); at = next) {
        next = TAILQ_NEXT(at, topic_link);
        struct client *client = at->client;
        if (!serves_all && client->waiter.type != type)
            continue;
        run_again(client);
        if (next && client->waiter.teams.count && client->state == CLIENT_OPEN)
            next = next_worth_running(&engine->blocking, at);
        if (next && !serves_all)
            type = key_peek_type(db, key);
    }
}

NOINLINE void blocking_serve(struct engine *engine)
{
    /* Serving one client can make another key ready. */
    while (engine->blocking.ready.buffer.len) {
        struct buffer ready = engine->blocking.ready.buffer;
        engine->blocking.ready.buffer = (struct buffer){0};
        parse_saved(buffer_bytes(&ready), serve_queue, engine);
        buffer_free(&ready);
    }
}
