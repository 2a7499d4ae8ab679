#include "store/small_members.h"

#include "base/number.h"
#include "store/numerals.h"
#include "store/placement.h"
#include "store/score.h"
#include "store/timing.h"

enum {
    COUNT_SIZE = sizeof(uint16_t),
    NUMERIC = 0x8000,
    HEAD_SIZE = 2,
    NUMERAL_RECORD_MAX = HEAD_SIZE + I64_TEXT_MAX,
    TIMED = 0x80,
    MAX_NAME = TIMED - 1,
    MAX_VALUE = 255,
    MAX_RECORD = HEAD_SIZE + MAX_NAME + MAX_VALUE + U48_SIZE,
    FEW_RECORDS = 32,
    SHORT_COUNT_MAX = 128, /* of a sorted set, or a set of other than integers */
    MAX_SIZE = 64 * 1024,
};

static bool is_timed(const char *record)
{
    return record[0] & TIMED;
}

static size_t record_size(const char *record)
{
    return HEAD_SIZE + (size_t)(record[0] & MAX_NAME) + (uint8_t)record[1] +
           (is_timed(record) ? U48_SIZE : 0);
}

static uint64_t record_deadline(const char *record)
{
    return is_timed(record) ? load_u48(record + record_size(record) - U48_SIZE) : NO_DEADLINE;
}

static struct member record_member_at(char *record)
{
    struct bytes name = {record + HEAD_SIZE, record[0] & MAX_NAME};
    return (struct member){name, {name.data + name.len, (uint8_t)record[1]}, record, 0};
}

struct records {
    char *at, *end;
};

static struct records records_of(const struct entry *entry)
{
    char *data = entry_data(entry);
    return (struct records){data + COUNT_SIZE, data + entry_value_len(entry)};
}

static unsigned header_of(const struct entry *entry)
{
    uint16_t header;
    memcpy(&header, entry_data(entry), COUNT_SIZE);
    return header;
}

static void set_header(struct entry *entry, size_t count, bool is_numeric)
{
    uint16_t header = (uint16_t)(count | (is_numeric ? NUMERIC : 0));
    memcpy(entry_data(entry), &header, COUNT_SIZE);
}

static void set_count(struct entry *entry, size_t count)
{
    set_header(entry, count, small_is_numeric(entry));
}

void small_create(struct key *key, enum type type)
{
    place_new(key, type, 0, COUNT_SIZE);
    set_header(key->entry, 0, type == TYPE_SET);
}

struct entry *small_build(struct bytes key_name, size_t count, size_t text_size, bool is_numeric,
                          char **first)
{
    struct entry *entry = entry_new(key_name, 0, COUNT_SIZE + count * HEAD_SIZE + text_size);
    set_header(entry, count, is_numeric);
    *first = records_of(entry).at;
    return entry;
}

bool small_takes(enum type type, size_t count, struct bytes name, struct bytes value)
{
    if (name.len > MAX_NAME || value.len > MAX_VALUE || count > SMALL_COUNT_MAX)
        return false;
    return count <= SHORT_COUNT_MAX || type == TYPE_HASH || (type == TYPE_SET && is_numeral(name));
}

bool small_fits(const struct entry *entry, bool is_new, struct bytes name, struct bytes value)
{
    return small_takes(entry->type, small_count(entry) + is_new, name, value) &&
           entry_value_len(entry) <= MAX_SIZE;
}

size_t small_count(const struct entry *entry)
{
    return header_of(entry) & (NUMERIC - 1);
}

bool small_is_numeric(const struct entry *entry)
{
    return header_of(entry) & NUMERIC;
}

size_t small_count_due(const struct entry *entry, uint64_t until)
{
    size_t due = 0;
    for (struct records r = records_of(entry); r.at < r.end; r.at += record_size(r.at))
        due += record_deadline(r.at) <= until;
    return due;
}

uint64_t small_earliest(const struct entry *entry)
{
    uint64_t earliest = NO_DEADLINE;
    for (struct records r = records_of(entry); r.at < r.end; r.at += record_size(r.at))
        earliest = min_u64(earliest, record_deadline(r.at));
    return earliest;
}

uint64_t small_deadline(const struct member *member)
{
    return record_deadline(member->place);
}

/* The record whose value length is the first zero byte at or after `at`. */
static char *numeral_record_from(char *at)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t zeroes;
    while (!(zeroes = (load_u64(at) - ones) & ones << 7))
        at += sizeof zeroes;
    return at + __builtin_ctzll(zeroes) / 8 - 1;
}

