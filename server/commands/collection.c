#include "commands/collection.h"

#include "base/double.h"
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/scan.h"
#include "store/sample.h"
#include "store/score.h"

enum status open_source(struct call *call, size_t index, enum type type, struct key *key)
{
    call_open(call, index, key);
    key_note_read(key);
    return require_type(key, type);
}

void write_score(struct writer *out, double score)
{
    char space[DOUBLE_TEXT_MAX];
    write_double(out, format_double(space, score));
}

struct listing start_listing(struct writer *out, size_t count, unsigned extra)
{
    write_array(out, extra && !out->resp3 ? 2 * count : count);
    return (struct listing){out, NAMES | extra | (extra && out->resp3 ? NESTED : 0)};
}

void list_member(const struct member *member, void *listing)
{
    struct listing how = *(struct listing *)listing;
    if (how.parts & NESTED)
        write_array(how.out, 2);
    if (how.parts & NAMES)
        write_bulk(how.out, member->name);
    if (how.parts & VALUES)
        write_bulk(how.out, member->value);
    if (how.parts & SCORES)
        write_score(how.out, score_unpack(member->value));
}

enum status collection_length(struct call *call)
{
    return reply_integer(call, (int64_t)members_count(call->key));
}

enum status collection_has(struct call *call)
{
    struct member member;
    return reply_integer(call, members_get(call->key, call->argv[2], &member));
}

enum status collection_remove(struct call *call)
{
    int64_t removed = 0;
    for (size_t i = 2; i < call->argc; i++) {
        struct member member;
        if (members_get(call->key, call->argv[i], &member)) {
            members_remove(call->key, &member);
            removed++;
        }
    }
    return reply_integer(call, removed);
}

static enum status reply_sample(struct call *call, int64_t wanted, unsigned extra)
{
    TRY(require_type(call->key, row_type(call)));
    size_t total = members_count(call->key);
    size_t count = wanted < 0 && total ? (size_t)-wanted : min_u64((uint64_t)wanted, total);
    if (wanted < 0 && !sample_is_affordable(call->key, count))
        return fail(call, "ERR value is out of range");
    struct listing listing = start_listing(call->out, count, extra);
    if (count)
        (wanted < 0 ? sample_with_repeats : sample_distinct)(call->key, count, list_member,
                                                             &listing);
    return REPLIED;
}

enum status collection_random(struct call *call)
{
    enum type type = row_type(call);
    if (call->argc == 2) {
        TRY(require_type(call->key, type));
        if (!call->key->entry)
            return reply_null(call);
        sample_with_repeats(call->key, 1, list_member, &(struct listing){call->out, NAMES});
        return REPLIED;
    }
    if (type == TYPE_SET && call->argc > 3)
        return ERR_SYNTAX;
    int64_t wanted;
    TRY(parse_in_range(call, call->argv[2], -INT64_MAX, INT64_MAX, &wanted));
    if (call->argc == 3)
        return reply_sample(call, wanted, 0);
    if (call->argc > 4 || !bytes_is(call->argv[3], type == TYPE_HASH ? "withvalues" : "withscores"))
        return ERR_SYNTAX;
    if (wanted < -INT64_MAX / 2 || wanted > INT64_MAX / 2)
        return fail(call, "ERR value is out of range");
    return reply_sample(call, wanted, type == TYPE_HASH ? VALUES : SCORES);
}

static void offer_with_value(const struct member *member, void *context)
{
    struct scan *scan = context;
    if (scan_offer(scan, member->name) && !scan->no_values) {
        write_bulk(scan->found.writer, member->value);
        scan->found.count++;
    }
}

static void offer_with_score(const struct member *member, void *scan)
{
    char space[DOUBLE_TEXT_MAX];
    offer_with_value(
        &(struct member){member->name, format_double(space, score_unpack(member->value))}, scan);
}

enum status collection_scan(struct call *call)
{
    enum type type = row_type(call);
    struct scan scan;
    TRY(scan_parse_cursor(call, call->argv[2], &scan));
    TRY(require_type(call->key, type));
    scan.no_values = type == TYPE_SET;
    if (call->key->entry)
        TRY(scan_parse_options(call, 3, type == TYPE_HASH ? SCAN_NO_VALUES : 0, &scan));
    member_visitor *offer = type == TYPE_ZSET ? offer_with_score : offer_with_value;
    return reply_scan(&scan, members_scan(call->key, scan.cursor, scan.count, offer, &scan));
}
