"""Long strings, which keys, input and replies share instead of copying."""

import random

import pytest

from tests.e2e.helpers import OK, PONG, pipeline
from tests.support.resp import encode
from tests.support.server import wait_until

MEGABYTE = 1 << 20


@pytest.mark.parametrize("size", [40_000, 700_000, 3 * MEGABYTE])
def test_a_reply_keeps_the_value_of_its_moment(connection, size):
    value = random.Random(size).randbytes(size)
    changes = [
        (("SETRANGE", "k", 0, "new"), b"new" + value[3:]),
        (("APPEND", "k", "more"), value + b"more"),
        (("SET", "k", value[::-1]), value[::-1]),
        (("SET", "k", "short"), b"short"),
        (("SET", "k", value, "PXAT", 1), None),
        (("BITOP", "XOR", "k", "k", "k"), bytes(size)),
        (("EXPIRE", "k", 1000), value),
        (("RENAME", "k", "other"), None),
        (("DEL", "k"), None),
        (("FLUSHALL",), None),
    ]
    for change, outcome in changes:
        replies = pipeline(connection, [("SET", "k", value), ("GET", "k"), change, ("GET", "k")])
        assert replies[1] == value and replies[3] == outcome, change[0]


def test_a_reply_keeps_the_field_of_its_moment(connection):
    value = random.Random(4).randbytes(70_000)
    changes = [
        (("HSET", "h", "f", value[::-1]), value[::-1]),
        (("HSET", "h", "f", value[:-1][::-1]), value[:-1][::-1]),
        (("HSET", "h", "f", "short"), b"short"),
        (("HSETEX", "h", "EX", 1000, "FIELDS", 1, "f", value[::-1]), value[::-1]),
        (("HGETEX", "h", "EX", 1000, "FIELDS", 1, "f"), value),
        (("HGETEX", "h", "PXAT", 1, "FIELDS", 1, "f"), None),
        (("HGETDEL", "h", "FIELDS", 1, "f"), None),
        (("FLUSHALL",), None),
    ]
    for change, outcome in changes:
        read = ("HGET", "h", "f")
        replies = pipeline(
            connection, [("DEL", "h"), ("HSET", "h", "f", value), read, change, read]
        )
        assert replies[2] == value and replies[4] == outcome, change[0]


@pytest.mark.parametrize("removal", ["DEL k", "SET k short", "PEXPIRE k 1", "FLUSHALL"])
def test_a_huge_reply_outlasts_its_key(start, removal):
    server = start("--appendonly", "no")
    client, reader = server.client(), server.connect()
    value = random.Random(3).randbytes(MEGABYTE) * 20
    client.set("k", value)
    reader.write(encode("GET", "k"))
    wait_until(lambda: client.info("stats")["keyspace_hits"])
    client.execute_command(*removal.split())
    wait_until(lambda: client.strlen("k") < MEGABYTE)
    wait_until(lambda: not client.info("memory")["lazyfree_pending_objects"])
    is_whole = reader.read().value == value
    assert is_whole


def test_long_values_mix_with_other_replies(connection):
    value = random.Random(1).randbytes(100_000)
    requests = [("SET", "k", value), ("MULTI",), ("MGET", *["k", "none"] * 50), ("KEYS", "*")]
    requests += [("GETRANGE", "k", 1, -2), ("EVAL", "return redis.call('GET', 'k')", 0), ("EXEC",)]
    assert pipeline(connection, requests)[-1] == [[value, None] * 50, [b"k"], value[1:-1], value]
    connection.write(encode("CLIENT", "REPLY", "SKIP") + encode("GETDEL", "k"))
    assert connection.call("PING") == PONG


@pytest.mark.parametrize("size", [262_143, 262_144, 400_000, MEGABYTE - 8192, MEGABYTE, 2_500_000])
def test_long_strings_in_a_row_keep_little_more_than_their_own_bytes(start, size):
    server = start("--appendonly", "no")
    client, value = server.client(), random.Random(size).randbytes(size)
    before = client.info("memory")["used_memory"]
    for number in range(20):
        client.set(number, value[number:] + value[:number], ex=1000)
    grown = client.info("memory")["used_memory"] - before
    assert grown < 20 * size * 4 / 3 + MEGABYTE
    assert all(client.get(number) == value[number:] + value[:number] for number in range(20))


def test_a_pipeline_of_any_sizes_arrives_whole(server, connection):
    chance = random.Random(2)
    values = [chance.randbytes(int(2 ** chance.uniform(4, 22))) for _ in range(120)]
    # While it is blocked, its input piles up and has to move.
    connection.write(encode("BLPOP", "gate", 0))
    for number, value in enumerate(values):
        connection.write(encode("SET", number, value, "EX", 1000) + encode("GET", number))
        if number == len(values) // 2:
            server.connect().call("RPUSH", "gate", "open")
    assert connection.read().plain() == [b"gate", b"open"]
    for value in values:
        assert connection.read() == OK and connection.read().value == value


def test_slow_readers_of_one_value_hold_no_copies(server, client):
    client.set("k", bytes(32 * MEGABYTE))
    before = client.info("memory")["used_memory"]
    for _ in range(10):
        server.connect().write(encode("GET", "k"))
    wait_until(lambda: client.info("stats")["keyspace_hits"] == 10)
    assert client.info("memory")["used_memory"] < before + 4 * MEGABYTE
