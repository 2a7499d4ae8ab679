#include "store/members.h"

#include "store/large_members.h"
#include "store/observer.h"
#include "store/placement.h"
#include "store/ranks.h"
#include "store/small_members.h"
#include "store/timing.h"

/* NULL for the small form. */
static struct large_members *large_of(const struct entry *entry)
{
    return entry->large ? entry_pointer(entry) : NULL;
}

static size_t count_held(const struct entry *entry)
{
    return entry->large ? large_of(entry)->table.count : small_count(entry);
}

/* ---- Reading. Only a key with a backlog holds dead members, which are passed over. ---- */

size_t members_count_due(const struct entry *entry, uint64_t until)
{
    return entry->large ? ebCountDue(large_of(entry)->deadlines, until)
                        : small_count_due(entry, until);
}

size_t members_count_live(const struct entry *entry, uint64_t now)
{
    return count_held(entry) - members_count_due(entry, now - 1);
}

size_t members_count(const struct key *key)
{
    if (!key->entry)
        return 0;
    return key->backlog ? members_count_live(key->entry, key->db->store->now)
                        : count_held(key->entry);
}

bool members_ascend(const struct key *key)
{
    return key->entry && !key->entry->large && small_is_numeric(key->entry);
}

uint64_t members_deadline(const struct key *key, const struct member *member)
{
    return key->entry->large ? large_deadline(member) : small_deadline(member);
}

bool members_is_hidden(const struct key *key, const struct member *member)
{
    return key->backlog && members_deadline(key, member) < key->db->store->now;
}

bool members_get(const struct key *key, struct bytes name, struct member *member)
{
    member->place = NULL;
    member->hash = 0;
    if (!key->entry)
        return false;
    struct large_members *large = large_of(key->entry);
    if ((large ? large_find(large, name, member) : small_find(key->entry, name, member)) &&
        members_is_hidden(key, member))
        member->place = NULL;
    return member->place;
}

size_t members_get_batch(const struct key *key, const struct bytes *names, size_t count,
                         struct sighting *sightings)
{
    if (key->entry->large && !key->backlog)
        return large_find_batch(large_of(key->entry), names, count, sightings);
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        sightings[found].index = i;
        found += members_get(key, names[i], &sightings[found].member);
    }
    return found;
}

void members_visit_unless_hidden(const struct member *member, void *member_filter)
{
    const struct member_filter *filter = member_filter;
    if (!members_is_hidden(filter->key, member))
        filter->visit(member, filter->context);
}

void members_walk(const struct key *key, member_visitor *visit, void *context)
{
    struct member_filter filter = {key, visit, context};
    if (key->backlog) {
        visit = members_visit_unless_hidden;
        context = &filter;
    }
    if (key->entry && key->entry->large)
        large_walk(large_of(key->entry), visit, context);
    else if (key->entry)
        small_walk(key->entry, visit, context);
}

uint64_t members_page(const struct key *key, uint64_t cursor, size_t count, member_visitor *visit,
                      void *context)
{
    struct member_filter filter = {key, visit, context};
    if (key->backlog) {
        visit = members_visit_unless_hidden;
        context = &filter;
    }
    return key->entry->large ? large_scan(large_of(key->entry), cursor, count, visit, context)
                             : small_page(key->entry, cursor, count, visit, context);
}

uint64_t members_seek(const struct key *key, struct bytes name)
{
    return small_seek(key->entry, name);
}

uint64_t members_scan(const struct key *key, uint64_t cursor, size_t count, member_visitor *visit,
                      void *context)
{
    if (key->entry && key->entry->large)
        return members_page(key, cursor, count, visit, context);
    members_walk(key, visit, context);
    return 0;
}

/* ---- Writing ---- */

static uint64_t earliest_held(const struct entry *entry)
{
    return entry->large ? ebNextExpire(large_of(entry)->deadlines) : small_earliest(entry);
}

static void index_by_earliest(struct key *key)
{
    place_members_deadline(key, earliest_held(key->entry));
}

/* Keeps the key's place in the index after one member's deadline went from `old` to `new`. */
static void follow_deadline(struct key *key, uint64_t old, uint64_t new)
{
    if (old == new)
        return;
    uint64_t earliest = timing_get(key->entry, MEMBERS_WORD);
    if (new < earliest)
        place_members_deadline(key, new);
    else if (old == earliest)
        index_by_earliest(key);
}

static void adopt_record(const struct member *member, void *builder)
{
    large_build_add(builder, member, small_deadline(member));
}

static void enlarge(struct key *key)
{
    struct large_builder builder;
    large_build_start(&builder, key->db->store->chance, key->entry->type == TYPE_ZSET,
                      small_count(key->entry));
    small_walk(key->entry, adopt_record, &builder);
    place_reshape(key, 0, sizeof(void *));
    entry_set_pointer(key->entry, large_build_end(&builder));
    key->entry->large = true;
}

