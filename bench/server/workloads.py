"""Every workload, by group."""

from dataclasses import replace

from administration import HELP, REPORTS, STEERING
from breadth import SAMPLE, SMALL_VALUES
from capped import Evicting, Squeeze
from costs import Command, Memory
from durability import Compaction, Logged, Restart
from figures import Workload
from large_values import LARGE_VALUES
from lateness import DeadKeys, Lag, RouteLag
from loads import (
    BIG_HASH,
    BIG_LIST,
    BIG_SET,
    BIG_STREAM,
    BIG_ZSET,
    DUE_FIELDS,
    DUE_KEYS,
    FIELD,
    FIELD_COUNTERS,
    HASHES,
    KEYS,
    LISTS,
    PENDING,
    PLAIN_KEYS,
    SET,
    SET_PX,
    SETS,
    SHORT_FIELD,
    SHORT_KEY,
    SHORT_MEMBER,
    SHORT_SCORED_MEMBER,
    STREAMS,
    TIMED_SETS,
    TIMED_ZSETS,
    VALUE,
    WHOLE_HASHES,
    WHOLE_LISTS,
)
from process import Load
from reclaiming import Churn, HugeValue, Survivors
from sequences import SEQUENCES
from stalls import Burst, Flush, Noise, Resize
from stock import StockBenchmark
from syncing import FullSync
from transfers import Transfer
from whole import COLLECTIONS

LAG: list[Workload] = [
    Lag("lag-keys", KEYS, SHORT_KEY, "expired"),
    Lag("lag-keys-loaded", KEYS, SHORT_KEY, "expired", loaded=True),
    Lag("lag-fields", HASHES, SHORT_FIELD, "hexpired"),
    Lag("lag-fields-loaded", HASHES, SHORT_FIELD, "hexpired", loaded=True),
    Lag("lag-set-members", TIMED_SETS, SHORT_MEMBER, "sexpired"),
    Lag("lag-zset-members", TIMED_ZSETS, SHORT_SCORED_MEMBER, "zexpired"),
    Lag("lag-zset-members-loaded", TIMED_ZSETS, SHORT_SCORED_MEMBER, "zexpired", loaded=True),
    RouteLag("lag-routes", KEYS),
    DeadKeys("dead-keys", KEYS, 100),
]

STALLS: list[Workload] = [
    Burst("burst-keys", "All keys", DUE_KEYS, ("expired_keys",), (8, 3, 15)),
    Burst("burst-fields", "All fields of one hash", DUE_FIELDS, FIELD_COUNTERS, (20, 3, 5)),
    Resize("resize", KEYS, Load("DEL {key}", ":1")),
    Flush("flushall", KEYS),
]
NOISE = Noise("noise")

COMMANDS: list[Workload] = [
    Command("set-px", KEYS, SET_PX, "+OK", 3, "overwriting"),
    Command("set-px-fresh", None, SET_PX, "+OK", 3, "fresh keys", once=True),
    Command("get", KEYS, "GET {key}", VALUE, 2),
    Command("pexpire", KEYS, "PEXPIRE {key} {ttl}", ":1", 2),
    Command("getex", KEYS, "GETEX {key} PX {ttl}", VALUE, 2),
    Command("pttl", KEYS, "PTTL {key}", ":", 2),
    Command("del", KEYS, "DEL {key}", ":1", 2, once=True),
    Command("hsetex", HASHES, HASHES.template, ":1", 3, "hashes of 10"),
    Command("hpexpire", HASHES, "HPEXPIRE {hash} {ttl} " + FIELD, "*1 :1", 3),
    Command("hget", HASHES, "HGET {hash} {field}", VALUE, 2),
    Command("hgetall", HASHES, "HGETALL {hash}", "*20", 2),
    Command("zadd", BIG_ZSET, BIG_ZSET.template, ":0", 2, "one sorted set, new scores"),
    Command(
        "zadd-fresh", None, BIG_ZSET.template, ":1", 2, "one sorted set, fresh members", once=True
    ),
    Command("zrank", BIG_ZSET, "ZRANK big {key}", ":", 2, "one sorted set"),
    Command("sadd", None, SETS.template, ":1", 2, "sets of 10", once=True),
    Command("sismember", SETS, "SISMEMBER {hash} {field}", ":1", 2),
    Command("get-unpipelined", KEYS, "GET {key}", VALUE, 1.2, connections=64, depth=1),
    Command("set-unpipelined", PLAIN_KEYS, SET, "+OK", 1.2, connections=64, depth=1),
]

