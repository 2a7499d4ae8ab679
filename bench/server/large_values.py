"""The commands that carry a value or a member, at each of several sizes."""

from dataclasses import replace

from costs import Command
from figures import Workload
from loads import BIG_HASH, BIG_LIST, BIG_SET, BIG_STREAM, BIG_ZSET, KEYS, SET_PX, VALUE

SIZES = {"256": 256, "1k": 1000, "10k": 10_000, "100k": 100_000, "1m": 1_000_000}

WITH_VALUES = [
    Command("set", KEYS, SET_PX, "+OK"),
    Command("set-fresh", None, SET_PX, "+OK", once=True),
    Command("get", KEYS, "GET {key}", VALUE),
    Command("append", KEYS, "APPEND {key} {value}", ":", once=True),
    Command("copy", KEYS, "COPY {key} {other}", ":1", once=True),
    Command("dump", KEYS, "DUMP {key}", "$"),
    Command("bitcount", KEYS, "BITCOUNT {key}", ":"),
    Command("bitop", KEYS, "BITOP AND out {key} {any}", ":"),
    Command("hset", BIG_HASH, "HSET big {key} {value}", ":0"),
    Command("hget", BIG_HASH, "HGET big {key}", VALUE),
    Command("rpush", None, BIG_LIST.template, ":", once=True),
    Command("lpop", BIG_LIST, "LPOP big", VALUE, once=True),
    Command("xadd", None, BIG_STREAM.template, "$", once=True),
    Command("xrange", BIG_STREAM, "XRANGE big - + COUNT 1", "*1"),
    Command("eval", KEYS, "EVAL return(redis.call('get',KEYS[1])) 1 {key}", VALUE),
]
WITH_NAMES = [
    Command("sadd", None, BIG_SET.template, ":1", once=True),
    Command("sismember", BIG_SET, "SISMEMBER big {key}", ":1"),
    Command("zadd", BIG_ZSET, BIG_ZSET.template, ":0"),
]

LARGE_VALUES: dict[str, list[Workload]] = {
    label: [
        *(replace(row, name=f"{row.name}-{label}", value_size=size) for row in WITH_VALUES),
        *(replace(row, name=f"{row.name}-{label}", name_size=size) for row in WITH_NAMES),
    ]
    for label, size in SIZES.items()
}
