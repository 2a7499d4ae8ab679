import contextlib
import socket
import threading
import time

import pytest

from tests.support.resp import encode
from tests.support.server import wait_until

HOUR_MS = 3_600_000


def on(*hosts):
    return pytest.mark.parametrize("host", hosts)


def now_ms():
    return time.time_ns() // 1_000_000


def sleep_past(deadline):
    time.sleep(max(0, deadline + 20 - now_ms()) / 1000)


def words(command):
    return command.split() if isinstance(command, str) else command


class Node:
    """A host, and a connection to it."""

    def __init__(self, server):
        self.server = server
        self.port = server.port
        self.connection = server.connect()
        wait_until(lambda: self.info("persistence")["loading"] == "0")
        self.call("DEBUG SET-ACTIVE-EXPIRE 0")

    def pipeline(self, commands):
        """The replies, errors included."""
        commands = list(commands)
        self.connection.write(b"".join(encode(*words(command)) for command in commands))
        return [self.connection.read() for _ in commands]

    def run(self, *commands):
        replies = self.pipeline(commands)
        errors = [reply for reply in replies if reply.kind == "-"]
        assert not errors, errors
        return [reply.plain() for reply in replies]

    def call(self, command):
        return self.run(command)[0]

    def atomically(self, *commands):
        """Time stands still in a transaction, so a short TTL cannot run out halfway."""
        return self.run("MULTI", *commands, "EXEC")[-1]

    def info(self, section):
        lines = self.call(["INFO", section]).decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def figure(self, name):
        return int(self.info("ontime")[f"expiry_{name}"])

    def await_figure(self, name, value):
        wait_until(lambda: self.figure(name) == value)

    def sizes(self):
        """The keys held in each database that has some, dead ones too. It expires none."""
        lines = self.info("keyspace").items()
        return {int(db[2:]): int(line.split(",")[0].removeprefix("keys=")) for db, line in lines}

    def await_sizes(self, sizes):
        wait_until(lambda: self.sizes() == sizes)

    def fill(self, count, options=f"PX {HOUR_MS}", prefix="key"):
        script = "for i = 1, ARGV[1] do redis.call('SET', ARGV[2] .. i, i, unpack(ARGV, 3)) end"
        self.call(["EVAL", script, 0, count, prefix, *options.split()])

    def follow(self, primary):
        self.call(f"REPLICAOF 127.0.0.1 {primary.port}")
        self.await_link()

    def await_link(self):
        wait_until(lambda: self.info("replication").get("master_link_status") == "up")

    def await_same_data(self, other):
        wait_until(lambda: self.call("DEBUG DIGEST") == other.call("DEBUG DIGEST"))

    def listen(self, event="expired"):
        return Listener(self.server, event)


class Listener:
    """Collects (database, key, ms of arrival) for each event, until the host stops."""

    def __init__(self, server, event):
        self.events = []
        self.connection = server.connect()
        self.connection.call("PSUBSCRIBE", f"__keyevent@*__:{event}")
        self.connection.socket.settimeout(None)
        self.thread = threading.Thread(target=self._collect, daemon=True)
        self.thread.start()
        server.clients.callback(self._stop)

    def _collect(self):
        with contextlib.suppress(EOFError, OSError):
            while True:
                _, _, channel, key = self.connection.read().plain()
                db = int(channel.split(b"@")[1].split(b"_")[0])
                self.events.append((db, key.decode("latin-1"), now_ms()))

    def _stop(self):
        with contextlib.suppress(OSError):
            self.connection.socket.shutdown(socket.SHUT_RDWR)
        self.thread.join()

    def await_keys(self, count):
        """The (database, key) of each event so far, once there are enough."""
        wait_until(lambda: len(self.events) >= count)
        return [(db, key) for db, key, _ in self.events]
