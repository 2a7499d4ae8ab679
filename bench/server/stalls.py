"""How long another client waits while the server does something big."""

import math
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from client import BenchError, Reply, encode, info_counter, now_ms
from figures import Figure
from process import Load, Rig, Server, finish, start_server

PING = encode("PING")
STATS = encode("INFO", "stats")
PROBE_GAP_SECONDS = 0.0005
CALIBRATION_PROBES = 200
QUIET_WINDOW_MS = 100
QUIET_CPU_SHARE = 0.15
PATIENCE_MS = 20000
NOISE_MS = 2000
BURST_MARGIN_MS = 100
BURST_ATTEMPTS = 4
TABLE_SCALE = 10


class Probe:
    """A client that sends a request every half ms or so and keeps its worst wait."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.client = server.connect()
        self.client.exchange(PING)
        self.worst_ms = 0.0
        self.sent: Counter[bytes] = Counter()

    def ask(self, request: bytes) -> Reply:
        time.sleep(PROBE_GAP_SECONDS)
        start = now_ms()
        reply = self.client.exchange(request)
        self.worst_ms = max(self.worst_ms, self.client.arrived_ms - start)
        self.sent[request] += 1
        return reply

    def ping_until(self, done: Callable[[], bool]) -> None:
        while not done():
            self.ask(PING)

    def ping_for(self, duration_ms: float) -> None:
        end = now_ms() + duration_ms
        self.ping_until(lambda: now_ms() >= end)

    def ping_until_quiet(self) -> None:
        """Covers work that the server has put off, such as freeing."""
        for _ in range(PATIENCE_MS // QUIET_WINDOW_MS):
            before = self.server.cpu_ns()
            self.ping_for(QUIET_WINDOW_MS)
            if self.server.cpu_ns() - before < QUIET_CPU_SHARE * QUIET_WINDOW_MS * 1e6:
                return
        raise BenchError(f"the server was still busy after {PATIENCE_MS} ms")

    def cost_ns(self, request: bytes) -> float:
        """Server CPU for one request, when it has nothing else to do."""
        before = self.server.cpu_ns()
        for _ in range(CALIBRATION_PROBES):
            self.ask(request)
        return (self.server.cpu_ns() - before) / CALIBRATION_PROBES


@dataclass(frozen=True)
class Noise:
    name: str

    def figures(self) -> list[Figure]:
        return [Figure(f"Noise floor: worst wait in {NOISE_MS // 1000} s on an idle server, ms")]

    def measure(self, rig: Rig) -> list[float]:
        with start_server(rig) as server:
            probe = Probe(server)
            probe.ping_for(NOISE_MS)
            return [probe.worst_ms]


@dataclass(frozen=True)
class Burst:
    """Every entry falls due in the same ms."""

    name: str
    subject: str
    fill: Load  # makes its entry fall due at {deadline}
    counters: tuple[str, ...]
    times: tuple[float, float, float]  # targets for time, CPU and wait

    def figures(self) -> list[Figure]:
        labels = (
            f"{self.subject} due in one ms: time to reclaim, ms",
            "… CPU, ms",
            "… worst wait of another client, ms",
        )
        return [Figure(label, times) for label, times in zip(labels, self.times, strict=True)]

    def measure(self, rig: Rig) -> list[float]:
        # The deadline is chosen before loading. If loading overruns it, start again with more time.
        lead_ms = 500 + rig.sizes.entries / 1000
        for _ in range(BURST_ATTEMPTS):
            with start_server(rig) as server:
                calibration = Probe(server)
                costs = {request: calibration.cost_ns(request) for request in (PING, STATS)}
                start = now_ms()
                deadline = int(start + lead_ms)
                template = self.fill.template.replace("{deadline}", str(deadline))
                server.run(replace(self.fill, template=template))
                if now_ms() + BURST_MARGIN_MS < deadline:
                    return self.watch(server, deadline, costs)
                lead_ms = 2 * (now_ms() - start)
        raise BenchError("could not load the entries before their deadline")

    def watch(self, server: Server, deadline: int, costs: dict[bytes, float]) -> list[float]:
        entries = server.rig.sizes.entries
        probe = Probe(server)
        time.sleep(max(0, deadline - now_ms() - 5) / 1000)
        before = server.cpu_ns()
        while (expired := info_counter(probe.ask(STATS), *self.counters)) < entries:
            elapsed = probe.client.arrived_ms - deadline
            if expired and elapsed < 0:
                raise BenchError("entries expired before their deadline")
            if elapsed > PATIENCE_MS:
                return [math.inf, math.inf, probe.worst_ms]
            probe.ping_for(elapsed / 100)  # INFO is dear, so ask just often enough to be within 1%
        reclaim_ms = probe.client.arrived_ms - deadline
        if expired > entries or reclaim_ms < 0:
            raise BenchError(f"{expired} of {entries} entries expired in {reclaim_ms:.1f} ms")
        probe.ping_until_quiet()
        probing_ns = sum(costs[request] * count for request, count in probe.sent.items())
        return [
            reclaim_ms,
            (server.cpu_ns() - before - probing_ns) / 1e6,
            probe.worst_ms,
        ]


def worst_wait_during(server: Server, load: Load, entries: int) -> float:
    # One short pipeline at a time: the probe waits for the table, not behind a queue.
    probe = Probe(server)
    driver = server.run_behind(replace(load, connections=1, depth=100), entries=entries)
    probe.ping_until(lambda: driver.poll() is not None)
    finish(driver)
    probe.ping_until_quiet()
    return probe.worst_ms


@dataclass(frozen=True)
class Resize:
    """The keyspace grows to TABLE_SCALE times the entries, and is deleted key by key."""

    name: str
    fill: Load
    drain: Load

    def figures(self) -> list[Figure]:
        return [
            Figure(
                f"Worst wait while the keyspace grows to {TABLE_SCALE}x the entries, ms",
                1,
            ),
            Figure("… while it shrinks to none, ms", 1),
        ]

    def measure(self, rig: Rig) -> list[float]:
        entries = TABLE_SCALE * rig.sizes.entries
        with start_server(rig) as server:
            return [worst_wait_during(server, load, entries) for load in (self.fill, self.drain)]


@dataclass(frozen=True)
class Flush:
    name: str
    fill: Load

    def figures(self) -> list[Figure]:
        return [Figure(f"Worst wait during `FLUSHALL` of {TABLE_SCALE}x the entries, ms", 1)]

    def measure(self, rig: Rig) -> list[float]:
        with start_server(rig) as server:
            server.run(self.fill, entries=TABLE_SCALE * rig.sizes.entries)
            return [worst_wait_during(server, Load("FLUSHALL", "+OK"), entries=1)]
