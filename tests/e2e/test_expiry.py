"""Expiry on the real clock and timer. How late it runs is for the benchmarks to measure."""

import random
import time

import pytest

from tests.e2e.helpers import (
    OK,
    expect_no_message,
    fill,
    names,
    next_message,
    pipeline,
    server_ms,
    subscribe,
)
from tests.support.server import wait_until

EXPIRED = b"__keyevent@0__:expired"
FIELD_EXPIRED = b"__subkeyevent@0__:hexpired"


@pytest.fixture
def server(start):
    return start("--notify-keyspace-events", "KEAT")


def shuffled_ttls(count):
    return dict(
        zip(names("item", count), random.Random(1).sample(range(50, 450), count), strict=True)
    )


def wait_past(connection, milliseconds):
    deadline = server_ms(connection) + milliseconds
    wait_until(lambda: server_ms(connection) > deadline)


def expect_once_in_order_and_never_early(subscriber, deadlines, names_in):
    """`deadlines` is negative for an item that died before its deadline could be read."""
    heard = []
    while len(heard) < len(deadlines):
        _, payload = next_message(subscriber)
        now_ms = time.time_ns() // 10**6
        for name in names_in(payload):
            assert now_ms > deadlines[name]
            heard.append(name)
    assert sorted(heard) == sorted(deadlines)
    order = [deadlines[name] for name in heard if deadlines[name] > 0]
    assert order == sorted(order)
    expect_no_message(subscriber)


def test_unread_keys_are_announced_among_many_that_live_on(server, connection):
    fill(connection, names("lasting", 20_000), "EX", 10_000)
    subscriber, deadlines = subscribe(server, EXPIRED), {}
    for key, ttl in shuffled_ttls(300).items():
        _, deadlines[key] = pipeline(connection, [("SET", key, 1, "PX", ttl), ("PEXPIRETIME", key)])
    expect_once_in_order_and_never_early(subscriber, deadlines, lambda key: [key])
    assert connection.call("DBSIZE").value == 20_000


@pytest.mark.parametrize("lasting_fields", [1, 2000])
def test_unread_fields_are_announced_by_name(server, connection, lasting_fields):
    pipeline(connection, (("HSET", "h", field, 1) for field in names("lasting", lasting_fields)))
    subscriber, deadlines = subscribe(server, FIELD_EXPIRED), {}
    for field, ttl in shuffled_ttls(60).items():
        store = ("HSETEX", "h", "PX", ttl, "FIELDS", 1, field, 1)
        read = ("HPEXPIRETIME", "h", "FIELDS", 1, field)
        _, [deadlines[field]] = pipeline(connection, [store, read])

    def fields_in(payload):
        return [item.split(b":")[1] for item in payload.removeprefix(b"1:h|").split(b",")]

    expect_once_in_order_and_never_early(subscriber, deadlines, fields_in)
    assert connection.call("HLEN", "h").value == lasting_fields


def test_the_last_field_takes_its_key_along(server, connection):
    subscriber = subscribe(server, "__keyspace@0__:cart")
    connection.call("HSETEX", "cart", "PX", 20, "FIELDS", 1, "apple", 3)
    events = [next_message(subscriber)[1] for _ in range(4)]
    assert events == [b"hset", b"hexpire", b"hexpired", b"del"]
    assert connection.call("EXISTS", "cart").value == 0


def test_a_burst_is_announced_in_full(server, connection):
    keys = names("burst", 30_000)
    subscriber = subscribe(server, EXPIRED)
    fill(connection, keys, "PX", 200)
    assert sorted(next_message(subscriber)[1] for _ in keys) == sorted(keys)
    expect_no_message(subscriber)


def test_an_earlier_deadline_overtakes_the_armed_timer(server, client):
    subscriber = subscribe(server, EXPIRED)
    client.set("late", 1, ex=10_000)
    client.set("hurried", 1, ex=20_000)
    client.pexpire("hurried", 20)
    assert next_message(subscriber) == (EXPIRED, b"hurried")
    assert client.keys() == [b"late"]


@pytest.mark.parametrize("mover", [("MOVE", "key", 5), ("SWAPDB", 0, 5)])
def test_a_deadline_follows_its_key_to_another_database(server, connection, mover):
    subscriber = subscribe(server, EXPIRED, "__keyevent@5__:expired")
    pipeline(connection, [("SET", "key", 1, "PX", 500), mover])
    assert next_message(subscriber) == (b"__keyevent@5__:expired", b"key")


def test_nothing_counts_what_is_past_its_deadline(connection, client):
    fill(connection, names("key", 5000), "PX", 30)
    connection.call("HSETEX", "gone", "PX", 30, "FIELDS", 1, "f", 1)
    connection.call("HSETEX", "kept", "PX", 30, "FIELDS", 1, "f", 1)
    connection.call("HSET", "kept", "lasting", 1)
    wait_past(connection, 30)
    assert (client.dbsize(), client.hlen("kept"), client.exists("gone", "key0")) == (1, 1, 0)
    assert client.keys() == [b"kept"]


def test_a_lock_is_held_until_its_deadline_and_then_free(connection):
    assert connection.call("SET", "lock", "first", "NX", "PX", 50) == OK
    earliest = connection.call("PEXPIRETIME", "lock").value
    wait_until(lambda: connection.call("SET", "lock", "second", "NX") == OK)
    assert server_ms(connection) > earliest
