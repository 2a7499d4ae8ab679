#include "store/small_members.h"

#include "base/number.h"
#include "store/placement.h"
#include "store/timing.h"

enum {
    COUNT_SIZE = sizeof(uint16_t),
    HEAD_SIZE = 2,
    TIMED = 0x80,
    MAX_NAME = TIMED - 1,
    MAX_VALUE = 255,
    MAX_COUNT = 512, /* as in Redis, where programs count on such a hash being compact */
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

static void set_count(struct entry *entry, size_t count)
{
    memcpy(entry_data(entry), &count, COUNT_SIZE);
}

void small_create(struct key *key, enum type type)
{
    place_new(key, type, 0, COUNT_SIZE);
    set_count(key->entry, 0);
}

bool small_fits(const struct entry *entry, bool is_new, struct bytes name, struct bytes value)
{
    return name.len <= MAX_NAME && value.len <= MAX_VALUE &&
           small_count(entry) + is_new <= MAX_COUNT && entry_value_len(entry) <= MAX_SIZE;
}

size_t small_count(const struct entry *entry)
{
    uint16_t count;
    memcpy(&count, entry_data(entry), COUNT_SIZE);
    return count;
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

bool small_find(const struct entry *entry, struct bytes name, struct member *member)
{
    for (struct records r = records_of(entry); r.at < r.end; r.at += record_size(r.at)) {
        if (bytes_equal(record_member_at(r.at).name, name)) {
            *member = record_member_at(r.at);
            return true;
        }
    }
    return false;
}

void small_walk(const struct entry *entry, member_visitor *visit, void *context)
{
    for (struct records r = records_of(entry); r.at < r.end; r.at += record_size(r.at)) {
        struct member member = record_member_at(r.at);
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

void small_put(struct key *key, const struct member *old, struct bytes name, struct bytes value,
               uint64_t deadline)
{
    size_t offset = old ? offset_of(key, old->place) : entry_value_len(key->entry);
    char *record = splice(key, deadline, offset, old ? record_size(old->place) : 0,
                          HEAD_SIZE + name.len + value.len);
    record[0] = (char)name.len;
    record[1] = (char)value.len;
    char *end = mempcpy(mempcpy(record + HEAD_SIZE, name.data, name.len), value.data, value.len);
    write_deadline(record, end, deadline);
    if (!old)
        set_count(key->entry, small_count(key->entry) + 1);
}

void small_set_deadline(struct key *key, const struct member *member, uint64_t deadline)
{
    size_t kept = HEAD_SIZE + member->name.len + member->value.len;
    char *after_value = splice(key, deadline, offset_of(key, member->place) + kept,
                               record_size(member->place) - kept, 0);
    write_deadline(after_value - kept, after_value, deadline);
}

void small_remove(struct key *key, const struct member *member)
{
    set_count(key->entry, small_count(key->entry) - 1);
    place_splice(key, 0, offset_of(key, member->place), record_size(member->place), 0);
}

size_t small_remove_due(struct key *key, uint64_t until, member_visitor *visit, void *context)
{
    size_t removed = 0;
    struct records r = records_of(key->entry);
    char *kept_end = r.at;
    for (size_t size; r.at < r.end; r.at += size) {
        size = record_size(r.at);
        if (record_deadline(r.at) <= until) {
            struct member member = record_member_at(r.at);
            visit(&member, context);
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
