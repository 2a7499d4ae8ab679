"""Primaries and replicas of our own, and scripted ones that misbehave."""

import random
import signal
import socket
from contextlib import closing, contextmanager

import pytest

from tests.e2e.helpers import OK, fill, names, next_message, pipeline, server_ms, subscribe
from tests.support.certificates import Authority
from tests.support.replication import await_fault, await_link, catch_up, follow, info, syncs
from tests.support.resp import TIMEOUT_SECONDS, encode
from tests.support.server import free_port, wait_until

ID = b"a" * 40
NOISE = random.Random(1).randbytes(1 << 20)


@pytest.fixture
def replica(start, server):
    return follow(start(), server)


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def line_of(connection):
    """The next that is more than a sign of life."""
    while (line := connection.input.readline()) == b"\n":
        pass
    return line.rstrip()


def snapshot_of(server):
    connection = server.connect()
    assert connection.call("REPLCONF", "rdb-only", 1) == OK
    connection.write(encode("SYNC"))
    size = int(line_of(connection)[1:])
    snapshot = connection.input.read()
    assert len(snapshot) == size
    return snapshot


def plain_replica(server):
    """As one that has announced nothing: its connection, and the answer to PSYNC."""
    connection = server.connect()
    connection.write(encode("PSYNC", "?", -1))
    answer = line_of(connection)
    if answer.startswith(b"+"):
        connection.input.read(int(line_of(connection)[1:]))
    return connection, answer


