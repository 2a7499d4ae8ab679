#include "engine/clients/tracking.h"

#include "base/hints.h"
#include "engine/requests/call.h"

enum { ID_SIZE = sizeof(uint64_t), FIRST_PRUNING = 64 };

void tracking_init(struct tracking *tracking, struct chance *chance)
{
    table_init(&tracking->keys, chance);
    registry_init(&tracking->prefixes, chance);
}

static void forget_all_keys(struct engine *engine)
{
    graveyard_add_table(&engine->store.graveyard, &engine->tracking.keys);
    table_init(&engine->tracking.keys, &engine->chance);
}

void tracking_start(struct client *client, unsigned mode, uint64_t redirect)
{
    client->engine->tracking.client_count += !client->tracker.mode;
    client->tracker.mode = mode | TRACK_ON | (client->tracker.mode & TRACK_EXCEPTION);
    client->tracker.redirect = redirect;
}

void tracking_add_prefix(struct client *client, struct bytes prefix)
{
    registry_join(&client->engine->tracking.prefixes, client, &client->tracker.prefixes, prefix);
}

void tracking_stop(struct client *client)
{
    struct tracking *tracking = &client->engine->tracking;
    if (!client->tracker.mode)
        return;
    registry_leave_all(&tracking->prefixes, &client->tracker.prefixes);
    client->tracker = (struct tracker){0};
    if (!--tracking->client_count)
        forget_all_keys(client->engine);
}

static void report_broken_redirect(struct client *client)
{
    client->tracker.mode |= TRACK_BROKEN;
    struct writer *out = client->output.resp3 ? client_push(client) : NULL;
    if (!out)
        return;
    write_push(out, 2);
    write_text(out, "tracking-redir-broken");
    write_integer(out, (int64_t)client->tracker.redirect);
}

/* With no `key`, everything is invalid. */
static void notify(struct client *client, const struct bytes *key)
{
    uint64_t redirect = client->tracker.redirect;
    struct client *target = redirect ? client_by_id(client->engine, redirect) : client;
    if (!target) {
        report_broken_redirect(client);
        return;
    }
    bool reachable = target->output.resp3 || (redirect && target->subscriber.total);
    struct writer *out = reachable ? client_push(target) : NULL;
    if (!out)
        return;
    write_push(out, out->resp3 ? 2 : 3);
    if (!out->resp3)
        write_text(out, "message");
    write_text(out, out->resp3 ? "invalidate" : "__redis__:invalidate");
    if (key)
        write_words(out, key, 1);
    else
        write_null(out);
}

static void notify_unless_own(struct client *client, struct bytes key, const struct client *writer)
{
    if (!(client->tracker.mode & TRACK_NO_LOOP) || client != writer)
        notify(client, &key);
}

static struct client *reader_at(const struct engine *engine, const char *id)
{
    struct client *client = client_by_id(engine, load_u64(id));
    return client && (client->tracker.mode & (TRACK_ON | TRACK_BROADCAST)) == TRACK_ON ? client
                                                                                       : NULL;
}

static void invalidate(struct engine *engine, struct entry *entry, const struct client *writer)
{
    struct bytes ids = entry_value(entry);
    for (size_t at = 0; at < ids.len; at += ID_SIZE) {
        struct client *reader = reader_at(engine, ids.data + at);
        if (reader)
            notify_unless_own(reader, entry_name(entry), writer);
    }
    table_remove_batch(&engine->tracking.keys, &entry, 1);
    entry_free(entry);
}

/* Moves the ids of those who still track to the front, and returns their size. */
static size_t prune(const struct engine *engine, struct entry *entry)
{
    char *ids = entry_data(entry);
    size_t kept = 0;
    for (size_t at = 0; at < entry_value_len(entry); at += ID_SIZE) {
        memmove(ids + kept, ids + at, ID_SIZE);
        kept += reader_at(engine, ids + kept) ? ID_SIZE : 0;
    }
    return kept;
}

/* The offset of the first id that is not below `id`. */
static size_t place_among(struct bytes ids, uint64_t id)
{
    size_t low = 0, high = ids.len / ID_SIZE;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (load_u64(ids.data + middle * ID_SIZE) < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low * ID_SIZE;
}

static void add_reader(struct engine *engine, struct bytes key, uint64_t id)
{
    struct table *keys = &engine->tracking.keys;
    uint64_t hash = table_hash(keys, key);
    struct entry *entry = table_find(keys, hash, key);
    if (!entry) {
        entry = entry_new_of(ENTRY_FIXED, key, 0, 0);
        table_insert(keys, hash, entry);
    }
    struct bytes ids = entry_value(entry);
    size_t at = place_among(ids, id);
    if (at < ids.len && load_u64(ids.data + at) == id)
        return;
    bool prunes = ids.len >= FIRST_PRUNING * ID_SIZE && !(ids.len & (ids.len - 1));
    size_t size = prunes ? prune(engine, entry) : ids.len;
    char *data = entry_data(table_reshape(keys, hash, entry, 0, size + ID_SIZE));
    at = place_among((struct bytes){data, size}, id);
    memmove(data + at + ID_SIZE, data + at, size - at);
    memcpy(data + at, &id, ID_SIZE);
}

NOINLINE void tracking_remember(struct client *client, const struct call *call)
{
    struct engine *engine = client->engine;
    unsigned mode = client->tracker.mode;
    if (mode & TRACK_BROADCAST || mode & (mode & TRACK_EXCEPTION ? TRACK_OPT_OUT : TRACK_OPT_IN))
        return;
    struct table *keys = &engine->tracking.keys;
    size_t most = (size_t)engine->settings.tracking_table_max_keys;
    for (size_t i = 0; i < call->keys.count; i++) {
        add_reader(engine, call->argv[key_word(&call->keys, i)], client->id);
        /* Two for one, so that a lowered limit is reached in time. */
        for (int turn = 0; turn < 2 && most && keys->count > most; turn++)
            invalidate(engine, table_random(keys), NULL);
    }
}

void tracking_follow(struct engine *engine, const struct change *change)
{
    struct tracking *tracking = &engine->tracking;
    if (change->kind == DB_REPLACED) {
        struct client *client;
        TAILQ_FOREACH (client, &engine->clients, link)
            if (client->tracker.mode)
                notify(client, NULL);
        forget_all_keys(engine);
        return;
    }
    /* Expiry is nobody's own write, even if a read brought it on. */
    const struct client *writer = change_is_expiry(change) ? NULL : engine->caller;
    struct bytes key = change_key(change);
    struct entry *entry = table_find(&tracking->keys, table_hash(&tracking->keys, key), key);
    if (entry)
        invalidate(engine, entry, writer);

    const struct topic *prefix;
    const struct interest *interest;
    TAILQ_FOREACH (prefix, &tracking->prefixes.topics, link)
        if (bytes_start_with(key, prefix->name))
            TAILQ_FOREACH (interest, &prefix->interests, topic_link)
                notify_unless_own(interest->client, key, writer);
}