static bool find_numeral(const struct entry *entry, struct bytes name, struct member *member)
{
    struct records all = records_of(entry), r = all;
    while (r.end - r.at >= 2 * (NUMERAL_RECORD_MAX + (ptrdiff_t)sizeof(uint64_t))) {
        char *middle = numeral_record_from(r.at + (r.end - r.at) / 2);
        bool is_above = numerals_compare(record_member_at(middle).name, name) > 0;
        r = (struct records){is_above ? r.at : middle, is_above ? middle : r.end};
    }
    int order = 1;
    while (r.at < r.end && (order = numerals_compare(record_member_at(r.at).name, name)) < 0)
        r.at += HEAD_SIZE + r.at[0];
    if (order == 0)
        *member = record_member_at(r.at);
    else
        member->hash = (uint64_t)(r.at - all.at);
    return order == 0;
}

bool small_find(const struct entry *entry, struct bytes name, struct member *member)
{
    if (small_is_numeric(entry))
        return find_numeral(entry, name, member);
    for (struct records r = records_of(entry); r.at < r.end; r.at += record_size(r.at)) {
        if (bytes_equal(record_member_at(r.at).name, name)) {
            *member = record_member_at(r.at);
            return true;
        }
    }
    return false;
}

uint64_t small_page(const struct entry *entry, uint64_t cursor, size_t count, member_visitor *visit,
                    void *context)
{
    struct records r = records_of(entry);
    char *at = r.at + cursor;
    for (; at < r.end && count; at += record_size(at), count--) {
        struct member member = record_member_at(at);
        visit(&member, context);
    }
    return at < r.end ? (uint64_t)(at - r.at) : 0;
}

void small_walk(const struct entry *entry, member_visitor *visit, void *context)
{
    small_page(entry, 0, SIZE_MAX, visit, context);
}

uint64_t small_seek(const struct entry *entry, struct bytes name)
{
    struct member member;
    return find_numeral(entry, name, &member)
               ? (uint64_t)((char *)member.place - records_of(entry).at)
               : member.hash;
}

static char *skip(char *record, size_t count)
{
    while (count--)
        record += record_size(record);
    return record;
}

struct member small_random(const struct entry *entry, struct chance *chance)
{
    struct records r = records_of(entry);
    if (!small_is_numeric(entry) || small_count(entry) < FEW_RECORDS)
        return record_member_at(skip(r.at, chance_below(chance, small_count(entry))));
    for (;;) {
        char *at = r.at + chance_below(chance, (uint64_t)(r.end - r.at));
        if (!*at)
            return record_member_at(at - 1);
    }
}

size_t small_position(const struct entry *entry, const struct member *member)
{
    size_t position = 0;
    for (const char *at = records_of(entry).at; at != member->place; at += record_size(at))
        position++;
    return position;
}

static bool precedes(char *record, const struct order_bound *bound)
{
    struct member member = record_member_at(record);
    return order_precedes(score_unpack(member.value), member.name, bound);
}

size_t small_count_before(const struct entry *entry, const struct order_bound *bound)
{
    size_t count = 0;
    for (struct records r = records_of(entry); r.at < r.end && precedes(r.at, bound);
         r.at += record_size(r.at))
        count++;
    return count;
}

void small_walk_range(const struct entry *entry, struct rank_range range, bool downwards,
                      member_visitor *visit, void *context)
{
    char *records[SHORT_COUNT_MAX], *at = skip(records_of(entry).at, range.first);
    for (size_t i = 0; i < range.count; i++, at += record_size(at))
        records[i] = at;
    for (size_t i = 0; i < range.count; i++) {
        struct member member = record_member_at(records[downwards ? range.count - 1 - i : i]);
        visit(&member, context);
    }
}

static size_t offset_of(const struct key *key, const void *inside)
{
    return (size_t)((const char *)inside - entry_data(key->entry));
}

static size_t deadline_size(uint64_t deadline)
{
    return deadline == NO_DEADLINE ? 0 : U48_SIZE;
}

/* A timed record needs the key's second word: one move makes room for both. */
static char *splice(struct key *key, uint64_t deadline, size_t offset, size_t old_len,
                    size_t new_len)
{
    unsigned word_count = deadline == NO_DEADLINE ? 0 : MEMBERS_WORD + 1;
    return place_splice(key, word_count, offset, old_len, new_len + deadline_size(deadline));
}

