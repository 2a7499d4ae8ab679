#include "engine/changes/effects.h"

#include "base/double.h"
#include "base/hints.h"
#include "base/number.h"
#include "snapshot/payload.h"
#include "store/members.h"
#include "store/score.h"
#include "store/string.h"

#define ASKED_MEMBER_KINDS (MEMBER_KINDS & ~REMOVAL_KINDS)

static const struct {
    const char *put, *remove, *time, *persist, *list;
} names[] = {
    [TYPE_HASH] = {"HSETEX", "HDEL", "HPEXPIREAT", "HPERSIST", "FIELDS"},
    [TYPE_SET] = {"SADDEX", "SREM", "SPEXPIREAT", "SPERSIST", "MEMBERS"},
    [TYPE_ZSET] = {"ZADDEX", "ZREM", "ZPEXPIREAT", "ZPERSIST", "MEMBERS"},
};

static struct writer *start(struct unit *unit, const struct change *change, struct bytes name,
                            size_t more_words)
{
    struct writer *out = unit_command(unit, change->db, 2 + more_words);
    write_bulk(out, name);
    write_bulk(out, change_key(change));
    return out;
}

static void write_number(struct writer *out, uint64_t number)
{
    char digits[I64_TEXT_MAX];
    write_bulk(out, format_u64(digits, number));
}

static void write_deadline_option(struct writer *out, uint64_t deadline)
{
    if (deadline == NO_DEADLINE)
        return;
    write_bulk(out, BYTES("PXAT"));
    write_number(out, deadline);
}

static void write_names(struct writer *out, const struct change *change)
{
    struct bytes name;
    for (size_t offset = 0; change_next_member(change, &offset, &name);)
        write_bulk(out, name);
}

static void write_removal(struct unit *unit, const struct change *change)
{
    if (KIND(change->kind) & MEMBER_KINDS)
        write_names(start(unit, change, bytes_of(names[change->type].remove), change->member_count),
                    change);
    else
        start(unit, change, BYTES("DEL"), 0);
}

void effects_write_removals(struct engine *engine)
{
    struct journal *journal = &engine->journal;
    const struct changes *changes = &engine->store.changes;
    for (; journal->changes_seen < changes->count; journal->changes_seen++)
        if (KIND(changes->list[journal->changes_seen].kind) & REMOVAL_KINDS)
            write_removal(&journal->unit, &changes->list[journal->changes_seen]);
}

/* ---- From a key as the command has left it ---- */

static struct writer *start_for_key(struct engine *engine, const struct key *key, struct bytes name,
                                    size_t more_words)
{
    struct writer *out = unit_command(&engine->journal.unit, key->db->number, 2 + more_words);
    write_bulk(out, name);
    write_bulk(out, key->name);
    return out;
}

static void write_string(struct engine *engine, const struct key *key)
{
    uint64_t deadline = key_deadline(key);
    struct writer *out = start_for_key(engine, key, BYTES("SET"), deadline == NO_DEADLINE ? 1 : 3);
    write_bulk(out, string_get(key));
    write_deadline_option(out, deadline);
}

static void write_deadline(struct engine *engine, const struct key *key)
{
    uint64_t deadline = key_deadline(key);
    if (deadline == NO_DEADLINE)
        start_for_key(engine, key, BYTES("PERSIST"), 0);
    else
        write_number(start_for_key(engine, key, BYTES("PEXPIREAT"), 1), deadline);
}

/* From the key and not from the request, whose payload may hold members that were dead. */
static NOINLINE void write_restored(struct engine *engine, const struct key *key)
{
    struct sink sink = {0};
    payload_write(&sink, key);
    struct writer *out = start_for_key(engine, key, BYTES("RESTORE"), 4);
    write_number(out, key_deadline(key) == NO_DEADLINE ? 0 : key_deadline(key));
    write_bulk(out, buffer_bytes(&sink.bytes));
    write_bulk(out, BYTES("REPLACE"));
    write_bulk(out, BYTES("ABSTTL"));
    buffer_free(&sink.bytes);
    if (key->entry->has_timed_members && key_type(key) != TYPE_HASH)
        journal_needs_ebuckets(engine);
}

static void write_key(struct engine *engine, const struct key *key, enum journal_form form)
{
    if (!key->entry)
        start_for_key(engine, key, BYTES("DEL"), 0);
    else if (form == AS_STRING)
        write_string(engine, key);
    else if (form == AS_DEADLINE)
        write_deadline(engine, key);
    else
        write_restored(engine, key);
}

