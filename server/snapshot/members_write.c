/* Writes hashes, sets and sorted sets member by member, which lets the reader choose their form. */
#include "base/number.h"
#include "snapshot/types.h"
#include "store/ranks.h"
#include "store/score.h"

struct walk {
    const struct key *key;
    uint64_t earliest;
    struct sink *sink;
};

static void note_deadline(const struct member *member, void *context)
{
    struct walk *walk = context;
    walk->earliest = min_u64(walk->earliest, members_deadline(walk->key, member));
}

struct value_plan rdb_members_plan(const struct key *key)
{
    static const enum rdb_type types[][2] = {
        [TYPE_HASH] = {RDB_HASH, RDB_TIMED_HASH},
        [TYPE_SET] = {RDB_SET, RDB_TIMED_SET},
        [TYPE_ZSET] = {RDB_ZSET, RDB_TIMED_ZSET},
    };
    struct walk walk = {key, NO_DEADLINE};
    if (key_next_deadline(key) != NO_DEADLINE)
        members_walk(key, note_deadline, &walk);
    return (struct value_plan){types[key_type(key)][walk.earliest != NO_DEADLINE], walk.earliest};
}

static void write_member(const struct member *member, void *context)
{
    const struct walk *walk = context;
    if (walk->earliest != NO_DEADLINE) {
        uint64_t deadline = members_deadline(walk->key, member);
        sink_length(walk->sink, deadline == NO_DEADLINE ? 0 : deadline - walk->earliest + 1);
    }
    sink_string(walk->sink, member->name);
    if (key_type(walk->key) == TYPE_HASH)
        sink_string(walk->sink, member->value);
    else if (key_type(walk->key) == TYPE_ZSET)
        sink_unsigned(walk->sink, load_u64(&(double){score_unpack(member->value)}), sizeof(double));
}

void rdb_members_write(struct sink *sink, const struct key *key, struct value_plan plan)
{
    if (plan.type >= RDB_TIMED_SET)
        sink_byte(sink, RDB_OWN_FORMAT);
    if (plan.earliest != NO_DEADLINE)
        sink_unsigned(sink, plan.earliest, sizeof plan.earliest);
    size_t count = members_count(key);
    sink_length(sink, count);
    struct walk walk = {key, plan.earliest, sink};
    if (key_type(key) == TYPE_ZSET)
        ranks_walk(key, (struct rank_range){0, count}, false, write_member, &walk);
    else
        members_walk(key, write_member, &walk);
}
