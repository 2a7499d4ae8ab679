"""How late expiry is: the lag of its events, and the dead keys a server holds."""

import bisect
import math
import statistics
import time
from contextlib import suppress
from dataclasses import dataclass

from client import BenchError, Client, encode, info_counter, now_ms
from figures import Figure, require_command
from process import Load, Rig, finish, start_server

EVENTS = 1000  # one falls due each ms
LEAD_MS = 500
LISTEN_MS = 4000

WRITES_PER_MS = 50
SHORT_TTL_MS = 1000
WARM_UP_MS = 5000
WRITE_MS = 10000
SAMPLE_EVERY_MS = 37  # shares no factor with a server's periodic work


def percentile(ordered: list[float], share: float) -> float:
    return ordered[math.ceil(share * len(ordered)) - 1]


def arm_keys(client: Client, subscriber: Client) -> dict[bytes, int]:
    """Makes a key fall due each ms, starting soon. Returns their deadlines."""
    client.call("CONFIG", "SET", "notify-keyspace-events", "Ex")
    subscriber.call("SUBSCRIBE", "__keyevent@0__:expired")
    first = int(now_ms()) + LEAD_MS
    deadlines = {b"short%d" % i: first + i for i in range(EVENTS)}
    for name, deadline in deadlines.items():
        client.call("SET", name.decode(), "v", "PXAT", deadline)
    return deadlines


def listen(subscriber: Client, deadlines: dict[bytes, int], until_ms: float) -> list[float]:
    """The lag of each name's event, in order. An event that never came is infinitely late."""
    pending = dict(deadlines)
    lags = []
    with suppress(TimeoutError):
        while pending and (left_ms := until_ms - now_ms()) > 0:
            subscriber.socket.settimeout(left_ms / 1000)
            match subscriber.read():
                case [b"message", _, bytes(name)] if name in pending:
                    lags.append(subscriber.arrived_ms - pending.pop(name))
                case other:
                    raise BenchError(f"unexpected event {other!r}")
            if lags[-1] < 0:
                raise BenchError(f"an event came {-lags[-1]:.3f} ms before its deadline")
    return sorted(lags) + [math.inf] * len(pending)


@dataclass(frozen=True)
class Lag:
    """From a deadline to the arrival of its event, among long-lived entries."""

    name: str
    fill: Load
    arm: str  # makes {name} fall due at {deadline}
    event: str
    loaded: bool = False  # `fill` keeps rewriting the long-lived entries at full speed

    def figures(self) -> list[Figure]:
        subject = f"Lag of `{self.event}` events, {'under load' if self.loaded else 'idle'}"
        if self.fill.connections != Load.connections:
            subject += f" from {self.fill.connections:,} connections"
        p50, p99 = (None, 5) if self.loaded else (1.5, 2)
        return [
            Figure(f"{subject}: p50, ms", at_most=p50, infinite="unsent"),
            Figure("… p99, ms", at_most=p99, infinite="unsent"),
            Figure("… worst, ms", infinite="unsent"),
            Figure(f"… unsent of {EVENTS:,} after {LISTEN_MS // 1000} s", at_most=0),
        ]

    def measure(self, rig: Rig) -> list[float]:
        with start_server(rig) as server:
            client, subscriber = server.connect(), server.connect()
            require_command(client, self.arm)
            server.run(self.fill)
            # Redis files hexpired under the class h, Valkey under x.
            client.call("CONFIG", "SET", "notify-keyspace-events", "Ehszx")
            subscriber.call("SUBSCRIBE", f"__keyevent@0__:{self.event}")

            first = int(now_ms()) + LEAD_MS
            deadlines = {b"short%d" % i: first + i for i in range(EVENTS)}
            for name, deadline in deadlines.items():
                client.call(*self.arm.format(name=name.decode(), deadline=deadline).split())
            if now_ms() >= first:
                raise BenchError("the first deadline passed before the last was set")

            if not self.loaded:
                lags = listen(subscriber, deadlines, first + LISTEN_MS)
            else:
                driver = server.run_behind(self.fill, milliseconds=2 * (LEAD_MS + LISTEN_MS))
                lags = listen(subscriber, deadlines, first + LISTEN_MS)
                if driver.poll() is not None:
                    finish(driver)
                    raise BenchError("the load ended before the last event")
        return [
            percentile(lags, 0.5),
            percentile(lags, 0.99),
            lags[-1],
            lags.count(math.inf),
        ]


