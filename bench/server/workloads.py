"""Every workload, as data. load.c lists the placeholders that a template may use."""

from dataclasses import replace

from capped import Evicting, Squeeze
from costs import Command, Memory
from durability import Compaction, Logged, Restart
from figures import Workload
from lateness import DeadKeys, Lag, RouteLag
from process import Load
from reclaiming import Churn, HugeValue, Survivors
from stalls import Burst, Flush, Noise, Resize
from syncing import FullSync
from transfers import Transfer

KEYS = Load("SET {key} {value} PX {ttl}", "+OK")
PLAIN_KEYS = Load("SET {key} {value}", "+OK")
COUNTERS = Load("SET {key} 1000000000 PX {ttl}", "+OK")
HASHES = Load("HSETEX {hash} PX {ttl} FIELDS 1 {field} {value}", ":1")
WHOLE_HASHES = Load("HSETEX {key} PX {ttl} FIELDS 10" + " {field} {value}" * 10, ":1")
PLAIN_HASHES = Load("HSET {hash} {field} {value}", ":1")
HASH_COUNTERS = Load("HSETEX {hash} PX {ttl} FIELDS 1 {field} 1000000000", ":1")
BIG_HASH = Load("HSETEX big PX {ttl} FIELDS 1 {key} {value}", ":1")
PLAIN_BIG_HASH = Load("HSET big {key} {value}", ":1")
SETS = Load("SADD {hash} {field}", ":1")
WHOLE_SETS = Load("SADD {key}" + " {field}" * 10, ":10")
TIMED_SETS = Load("SADDEX {hash} PX {ttl} MEMBERS 1 {field}", ":1")
BIG_SET = Load("SADD big {key}", ":1")
# {ttl} serves as a random score.
ZSETS = Load("ZADD {hash} {ttl} {field}", ":1")
WHOLE_ZSETS = Load("ZADD {key}" + " {ttl} {field}" * 10, ":10")
TIMED_ZSETS = Load("ZADDEX {hash} PX {ttl} MEMBERS 1 {ttl} {field}", ":1")
LEX_ZSETS = Load("ZADD {hash} 0 {field}", ":1")
BIG_ZSET = Load("ZADD big {ttl} {key}", ":1")
LISTS = Load("RPUSH {hash} {value}", ":")
WHOLE_LISTS = Load("RPUSH {key}" + " {value}" * 10, ":10")
BIG_LIST = Load("RPUSH big {value}", ":")
STREAMS = Load("XADD {hash} * field {value}", "$")
BIG_STREAM = Load("XADD big * field {value}", "$")
ONE_ENTRY = Load("XADD {key} 1 field {value}", "$3")
GROUP_EACH = Load("XGROUP CREATE {key} g 0", "+OK")
DELIVERY = Load("XREADGROUP GROUP g c STREAMS {key} >", "*1")
DELIVERED = (GROUP_EACH, DELIVERY)

SHORT_KEY = "SET {name} value PXAT {deadline}"
SHORT_FIELD = "HSETEX {name} PXAT {deadline} FIELDS 1 field value"
SHORT_MEMBER = "SADDEX {name} PXAT {deadline} MEMBERS 1 member"
SHORT_SCORED_MEMBER = "ZADDEX {name} PXAT {deadline} MEMBERS 1 1 member"
DUE_KEYS = Load("SET {key} {value} PXAT {deadline}", "+OK")
DUE_FIELDS = Load("HSETEX big PXAT {deadline} FIELDS 1 {key} {value}", ":")
FIELD_COUNTERS = ("expired_subkeys", "expired_fields")

VALUE = "${size}"
SET = PLAIN_KEYS.template
SET_PX = KEYS.template
FIELD = "FIELDS 1 {field}"
TEN_KEYS = " {any}" * 10
TEN_PAIRS = " {any} {value}" * 10
TWO_KEYS = " {key} {any}"
FAR_SECONDS = 4102444800  # the year 2100
FAR_MS = FAR_SECONDS * 1000

