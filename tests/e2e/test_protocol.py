"""Requests in every shape that a socket can deliver them."""

import random
import socket
import struct

import pytest

from tests.e2e.helpers import OK, PONG, names, pipeline
from tests.support.resp import Reply, encode
from tests.support.server import wait_until

MEGABYTE = 2**20


def test_a_long_pipeline_is_answered_in_order(client):
    batch = client.pipeline(transaction=False)
    for _ in range(20_000):
        batch.incr("counter")
    assert batch.execute() == list(range(1, 20_001))


def test_many_clients_get_their_own_replies(server):
    connections = [server.connect() for _ in range(200)]
    for number, connection in enumerate(connections):
        connection.write(encode("INCR", "shared") + encode("ECHO", number))
    assert sorted(connection.read().value for connection in connections) == list(range(1, 201))
    assert [int(connection.read().value) for connection in connections] == list(range(200))


def test_every_byte_survives_in_keys_fields_and_values(client):
    binary = bytes(range(256)) + b"\r\n$1\r\n"
    client.set(binary, binary)
    client.hset(b"", binary, binary)
    assert client.get(binary) == binary
    assert client.hgetall(b"") == {binary: binary}
    assert sorted(client.keys()) == [b"", binary]


def test_requests_may_arrive_a_byte_at_a_time(server, connection):
    other = server.connect()
    for byte in encode("SET", "key", "a\r\nb") + b"APPEND key '!'\r\n" + encode("GET", "key"):
        connection.write(bytes([byte]))
        # A round trip lets the server read this byte alone, and reuse any shared buffer.
        assert other.call("PING") == PONG
    assert [connection.read().value for _ in range(3)] == [b"OK", 5, b"a\r\nb!"]


def test_a_pipeline_may_be_cut_anywhere(server, connection):
    dice, other = random.Random(1), server.connect()
    values = [dice.randbytes(dice.choice([0, 5, 300, 20_000, 70_000])) for _ in range(100)]
    stream = memoryview(b"".join(encode("ECHO", value) for value in values))
    while stream:
        size = dice.choice([1, 7, 500, 16_384, 100_000])
        connection.write(stream[:size])
        stream = stream[size:]
        assert other.call("PING") == PONG
    assert [connection.read().value for _ in values] == values


def test_a_huge_value_round_trips(connection):
    value = random.Random(1).randbytes(MEGABYTE) * 40
    assert connection.call("SET", "big", value) == OK
    same = connection.call("GET", "big").value == value
    assert same


def test_a_request_may_have_very_many_arguments(connection):
    keys = names("key", 100_000)
    assert connection.call("MSET", *(word for key in keys for word in (key, key))) == OK
    assert connection.call("MGET", *keys).plain() == keys


@pytest.mark.parametrize(
    ("line", "reply"),
    [
        (b"PING\r\n", b"PONG"),
        (b"ping\n", b"PONG"),
        (b"\r\n\n  \r\n*0\r\n*-1\r\nPING\r\n", b"PONG"),
        (b"  echo \t word  \r\n", b"word"),
        (b'ECHO "two words\\x41\\n\\""\r\n', b'two wordsA\n"'),
        (b"ECHO 'it\\'s\\n'\r\n", b"it's\\n"),
        (b'ECHO ""\r\n', b""),
    ],
)
def test_inline_commands(connection, line, reply):
    connection.write(line)
    assert connection.read().value == reply


@pytest.mark.parametrize(
    ("malformed", "cause"),
    [
        (b"*x\r\n", b"invalid multibulk length"),
        (b"*01\r\n", b"invalid multibulk length"),
        (b"*2147483648\r\n", b"invalid multibulk length"),
        (b"*1\r\n+PING\r\n", b"expected '$', got '+'"),
        (b"*1\r\n$x\r\n", b"invalid bulk length"),
        (b"*1\r\n$-1\r\n", b"invalid bulk length"),
        (b"*1\r\n$536870913\r\n", b"invalid bulk length"),
        (b"*1\r\n$99999999999999999999\r\n", b"invalid bulk length"),
        (b'ECHO "open\r\n', b"unbalanced quotes in request"),
        (b'ECHO "a"b\r\n', b"unbalanced quotes in request"),
    ],
)
def test_a_malformed_request_loses_only_its_connection(server, connection, malformed, cause):
    bystander = server.connect()
    connection.write(encode("SET", "before", 1) + malformed + encode("SET", "after", 1))
    assert connection.read_until_closed() == [OK, Reply("-", b"ERR Protocol error: " + cause)]
    assert bystander.call("MGET", "before", "after").plain() == [b"1", None]


