"""What MONITOR, SLOWLOG, INFO and CLIENT LIST show of one session is what Redis shows."""

import re
import shlex

import pytest

from tests.support.resp import encode

SESSION = f"""
    SET k "two words"; GET k; GET; HSET k f v; no-such-command; SELECT 3; CLIENT SETNAME worker;
    MULTI; INCR n; DECR; EXEC; MULTI; INCR n; SELECT 0; EXEC; CONFIG GET hz; AUTH default secret;
    HELLO 2 AUTH default secret SETNAME auth; ECHO {"x" * 200}; DEL {"k " * 40}; DEBUG SLEEP 0;
    EVAL "redis.pcall('HGET', KEYS[1], 'f') return redis.call('INCR', 'n')" 1 k;
    EVAL "return redis.error_reply('OWN code')" 0; EVAL "redis.call('HGET', 'k', 'f')" 0
"""
REQUESTS = [*map(shlex.split, SESSION.split(";")), ["ECHO", b'\x00\xff\r\n\t\a\b"\\']]


@pytest.fixture
def both(start, redis_binary):
    return start(), start("--bind", "127.0.0.1", program=redis_binary)


def play(connection):
    for words in REQUESTS:
        connection.call(*words)


def test_monitor(both):
    def seen(server):
        monitor, connection = server.connect(), server.connect()
        lines = [monitor.call("MONITOR").value]
        play(connection)
        address = "{}:{}".format(*connection.socket.getsockname()).encode()
        monitor.write(encode("GET", "k") + encode("RESET"))
        while lines[-1] != b"RESET":
            lines.append(re.sub(rb"^\d+\.\d{6} ", b"", monitor.read().value).replace(address, b""))
        return lines

    ours, theirs = map(seen, both)
    assert ours == theirs


def test_slow_log(both):
    def seen(server):
        connection = server.connect()
        connection.call("CONFIG", "SET", "slowlog-log-slower-than", 0)
        play(connection)
        entries = connection.call("SLOWLOG", "GET", -1).plain()
        return [(number, words) for number, _, _, words, _, _ in entries]

    ours, theirs = map(seen, both)
    assert ours == theirs


def test_command_and_error_counts(both):
    def seen(server):
        connection = server.connect()
        connection.call("CONFIG", "RESETSTAT")
        play(connection)
        text = connection.call("INFO", "commandstats", "errorstats").value
        return sorted(re.sub(rb",(usec|slowlog)\w*=[\d.]+", b"", text).splitlines())

    ours, theirs = map(seen, both)
    assert ours == theirs


@pytest.mark.parametrize(
    "session",
    [
        "WATCH a b; MULTI; PING",
        "WATCH a; SET a 1",
        "CLIENT NO-TOUCH on; CLIENT NO-EVICT on; CLIENT TRACKING on BCAST; SUBSCRIBE a",
        "CLIENT NO-TOUCH on; CLIENT NO-EVICT on; CLIENT TRACKING on; WATCH a; RESET",
        "CLIENT TRACKING on OPTIN",
        "MONITOR",
    ],
)
def test_client_list(both, session):
    def seen(server):
        connection = server.connect()
        number = connection.call("CLIENT", "ID").value
        for request in session.split(";"):
            connection.call(*request.split())
        line = server.connect().call("CLIENT", "LIST", "ID", number).value
        return re.findall(rb" (?:flags|multi|watch|redir|cmd)=\S+", line)

    ours, theirs = map(seen, both)
    assert ours == theirs