MEMORY: list[Workload] = [
    Memory("memory-keys", KEYS, "key with TTL", 1.75),
    Memory("memory-plain-keys", PLAIN_KEYS, "key without", 1.25),
    Memory("memory-fields", WHOLE_HASHES, "field with TTL, hashes of 10", 1.4, per_command=10),
    Memory("memory-grown-fields", HASHES, "the same, added one by one in random order", 1.4),
    Memory("memory-big-hash", BIG_HASH, "field with TTL, one hash", 1.5),
    Memory("memory-lists", WHOLE_LISTS, "element, lists of 10", 1, per_command=10, has_name=False),
    Memory("memory-grown-lists", LISTS, "the same, pushed in random order", 1, has_name=False),
    Memory("memory-big-list", BIG_LIST, "element, one list", 1, has_name=False),
    Memory("memory-streams", STREAMS, "entry, streams of 10", 1, has_name=False),
    Memory("memory-big-stream", BIG_STREAM, "entry, one stream", 1, has_name=False),
    Memory("memory-sets", SETS, "member, sets of 10", 1, has_value=False),
    Memory("memory-big-set", BIG_SET, "member, one set", 1, has_value=False),
    Memory("memory-big-zset", BIG_ZSET, "member, one sorted set", 1, has_value=False),
    *(
        Memory(name, Load(f"SADD {key} {{number}}", ":1"), subject, 1, 1, False, False)
        for name, key, subject in (
            ("memory-integers", "{hash}", "all of a 9-digit integer, sets of 10"),
            ("memory-big-integers", "big", "all of a 9-digit integer, one set"),
        )
    ),
]

# The mean sizes of a name and a value in some of Twitter's cache clusters, by number, from
# https://github.com/twitter/cache-trace (Yang, Yue and Rashmi, OSDI 2020; CC BY 4.0).
CLUSTER_SIZES = {
    21: (25, 1),
    18: (18, 37),
    27: (66, 8),
    19: (42, 101),
    52: (20, 273),
    29: (36, 799),
    7: (17, 1936),
    13: (44, 4266),
    37: (72, 20134),
}
SIZES: list[Workload] = [
    Memory(f"cluster-{number}", KEYS, f"key with TTL, {name} + {value:,} B", 1, sizes=(name, value))
    for number, (name, value) in CLUSTER_SIZES.items()
]

HUGE_STRING = (Load("SETRANGE big 500000000 x", ":"),)
HUGE_VALUES = {
    "string": HUGE_STRING,
    "hash": (BIG_HASH,),
    "set": (BIG_SET,),
    "zset": (BIG_ZSET,),
    "list": (BIG_LIST,),
    "stream": PENDING,
}
ENDINGS = ("DEL big", "SET big small", "PEXPIRE big 1", "FLUSHALL")
RECLAIMING: list[Workload] = [
    Survivors("survivors-keys", "keys", KEYS, "PEXPIREAT {key} {deadline}"),
    Survivors(
        "survivors-fields",
        "fields of one hash",
        BIG_HASH,
        "HPEXPIREAT big {deadline} FIELDS 1 {key}",
    ),
    Churn("churn"),
    *(HugeValue(f"huge-{kind}", kind, fill, ENDINGS) for kind, fill in HUGE_VALUES.items()),
    HugeValue("huge-ltrim", "list", (BIG_LIST,), ("LTRIM big {half} -1",)),
    HugeValue("huge-xtrim", "stream", (BIG_STREAM,), ("XTRIM big MAXLEN {half}",)),
    HugeValue(
        "huge-group", "group", PENDING, ("XGROUP DELCONSUMER big g c", "XGROUP DESTROY big g")
    ),
]

EVICTION: list[Workload] = [
    Evicting("evict-lru", "allkeys-lru", KEYS),
    Evicting("evict-lfu", "allkeys-lfu", KEYS),
    Evicting("evict-ttl", "volatile-ttl", KEYS),
    Evicting("evict-few-timed", "volatile-lru", KEYS, lasting=PLAIN_KEYS),
    Squeeze("squeeze", KEYS),
]

# With the two that measure, they fill the default maxclients.
CROWD = replace(KEYS, connections=9998, depth=1)
LIMITS: list[Workload] = [
    Transfer("huge-transfer", 300),
    Lag("lag-crowd", CROWD, SHORT_KEY, "expired", loaded=True),
]
GROUPS: dict[str, list[Workload]] = {
    "lag": LAG,
    "stalls": [*STALLS, NOISE],
    "commands": COMMANDS,
    "memory": MEMORY,
    "sizes": SIZES,
    "reclaim": RECLAIMING,
    "eviction": EVICTION,
    "log": [Logged("set-px-logged", KEYS, 3), Restart("restart", KEYS, 2)],
    "forks": [Compaction("compaction", KEYS), FullSync("full-sync", KEYS)],
    "limits": LIMITS,
    "breadth": SMALL_VALUES,
    "sample": SAMPLE,
    "sequences": SEQUENCES,
    "reports": REPORTS,
    "steering": STEERING,
    "help": HELP,
    **{f"values-{label}": rows for label, rows in LARGE_VALUES.items()},
    "values": [row for rows in LARGE_VALUES.values() for row in rows],
    "whole": COLLECTIONS,
    "stock": [StockBenchmark("stock-defaults"), StockBenchmark("stock-pipelined", pipelined=True)],
}
DEFAULT_GROUPS = ["lag", "stalls", "commands", "memory", "log"]
