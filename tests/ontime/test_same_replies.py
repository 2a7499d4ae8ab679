"""A seeded workload gets the same replies from a host with and without the module."""

import random

import pytest

from tests.ontime.support import now_ms, sleep_past

DATABASES = range(4)
KEYS = [f"k{i}" for i in range(12)]
FAR = 4_000_000_000_000
SHORT_MS = 15

COMMANDS = [
    *("SET {key} {n}", "SET {key} {n} PXAT {far}", "SET {key} {n} KEEPTTL GET", "GET {key}"),
    *("SET {key} {n} NX PXAT {far}", "SET {key} {n} PXAT 1", "MSET {key} 1 {other} 2"),
    *("GETEX {key} PXAT {far}", "GETEX {key} PERSIST", "GETDEL {key}", "INCR {key}"),
    *("PEXPIREAT {key} {far}", "PEXPIREAT {key} 1", "PERSIST {key}", "DEL {key}", "TYPE {key}"),
    *("UNLINK {key} {other}", "RENAME {key} {other}", "RENAMENX {key} {other}", "MOVE {key} {db}"),
    *("COPY {key} {other}", "COPY {key} {other} DB {db}", "COPY {key} {other} DB {db} REPLACE"),
    *("SELECT {db}", "SELECT 99", "RPUSH {key} {n}", "LPOP {key}", "LMOVE {key} {other} LEFT LEFT"),
    *("SADD {key} {n}", "SUNIONSTORE {key} {other}", "ZADD {key} 1 {n}", "ZPOPMIN {key}"),
    *("SORT {key} STORE {other}", "HSET {key} {n} v", "HDEL {key} {n}", "HGET {key} {n}"),
    "EXISTS {key} {other}",
]
FIELD_COMMANDS = ["HPEXPIREAT {key} {far} FIELDS 1 {n}", "HPERSIST {key} FIELDS 1 {n}"]
# Two servers work these out from their own clocks, so no reply may show the result.
SHORT_LIVED = ["SET {key} {n} PX {short}", "PEXPIRE {key} {short}"] * 4
RARE = ["SWAPDB {db} {other_db}", "SWAPDB {db} {other_db}", "FLUSHDB"]
SCRIPT = """
local replies = {}
for i, command in ipairs(ARGV) do
    local words = {}
    for word in command:gmatch('%S+') do words[#words + 1] = word end
    replies[i] = redis.pcall(unpack(words))
end
return replies"""


def draw(dice, templates, count):
    return [
        dice.choice(RARE if dice.random() < 0.01 else templates).format(
            key=dice.choice(KEYS),
            other=dice.choice(KEYS),
            db=dice.choice(DATABASES),
            other_db=dice.choice(DATABASES),
            n=dice.randrange(3),
            far=FAR + dice.randrange(1000),
            short=SHORT_MS,
        )
        for _ in range(count)
    ]


def draw_round(dice, templates):
    """Short TTLs come last and in a transaction, so that no reply depends on timing."""
    commands = []
    for _ in range(15):
        some = draw(dice, [*templates, "PEXPIRETIME {key}"], 10)
        commands += dice.choice([some, ["MULTI", *some, "EXEC"], [["EVAL", SCRIPT, 0, *some]]])
    return [*commands, "MULTI", *draw(dice, templates + SHORT_LIVED, 60), "EXEC"]


def read_everything():
    for db in DATABASES:
        yield f"SELECT {db}"
        yield from (f"PEXPIRETIME {key}" for key in KEYS)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_random_workload_gets_the_same_replies(launch, host, seed):
    dice = random.Random(seed)
    templates = COMMANDS if host == "redis7" else COMMANDS + FIELD_COMMANDS
    bare, node, replica = launch(with_module=False), launch(), launch()
    replica.follow(node)
    for _ in range(25):
        commands = draw_round(dice, templates)
        for command, ours, theirs in zip(
            commands, node.pipeline(commands), bare.pipeline(commands), strict=True
        ):
            assert ours == theirs, command
        sleep_past(now_ms() + SHORT_MS)
        # Reading clears the bare host. The other must get there before it is read.
        deadlines = bare.run(*read_everything())
        node.await_sizes(bare.sizes())
        assert node.run(*read_everything()) == deadlines
    replica.await_sizes(node.sizes())
    assert replica.run(*read_everything()) == deadlines
    assert int(node.info("stats")["expired_keys"]) > 100
