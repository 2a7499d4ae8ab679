"""Whether memory goes back to the system, and what that costs other clients."""

import math
import time
from dataclasses import dataclass, replace

from client import BenchError, Reply, encode, now_ms
from figures import Figure
from process import Load, Rig, Server, start_server
from stalls import Probe

SURVIVOR_DIVISOR = 10
WATCH_MS = 3000
SAMPLE_MS = 20
CHURN_SECONDS = 12
CHURN_TTL_MS = 1000  # stands for five minutes, so that the run stands for an hour


@dataclass(frozen=True)
class Survivors:
    """Nine entries in ten fall due at once. They were made in random order, so the rest lie
    scattered."""

    name: str
    subject: str
    fill: Load
    doom: str  # makes its entry fall due at {deadline}

    def figures(self) -> list[Figure]:
        return [
            Figure(
                f"Nine in ten {self.subject} expire: % still resident {WATCH_MS // 1000} s later", 1
            ),
            Figure("… time until a quarter or less is, ms", infinite="not by then"),
            Figure("… worst wait of another client, ms", 1),
        ]

    def measure(self, rig: Rig) -> list[float]:
        with start_server(rig) as server:
            empty = server.resident_bytes()
            start = now_ms()
            server.run(self.fill)
            deadline = int(now_ms() + 2 * (now_ms() - start) + 500)
            doom = Load(self.doom.replace("{deadline}", str(deadline)), "")
            server.run(doom, first=rig.sizes.entries // SURVIVOR_DIVISOR)
            if now_ms() > deadline:
                raise BenchError("could not set the deadlines before they came")
            time.sleep(max(0, deadline - now_ms() - SAMPLE_MS) / 1000)
            full = server.resident_bytes() - empty
            probe, share, quarter_ms = Probe(server), 1.0, math.inf
            while now_ms() < deadline + WATCH_MS:
                probe.ping_for(SAMPLE_MS)
                share = (server.resident_bytes() - empty) / full
                if share <= 1 / 4:
                    quarter_ms = min(quarter_ms, now_ms() - deadline)
            return [100 * share, quarter_ms, probe.worst_ms]


@dataclass(frozen=True)
class Churn:
    """Keys picked at random are written with a new TTL. Those not picked in time expire."""

    name: str

    def figures(self) -> list[Figure]:
        return [
            Figure(
                f"Sliding TTLs for {CHURN_SECONDS} lifetimes: resident bytes a key in the third", 1
            ),
            Figure("… in the last", 1),
        ]

    def measure(self, rig: Rig) -> list[float]:
        load = Load(f"SET {{any}} {{value}} PX {CHURN_TTL_MS}", "+OK")
        with start_server(rig) as server:
            empty, client, each = server.resident_bytes(), server.connect(), []
            for _ in range(CHURN_SECONDS):
                server.run(load, milliseconds=CHURN_TTL_MS)
                each.append((server.resident_bytes() - empty) / count_of(client.call("DBSIZE")))
            return [each[2], each[-1]]


def count_of(reply: Reply) -> int:
    if not isinstance(reply, int) or not reply:
        raise BenchError("the server has no keys")
    return reply


@dataclass(frozen=True)
class HugeValue:
    """One key holds all the entries, or a string of 500 MB. It is made anew for each ending."""

    name: str
    subject: str
    fill: tuple[Load, ...]  # one that has no placeholder and no COUNT is sent once
    endings: tuple[str, ...]

    def figures(self) -> list[Figure]:
        words = (" ".join(filter(str.isupper, ending.split())) for ending in self.endings)
        names = ", ".join(f"`{name}`" for name in words)
        return [Figure(f"Worst wait for {names} of a huge {self.subject}, ms", 1)]

    def measure(self, rig: Rig) -> list[float]:
        with start_server(rig) as server:
            return [max(self.worst_wait(server, ending) for ending in self.endings)]

    def worst_wait(self, server: Server, ending: str) -> float:
        probe = Probe(server)
        probe.client.call("DEL", "big")
        for step in self.fill:
            if "{" in step.template or "COUNT" in step.template:
                server.run(replace(step, connections=4))
            else:
                probe.client.call(*step.template.split())
        probe.ping_until_quiet()
        probe.worst_ms = 0
        probe.ask(encode(*ending.format(half=server.rig.sizes.entries // 2).split()))
        probe.ping_until_quiet()
        return probe.worst_ms
