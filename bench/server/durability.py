"""What the append-only log costs: for each write, at a restart, and while it is compacted."""

import tempfile
import time
from dataclasses import dataclass

from client import BenchError, Client, encode, info_counter, now_ms
from figures import Figure
from forks import fork_figures, lag_during
from process import Load, Rig, start_server
from stalls import TABLE_SCALE, Probe

LOGGING = ("--appendonly", "yes", "--appendfsync", "everysec")
PERSISTENCE = encode("INFO", "persistence")
LOGGED_PASSES = 6  # over all entries, so that each server pays for its compactions


def is_compacting(client: Client) -> bool:
    return bool(info_counter(client.exchange(PERSISTENCE), "aof_rewrite_in_progress"))


def await_compaction(client: Client) -> None:
    while is_compacting(client):
        time.sleep(0.02)


@dataclass(frozen=True)
class Logged:
    name: str
    load: Load
    times: float

    def figures(self) -> list[Figure]:
        return [
            Figure("`SET PX` with the log on: CPU ns", self.times),
            Figure("… with the children that compact it", self.times),
        ]

    def measure(self, rig: Rig) -> list[float]:
        with start_server(rig, *LOGGING) as server:
            client = server.connect()
            server.run(self.load)
            await_compaction(client)
            before = server.cpu_ns(), server.children_cpu_ns()
            commands = sum(server.run(self.load)[0] for _ in range(LOGGED_PASSES))
            await_compaction(client)
            own, children = server.cpu_ns() - before[0], server.children_cpu_ns() - before[1]
            return [own / commands, (own + children) / commands]


@dataclass(frozen=True)
class Restart:
    """From the start of the process to the end of its loading."""

    name: str
    fill: Load
    times: float

    def figures(self) -> list[Figure]:
        return [
            Figure("Restart after kill -9, ms", self.times),
            Figure("… from a log that was never compacted, ms", self.times),
        ]

    def measure(self, rig: Rig) -> list[float]:
        return [self.restart(rig, percentage) for percentage in ("100", "0")]

    def restart(self, rig: Rig, percentage: str) -> float:
        flags = (*LOGGING, "--auto-aof-rewrite-percentage", percentage)
        with tempfile.TemporaryDirectory() as folder:
            with start_server(rig, *flags, folder=folder) as server:
                server.run(self.fill)
                await_compaction(server.connect())
            start = now_ms()
            with start_server(rig, *flags, folder=folder) as server:
                elapsed = now_ms() - start
                if server.connect().call("DBSIZE") != rig.sizes.entries:
                    raise BenchError("the restart lost keys")
                return elapsed


@dataclass(frozen=True)
class Compaction:
    """Deadlines fall due each ms from just before BGREWRITEAOF, and a client keeps asking."""

    name: str
    fill: Load

    def figures(self) -> list[Figure]:
        return fork_figures("Compaction")

    def measure(self, rig: Rig) -> list[float]:
        with start_server(rig, *LOGGING, "--auto-aof-rewrite-percentage", "0") as server:
            client, subscriber = server.connect(), server.connect()
            server.run(self.fill, entries=TABLE_SCALE * rig.sizes.entries)
            lags = lag_during(client, subscriber, lambda: client.call("BGREWRITEAOF"))
            await_compaction(client)

            probe = Probe(server)
            probe.ask(encode("BGREWRITEAOF"))
            probe.ping_for(50)  # a server may fork after its reply, and the probe must meet that
            while is_compacting(client):
                probe.ping_for(50)
            probe.ping_until_quiet()
        return [*lags, probe.worst_ms]