@pytest.fixture
def scripted_primary(server):
    """Each call takes a connection from `server` as far as its PSYNC."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(TIMEOUT_SECONDS)

        def accept():
            server.connect().call("REPLICAOF", *listener.getsockname())
            link = server.clients.enter_context(listener.accept()[0])
            link.settimeout(TIMEOUT_SECONDS)
            with closing(link.makefile("rb")) as lines:
                while True:
                    count = int(lines.readline()[1:])
                    words = [lines.readline().strip() for _ in range(2 * count)][1::2]
                    if words[0] == b"PSYNC":
                        return link, words[1:]
                    link.sendall(b"+OK\r\n")

        yield accept


def full_sync(snapshot):
    return b"+FULLRESYNC %s 100\r\n\n$%d\r\n%s" % (ID, len(snapshot), snapshot)


def test_replicas_get_old_data_and_new(start, server, connection):
    fill(connection, names("k", 20_000))
    pipeline(connection, [("SET", f"big{i}", NOISE) for i in range(8)])
    pipeline(connection, [("SELECT", 5), ("SADDEX", "s", "EX", 999, "MEMBERS", 1, "m")])
    connection.call("EXPIRY", "ROUTE", "job:*", "due")
    replicas = [start("--replicaof", server.host, server.port) for _ in range(2)]
    for _ in range(200):
        connection.call("INCR", "n")
    assert connection.call("WAIT", 2, 0).value == 2
    for replica in replicas:
        assert replica.client().dbsize() == 20_008
        assert replica.client().get("big7") == NOISE
        requests = [("SELECT", 5), ("GET", "n"), ("SPEXPIRETIME", "s", "MEMBERS", 1, "m")]
        requests.append(("EXPIRY", "ROUTES"))
        assert pipeline(replica.connect(), requests) == pipeline(connection, requests)
    role, _, listed = connection.call("ROLE").plain()
    assert role == b"master"
    assert {(host, int(port)) for host, port, _ in listed} == {
        (b"127.0.0.1", replica.port) for replica in replicas
    }


def test_a_replica_takes_no_write(replica):
    connection = replica.connect()
    for request in [("SET", "k", 1), ("EVAL", "return redis.call('SET', 'k', 1)", 0)]:
        assert connection.call(*request).value.startswith(b"READONLY")
    assert connection.call("WAIT", 1, 0).kind == "-"


def test_a_replica_hides_what_is_due_and_removes_it_once_promoted(server, connection, replica):
    reader = replica.connect()
    reader.call("CONFIG", "SET", "notify-keyspace-events", "Ex")
    expired = subscribe(replica, "__keyevent@0__:expired")
    deadline = server_ms(connection) + 500
    requests = [("SET", "k", 1, "PXAT", deadline), ("ZADD", "z", 1, "a", 2, "b")]
    requests += [("ZPEXPIREAT", "z", deadline, "MEMBERS", 1, "a"), ("CLIENT", "PAUSE", 60_000)]
    pipeline(connection, [("MULTI",), *requests, ("EXEC",)])
    wait_until(lambda: reader.call("EXISTS", "z").value and server_ms(reader) > deadline)
    questions = [("GET", "k"), ("DBSIZE",), ("ZCARD", "z"), ("ZRANK", "z", "b")]
    assert pipeline(reader, questions) == [None, 1, 1, 0]
    assert info(replica, "stats")["expired_keys"] == 0
    assert reader.call("REPLICAOF", "NO", "ONE") == OK
    assert next_message(expired)[1] == b"k"


def test_messages_and_blocked_readers_are_served_on_a_replica(connection, replica):
    subscriber, reader = subscribe(replica, "news"), replica.connect()
    reader.write(encode("XREAD", "BLOCK", 0, "STREAMS", "s", 0))
    pipeline(connection, [("PUBLISH", "news", "hello"), ("XADD", "s", "1-1", "f", "v")])
    assert next_message(subscriber) == (b"news", b"hello")
    assert reader.read().plain() == [[b"s", [[b"1-1", [b"f", b"v"]]]]]


def test_a_lost_link_resumes_from_the_backlog_if_that_reaches(server, connection, replica):
    connection.call("CONFIG", "SET", "repl-backlog-size", "100kb")
    pipeline(connection, [("SELECT", 3), ("SET", "k", 0), ("WAIT", 1, 0)])
    for value, expected in [(b"small", (1, 1)), (NOISE, (2, 1))]:
        with frozen(replica):
            assert connection.call("CLIENT", "KILL", "TYPE", "replica").value == 1
            connection.call("SET", "k", value)
        catch_up(server, replica)
        assert (replica.client(db=3).get("k"), syncs(server)) == (value, expected)


def test_a_failover_needs_no_snapshot(start, server, connection, replica):
    sibling = follow(start(), server)
    pipeline(connection, [("SELECT", 2), ("SET", "k", 1), ("WAIT", 2, 0)])
    waiter = server.connect()
    waiter.write(encode("BLPOP", "queue", 0))
    catch_up(server, replica, sibling)
    replica.connect().call("REPLICAOF", "NO", "ONE")
    replica.client().set("k", 2)
    catch_up(replica, follow(server, replica), follow(sibling, replica))
    assert syncs(replica) == (0, 2)
    assert [server.client(db=db).get("k") for db in (0, 2)] == [b"2", b"1"]
    assert waiter.read().value.startswith(b"UNBLOCKED")


def test_a_write_that_the_new_primary_lacks_does_not_survive(server, connection, replica):
    replica.connect().call("REPLICAOF", "NO", "ONE")
    demote = ("REPLICAOF", replica.host, replica.port)
    pipeline(connection, [("MULTI",), ("SET", "stray", 1), demote, ("EXEC",)])
    await_link(server)
    assert (connection.call("DBSIZE").value, syncs(replica)) == (0, (1, 0))


def test_a_chain_carries_the_primarys_bytes(start, server, connection, replica):
    pipeline(connection, [("SELECT", 7), ("SET", "a", 1), ("WAIT", 1, 0)])
    last = follow(start(), replica)
    replica.connect().call("PUBLISH", "local", "only")
    connection.call("SET", "b", 2)
    catch_up(server, replica, last)
    assert last.client(db=7).mget("a", "b") == [b"1", b"2"]
    follow(last, server)
    assert syncs(server) == (1, 1)


def test_a_replicas_log_holds_the_snapshot_and_what_followed(start, server, connection):
    replica = start("--appendonly", "yes")
    replica.client().set("stale", 1)
    connection.call("SET", "before", 1)
    follow(replica, server)
    pipeline(connection, [("SET", "after", 1), ("WAIT", 1, 0)])
    wait_until(lambda: not info(replica, "persistence")["aof_rewrite_in_progress"])
    replica.crash()
    restarted = start("--appendonly", "yes", folder=replica.folder)
    wait_until(lambda: not info(restarted, "persistence")["loading"])
    assert sorted(restarted.client().keys()) == [b"after", b"before"]


def test_the_stream_waits_for_a_readers_long_script(server, connection, replica):
    reader, operator = replica.connect(), replica.connect()
    reader.call("CONFIG", "SET", "busy-reply-threshold", 1)
    reader.write(encode("EVAL", "while true do end", 0))
    wait_until(lambda: operator.call("PING").kind == "-")
    assert pipeline(connection, [("SET", "k", 1), ("WAIT", 1, 200)]) == [b"OK", 0]
    assert operator.call("SCRIPT", "KILL") == OK
    catch_up(server, replica)
    assert (replica.client().get("k"), syncs(server)) == (b"1", (1, 0))


def test_wait_blocks_until_the_replica_answers(server, connection, replica):
    other = server.connect()
    own_id = connection.call("CLIENT", "ID").value
    pipeline(connection, [("SET", "k", 0), ("WAIT", 1, 0)])
    with frozen(replica):
        assert pipeline(connection, [("SET", "k", 1), ("WAIT", 1, 20)]) == [b"OK", 0]
        assert other.call("WAIT", 1, 0).value == 1
        connection.write(encode("WAIT", 1, 0) * 2 + encode("PING"))
        wait_until(lambda: other.call("CLIENT", "UNBLOCK", own_id).value)
        assert connection.read().value == 0
    assert [connection.read().value for _ in range(2)] == [1, b"PONG"]


def test_writes_need_enough_replicas(start):
    primary = start("--min-replicas-to-write", 1)
    connection = primary.connect()
    assert connection.call("SET", "k", 1).value.startswith(b"NOREPLICAS")
    assert connection.call("GET", "k").value is None
    follow(start(), primary)
    assert pipeline(connection, [("WAIT", 1, 0), ("SET", "k", 1)]) == [1, b"OK"]


def test_a_shutdown_waits_for_a_lagging_replica(server, connection, replica):
    connection.call("WAIT", 1, 0)
    with frozen(replica):
        pipeline(connection, [("SET", f"k{i}", NOISE) for i in range(30)])
        connection.write(encode("SHUTDOWN"))
    server.expect_clean_exit()
    assert replica.client().dbsize() == 30


def test_a_replica_that_falls_too_far_behind_is_dropped(server, connection, replica):
    connection.call("CONFIG", "SET", "client-output-buffer-limit", "replica 12mb 0 0")
    with frozen(replica):
        pipeline(connection, [("SET", "k", NOISE)] * 40)
        assert info(server)["connected_slaves"] == 0
    catch_up(server, replica)
    assert replica.client().get("k") == NOISE


def test_passwords_tls_and_announced_addresses(start, tmp_path):
    tls, port = Authority(tmp_path).flags(), free_port()
    primary = start(*tls, "--tls-port", port, "--requirepass", "secret")
    flags = ["--tls-replication", "yes", "--masterauth", "wrong", "--masteruser", "default"]
    flags += ["--replica-announce-ip", "replica.example", "--replica-announce-port", 7]
    flags += ["--replica-serve-stale-data", "no", "--replicaof", "127.0.0.1", port]
    replica = start(*tls, *flags)
    wait_until(lambda: "WRONGPASS" in replica.log.read_text())
    reader = replica.connect()
    assert reader.call("GET", "k").value.startswith(b"MASTERDOWN")
    reader.call("CONFIG", "SET", "masterauth", "secret")
    requests = [("AUTH", "secret"), ("SET", "k", 1), ("WAIT", 1, 0), ("ROLE",)]
    *_, (_, _, [address]) = pipeline(primary.connect(), requests)
    assert address[:2] == [b"replica.example", b"7"]
    assert reader.call("GET", "k").value == b"1"


def test_the_settings_file_keeps_the_role(start, server, tmp_path):
    file = tmp_path / "redis.conf"
    file.write_text("")
    connection = follow(start(settings_file=file), server).connect()
    assert connection.call("CONFIG", "REWRITE") == OK
    assert f"replicaof 127.0.0.1 {server.port}\n" in file.read_text()
    assert connection.call("REPLICAOF", "a\r\nb", 1).kind == "-"
    pipeline(connection, [("REPLICAOF", "NO", "ONE"), ("CONFIG", "REWRITE")])
    assert "replicaof" not in file.read_text()


@pytest.mark.parametrize(
    "own", [("SADDEX", "s", "EX", 999, "MEMBERS", 1, "m"), ("EXPIRY", "ROUTE", "a*", "s")]
)
@pytest.mark.parametrize("is_chained", [False, True])
def test_other_replicas_never_get_what_redis_lacks(server, connection, replica, own, is_chained):
    source = replica if is_chained else server
    plain, answer = plain_replica(source)
    _, history, offset = answer.split()
    pipeline(connection, [("MULTI",), ("SET", "k", 1), own, ("EXEC",), ("WAIT", 2, 1)])
    assert own[0].encode() not in plain.input.read()
    assert "capability 'ebuckets'" in source.log.read_text()
    again = source.connect()
    again.write(encode("PSYNC", history, int(offset) + 1))
    assert line_of(again).startswith(b"-NOMASTERLINK This replica is refused")
    catch_up(server, replica)


@pytest.mark.parametrize("flaw", ["cut", "damaged"])
def test_half_a_snapshot_is_never_served(start, server, connection, scripted_primary, flaw):
    origin = start()
    fill(origin.connect(), names("k", 5000))
    snapshot = snapshot_of(origin)
    connection.call("SET", "old", 1)
    link, _ = scripted_primary()
    link.sendall(full_sync(snapshot)[:-1])
    wait_until(lambda: info(server).get("master_sync_read_bytes"))
    assert connection.call("KEYS", "*").plain() == [b"old"]
    if flaw == "cut":
        link.close()
        link, _ = scripted_primary()
    else:
        link.sendall(bytes([snapshot[-1] ^ 1]))
        assert "checksum" in await_fault(server)
    assert connection.call("KEYS", "*").plain() == [b"old"]


def test_a_cut_transaction_is_asked_for_again(server, connection, scripted_primary):
    empty = snapshot_of(server)
    link, _ = scripted_primary()
    whole = encode("SET", "a", 1)
    link.sendall(full_sync(empty) + whole + encode("MULTI") + encode("SET", "b", 1))
    link.shutdown(socket.SHUT_WR)
    assert scripted_primary()[1] == [ID, b"%d" % (101 + len(whole))]
    assert connection.call("KEYS", "*").plain() == [b"a"]


@pytest.mark.parametrize(
    ("bad", "cause"), [(encode("PFADD", "h", 1), "HyperLogLog"), (b"*1\r\n?\r\n", "Protocol error")]
)
def test_what_cannot_be_applied_stops_replication(server, connection, scripted_primary, bad, cause):
    empty = snapshot_of(server)
    link, _ = scripted_primary()
    write = encode("SET", "a", 1)
    link.sendall(full_sync(empty) + encode("MULTI") + write + bad + encode("EXEC") + write)
    assert cause in await_fault(server)
    assert "REPLICATION HAS STOPPED" in server.log.read_text()
    assert (connection.call("DBSIZE").value, info(server)["slave_priority"]) == (0, 0)
    assert scripted_primary()[1] == [b"?", b"-1"]
