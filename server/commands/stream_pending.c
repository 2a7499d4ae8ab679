/* A group's pending entries: listing, acknowledging and claiming them. */
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/families.h"
#include "commands/stream_effects.h"
#include "commands/stream_words.h"

enum { LOOKS_A_CLAIM = 10 };

static enum status xack(struct call *call)
{
    key_note_read(call->key);
    struct group *group = group_find(stream_of(call->key), call->argv[2]);
    if (!group)
        return reply_integer(call, 0);
    stream_id id;
    for (size_t i = 4; i < call->argc; i++)
        TRY(parse_stream_id(call->argv[i], &id));
    size_t old_count = group_pending_count(group);
    for (size_t i = 3; i < call->argc; i++) {
        /* Only the first can fail, and nothing is written by then. */
        TRY(parse_stream_id(call->argv[i], &id));
        struct pending *pending = pending_find(group, id);
        if (pending)
            pending_remove(call->key, group, pending);
    }
    return reply_integer(call, (int64_t)(old_count - group_pending_count(group)));
}

static enum status reply_summary(struct call *call, const struct group *group)
{
    struct writer *out = call->out;
    write_array(out, 4);
    write_integer(out, (int64_t)group_pending_count(group));
    if (!group_pending_count(group)) {
        write_null(out);
        write_null(out);
        return reply_null_array(call);
    }
    for (enum end end = FRONT; end <= BACK; end++)
        write_stream_id(out, pending_at_end(group, end)->id);
    struct open_array owners = write_array_start(out);
    for (const struct consumer *consumer = NULL; (consumer = consumer_after(group, consumer));) {
        if (!consumer->pending.count)
            continue;
        char digits[I64_TEXT_MAX];
        struct bytes words[] = {consumer->named.name, format_u64(digits, consumer->pending.count)};
        write_words(out, words, 2);
        owners.count++;
    }
    write_array_end(&owners);
    return REPLIED;
}

struct listing {
    size_t min_idle, most;
    stream_id first, last;
    const struct bytes *owner;
};

static enum status parse_listing(struct call *call, struct listing *listing)
{
    size_t at = 3;
    if (call->argc < 6 || call->argc > 9)
        return ERR_SYNTAX;
    if (bytes_is(call->argv[at], "idle")) {
        TRY(parse_stream_count(call->argv[at + 1], &listing->min_idle));
        at += 2;
        if (call->argc < at + 3)
            return ERR_SYNTAX;
    }
    listing->owner = at + 3 < call->argc ? &call->argv[at + 3] : NULL;
    TRY(parse_stream_count(call->argv[at + 2], &listing->most));
    TRY(parse_stream_bound(call, call->argv[at], FRONT, &listing->first));
    return parse_stream_bound(call, call->argv[at + 1], BACK, &listing->last);
}

static enum status xpending(struct call *call)
{
    struct listing listing = {0};
    struct group *group;
    if (call->argc > 3)
        TRY(parse_listing(call, &listing));
    TRY(require_group(call, 2, &group));
    if (call->argc == 3)
        return reply_summary(call, group);

    const struct consumer *owner = listing.owner ? consumer_find(group, *listing.owner) : NULL;
    const struct pending *pending =
        listing.owner && !owner ? NULL : pending_seek(group, owner, listing.first);
    struct open_array lines = write_array_start(call->out);
    for (; pending && pending->id <= listing.last && lines.count < listing.most;
         pending = pending_after(pending, owner)) {
        uint64_t idle = ms_since(pending->delivered_at, call_now(call));
        if (idle < listing.min_idle)
            continue;
        write_array(call->out, 4);
        write_stream_id(call->out, pending->id);
        write_bulk(call->out, pending->consumer->named.name);
        write_integer(call->out, (int64_t)idle);
        write_integer(call->out, (int64_t)pending->deliveries);
        lines.count++;
    }
    write_array_end(&lines);
    return REPLIED;
}

struct claim {
    struct group *group;
    struct consumer *consumer;
    size_t min_idle;
    uint64_t delivered_at;
    int64_t deliveries; /* negative to count on */
    bool forced, just_ids;
    stream_id last_id;
    struct open_array claimed;
};

