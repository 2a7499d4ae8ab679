#include "commands/stream_effects.h"

#include "base/number.h"
#include "commands/stream_words.h"

static struct writer *start_trimming(struct engine *engine, const char *name, const struct key *key,
                                     const struct stream_trim *trim, size_t more_words)
{
    size_t trim_words = !trim ? 0 : trim->references == KEEP_REFERENCES ? 2 : 3;
    struct writer *out = journal_command(engine, key->db->number, 2 + trim_words + more_words);
    if (!out)
        return NULL;
    write_text(out, name);
    write_bulk(out, key->name);
    if (!trim)
        return out;
    /* Where entries are spared, a length does not say which. */
    bool by_id = trim->references == SPARE_REFERENCED && trim->last_removed != STREAM_ID_MAX;
    char digits[STREAM_ID_TEXT_MAX];
    write_text(out, by_id ? "MINID" : "MAXLEN");
    write_bulk(out, by_id ? format_stream_id(digits, trim->last_removed + 1)
                          : format_u64(digits, stream_of(key)->length));
    if (trim->references != KEEP_REFERENCES)
        write_text(out, trim->references == DELETE_REFERENCES ? "DELREF" : "ACKED");
    return out;
}

void journal_stream_append(struct engine *engine, const struct key *key, struct field_words fields,
                           const struct stream_trim *trim)
{
    struct writer *out = start_trimming(engine, "XADD", key, trim, 1 + fields.count);
    if (!out)
        return;
    write_stream_id(out, stream_of(key)->last_id);
    for (size_t i = 0; i < fields.count; i++)
        write_bulk(out, fields.words[i]);
}

void journal_stream_trim(struct engine *engine, const struct key *key,
                         const struct stream_trim *trim)
{
    start_trimming(engine, "XTRIM", key, trim, 0);
}

static void journal_entries_added(struct engine *engine, const struct key *key, uint64_t added)
{
    char id[STREAM_ID_TEXT_MAX], count[I64_TEXT_MAX];
    JOURNAL(engine, key->db->number, BYTES("XSETID"), key->name,
            format_stream_id(id, stream_of(key)->last_id), BYTES("ENTRIESADDED"),
            format_u64(count, added));
}

void journal_group_position(struct engine *engine, const struct key *key, const struct group *group)
{
    /* After XSETID a group can have read more than was added, which XGROUP SETID would not take. */
    uint64_t added = stream_of(key)->entries_added;
    bool is_ahead = group->entries_read > (int64_t)added;
    if (is_ahead)
        journal_entries_added(engine, key, (uint64_t)group->entries_read);
    char id[STREAM_ID_TEXT_MAX], count[I64_TEXT_MAX];
    JOURNAL(engine, key->db->number, BYTES("XGROUP"), BYTES("SETID"), key->name, group->named.name,
            format_stream_id(id, group->last_id), BYTES("ENTRIESREAD"),
            format_i64(count, group->entries_read));
    if (is_ahead)
        journal_entries_added(engine, key, added);
}

void journal_delivery(struct engine *engine, const struct key *key, const struct group *group,
                      stream_id id, struct delivery delivery)
{
    char text[STREAM_ID_TEXT_MAX], time[I64_TEXT_MAX], count[I64_TEXT_MAX];
    JOURNAL(engine, key->db->number, BYTES("XCLAIM"), key->name, group->named.name,
            delivery.consumer->named.name, BYTES("0"), format_stream_id(text, id), BYTES("TIME"),
            format_u64(time, delivery.at), BYTES("RETRYCOUNT"),
            format_u64(count, min_u64(delivery.count, INT64_MAX)), BYTES("FORCE"), BYTES("JUSTID"));
}

struct consumer *greet_consumer(struct engine *engine, struct key *key, struct group *group,
                                struct bytes name)
{
    size_t old_count = group->consumers.count;
    struct consumer *consumer = consumer_greet(key, group, name);
    if (group->consumers.count != old_count)
        JOURNAL(engine, key->db->number, BYTES("XGROUP"), BYTES("CREATECONSUMER"), key->name,
                group->named.name, name);
    return consumer;
}

void drop_pending(struct engine *engine, struct key *key, struct group *group,
                  struct pending *pending)
{
    char id[STREAM_ID_TEXT_MAX];
    JOURNAL(engine, key->db->number, BYTES("XACK"), key->name, group->named.name,
            format_stream_id(id, pending->id));
    pending_remove(key, group, pending);
}
