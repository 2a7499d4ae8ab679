"""The commands that workloads share. load.c lists the placeholders that a template may use."""

from process import Load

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
PENDING = (
    BIG_STREAM,
    Load("XGROUP CREATE big g 0", "+OK"),
    Load("XREADGROUP GROUP g c COUNT 1 STREAMS big >", "*1"),
)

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