static enum status start_claim(struct call *call, const char *name, struct claim *claim)
{
    claim->delivered_at = call_now(call);
    claim->deliveries = -1;
    return parse_stream_count(call->argv[4], &claim->min_idle) == OK
               ? OK
               : fail(call, "ERR Invalid min-idle-time argument for %s", name);
}

/* `pending` is NULL for an entry that is to become pending by force. */
static void claim_if_idle(struct call *call, struct claim *claim, struct pending *pending,
                          const struct stream_cursor *entry)
{
    if (pending && ms_since(pending->delivered_at, call_now(call)) < claim->min_idle)
        return;
    struct delivery delivery = {claim->consumer, claim->delivered_at, (uint64_t)claim->deliveries};
    if (claim->deliveries < 0)
        delivery.count = (pending ? pending->deliveries : 1) + !claim->just_ids;
    if (pending)
        pending_update(call->key, claim->group, pending, delivery);
    else
        pending_add(call->key, claim->group, entry->id, delivery);
    journal_delivery(call->engine, call->key, claim->group, entry->id, delivery);
    consumer_note_active(call->key, claim->consumer);
    if (claim->just_ids)
        write_stream_id(call->out, entry->id);
    else
        write_stream_entry(call->out, entry, 0);
    claim->claimed.count++;
}

static enum status parse_claim_number(struct call *call, size_t at, const char *name,
                                      int64_t *value)
{
    return bytes_to_i64(call->argv[at], value)
               ? OK
               : fail(call, "ERR Invalid %s option argument for XCLAIM", name);
}

static enum status parse_claim_options(struct call *call, size_t at, struct claim *claim)
{
    uint64_t now = call_now(call);
    for (int64_t ms; at < call->argc; at++) {
        struct bytes word = call->argv[at];
        bool has_value = at + 1 < call->argc;
        if (bytes_is(word, "force")) {
            claim->forced = true;
        } else if (bytes_is(word, "justid")) {
            claim->just_ids = true;
        } else if (has_value && bytes_is(word, "idle")) {
            TRY(parse_claim_number(call, ++at, "IDLE", &ms));
            claim->delivered_at = min_u64(now - (uint64_t)ms, now);
        } else if (has_value && bytes_is(word, "time")) {
            TRY(parse_claim_number(call, ++at, "TIME", &ms));
            /* The clock that recorded a delivery may have been ahead of this one. */
            bool is_recorded = call->client->is_replaying && ms >= 0;
            claim->delivered_at = is_recorded ? (uint64_t)ms : min_u64((uint64_t)ms, now);
        } else if (has_value && bytes_is(word, "retrycount")) {
            TRY(parse_claim_number(call, ++at, "RETRYCOUNT", &claim->deliveries));
        } else if (has_value && bytes_is(word, "lastid")) {
            TRY(parse_stream_id(call->argv[++at], &claim->last_id));
        } else {
            return fail(call, "ERR Unrecognized XCLAIM option '%.*s'", BYTES_SHOWN(word, ECHO_MAX));
        }
    }
    return OK;
}

static enum status xclaim(struct call *call)
{
    struct claim claim = {0};
    TRY(require_group(call, 2, &claim.group));
    TRY(start_claim(call, "XCLAIM", &claim));
    size_t end_of_ids = 5;
    stream_id id;
    while (end_of_ids < call->argc && bytes_to_stream_id(call->argv[end_of_ids], 0, &id))
        end_of_ids++;
    TRY(parse_claim_options(call, end_of_ids, &claim));

    if (claim.last_id > claim.group->last_id) {
        group_set_position(call->key, claim.group, claim.last_id, claim.group->entries_read);
        journal_group_position(call->engine, call->key, claim.group);
    }
    claim.consumer = greet_consumer(call->engine, call->key, claim.group, call->argv[3]);
    claim.claimed = write_array_start(call->out);
    for (size_t i = 5; i < end_of_ids && bytes_to_stream_id(call->argv[i], 0, &id); i++) {
        struct pending *pending = pending_find(claim.group, id);
        struct stream_cursor entry = stream_find(stream_of(call->key), id);
        if (entry.block && (pending || claim.forced))
            claim_if_idle(call, &claim, pending, &entry);
        else if (pending)
            drop_pending(call->engine, call->key, claim.group, pending);
    }
    write_array_end(&claim.claimed);
    return REPLIED;
}

