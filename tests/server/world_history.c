/* Looks at a server's data after each unit of change. A primary's makes a new version, and a
 * replica's must be the next on the way to its primary's. */
#include "world.h"

#include "base/memory.h"

struct version *version_new(struct server *server)
{
    struct world *world = server->world;
    struct version *version = mem_alloc(sizeof *version), *parent = server->version;
    *version = (struct version){parent, world->newest, parent ? parent->depth + 1 : 0};
    image_copy(&version->image, &server->image);
    world->tally->versions++;
    return world->newest = version;
}

static struct version *ancestor(struct version *version, size_t depth)
{
    while (version && version->depth > depth)
        version = version->parent;
    return version;
}

static void arrive(struct server *server, struct version *version)
{
    server->version = version;
    unsigned bit = 1U << server->port;
    for (; version && !(version->holders & bit); version = version->parent)
        version->holders |= bit;
}

static struct version *next_heard(struct server *server)
{
    struct version *next = ancestor(server->heard, server->version->depth + 1);
    return next && next->parent == server->version ? next : NULL;
}

static void follow(struct server *server)
{
    const struct image *seen = &server->world->seen;
    struct version *next = next_heard(server);
    /* Its primary was promoted halfway through the same deletions. */
    if (next && next->image.digest == server->image.digest) {
        arrive(server, next);
        next = next_heard(server);
    }
    if (seen->digest == server->image.digest)
        return;
    if (next && next->image.digest == seen->digest) {
        arrive(server, next);
    } else if (next && image_includes(&server->image, seen) && image_includes(seen, &next->image)) {
        server->approached = next;
    } else {
        trace_difference(server, next ? &next->image : &server->image);
        violation(server, "%s",
                  next ? "this is not its primary's next state"
                       : "it goes on from a state that its primary did not go on from");
    }
}

static void adopt(struct server *server)
{
    if (server->world->seen.digest != server->snapshot.digest) {
        trace_difference(server, &server->snapshot.version->image);
        violation(server, "this is not the state that its primary sent");
    }
    arrive(server, server->snapshot.version);
    server->approached = server->version;
    server->is_protected = false;
    server->world->tally->full_syncs++;
}

static struct user *user_of(struct server *server, const struct client *client)
{
    for (struct user *user = server->users; client && user < server->users + USERS; user++)
        if (user->client == client)
            return user;
    return NULL;
}

static void observe(struct engine *engine)
{
    struct server *server = server_of(engine);
    struct world *world = server->world;
    const struct uplink *uplink = &engine->replication.uplink;
    const struct store *store = &engine->store;
    bool has_adopted = uplink->state == UPLINK_RECEIVING && !uplink->intake.store;
    uint64_t changes =
        store->changes.made + store->stats.expired_keys + store->stats.expired_members;
    /* To save time. A change that this missed would be blamed on the next request. */
    bool is_idle = engine->caller ? engine->caller->transaction.is_open ||
                                        (engine->caller->connection && !engine->caller->is_uplink)
                                  : !has_adopted;
    if (!server->is_loaded)
        return;
    if (is_idle && changes == server->changes_seen)
        image_copy(&world->seen, &server->image);
    else
        image_take(&world->seen, &engine->store);
    server->changes_seen = changes;

    struct user *user = user_of(server, engine->caller);
    bool has_written = false, has_changed = world->seen.digest != server->image.digest;
    if (has_adopted) {
        adopt(server);
    } else if (engine->caller && engine->caller->is_uplink) {
        follow(server);
        server->is_following |= has_changed;
    } else if (engine_is_replica(engine) && has_changed) {
        trace_difference(server, &server->image);
        violation(server, "a replica has changed its data by itself");
    } else if (user) {
        struct bytes output = buffer_bytes(&user->client->output.buffer);
        struct bytes reply = bytes_from(output, user->seen_output);
        has_written = rules_check_step(server, user, reply);
        if (user->intent & SAVES && bytes_start_with(reply, BYTES("+OK")) && !server->remains)
            durability_note_saved(server, durability_note_state(server));
        user->seen_output = output.len;
    } else if (has_changed) {
        rules_check_step(server, NULL, BYTES(""));
    }

    if (has_changed)
        image_copy(&server->image, &world->seen);
    if (!engine_is_replica(engine) && server->image.digest != server->version->image.digest)
        arrive(server, version_new(server));
    size_t place = durability_note_state(server);
    if (has_written) {
        user->unanswered = place;
        user->written = server->version;
    }
}

static void notice_end_of_loading(struct engine *engine)
{
    struct server *server = server_of(engine);
    enum loading_phase phase = engine->loading.phase;
    if (server->is_loaded || engine->shutting_down ||
        (phase != NOT_LOADING && phase != AWAITING_A_BASE))
        return;
    image_take(&server->world->seen, &engine->store);
    durability_check_recovery(server);
    image_copy(&server->image, &server->world->seen);
    if (!engine_is_replica(engine) && server->image.digest != server->version->image.digest)
        arrive(server, version_new(server));
    server->is_loaded = true;
    server->changes_seen = UINT64_MAX;
}

static struct server *far_server(const struct replica *replica)
{
    return server_of(((struct client *)replica->client->connection)->engine);
}

static void note_snapshot(struct sim_node *node)
{
    struct server *server = (struct server *)node;
    EACH_REPLICA (replica, node->sim->engine)
        if (replica->state == REPLICA_CHOSEN)
            far_server(replica)->snapshot = (struct mark){server->version, server->image.digest};
}

void history_note_sending(struct server *server)
{
    bool is_between = server->image.digest != server->version->image.digest;
    EACH_REPLICA (replica, engine_of(server))
        if (replica->client->state == CLIENT_OPEN)
            far_server(replica)->heard = is_between ? server->approached : server->version;
}

void history_check_wait(struct server *server, const struct user *user, int64_t count)
{
    const struct version *written = user->written;
    if (!written || !count || ancestor(server->version, written->depth) != written)
        return;
    server->world->tally->waits++;
    if (__builtin_popcount(written->holders & ~(1U << server->port)) < count)
        violation(server, "WAIT counts a replica that has never had the write");
}

static bool expire_no_item(struct engine *engine)
{
    (void)engine;
    return false;
}

static uint64_t no_deadline(const struct engine *engine)
{
    (void)engine;
    return NO_DEADLINE;
}

static void stop_watching(struct engine *engine)
{
    engine->modules = NULL;
}

void history_watch(struct server *server)
{
    server->hooks = (struct modules){.finish_unit = observe,
                                     .follow_server = notice_end_of_loading,
                                     .expire_item = expire_no_item,
                                     .next_deadline = no_deadline,
                                     .free = stop_watching};
    engine_of(server)->modules = &server->hooks;
    server->node.on_snapshot = note_snapshot;
}