static NOINLINE void write_keys(struct call *call)
{
    for (size_t i = 0; i < call->keys.count; i++) {
        struct key key;
        call_inspect(call, i, call->client->db, &key);
        write_key(call->engine, &key, call->command->journal);
    }
}

/* ---- From the record of a key's members ---- */

static void write_member(struct writer *out, enum type type, const struct member *member)
{
    char digits[DOUBLE_TEXT_MAX];
    if (type == TYPE_ZSET)
        write_bulk(out, format_double(digits, score_unpack(member->value)));
    write_bulk(out, member->name);
    if (type == TYPE_HASH)
        write_bulk(out, member->value);
}

static void write_put(struct unit *unit, const struct change *change, const struct member *members,
                      size_t count, uint64_t deadline)
{
    size_t words = change->type == TYPE_SET ? count : 2 * count;
    struct writer *out;
    if (change->type == TYPE_HASH && deadline == NO_DEADLINE) {
        out = start(unit, change, BYTES("HSET"), words);
    } else {
        out = start(unit, change, bytes_of(names[change->type].put),
                    words + (deadline == NO_DEADLINE ? 2 : 4));
        write_deadline_option(out, deadline);
        write_text(out, names[change->type].list);
        write_number(out, count);
        unit->needs_ebuckets |= change->type != TYPE_HASH;
    }
    for (size_t i = 0; i < count; i++)
        write_member(out, change->type, &members[i]);
}

/* One command for each run of members that share a deadline. One that is gone has its removal. */
static void write_members(struct unit *unit, const struct change *change, const struct key *key)
{
    enum { RUN_MAX = 64 };
    struct member run[RUN_MAX], member;
    size_t count = 0;
    uint64_t deadline = NO_DEADLINE;
    struct bytes name;
    for (size_t offset = 0; change_next_member(change, &offset, &name);) {
        if (!members_get(key, name, &member))
            continue;
        if (count && (count == RUN_MAX || members_deadline(key, &member) != deadline)) {
            write_put(unit, change, run, count, deadline);
            count = 0;
        }
        deadline = members_deadline(key, &member);
        run[count++] = member;
    }
    if (count)
        write_put(unit, change, run, count, deadline);
}

/* A command gives all its members the same deadline. */
static void write_members_timing(struct unit *unit, const struct change *change,
                                 const struct key *key)
{
    bool timed = change->kind == MEMBERS_TIMED;
    const char *name = timed ? names[change->type].time : names[change->type].persist;
    struct writer *out = start(unit, change, bytes_of(name), timed + 2 + change->member_count);
    struct bytes first;
    struct member member;
    if (timed && change_next_member(change, &(size_t){0}, &first) &&
        members_get(key, first, &member))
        write_number(out, members_deadline(key, &member));
    write_text(out, names[change->type].list);
    write_number(out, change->member_count);
    write_names(out, change);
    unit->needs_ebuckets |= change->type != TYPE_HASH;
}

static NOINLINE void write_member_changes(struct engine *engine, const struct key *key)
{
    const struct changes *changes = &engine->store.changes;
    struct unit *unit = &engine->journal.unit;
    size_t old_count = unit->count;
    bool has_put = false; /* which gives the deadlines too */
    for (size_t i = 0; i < changes->count; i++) {
        const struct change *change = &changes->list[i];
        if (change->kind == MEMBERS_WRITTEN)
            write_members(unit, change, key);
        else if (change->kind == MEMBERS_REMOVED || change->kind == MEMBERS_DELETED)
            write_removal(unit, change);
        else if (KIND(change->kind) & ASKED_MEMBER_KINDS && !has_put)
            write_members_timing(unit, change, key);
        has_put |= change->kind == MEMBERS_WRITTEN;
    }
    /* A collection that is emptied at one go has no record of its members. */
    if (unit->count == old_count && !key->entry)
        start_for_key(engine, key, BYTES("DEL"), 0);
}

uint64_t effects_expect(struct call *call)
{
    struct changes *changes = &call->engine->store.changes;
    if (call->command->journal == AS_MEMBERS)
        changes->wanted |= MEMBER_KINDS;
    return changes->made;
}

NOINLINE FLATTEN void effects_write(struct call *call, uint64_t changes_made)
{
    struct engine *engine = call->engine;
    enum journal_form form = call->command->journal;
    if (engine->store.changes.made == changes_made || form == BY_HANDLER)
        return;
    if (form == AS_SENT) {
        journal_words(engine, call->client->db->number, call->argv, call->argc);
        return;
    }
    journal_start_request(engine);
    if (form == AS_MEMBERS)
        write_member_changes(engine, call->key);
    else if (call->key)
        write_key(engine, call->key, form);
    else
        write_keys(call);
}
