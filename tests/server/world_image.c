#include "world_image.h"

#include "base/number.h"
#include "store/list.h"
#include "store/members.h"
#include "store/routes.h"
#include "store/stream_group.h"
#include "store/string.h"

#include <inttypes.h>
#include <stdlib.h>

struct taking {
    struct image *image;
    struct key key;
    uint64_t last_deadline; /* of the key's members */
};

static uint64_t mix(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * 0x9e3779b97f4a7c15 + 1;
    return hash ^ hash >> 29;
}

static uint64_t mix_text(uint64_t hash, struct bytes text)
{
    for (hash = mix(hash, text.len); text.len >= 8; text = bytes_from(text, 8))
        hash = mix(hash, load_u64(text.data));
    for (size_t i = 0; i < text.len; i++)
        hash = mix(hash, (unsigned char)text.data[i]);
    return hash;
}

static uint64_t mix_id(uint64_t hash, stream_id id)
{
    return mix(mix(hash, stream_id_ms(id)), (uint64_t)id);
}

static uint64_t job_of(const struct db *db, struct bytes key, struct bytes member,
                       uint64_t deadline, struct bytes value)
{
    if (deadline == NO_DEADLINE || !bytes_start_with(key, BYTES(JOB_PREFIX)))
        return 0;
    return mix_text(mix_text(mix_text(mix(db->number, deadline), key), member), value);
}

static struct fact *add(struct taking *taking, enum fact_kind kind, struct bytes item,
                        uint64_t contents)
{
    const struct key *key = &taking->key;
    struct fact *fact = buffer_extend(&taking->image->facts, sizeof *fact);
    uint64_t hash = mix_text(mix_text(mix(mix(key->db->number, kind), contents), key->name), item);
    *fact = (struct fact){hash, key_deadline(key), .db = (uint8_t)key->db->number,
                          .kind = (uint8_t)kind};
    memcpy(fact->key, key->name.data, min_u64(key->name.len, sizeof fact->key - 1));
    memcpy(fact->item, item.data, min_u64(item.len, sizeof fact->item - 1));
    taking->image->digest += hash;
    return fact;
}

static void add_member(const struct member *member, void *context)
{
    struct taking *taking = context;
    const struct key *key = &taking->key;
    uint64_t deadline = members_deadline(key, member);
    struct fact *fact = add(taking, FACT_MEMBER, member->name, mix_text(deadline, member->value));
    fact->deadline = min_u64(fact->deadline, deadline);
    fact->job = job_of(key->db, key->name, member->name, deadline, member->value);
    taking->last_deadline = max_u64(taking->last_deadline, deadline);
}

static void add_entry(struct taking *taking, const struct stream_cursor *cursor)
{
    struct packed_fields fields = stream_block_fields(cursor->block, cursor->index);
    struct bytes key = BYTES(""), member = key, value = key;
    uint64_t hash = mix_id(0, cursor->id), deadline = NO_DEADLINE;
    for (size_t i = 0; i < fields.count; i++) {
        struct bytes name = packed_take(&fields.names), text = packed_take(&fields.values);
        hash = mix_text(mix_text(hash, name), text);
        if (bytes_is(name, "key"))
            key = text;
        else if (bytes_is(name, "member"))
            member = text;
        else if (bytes_is(name, "value"))
            value = text;
        else if (bytes_is(name, "deadline"))
            bytes_to_u64(text, &deadline);
    }
    struct fact *fact = add(taking, FACT_ENTRY, key, hash);
    fact->job = job_of(taking->key.db, key, member, deadline, value);
    fact->is_late = deadline == LATE_DEADLINE;
}

/* When a consumer was last seen is left out, since a read that finds nothing is not logged. */
static void add_group(struct taking *taking, const struct group *group)
{
    struct bytes name = group->named.name;
    add(taking, FACT_GROUP, name, mix_id((uint64_t)group->entries_read, group->last_id));
    for (const struct consumer *consumer = NULL; (consumer = consumer_after(group, consumer));) {
        uint64_t hash = mix_text(mix_text(0, name), consumer->named.name);
        for (const struct pending *pending = pending_seek(group, consumer, 0); pending;
             pending = pending_after(pending, consumer))
            hash = mix(mix(mix_id(hash, pending->id), pending->deliveries), pending->delivered_at);
        add(taking, FACT_GROUP, consumer->named.name, hash);
    }
}