def work(worker: Client, until_ms: float) -> list[float]:
    """As `listen`, for a worker that reads and acknowledges the routed entries."""
    read = encode("XREADGROUP", "GROUP", "workers", "w", "BLOCK", 0, "STREAMS", "due", ">")
    lags: list[float] = []
    worker.socket.sendall(read)
    with suppress(TimeoutError):
        while len(lags) < EVENTS and (left_ms := until_ms - now_ms()) > 0:
            worker.socket.settimeout(left_ms / 1000)
            match worker.read():
                case [[b"due", list(entries)]]:
                    ids = []
                    for entry in entries:
                        match entry:
                            case [bytes(id_), [_, _, _, _, b"deadline", bytes(deadline), _, _]]:
                                lags.append(worker.arrived_ms - int(deadline))
                                ids.append(id_.decode())
                            case other:
                                raise BenchError(f"unexpected entry {other!r}")
                    worker.socket.sendall(encode("XACK", "due", "workers", *ids) + read)
                case int():
                    pass
                case other:
                    raise BenchError(f"unexpected reply {other!r}")
    return sorted(lags) + [math.inf] * (EVENTS - len(lags))


@dataclass(frozen=True)
class RouteLag:
    """From a deadline to the arrival of its entry at a blocked worker, among long-lived keys."""

    name: str
    fill: Load

    def figures(self) -> list[Figure]:
        return [
            Figure("Lag of routed entries to a blocked worker: p50, ms", infinite="unsent"),
            Figure("… p99, ms", at_most=2, infinite="unsent"),
            Figure("… worst, ms", infinite="unsent"),
        ]

    def measure(self, rig: Rig) -> list[float]:
        with start_server(rig) as server:
            client = server.connect()
            require_command(client, "EXPIRY")
            server.run(self.fill)
            client.call("EXPIRY", "ROUTE", "job:*", "due")
            client.call("XGROUP", "CREATE", "due", "workers", 0, "MKSTREAM")
            first = int(now_ms()) + LEAD_MS
            for i in range(EVENTS):
                client.call("SET", f"job:{i}", "v" * rig.sizes.value, "PXAT", first + i)
            if now_ms() >= first:
                raise BenchError("the first deadline passed before the last was set")
            lags = work(client, first + LISTEN_MS)
        return [percentile(lags, 0.5), percentile(lags, 0.99), lags[-1]]


@dataclass(frozen=True)
class DeadKeys:
    """Keys whose deadline has come, less those that INFO counts as expired.

    A key lives through its deadline's own ms, so a perfect server holds WRITES_PER_MS.
    """

    name: str
    fill: Load
    times: float

    def figures(self) -> list[Figure]:
        rate = WRITES_PER_MS * 1000
        return [
            Figure(
                f"Dead keys held, mean 5-10 s into {rate:,} 1 s keys a second",
                self.times,
            )
        ]

    def measure(self, rig: Rig) -> list[float]:
        value = "v" * rig.sizes.value
        deadlines: list[int] = []  # of each ms's batch
        held = []
        with start_server(rig) as server:
            server.run(self.fill)
            client = server.connect()
            start = now_ms()
            for tick in range(WRITE_MS):
                time.sleep(max(0, start + tick - now_ms()) / 1000)
                if tick >= WARM_UP_MS and tick % SAMPLE_EVERY_MS == 0:
                    expired = info_counter(client.call("INFO", "stats"), "expired_keys")
                    due = bisect.bisect_right(deadlines, client.arrived_ms) * WRITES_PER_MS
                    held.append(due - expired)
                deadlines.append(int(now_ms()) + SHORT_TTL_MS)
                numbers = range(tick * WRITES_PER_MS, (tick + 1) * WRITES_PER_MS)
                names = (f"s{number:0{rig.sizes.name - 1}}" for number in numbers)
                batch = (encode("SET", name, value, "PXAT", deadlines[-1]) for name in names)
                client.socket.sendall(b"".join(batch))
                for _ in numbers:
                    client.read()
            if now_ms() - start > 1.05 * WRITE_MS:
                raise BenchError("the writes could not keep up their rate")
        if min(held) < 0:
            raise BenchError("keys expired before their deadline")
        return [statistics.mean(held)]
