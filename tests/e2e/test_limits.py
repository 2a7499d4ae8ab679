"""Each limit, against a server whose memory and CPU time are capped: past either cap it dies."""

import re
import resource
import socket
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.e2e.helpers import OK, PONG, fill, names, next_message, pipeline, subscribe
from tests.support.replication import follow
from tests.support.resp import encode
from tests.support.server import wait_until

MEGABYTE = 1 << 20
CPU_SECONDS = 30
SPARE_MEMORY = 1024 * MEGABYTE


def cap(server, what, limit):
    resource.prlimit(server.process.pid, what, (limit, resource.getrlimit(what)[1]))


def status_of(server, name):
    text = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"^{name}:\s+(\d+)", text, re.MULTILINE)[1])


@pytest.fixture
def start_capped(start):
    def start_server(*flags):
        server = start("--appendonly", "no", *flags)
        cap(server, resource.RLIMIT_AS, status_of(server, "VmSize") * 1024 + SPARE_MEMORY)
        cap(server, resource.RLIMIT_CPU, CPU_SECONDS)
        return server

    return start_server


@pytest.fixture
def server(start_capped):
    return start_capped()


def is_cut_off(connection, chunk, times):
    with suppress(ConnectionError):
        for _ in range(times):
            connection.write(chunk)
        return False
    return True


def test_announcements_take_no_memory(server, client):
    before = client.info("memory")["used_memory"]
    start = b"*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$536870912\r\n" + bytes(100_000)
    for _ in range(100):
        server.connect().write(start)
    wait_until(lambda: client.info("memory")["mem_clients_normal"] >= 100 * len(start))
    assert client.info("memory")["used_memory"] < before + 100 * MEGABYTE


@pytest.mark.parametrize(
    ("opening", "chunk"),
    [
        (b"*1\r\n$500000000\r\n", bytes(MEGABYTE)),
        (b"*16000000\r\n", b"$1\r\na\r\n" * 100_000),
        (b"MULTI\r\n", encode("SET", "k", bytes(MEGABYTE))),
        (b"BLPOP never 0\r\n", b"PING\r\n" * 100_000),
    ],
    ids=["argument", "arguments", "transaction", "blocked"],
)
def test_one_client_s_input(start_capped, opening, chunk):
    server = start_capped("--client-query-buffer-limit", "8mb")
    connection = server.connect()
    connection.write(opening)
    assert is_cut_off(connection, chunk, 2000)
    assert "past client-query-buffer-limit" in server.log.read_text()


def test_all_clients_input(start_capped):
    server = start_capped("--maxmemory-clients", "16mb")
    client = server.client()
    for _ in range(150):
        is_cut_off(server.connect(), b"*1\r\n$500000000\r\n" + bytes(2 * MEGABYTE), 1)
    wait_until(lambda: client.info("stats")["evicted_clients"] >= 150 - 8)
    assert client.info("memory")["mem_clients_normal"] <= 16 * MEGABYTE
    assert "past maxmemory-clients" in server.log.read_text()


def test_all_clients_output(start_capped):
    server = start_capped("--maxmemory-clients", "32mb")
    client = server.client()
    client.hset("h", "f", bytes(16 * MEGABYTE))
    for _ in range(20):
        server.connect().write(encode("HGET", "h", "f") * 100)
    wait_until(lambda: client.info("stats")["evicted_clients"] >= 16)
    assert client.info("memory")["mem_clients_normal"] <= 32 * MEGABYTE


def test_a_client_that_never_reads_is_slowed_down(server, client):
    client.hset("h", "f", bytes(MEGABYTE))
    server.connect().write(encode("HGET", "h", "f") * 5000)
    wait_until(lambda: client.info("memory")["mem_clients_normal"] > 4 * MEGABYTE)
    for _ in range(100):
        assert client.info("memory")["mem_clients_normal"] < 6 * MEGABYTE