static enum status parse_sweep_options(struct call *call, struct claim *claim, int64_t *most)
{
    for (size_t at = 6; at < call->argc; at++) {
        if (bytes_is(call->argv[at], "justid"))
            claim->just_ids = true;
        else if (at + 1 == call->argc || !bytes_is(call->argv[at], "count"))
            return ERR_SYNTAX;
        else if (!bytes_to_i64(call->argv[++at], most) || *most < 1 ||
                 *most > INT64_MAX / (int64_t)sizeof(stream_id))
            return fail(call, "ERR COUNT must be > 0");
    }
    return OK;
}

/* Claims, or drops into `lost` those whose entries are gone. Returns where the next sweep starts.
 */
static stream_id sweep(struct call *call, struct claim *claim, stream_id start, size_t most,
                       struct open_array *lost)
{
    struct pending *next = pending_seek(claim->group, NULL, start);
    for (size_t looks = LOOKS_A_CLAIM * most;
         next && looks && claim->claimed.count + lost->count < most; looks--) {
        struct pending *pending = next;
        next = pending_after(pending, NULL);
        struct stream_cursor entry = stream_find(stream_of(call->key), pending->id);
        if (entry.block) {
            claim_if_idle(call, claim, pending, &entry);
        } else {
            write_stream_id(lost->writer, pending->id);
            lost->count++;
            drop_pending(call->engine, call->key, claim->group, pending);
        }
    }
    return next ? next->id : 0;
}

static enum status xautoclaim(struct call *call)
{
    struct claim claim = {0};
    stream_id start;
    int64_t most = 100;
    TRY(start_claim(call, "XAUTOCLAIM", &claim));
    TRY(parse_stream_bound(call, call->argv[5], FRONT, &start));
    TRY(parse_sweep_options(call, &claim, &most));
    TRY(require_group(call, 2, &claim.group));

    claim.consumer = greet_consumer(call->engine, call->key, claim.group, call->argv[3]);
    struct writer aside = {0};
    struct open_array lost = write_array_start(&aside);
    write_array(call->out, 3);
    claim.claimed = write_array_start(call->out);
    stream_id next = sweep(call, &claim, start, (size_t)most, &lost);
    write_array_end(&claim.claimed);
    write_array_end(&lost);
    write_encoded(call->out, &aside);

    /* The cursor comes first in the reply. */
    buffer_clear(&aside.buffer);
    write_stream_id(&aside, next);
    buffer_insert(&call->out->buffer, claim.claimed.start, buffer_bytes(&aside.buffer));
    buffer_free(&aside.buffer);
    return REPLIED;
}

static const struct command rows[] = {
    {"xack", xack, -4, CMD_WRITE | CMD_FAST, ONE_KEY(TYPE_STREAM),
     DOC("key group id...", "Mark delivered entries as done")},
    {"xpending", xpending, -3, CMD_READ, ANY_KEY,
     DOC("key group filters=[[IDLE min-idle-time:int] start end count:int [consumer]]",
         "Show the entries that are delivered and not yet done")},
    {"xclaim", xclaim, -6, CMD_WRITE | CMD_FAST, ANY_KEY, .journal = BY_HANDLER,
     DOC("key group consumer min-idle-time id... [IDLE ms:int] [TIME unix-time-milliseconds:time] "
         "[RETRYCOUNT count:int] [FORCE] [JUSTID] [LASTID lastid]",
         "Hand pending entries to another consumer")},
    {"xautoclaim", xautoclaim, -6, CMD_WRITE | CMD_FAST, ANY_KEY, .journal = BY_HANDLER,
     DOC("key group consumer min-idle-time start [COUNT count:int] [JUSTID]",
         "Find idle pending entries and hand them to a consumer")},
    {0},
};

const struct family stream_pending_family = {"stream", rows};
