#include "engine/changes/routing.h"

#include "base/hints.h"
#include "base/number.h"
#include "base/quoting.h"
#include "store/expiry.h"
#include "store/routes.h"
#include "store/stream.h"

#include <inttypes.h>

static void open_settled(struct key *key, struct db *db, struct bytes name)
{
    key_open(key, db, name, key_hash(db->store, name));
    if (key->backlog)
        expiry_settle(key);
}

/* Renames what stands where the stream should be, so that neither it nor the entry is lost. */
static NOINLINE void displace(struct engine *engine, struct key *key)
{
    struct buffer name = {0}, shown = {0};
    struct key aside;
    uint64_t number = engine->store.clock;
    do {
        name.len = 0;
        buffer_append(&name, key->name);
        buffer_printf(&name, ":displaced:%" PRIu64, number++);
        open_settled(&aside, key->db, buffer_bytes(&name));
    } while (aside.entry);

    quote_word(&shown, aside.name);
    engine_log(engine, LOG_WARNING,
               "A route needs a stream that can take entries, and found a %s that cannot. That is "
               "now called %.*s in database %" PRIu32,
               type_name(key_type(key)), (int)shown.len, shown.data, key->db->number);
    key_transfer(key, &aside);
    JOURNAL(engine, key->db->number, BYTES("RENAME"), key->name, aside.name);
    engine->stats.route_displacements++;
    buffer_free(&name);
    buffer_free(&shown);
}

static void journal_entry(struct engine *engine, const struct key *key, struct field_words fields,
                          bool trimmed)
{
    struct writer *out = journal_command(engine, key->db->number, (trimmed ? 5 : 3) + fields.count);
    if (!out)
        return;
    char digits[STREAM_ID_TEXT_MAX];
    write_text(out, "XADD");
    write_bulk(out, key->name);
    if (trimmed) {
        write_text(out, "MAXLEN");
        write_bulk(out, format_u64(digits, stream_of(key)->length));
    }
    write_bulk(out, format_stream_id(digits, stream_of(key)->last_id));
    for (size_t i = 0; i < fields.count; i++)
        write_bulk(out, fields.words[i]);
}

static void deliver(struct engine *engine, struct parcel parcel, const struct bytes *words)
{
    struct key key;
    open_settled(&key, &engine->store.dbs[parcel.db], words[0]);
    if (!key_admits(&key, TYPE_STREAM) || !stream_next_id(&key))
        displace(engine, &key);
    /* Or the entry would go with the stream, perhaps before any worker has seen it. */
    if (key_deadline(&key) != NO_DEADLINE) {
        key_set_deadline(&key, NO_DEADLINE);
        JOURNAL(engine, parcel.db, BYTES("PERSIST"), key.name);
    }

    struct field_words fields = {words + 1, parcel.word_count - 1};
    stream_append(&key, stream_next_id(&key), fields);
    struct stream_trim trim = {.max_length = parcel.max_length, .limit = UINT64_MAX};
    bool trimmed = stream_of(&key)->length > parcel.max_length && stream_trim(&key, &trim);
    journal_entry(engine, &key, fields, trimmed);
    engine->stats.routed_entries++;
}

void routing_deliver(struct engine *engine)
{
    struct store *store = &engine->store;
    const char *label = store->changes.label;
    store->changes.label = "xadd";
    struct buffer words = {0};
    /* A stream may turn out to be dead itself, which refills the outbox. */
    while (store->route_outbox.len) {
        struct buffer taken = store->route_outbox;
        store->route_outbox = (struct buffer){0};
        for (struct bytes rest = buffer_bytes(&taken); rest.len;) {
            struct parcel parcel = routes_unpack(&rest, &words);
            deliver(engine, parcel, (const struct bytes *)words.data);
        }
        buffer_free(&taken);
    }
    buffer_free(&words);
    store->changes.label = label;
}