def test_a_pipeline_that_is_written_before_any_read_finishes(connection):
    words = [b"%01000d" % number for number in range(40_000)]
    assert pipeline(connection, (("ECHO", word) for word in words)) == words


def test_a_subscriber_that_falls_behind_is_dropped(start_capped):
    server = start_capped("--client-output-buffer-limit", "pubsub 8mb 0 0")
    subscribe(server, "news")
    publisher = server.connect()
    assert any(not publisher.call("PUBLISH", "news", bytes(MEGABYTE)).value for _ in range(64))
    assert "past client-output-buffer-limit" in server.log.read_text()


def test_one_string_many_times_is_refused_by_default(server, connection):
    connection.call("SET", "k", bytes(MEGABYTE))
    assert b"reply is longer" in connection.call("MGET", *["k"] * 100_000).value
    assert connection.read_until_closed() == []


@pytest.mark.parametrize(
    "requests",
    [
        [("HMGET", "h", *["f"] * 100_000)],
        [("MULTI",), *[("HGETALL", "h")] * 3000, ("EXEC",)],
    ],
    ids=["command", "transaction"],
)
def test_one_field_many_times_is_refused(start_capped, requests):
    connection = start_capped("--client-output-buffer-limit", "normal 16mb 0 0").connect()
    connection.call("HSET", "h", "f", bytes(MEGABYTE))
    assert b"reply is longer" in pipeline(connection, requests)[-1]


@pytest.mark.parametrize("count", [2**31, 2**40, 2**62 - 1, 2**63 - 1])
def test_huge_counts(connection, count):
    setup = ["SADD s a b", "HSET h a 1", "ZADD z 1 a 2 b 3 c", "RPUSH l a a a", "XADD x 1 a 1"]
    pipeline(connection, map(str.split, [*setup, "XGROUP CREATE x g 0"]))
    for request in ["SRANDMEMBER s -N", "HRANDFIELD h -N WITHVALUES", "ZRANDMEMBER z -N"]:
        assert b"out of range" in connection.call(*request.replace("-N", f"-{count}").split()).value
    harmless = """SRANDMEMBER s #; HRANDFIELD h #; ZRANDMEMBER z #; SCAN 0 COUNT #
        SSCAN s 0 COUNT #; HSCAN h 0 COUNT #; ZSCAN z 0 COUNT #
        LPOS l a COUNT # MAXLEN #; LPOS l a RANK -#
        LRANGE l -# #; ZRANGE z -inf +inf BYSCORE LIMIT 0 #; SINTERCARD 1 s LIMIT #
        XRANGE x - + COUNT #; XREAD COUNT # STREAMS x 0; XREADGROUP GROUP g c COUNT # STREAMS x >
        XPENDING x g - + #; XINFO STREAM x FULL COUNT #; SLOWLOG GET #; LREM l # b; LPOP l #
        LMPOP 1 l LEFT COUNT #; SPOP s #; ZPOPMIN z #; ZMPOP 1 z MIN COUNT #"""
    for request in re.split("[;\n]", harmless):
        assert connection.call(*request.replace("#", str(count)).split()).kind != "-", request


def test_patterns(connection):
    name = b"a" * (4 * MEGABYTE)
    connection.call("SET", name, 1)
    for pattern in (b"a*" * 10_000, b"*" + name[:MEGABYTE], b"*" + b"[ac]" * 255):
        assert connection.call("KEYS", pattern + b"b*").value == []
    hard = b"*" + b"?" * MEGABYTE + b"b*"
    for words in ("KEYS", "SCAN 0 MATCH", "PSUBSCRIBE", "PUBSUB CHANNELS"):
        assert b"too complex" in connection.call(*words.split(), hard).value


def test_maxclients_cannot_pass_the_descriptor_limit(connection):
    refusal = connection.call("CONFIG", "SET", "maxclients", 2**32 - 1).value
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1] - 32
    assert refusal.endswith(b"try with %d" % most)
    assert connection.call("CONFIG", "SET", "maxclients", most) == OK