void members_put_over(struct key *key, enum type type, struct member *old, struct bytes name,
                      struct bytes value, uint64_t deadline)
{
    if (!key->entry) {
        small_create(key, type);
        record(key, KEY_CREATED);
    }
    bool is_new = !old->place;
    if (!key->entry->large && !small_fits(key->entry, is_new, name, value)) {
        enlarge(key);
        members_get(key, name, old);
    }
    record_member(key, MEMBERS_WRITTEN, name);
    if (deadline <= MEMBER_DEADLINE_MAX)
        record_member(key, MEMBERS_TIMED, name);

    uint64_t old_deadline = is_new ? NO_DEADLINE : members_deadline(key, old);
    if (deadline == KEEP_DEADLINE)
        deadline = old_deadline;
    if (!key->entry->large)
        small_put(key, old, name, value, deadline);
    else if (is_new)
        large_add(large_of(key->entry), old->hash, name, value, deadline);
    else
        large_update(large_of(key->entry), old, value, deadline);
    follow_deadline(key, old_deadline, deadline);
}

bool members_put(struct key *key, enum type type, struct bytes name, struct bytes value,
                 uint64_t deadline)
{
    struct member old;
    bool is_new = !members_get(key, name, &old);
    members_put_over(key, type, &old, name, value, deadline);
    return is_new;
}

static void remove_as(struct key *key, const struct member *member, enum change_kind kind)
{
    record_member(key, kind, member->name);
    if (count_held(key->entry) == 1) {
        key_delete(key);
        return;
    }
    uint64_t old = members_deadline(key, member);
    if (key->entry->large)
        large_remove(large_of(key->entry), member);
    else
        small_remove(key, member);
    follow_deadline(key, old, NO_DEADLINE);
}

void members_set_deadline(struct key *key, const struct member *member, uint64_t deadline)
{
    if (deadline <= key->db->store->now) {
        observe_member(key, member, deadline);
        remove_as(key, member, MEMBERS_DELETED);
        return;
    }
    uint64_t old = members_deadline(key, member);
    if (deadline == KEEP_DEADLINE || (deadline == NO_DEADLINE && old == NO_DEADLINE))
        return;
    record_member(key, deadline == NO_DEADLINE ? MEMBERS_PERSISTED : MEMBERS_TIMED, member->name);
    if (key->entry->large)
        large_set_deadline(large_of(key->entry), member, deadline);
    else
        small_set_deadline(key, member, deadline);
    follow_deadline(key, old, deadline);
}

void members_remove(struct key *key, const struct member *member)
{
    remove_as(key, member, MEMBERS_REMOVED);
}

void members_clear(struct key *key)
{
    record(key, KEY_WRITTEN);
    key_delete(key);
}

static void record_removed(const struct member *member, void *key)
{
    record_member(key, MEMBERS_REMOVED, member->name);
}

static void follow_removals(struct key *key)
{
    uint64_t earliest = timing_get(key->entry, MEMBERS_WORD);
    if (earliest != NO_DEADLINE && earliest != earliest_held(key->entry))
        index_by_earliest(key);
}

void members_remove_ranks(struct key *key, struct rank_range range)
{
    if (!range.count)
        return;
    if (range.count == count_held(key->entry)) {
        members_clear(key);
        return;
    }
    if (key->db->store->changes.wanted & KIND(MEMBERS_REMOVED))
        ranks_walk(key, range, false, record_removed, key);
    else
        key->db->store->changes.made += range.count;
    if (key->entry->large)
        large_remove_range(large_of(key->entry), range);
    else
        small_remove_range(key, range);
    follow_removals(key);
}

struct judgement {
    struct key *key;
    member_test *should_go;
    void *context;
};

static bool record_if_going(const struct member *member, void *context)
{
    const struct judgement *judgement = context;
    bool goes = judgement->should_go(member, judgement->context);
    if (goes)
        record_removed(member, judgement->key);
    return goes;
}

void members_remove_if(struct key *key, member_test *should_go, void *context)
{
    struct judgement judgement = {key, should_go, context};
    if (key->entry->large)
        large_remove_if(large_of(key->entry), record_if_going, &judgement);
    else
        small_remove_if(key, record_if_going, &judgement);
    follow_removals(key);
}

struct reaping {
    struct key *key;
    uint64_t until;
};

static void record_expired(const struct member *member, void *context)
{
    const struct reaping *reaping = context;
    observe_member(reaping->key, member, reaping->until);
    record_member(reaping->key, MEMBERS_EXPIRED, member->name);
}

static bool record_if_due(const struct member *member, void *context)
{
    const struct reaping *reaping = context;
    bool is_due = small_deadline(member) <= reaping->until;
    if (is_due)
        record_expired(member, context);
    return is_due;
}

size_t members_expire(struct key *key, uint64_t until, size_t most)
{
    struct large_members *large = large_of(key->entry);
    struct reaping reaping = {key, until};
    size_t expired = large ? large_remove_due(large, until, most, record_expired, &reaping)
                           : small_remove_if(key, record_if_due, &reaping);
    key->db->store->stats.expired_members += expired;
    /* The name may be the entry's own, which has just moved. */
    struct key current = *key;
    current.name = entry_name(key->entry);
    if (count_held(key->entry))
        index_by_earliest(&current);
    else
        key->db->store->changes.made -= key_delete(&current); /* see change_counts */
    key->entry = current.entry;
    return expired;
}