ON_KEY = "EVALSHA {sha} 1 {key}"
LOCK = """
if redis.call('EXISTS', KEYS[1]) == 1 then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1"""
UNLOCK = """
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('DEL', KEYS[1])"""
LIMITER = """
redis.call('SET', KEYS[1], 0, 'EX', ARGV[2], 'NX')
return {redis.call('INCRBY', KEYS[1], ARGV[1]), redis.call('PTTL', KEYS[1])}"""
JSON = """
local job = cjson.decode(cjson.encode({id = KEYS[1], tries = 3, tags = {'a', ARGV[1]}}))
local parts = {}
for part in job.id:gmatch('%d%d?%d?') do table.insert(parts, part) end
return #job.id:gsub('^k0*', '') + #parts"""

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
PENDING = (
    BIG_STREAM,
    Load("XGROUP CREATE big g 0", "+OK"),
    Load("XREADGROUP GROUP g c COUNT 1 STREAMS big >", "*1"),
)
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

# Judged one by one, and by their geometric mean.
SMALL_VALUES: list[Workload] = [
    Command("set", PLAIN_KEYS, SET, "+OK"),
    Command("set-nx", None, SET_PX + " NX", "+OK", once=True),
    Command("set-get", KEYS, "SET {key} {value} GET KEEPTTL", VALUE),
    Command("set-events", KEYS, SET_PX, "+OK", note="events on", events="KEA"),
    Command("setnx", None, "SETNX {key} {value}", ":1", once=True),
    Command("setex", KEYS, "SETEX {key} {seconds} {value}", "+OK"),
    Command("psetex", KEYS, "PSETEX {key} {ttl} {value}", "+OK"),
    Command("get-miss", KEYS, "GET {other}", "$-1", note="a miss"),
    Command("getset", PLAIN_KEYS, "GETSET {key} {value}", VALUE),
    Command("getdel", KEYS, "GETDEL {key}", VALUE, once=True),
    Command("mget", KEYS, "MGET" + TEN_KEYS, "*10", note="10 keys"),
    Command("mset", PLAIN_KEYS, "MSET" + TEN_PAIRS, "+OK", note="10 keys"),
    Command("msetnx", None, "MSETNX {key} {value} {other} {value}", ":1", note="2 keys", once=True),
    Command("msetex", KEYS, "MSETEX 10" + TEN_PAIRS + " PX {ttl}", ":1", note="10 keys"),
    Command("incr", COUNTERS, "INCR {key}", ":"),
    Command("decr", COUNTERS, "DECR {key}", ":"),
    Command("incrby", COUNTERS, "INCRBY {key} 7", ":"),
    Command("decrby", COUNTERS, "DECRBY {key} 7", ":"),
    Command("incrbyfloat", COUNTERS, "INCRBYFLOAT {key} 0.25", "$"),
    Command("increx", COUNTERS, "INCREX {key} PX {ttl}", "*2"),
    Command("append", KEYS, "APPEND {key} {value}", ":", once=True),
    Command("strlen", KEYS, "STRLEN {key}", ":{size}"),
    Command("getrange", KEYS, "GETRANGE {key} 0 0", "$1"),
    Command("setrange", KEYS, "SETRANGE {key} 0 x", ":{size}"),
    Command("lcs", KEYS, "LCS {key} {any} LEN", ":{size}"),
    Command("digest", KEYS, "DIGEST {key}", "$16"),
    Command("delex", KEYS, "DELEX {key} IFEQ {value}", ":1", once=True),
    Command("exists", KEYS, "EXISTS {key}", ":1"),
    Command("type", KEYS, "TYPE {key}", "+string"),
    Command("touch", KEYS, "TOUCH {key}", ":1"),
    Command("unlink", KEYS, "UNLINK {key}", ":1", once=True),
    Command("rename", KEYS, "RENAME {key} {other}", "+OK", once=True),
    Command("renamenx", KEYS, "RENAMENX {key} {other}", ":1", once=True),
    Command("copy", KEYS, "COPY {key} {other}", ":1", once=True),
    Command("move", KEYS, "MOVE {key} 1", ":1", once=True),
    Command("scan", KEYS, "SCAN {cursor}", "*2"),
    Command("keys", KEYS, "KEYS nothing*", "*0", note="no match", connections=1, depth=1),
    Command("randomkey", KEYS, "RANDOMKEY", "$"),
    Command("dbsize", KEYS, "DBSIZE", ":"),
    Command("expire", KEYS, "EXPIRE {key} {seconds}", ":1"),
    Command("expire-new", PLAIN_KEYS, "EXPIRE {key} {seconds}", ":1", note="new TTL", once=True),
    Command("expireat", KEYS, f"EXPIREAT {{key}} {FAR_SECONDS}", ":1", once=True),
    Command("pexpireat", KEYS, f"PEXPIREAT {{key}} {FAR_MS}", ":1", once=True),
    Command("ttl", KEYS, "TTL {key}", ":"),
    Command("expiretime", KEYS, "EXPIRETIME {key}", ":"),
    Command("pexpiretime", KEYS, "PEXPIRETIME {key}", ":"),
    Command("persist", KEYS, "PERSIST {key}", ":1", once=True),
    Command("hset", PLAIN_HASHES, PLAIN_HASHES.template, ":0", note="overwriting"),
    Command("hset-fresh", None, PLAIN_HASHES.template, ":1", note="fresh fields", once=True),
    Command("hsetnx", None, "HSETNX {hash} {field} {value}", ":1", once=True),
    Command("hmset", PLAIN_HASHES, "HMSET {hash}" + " {field} {value}" * 3, "+OK", note="3 fields"),
    Command("hmget", HASHES, "HMGET {hash}" + " {field}" * 3, "*3", note="3 fields"),
    Command("hdel", HASHES, "HDEL {hash} {field}", ":1", once=True),
    Command("hgetdel", HASHES, "HGETDEL {hash} " + FIELD, "*1 " + VALUE, once=True),
    Command("hgetex", HASHES, "HGETEX {hash} PX {ttl} " + FIELD, "*1 " + VALUE),
    Command("hincrby", HASH_COUNTERS, "HINCRBY {hash} {field} 7", ":"),
    Command("hincrbyfloat", HASH_COUNTERS, "HINCRBYFLOAT {hash} {field} 0.25", "$"),
    Command("hexists", HASHES, "HEXISTS {hash} {field}", ":1"),
    Command("hlen", HASHES, "HLEN {hash}", ":10"),
    Command("hstrlen", HASHES, "HSTRLEN {hash} {field}", ":{size}"),
    Command("hkeys", HASHES, "HKEYS {hash}", "*10"),
    Command("hvals", HASHES, "HVALS {hash}", "*10"),
    Command("hrandfield", HASHES, "HRANDFIELD {hash}", "$"),
    Command("hscan", HASHES, "HSCAN {hash} 0", "*2"),
    Command("hexpire", HASHES, "HEXPIRE {hash} {seconds} " + FIELD, "*1 :1"),
    Command("hexpireat", HASHES, f"HEXPIREAT {{hash}} {FAR_SECONDS} {FIELD}", "*1 :1", once=True),
    Command("hpexpireat", HASHES, f"HPEXPIREAT {{hash}} {FAR_MS} {FIELD}", "*1 :1", once=True),
    Command("httl", HASHES, "HTTL {hash} " + FIELD, "*1 :"),
    Command("hpttl", HASHES, "HPTTL {hash} " + FIELD, "*1 :"),
    Command("hexpiretime", HASHES, "HEXPIRETIME {hash} " + FIELD, "*1 :"),
    Command("hpexpiretime", HASHES, "HPEXPIRETIME {hash} " + FIELD, "*1 :"),
    Command("hpersist", HASHES, "HPERSIST {hash} " + FIELD, "*1 :1", once=True),
    Command("hget-big", BIG_HASH, "HGET big {key}", VALUE, note="one hash"),
    Command("hset-big", PLAIN_BIG_HASH, PLAIN_BIG_HASH.template, ":0", note="one hash"),
    Command("hsetex-big", BIG_HASH, BIG_HASH.template, ":1", note="one hash"),
    Command("sadd-present", SETS, SETS.template, ":0", note="already there"),
    Command("srem", SETS, "SREM {hash} {field}", ":1", once=True),
    Command("scard", SETS, "SCARD {hash}", ":10"),
    Command("smismember", SETS, "SMISMEMBER {hash}" + " {field}" * 3, "*3", note="3 members"),
    Command("smembers", SETS, "SMEMBERS {hash}", "*10"),
    Command("smove", SETS, "SMOVE {hash} {other} {field}", ":1", once=True),
    Command("spop", SETS, "SPOP {hash}", "$", once=True),
    Command("srandmember", SETS, "SRANDMEMBER {hash}", "$"),
    Command("sscan", SETS, "SSCAN {hash} 0", "*2"),
    Command("sunion", WHOLE_SETS, "SUNION" + TWO_KEYS, "*10"),
    Command("sinter", WHOLE_SETS, "SINTER" + TWO_KEYS, "*10"),
    Command("sdiff", WHOLE_SETS, "SDIFF" + TWO_KEYS, "*0"),
    Command("sintercard", WHOLE_SETS, "SINTERCARD 2" + TWO_KEYS, ":10"),
    Command("sunionstore", WHOLE_SETS, "SUNIONSTORE out" + TWO_KEYS, ":10"),
    Command("sinterstore", WHOLE_SETS, "SINTERSTORE out" + TWO_KEYS, ":10"),
    Command("sdiffstore", SETS, "SDIFFSTORE out {hash} {other}", ":10"),
    Command("sadd-big", None, BIG_SET.template, ":1", note="one set", once=True),
    Command("sismember-big", BIG_SET, "SISMEMBER big {key}", ":1", note="one set"),
    Command("spop-big", BIG_SET, "SPOP big", "$", note="one set", once=True),
    Command("srandmember-big", BIG_SET, "SRANDMEMBER big", "$", note="one set"),
    Command("sadd-integers", None, "SADD {hash} {ttl}", ":", note="integers", once=True),
    Command("zadd-small", ZSETS, ZSETS.template, ":0", note="sorted sets of 10"),
    Command("zincrby", ZSETS, "ZINCRBY {hash} 0.1 {field}", "$"),
    Command("zrem", ZSETS, "ZREM {hash} {field}", ":1", once=True),
    Command("zcard", ZSETS, "ZCARD {hash}", ":10"),
    Command("zscore", ZSETS, "ZSCORE {hash} {field}", "$7"),
    Command("zmscore", ZSETS, "ZMSCORE {hash}" + " {field}" * 3, "*3", note="3 members"),
    Command("zrevrank", ZSETS, "ZREVRANK {hash} {field}", ":"),
    Command("zrandmember", ZSETS, "ZRANDMEMBER {hash}", "$"),
    Command("zscan", ZSETS, "ZSCAN {hash} 0", "*2"),
    Command("zrange", ZSETS, "ZRANGE {hash} 0 -1 WITHSCORES", "*20"),
    Command("zrevrange", ZSETS, "ZREVRANGE {hash} 0 2", "*3"),
    Command("zrangebyscore", ZSETS, "ZRANGEBYSCORE {hash} -inf {ttl}", "*"),
    Command("zrangebylex", LEX_ZSETS, "ZRANGEBYLEX {hash} [f +", "*10"),
    Command("zrangestore", ZSETS, "ZRANGESTORE out {hash} 0 4", ":5"),
    Command("zcount", ZSETS, "ZCOUNT {hash} {ttl} +inf", ":"),
    Command("zlexcount", LEX_ZSETS, "ZLEXCOUNT {hash} [f (g", ":10"),
    Command("zremrangebyrank", ZSETS, "ZREMRANGEBYRANK {hash} 0 0", ":1", once=True),
    Command("zremrangebyscore", ZSETS, "ZREMRANGEBYSCORE {hash} 0 {ttl}", ":", once=True),
    Command("zpopmin", ZSETS, "ZPOPMIN {hash}", "*2", once=True),
    Command("bzpopmax", ZSETS, "BZPOPMAX {hash} 0", "*3", once=True),
    Command("zmpop", ZSETS, "ZMPOP 1 {hash} MIN", "*2", once=True),
    Command("zunion", WHOLE_ZSETS, "ZUNION 2" + TWO_KEYS, "*10"),
    Command("zinterstore", WHOLE_ZSETS, "ZINTERSTORE out 2" + TWO_KEYS, ":10"),
    Command("zscore-big", BIG_ZSET, "ZSCORE big {key}", "$7", note="one sorted set"),
    Command("zrem-big", BIG_ZSET, "ZREM big {key}", ":1", note="one sorted set", once=True),
    Command("zpopmin-big", BIG_ZSET, "ZPOPMIN big", "*2", note="one sorted set", once=True),
    Command("zcount-big", BIG_ZSET, "ZCOUNT big {ttl} +inf", ":", note="one sorted set"),
    Command(
        "zrangebyscore-big",
        BIG_ZSET,
        "ZRANGEBYSCORE big {ttl} +inf LIMIT 0 10",
        "*",
        note="one sorted set",
    ),
    Command("lpush", None, "LPUSH {hash} {value}", ":", note="lists of 10", once=True),
    Command("rpush", None, LISTS.template, ":", note="lists of 10", once=True),
    Command("lpop", LISTS, "LPOP {hash}", VALUE, once=True),
    Command("rpop", LISTS, "RPOP {hash}", VALUE, once=True),
    Command("blpop", LISTS, "BLPOP {hash} 0", "*2", once=True),
    Command("lmpop", LISTS, "LMPOP 1 {hash} LEFT", "*2", once=True),
    Command("lmove", LISTS, "LMOVE {hash} big LEFT RIGHT", VALUE, once=True),
    Command("llen", LISTS, "LLEN {hash}", ":10"),
    Command("lindex", LISTS, "LINDEX {hash} 5", VALUE),
    Command("lrange", LISTS, "LRANGE {hash} 0 -1", "*10"),
    Command("lpos", LISTS, "LPOS {hash} {value} RANK 5", ":4"),
    Command("lset", LISTS, "LSET {hash} 5 {value}", "+OK"),
    Command("linsert", LISTS, "LINSERT {hash} AFTER {value} {key}", ":", once=True),
    Command("lrem", LISTS, "LREM {hash} 1 {value}", ":1", once=True),
    Command("ltrim", LISTS, "LTRIM {hash} 1 -1", "+OK", once=True),
    Command("lpush-big", None, "LPUSH big {value}", ":", note="one list", once=True),
    Command("rpop-big", BIG_LIST, "RPOP big", VALUE, note="one list", once=True),
    Command("rpoplpush-big", BIG_LIST, "RPOPLPUSH big big", VALUE, note="one list"),
    Command("lindex-big", BIG_LIST, "LINDEX big -10000", VALUE, note="one list"),
    Command("lrange-big", BIG_LIST, "LRANGE big 0 99", "*100", note="100 of one list"),
    Command("setbit", PLAIN_KEYS, "SETBIT {key} 64 1", ":"),
    Command("getbit", PLAIN_KEYS, "GETBIT {key} 64", ":"),
    Command("bitcount", PLAIN_KEYS, "BITCOUNT {key}", ":"),
    Command("bitpos", PLAIN_KEYS, "BITPOS {key} 1", ":"),
    Command("bitop", PLAIN_KEYS, "BITOP XOR out {key} {any}", ":{size}"),
    Command("xadd", None, STREAMS.template, "$", note="streams of 10", once=True),
    Command("xlen", STREAMS, "XLEN {hash}", ":10"),
    Command("xrange", STREAMS, "XRANGE {hash} - +", "*10"),
    Command("xrevrange", STREAMS, "XREVRANGE {hash} + - COUNT 1", "*1"),
    Command("xread", STREAMS, "XREAD COUNT 1 STREAMS {hash} 0", "*1"),
    Command("xdel", ONE_ENTRY, "XDEL {key} 1", ":1", once=True),
    Command("xreadgroup", ONE_ENTRY, DELIVERY.template, "*1", once=True, then=(GROUP_EACH,)),
    Command("xack", ONE_ENTRY, "XACK {key} g 1", ":1", once=True, then=DELIVERED),
    Command("xpending", ONE_ENTRY, "XPENDING {key} g - + 10", "*1", then=DELIVERED),
    Command("xautoclaim", ONE_ENTRY, "XAUTOCLAIM {key} g c 0 0", "*3", then=DELIVERED),
    Command("xadd-big", None, BIG_STREAM.template, "$", note="one stream", once=True),
    Command("xadd-capped", None, "XADD big MAXLEN ~ 1000 * field {value}", "$"),
    Command(
        "xreadgroup-big",
        BIG_STREAM,
        "XREADGROUP GROUP g c COUNT 1 STREAMS big >",
        "*1",
        note="one stream",
        once=True,
        then=(Load("XGROUP CREATE big g 0", "+OK"),),
    ),
    Command("evalsha-empty", None, "EVALSHA {sha} 0", ":1", note="`return 1`", script="return 1"),
    Command(
        "evalsha-lock",
        None,
        ON_KEY + " {value} {ttl}",
        ":1",
        2,
        "taking a lock",
        once=True,
        script=LOCK,
    ),
    Command(
        "evalsha-unlock",
        KEYS,
        ON_KEY + " {value}",
        ":1",
        2,
        "releasing a lock",
        once=True,
        script=UNLOCK,
    ),
    Command(
        "evalsha-limiter",
        COUNTERS,
        ON_KEY + " 1 {seconds}",
        "*2",
        2,
        "a counter with a TTL",
        script=LIMITER,
    ),
    Command("evalsha-json", KEYS, ON_KEY + " {value}", ":", note="JSON and patterns", script=JSON),
    Command("eval", KEYS, "EVAL return(redis.call('get',KEYS[1])) 1 {key}", VALUE, note="one read"),
    Command("publish", None, "PUBLISH {key} {value}", ":0", note="no subscriber"),
    Command("ping", None, "PING", "+PONG"),
]
MEAN_TIMES = 2