@pytest.mark.parametrize(
    ("start_of_line", "cause"),
    [
        (b"a", b"too big inline request"),
        (b"*", b"too big mbulk count string"),
        (b"*1\r\n$", b"too big bulk count string"),
    ],
)
def test_an_endless_line_is_refused(connection, start_of_line, cause):
    connection.write(start_of_line + b"1" * 65_536)
    assert connection.read_until_closed() == [Reply("-", b"ERR Protocol error: " + cause)]


def test_bulk_data_must_end_in_crlf(connection):
    connection.write(b"*1\r\n$4\r\nPINGxx")
    [refusal] = connection.read_until_closed()
    assert refusal.value.startswith(b"ERR Protocol error: ")


def test_a_reply_that_would_fill_memory_is_refused(connection):
    connection.call("HSET", "h", "field", "value")
    assert connection.call("HRANDFIELD", "h", -(10**12)).value == b"ERR value is out of range"


def test_a_promise_of_a_huge_request_reserves_little(server, client):
    before = client.info("memory")["used_memory"]
    server.connect().write(b"*16777216\r\n$1\r\na\r\n")
    wait_until(lambda: client.info("clients")["connected_clients"] == 2)
    assert client.info("memory")["used_memory"] < before + 4 * MEGABYTE


def test_an_http_request_runs_nothing(server, connection):
    connection.write(b"POST / HTTP/1.1\r\nHost: localhost\r\n\r\nSET smuggled 1\r\n")
    assert connection.read_until_closed() == []
    assert server.connect().call("EXISTS", "smuggled").value == 0


def test_quit_answers_and_ignores_the_rest(server, connection):
    connection.write(encode("PING") + encode("QUIT") + encode("SET", "after", 1))
    assert connection.read_until_closed() == [PONG, OK]
    assert server.connect().call("EXISTS", "after").value == 0


def test_a_half_closed_client_still_gets_every_reply(connection):
    assert connection.call("SET", "big", b"x" * MEGABYTE) == OK
    connection.write(encode("GET", "big") * 20 + b"*1\r\n$4\r\nPI")
    connection.socket.shutdown(socket.SHUT_WR)
    assert [len(reply.value) for reply in connection.read_until_closed()] == [MEGABYTE] * 20


def test_a_slow_reader_holds_nobody_up_and_misses_nothing(server, connection):
    other = server.connect()
    assert connection.call("SET", "big", b"x" * MEGABYTE) == OK
    connection.write((encode("GET", "big") + encode("INCR", "progress")) * 40)
    wait_until(lambda: other.call("EXISTS", "progress").value)
    assert pipeline(other, [["PING"]] * 100) == [b"PONG"] * 100
    for progress in range(1, 41):
        assert connection.read().value.count(b"x") == MEGABYTE
        assert connection.read().value == progress


def test_what_a_slow_subscriber_has_read_no_longer_counts_against_it(connection, client):
    assert connection.call("SUBSCRIBE", "news").plain()[0] == b"subscribe"
    connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, MEGABYTE // 4)
    for number in range(256):
        assert client.publish("news", bytes([number]) * (MEGABYTE // 4)) == 1
    for number in range(256):
        assert connection.read().plain()[2].count(number) == MEGABYTE // 4
        if number == 192:
            assert max(int(entry["omem"]) for entry in client.client_list()) < 32 * MEGABYTE


def test_clients_that_vanish_with_replies_pending_are_forgotten(server, client):
    client.set("big", b"x" * MEGABYTE)
    for _ in range(10):
        connection = server.connect()
        connection.write(encode("PING") + encode("GET", "big") * 10)
        assert connection.read() == PONG
        connection.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        connection.close()
    wait_until(lambda: client.info("clients")["connected_clients"] == 1)


def test_hello_switches_the_protocol(connection):
    hello = connection.call("HELLO", 3)
    assert hello.kind == "%"
    assert hello.plain()[:6] == [b"server", b"redis", b"version", b"8.8.0", b"proto", 3]
    assert connection.call("GET", "missing") == Reply("_", None)
    assert connection.call("HGETALL", "missing") == Reply("%", [])
    assert connection.call("HELLO", 2).kind == "*"
    assert connection.call("GET", "missing") == Reply("$", None)
