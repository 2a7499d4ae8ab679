#include "engine/requests/unsupported.h"

#include "base/memory.h"

static const struct {
    const char *feature; /* NULL for the cluster, whose error clients look for */
    const char *names[11];
} omissions[] = {
    {"sorting", {"sort", "sort_ro"}},
    {"bit fields", {"bitfield", "bitfield_ro"}},
    {"HyperLogLog", {"pfadd", "pfcount", "pfmerge", "pfdebug", "pfselftest"}},
    {"geospatial indexes",
     {"geoadd", "geodist", "geohash", "geopos", "geosearch", "geosearchstore", "georadius",
      "georadius_ro", "georadiusbymember", "georadiusbymember_ro"}},
    {"deletion of stream entries that minds their groups", {"xdelex", "xackdel"}},
    {"negative acknowledgements", {"xnack"}},
    {"idempotent producers", {"xcfgset", "xidmprecord"}},
    {"waiting for logs; use WAIT, or appendfsync always", {"waitaof"}},
    {"failover of its own; use Sentinel, or REPLICAOF", {"failover"}},
    {NULL, {"cluster", "asking", "restore-asking"}},
};

enum status unsupported_check(struct call *call)
{
    for (size_t i = 0; i < COUNT_OF(omissions); i++) {
        const char *feature = omissions[i].feature;
        for (const char *const *name = omissions[i].names; *name; name++)
            if (bytes_is(call->argv[0], *name))
                return feature ? fail(call, "ERR '%s' is not supported: this server has no %s",
                                      *name, feature)
                               : fail(call, NO_CLUSTER_ERROR);
    }
    return OK;
}