static void add_stream(struct taking *taking)
{
    const struct stream *stream = stream_of(&taking->key);
    add(taking, FACT_STREAM, BYTES(""),
        mix_id(mix_id(stream->entries_added, stream->last_id), stream->max_deleted_id));
    for (struct stream_cursor cursor = stream_seek(stream, 0, BACK); cursor.block;
         stream_advance(&cursor, BACK))
        add_entry(taking, &cursor);
    for (const struct group *group = NULL; (group = group_after(stream, group));)
        add_group(taking, group);
}

static void add_key(struct entry *entry, void *context)
{
    struct taking *taking = context;
    struct key *key = &taking->key;
    *key = (struct key){key->db, entry_name(entry), key_hash(key->db->store, entry_name(entry)),
                        entry};
    uint64_t hash = mix(entry->type, key_deadline(key)), job = 0;
    taking->last_deadline = NO_DEADLINE;
    if (entry->type == TYPE_STRING) {
        hash = mix_text(hash, string_get(key));
        job = job_of(key->db, key->name, BYTES(""), key_deadline(key), string_get(key));
    } else if (entry->type == TYPE_LIST) {
        struct deque_cursor cursor = list_seek(key, 0);
        for (size_t left = list_length(key); left; left--)
            hash = mix_text(hash, deque_step(&cursor, BACK));
    } else if (entry->type == TYPE_STREAM) {
        add_stream(taking);
    } else {
        taking->last_deadline = 0;
        members_walk(key, add_member, taking);
    }
    struct fact *fact = add(taking, FACT_KEY, bytes_of(type_name(key_type(key))), hash);
    fact->deadline = min_u64(fact->deadline, taking->last_deadline);
    fact->job = job;
}

static int compare(const void *a, const void *b)
{
    return (load_u64(a) > load_u64(b)) - (load_u64(a) < load_u64(b));
}

void image_take(struct image *image, struct store *store)
{
    image->facts.len = image->digest = 0;
    for (struct db *db = store->dbs; db < store->dbs + store->db_count; db++) {
        struct taking taking = {image, {db}};
        for (size_t i = 0; i < routes_count(db); i++) {
            const struct route *route = routes_at(db, i);
            taking.key.name = route->pattern;
            add(&taking, FACT_ROUTE, route->stream, route->max_length);
        }
        if (db->keyspace.table.count)
            table_walk(&db->keyspace.table, add_key, &taking);
    }
    if (image->facts.len)
        qsort(image->facts.data, image->facts.len / sizeof(struct fact), sizeof(struct fact),
              compare);
}

void image_copy(struct image *image, const struct image *from)
{
    image->facts.len = 0;
    buffer_append(&image->facts, buffer_bytes(&from->facts));
    image->digest = from->digest;
}

void image_subtract(struct image *image, const struct image *a, const struct image *b)
{
    image->facts.len = 0;
    struct bytes rest = buffer_bytes(&b->facts);
    EACH_FACT (fact, a) {
        while (rest.len && compare(rest.data, fact) < 0)
            rest = bytes_from(rest, sizeof *fact);
        if (!rest.len || compare(rest.data, fact))
            buffer_append(&image->facts, (struct bytes){(const char *)fact, sizeof *fact});
    }
}

bool image_includes(const struct image *whole, const struct image *part)
{
    struct image lacking = {0};
    image_subtract(&lacking, part, whole);
    bool includes = !lacking.facts.len;
    buffer_free(&lacking.facts);
    return includes;
}

bool image_has_route(const struct image *image, uint8_t db)
{
    EACH_FACT (fact, image)
        if (fact->kind == FACT_ROUTE && fact->db == db)
            return true;
    return false;
}

void fact_show(const struct fact *fact, struct buffer *text)
{
    static const char *const kinds[] = {"key", "member", "entry", "stream", "group", "route"};
    buffer_printf(text, "db %d %s: %s %s #%04x", fact->db, fact->key, kinds[fact->kind], fact->item,
                  (uint16_t)fact->hash);
    if (fact->deadline != NO_DEADLINE)
        buffer_printf(text, " until %" PRIu64, fact->deadline);
}