static void write_deadline(char *record, char *after_value, uint64_t deadline)
{
    record[0] = (char)((record[0] & MAX_NAME) | (deadline == NO_DEADLINE ? 0 : TIMED));
    if (deadline != NO_DEADLINE)
        store_u48(after_value, deadline);
}

char *small_write(char *record, struct bytes name, struct bytes value)
{
    record[0] = (char)name.len;
    record[1] = (char)value.len;
    return mempcpy(mempcpy(record + HEAD_SIZE, name.data, name.len), value.data, value.len);
}

void small_append(struct buffer *records, struct bytes name, struct bytes value)
{
    small_write(buffer_extend(records, HEAD_SIZE + name.len + value.len), name, value);
}

struct member small_read(char *record)
{
    return record_member_at(record);
}

/* The first of the other records that belongs after this one, or their end. */
static char *successor_of(const struct entry *entry, char *record)
{
    struct member member = record_member_at(record);
    struct records r = records_of(entry);
    if (entry->type == TYPE_ZSET) {
        struct order_bound bound = {score_unpack(member.value), member.name, BY_BOTH, true};
        while (r.at < r.end && precedes(r.at, &bound))
            r.at += record_size(r.at);
    } else {
        while (r.at < r.end && numerals_compare(record_member_at(r.at).name, member.name) <= 0)
            r.at += record_size(r.at);
    }
    return r.at;
}

static void move_into_order(const struct entry *entry, char *record)
{
    char *successor = successor_of(entry, record), held[MAX_RECORD];
    size_t size = record_size(record);
    if (successor == record + size)
        return;
    memcpy(held, record, size);
    if (successor < record) {
        memmove(successor + size, successor, (size_t)(record - successor));
        memcpy(successor, held, size);
    } else {
        memmove(record, record + size, (size_t)(successor - record) - size);
        memcpy(successor - size, held, size);
    }
}

void small_put(struct key *key, const struct member *old, struct bytes name, struct bytes value,
               uint64_t deadline)
{
    bool is_new = !old->place;
    bool adds_numeral = is_new && key->entry->type == TYPE_SET && is_numeral(name);
    bool is_numeric =
        small_is_numeric(key->entry) && deadline == NO_DEADLINE && (adds_numeral || !is_new);
    size_t offset = !is_new      ? offset_of(key, old->place)
                    : is_numeric ? COUNT_SIZE + old->hash
                                 : entry_value_len(key->entry);
    char *record = splice(key, deadline, offset, is_new ? 0 : record_size(old->place),
                          HEAD_SIZE + name.len + value.len);
    write_deadline(record, small_write(record, name, value), deadline);
    set_header(key->entry, small_count(key->entry) + is_new, is_numeric);
    if (key->entry->type == TYPE_ZSET || (adds_numeral && !is_numeric))
        move_into_order(key->entry, record);
}

void small_set_deadline(struct key *key, const struct member *member, uint64_t deadline)
{
    size_t kept = HEAD_SIZE + member->name.len + member->value.len;
    char *after_value = splice(key, deadline, offset_of(key, member->place) + kept,
                               record_size(member->place) - kept, 0);
    write_deadline(after_value - kept, after_value, deadline);
    set_header(key->entry, small_count(key->entry), false);
}

void small_remove(struct key *key, const struct member *member)
{
    set_count(key->entry, small_count(key->entry) - 1);
    place_splice(key, 0, offset_of(key, member->place), record_size(member->place), 0);
}

void small_remove_range(struct key *key, struct rank_range range)
{
    char *first = skip(records_of(key->entry).at, range.first);
    set_count(key->entry, small_count(key->entry) - range.count);
    place_splice(key, 0, offset_of(key, first), (size_t)(skip(first, range.count) - first), 0);
}

size_t small_remove_if(struct key *key, member_test *should_go, void *context)
{
    size_t removed = 0;
    struct records r = records_of(key->entry);
    char *kept_end = r.at;
    for (size_t size; r.at < r.end; r.at += size) {
        size = record_size(r.at);
        struct member member = record_member_at(r.at);
        if (should_go(&member, context)) {
            removed++;
            continue;
        }
        if (removed)
            memmove(kept_end, r.at, size);
        kept_end += size;
    }
    set_count(key->entry, small_count(key->entry) - removed);
    place_reshape(key, 0, offset_of(key, kept_end));
    return removed;
}