def test_running_out_of_descriptors(server, connection):
    assert connection.call("PING") == PONG
    cap(server, resource.RLIMIT_NOFILE, 40)
    crowd = [server.connect() for _ in range(50)]
    wait_until(lambda: "New connections must wait" in server.log.read_text())
    # A server that spins never gives up the processor of its own accord.
    sleeps = status_of(server, "voluntary_ctxt_switches")
    wait_until(lambda: status_of(server, "voluntary_ctxt_switches") > sleeps + 3)
    assert connection.call("PING") == PONG
    for early in crowd[:40]:
        early.close()
    assert [late.call("PING") for late in crowd[40:]] == [PONG] * 10
    cap(server, resource.RLIMIT_NOFILE, 1024)


def test_idle_clients_are_closed(start_capped):
    server = start_capped("--timeout", 1)
    subscriber, idle = subscribe(server, "news"), server.connect()
    began = time.monotonic()
    assert idle.call("PING") == PONG and idle.read_until_closed() == []
    assert time.monotonic() - began > 0.99
    assert server.connect().call("PUBLISH", "news", "hello").value == 1
    assert next_message(subscriber) == (b"news", b"hello")


def test_ten_thousand_connections(server, connection):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    connection.call("CONFIG", "SET", "notify-keyspace-events", "Ex")
    subscriber = subscribe(server, "__keyevent@0__:expired")
    crowd = []
    for number in range(10_000 - 2):
        crowd.append(
            server.clients.enter_context(socket.create_connection((server.host, server.port)))
        )
        if number % 256 == 0:  # or the backlog overflows, and the kernel retries a second later
            crowd[-1].sendall(b"PING\r\n")
            assert crowd[-1].recv(16) == b"+PONG\r\n"
    assert b"max number of clients" in server.connect().read().value

    for number, member in enumerate(crowd):
        member.sendall(encode("SET", number, 1, "PX", 20))
    assert {member.recv(16) for member in crowd} == {b"+OK\r\n"}
    assert len({next_message(subscriber)[1] for _ in crowd}) == len(crowd)


def test_limits_bind_neither_a_primary_s_stream_nor_the_log(start):
    primary = start()
    tight = ["--proto-max-bulk-len", "1mb", "--client-query-buffer-limit", "1mb", "--timeout", 1]
    tight += ["--maxmemory", 1, "--maxmemory-clients", "128kb"]
    tight += ["--client-output-buffer-limit", "normal 1kb 0 0"]
    replica = follow(start(*tight[:-2]), primary)
    replica.connect().call("CONFIG", "SET", *(word.lstrip("-") for word in tight[-2:]))
    large = bytes(3 * MEGABYTE)
    requests = [("SET", "k", large), ("APPEND", "k", large), ("SETRANGE", "k", 7 * MEGABYTE, "x")]
    requests += [("MULTI",), ("RPUSH", "l", *[large] * 3), ("LPOP", "l", 2), ("EXEC",)]
    requests += [("WAIT", 1, 0)]
    assert pipeline(primary.connect(), requests)[-1] == 1
    primary.crash()
    for server in (replica, start(*tight, folder=primary.folder)):
        sizes = pipeline(server.connect(), [("STRLEN", "k"), ("LLEN", "l")])
        assert sizes == [7 * MEGABYTE + 1, 1]


def test_names_that_collide_in_one_process_do_not_in_the_next(start):
    """Neighbours in a scan share the leading bits of their hashes."""

    def scan_order():
        connection = start().connect()
        fill(connection, names("k", 5000))
        return connection.call("SCAN", 0, "COUNT", 10_000).plain()[1]

    neighbours = set(scan_order()[:100])
    places = [place for place, name in enumerate(scan_order()) if name in neighbours]
    assert len({place // 500 for place in places}) >= 8
