#include "snapshot/value.h"

#include "snapshot/types.h"
#include "store/string.h"

static void read_string(struct source *source, struct key *draft)
{
    struct buffer space = {0};
    string_set(draft, source_string(source, &space), NO_DEADLINE);
    buffer_free(&space);
}

void value_read(struct source *source, uint8_t type, unsigned version, struct key *draft)
{
    if (!source_require(source, version != RDB_VALKEY_9 || type <= RDB_TIMED_HASH_EARLY))
        return;
    switch (type) {
    case RDB_STRING:
        read_string(source, draft);
        break;
    case RDB_LIST:
    case RDB_LIST_ZIPLIST:
    case RDB_LIST_OF_ZIPLISTS:
    case RDB_LIST_OF_LISTPACKS:
        rdb_list_read(source, type, draft);
        break;
    case RDB_STREAM:
    case RDB_STREAM_WITH_COUNTS:
    case RDB_STREAM_WITH_ACTIVITY:
    case RDB_STREAM_WITH_PRODUCERS:
    case RDB_STREAM_WITH_NACKS:
        rdb_stream_read(source, type, draft);
        break;
    case RDB_MODULE_1:
    case RDB_MODULE_2:
        source_refuse(source, "module values");
        break;
    case RDB_ARRAY:
        source_refuse(source, "arrays");
        break;
    default:
        rdb_members_read(source, type, version, draft);
    }
    /* A collection that had no members was never made. */
    source_require(source, draft->entry);
}

struct value_plan value_plan(const struct key *key)
{
    switch (key_type(key)) {
    case TYPE_STRING:
        return (struct value_plan){RDB_STRING};
    case TYPE_LIST:
        return (struct value_plan){RDB_LIST_OF_LISTPACKS};
    case TYPE_STREAM:
        return (struct value_plan){RDB_STREAM_WITH_ACTIVITY};
    default:
        return rdb_members_plan(key);
    }
}

void value_write(struct sink *sink, const struct key *key, struct value_plan plan)
{
    switch (key_type(key)) {
    case TYPE_STRING:
        sink_string(sink, string_get(key));
        break;
    case TYPE_LIST:
        rdb_list_write(sink, key);
        break;
    case TYPE_STREAM:
        rdb_stream_write(sink, key);
        break;
    default:
        rdb_members_write(sink, key, plan);
    }
}
