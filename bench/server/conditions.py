"""What may be switched on around a timed command: `bench/run --with`."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace

from client import BenchError
from durability import LOGGING
from process import Load, Rig, Server, free_port, start_server
from syncing import AT_ONCE, PATIENCE_MS

CONDITIONS = {
    "unpipelined": "one command at a time on each connection",
    "events": "all keyspace events on, with a subscriber",
    "log": "the log on, and never compacted",
    "replica": "a replica attached",
    "tls": "over TLS",
}
# The subscriber and the replica share the driver's core, and may fall behind.
UNLIMITED = ("--client-output-buffer-limit", "pubsub 0 0 0 replica 0 0 0")
FLAGS = {
    "events": ("--notify-keyspace-events", "KEA", *UNLIMITED),
    "log": (*LOGGING, "--auto-aof-rewrite-percentage", "0"),
    "replica": (*AT_ONCE, *UNLIMITED),
}


@dataclass(frozen=True)
class Cost:
    """Of one command."""

    cpu_ns: float
    elapsed_ns: float


class Trial:
    """A server under its rig's conditions. `client` is on the plain port."""

    def __init__(self, server: Server, tls_port: int | None) -> None:
        self.server = server
        self.client = server.connect()
        self.route = {"port": tls_port, "tls": 1} if tls_port else {}
        self.conditions = server.rig.conditions

    def cost(self, load: Load, once: bool, **options: int | str) -> Cost:
        if "unpipelined" in self.conditions:
            load = replace(load, depth=1)
        if not once:
            options["milliseconds"] = self.server.rig.run_ms
        self.catch_up()
        handshakes = self.handshakes_ns(load) if self.route else 0
        before = self.server.cpu_ns() + handshakes
        commands, elapsed = self.server.run(load, **self.route, **options)
        self.catch_up()
        return Cost((self.server.cpu_ns() - before) / commands, elapsed / commands)

    def handshakes_ns(self, load: Load) -> int:
        """What the load's connections cost by themselves."""
        before = self.server.cpu_ns()
        self.server.run(Load("PING", "+PONG", load.connections), entries=1, **self.route)
        return self.server.cpu_ns() - before

    def catch_up(self) -> None:
        """Until the replica, the subscriber and the disk have been sent everything."""
        if "replica" in self.conditions:
            self.client.call("PUBLISH", "bench", "mark")  # WAIT waits for this client's writes
            if self.client.call("WAIT", 1, PATIENCE_MS) != 1:
                raise BenchError("the replica did not catch up")
        if self.conditions & FLAGS.keys():
            self.server.await_quiet()

    def subscribe(self) -> None:
        subscriber = self.server.connect()
        subscriber.call("PSUBSCRIBE", "__key*")

        def discard() -> None:
            room = bytearray(1 << 20)
            with suppress(OSError):  # the trial is over
                while subscriber.socket.recv_into(room):
                    pass

        threading.Thread(target=discard, daemon=True).start()


def tls_flags(folder: str, port: int) -> list[str]:
    certificate, key = f"{folder}/certificate", f"{folder}/key"
    request = "openssl req -x509 -nodes -subj /CN=bench -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    flags = ["--tls-port", str(port), "--tls-auth-clients", "no"]
    return [*flags, "--tls-cert-file", certificate, "--tls-key-file", key]


@contextmanager
def start_trial(rig: Rig) -> Iterator[Trial]:
    with ExitStack() as stack:
        flags = [flag for name in sorted(rig.conditions) for flag in FLAGS.get(name, ())]
        if tls_port := free_port() if "tls" in rig.conditions else None:
            flags += tls_flags(stack.enter_context(tempfile.TemporaryDirectory()), tls_port)
        trial = Trial(stack.enter_context(start_server(rig, *flags)), tls_port)
        if "events" in rig.conditions:
            trial.subscribe()
        if "replica" in rig.conditions:
            beside_clients = replace(rig, core=min(os.sched_getaffinity(0)))
            replica = stack.enter_context(start_server(beside_clients))
            replica.connect().call("REPLICAOF", "127.0.0.1", trial.server.port)
            trial.catch_up()
        yield trial