LARGE_VALUES: list[Workload] = [
    Command("set-1k", KEYS, SET_PX, "+OK", value_size=1000),
    Command("get-1k", KEYS, "GET {key}", VALUE, value_size=1000),
    Command("set-100k", KEYS, SET_PX, "+OK", value_size=100_000, depth=4),
    Command("get-100k", KEYS, "GET {key}", VALUE, value_size=100_000, depth=4),
    Command("rpush-1k", None, BIG_LIST.template, ":", once=True, value_size=1000),
    Command("lpop-1k", BIG_LIST, "LPOP big", VALUE, once=True, value_size=1000),
    Command("rpush-100k", None, BIG_LIST.template, ":", once=True, value_size=100_000, depth=4),
    Command("lpop-100k", BIG_LIST, "LPOP big", VALUE, once=True, value_size=100_000, depth=4),
    Command("xadd-1k", None, BIG_STREAM.template, "$", once=True, value_size=1000),
    Command("xadd-100k", None, BIG_STREAM.template, "$", once=True, value_size=100_000, depth=4),
    Command("bitcount-100k", PLAIN_KEYS, "BITCOUNT {key}", ":", value_size=100_000),
    Command("bitop-100k", PLAIN_KEYS, "BITOP AND out {key} {any}", ":", value_size=100_000),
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
    "breadth": SMALL_VALUES + LARGE_VALUES,
}
DEFAULT_GROUPS = ["lag", "stalls", "commands", "memory", "log"]
