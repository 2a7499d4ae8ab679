#include "store/types.h"

#include "store/large_members.h"
#include "store/list.h"
#include "store/stream.h"

const struct value_type value_types[] = {
    [TYPE_NONE] = {"none"},
    [TYPE_STRING] = {"string", '$'},
    [TYPE_HASH] = {"hash",
                   'h',
                   "listpack",
                   "hashtable",
                   &large_members_ops,
                   {"hdel", "hexpired", "hexpire", "hpersist"}},
    [TYPE_SET] = {"set",
                  's',
                  "listpack",
                  "hashtable",
                  &large_members_ops,
                  {"srem", "sexpired", "sexpire", "spersist"}},
    [TYPE_ZSET] = {"zset",
                   'z',
                   "listpack",
                   "skiplist",
                   &large_members_ops,
                   {"zrem", "zexpired", "zexpire", "zpersist"}},
    [TYPE_LIST] = {"list", 'l', "listpack", "quicklist", &large_list_ops},
    [TYPE_STREAM] = {"stream", 't', "stream", "stream", &stream_ops},
};
