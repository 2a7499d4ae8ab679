"""Replays workloads generated from Twitter's cache mixes, and prints miss ratios as Markdown.

Every server gets the same requests at the same moments, in batches of 100, so a busy machine slows
all alike. A read that misses is followed by a write of the key. TTLs are shortened by one factor,
which makes the median a quarter of the run, and the first third of the run is not counted.
maxmemory is the same for all: a share of the names and values that would be alive with no cap.

TABLE is a CSV with a row for each cluster of https://github.com/twitter/cache-trace
(stat/2020Mar.md; Yang, Yue and Rashmi, OSDI 2020; CC BY 4.0). docs/eviction.md lists its columns.

REDIS_SERVER and VALKEY_SERVER name the peers' programs. Without them scripts/peers installs both.
The exit status is 1 unless ebuckets misses least in every row.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from client import BenchError, Client, encode, info_counter
from main import ROOT, SERVERS, at_least, build, find_program
from mixes import (
    CLUSTERS,
    FILLER,
    READ,
    WRITE,
    Item,
    Mix,
    Request,
    command,
    generate,
    live_bytes,
    read_mix,
)
from process import Rig, Sizes, start_server
from report import OURS

BATCH = 100
POLICIES = ["allkeys-lru", "allkeys-lfu"]
END_OF_BATCH, ITS_REPLY = encode("PING"), b"+PONG\r\n"


class Cache:
    """A server as an application uses it."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.reads = self.misses = 0
        self.missed: list[Item] = []

    def send(self, batch: bytes) -> None:
        refills = b"".join([command(WRITE, item) for item in self.missed])
        self.client.socket.sendall(refills + batch + END_OF_BATCH)

    def collect(self, requests: list[Request], counts: bool) -> None:
        replies = b""
        while not replies.endswith(ITS_REPLY):
            if not (data := self.client.socket.recv(1 << 18)):
                raise BenchError("the server closed the connection")
            replies += data
        lines = [line for line in replies.split(b"\r\n") if line and line[:1] != FILLER]
        if errors := [line for line in lines if line[:1] == b"-"]:
            raise BenchError(f"the server replied {errors[0].decode()}")
        answers = zip(requests, lines[len(self.missed) : -1], strict=True)
        self.missed = [item for (kind, item), line in answers if line == b"$-1" and kind == READ]
        if counts:
            self.reads += sum(kind == READ for kind, _ in requests)
            self.misses += len(self.missed)

    def miss_percent(self) -> float:
        return 100 * self.misses / max(self.reads, 1)


def replay(requests: list[Request], rate: int, caches: list[Cache]) -> None:
    start = time.monotonic()
    for first in range(0, len(requests), BATCH):
        time.sleep(max(start + first / rate - time.monotonic(), 0))
        batch = requests[first : first + BATCH]
        encoded = b"".join([command(*request) for request in batch])
        for cache in caches:
            cache.send(encoded)
        for cache in caches:
            cache.collect(batch, counts=first >= len(requests) / 3)


def compare(mix: Mix, programs: dict[str, Path], options: argparse.Namespace) -> bool:
    """Prints a row for each policy. Returns whether we missed least in all."""
    count = options.rate * options.seconds
    requests = generate(mix, options.keys, count, 1000 * options.seconds / 4, options.seed)
    cap = live_bytes(requests, options.rate) * options.percent // 100
    sizes = Sizes(options.keys, mix.name_size, mix.value_size)
    with ExitStack() as stack:

        def start(server: str, policy: str, maxmemory: int) -> Cache:
            rig = Rig(programs[server], Path(), max(os.sched_getaffinity(0)), sizes)
            client = stack.enter_context(start_server(rig)).connect()
            if maxmemory and options.above_idle:
                maxmemory += info_counter(client.call("INFO", "memory"), "used_memory")
            client.call("CONFIG", "SET", "maxmemory", maxmemory, "maxmemory-policy", policy)
            return Cache(client)

        uncapped = start(OURS, "noeviction", 0)
        rows = {
            policy: [start(server, policy, cap) for server in SERVERS]
            for policy in options.policy or POLICIES
        }
        replay(requests, options.rate, [uncapped, *(c for row in rows.values() for c in row)])
    for policy, row in rows.items():
        ratios = " | ".join(f"{cache.miss_percent():.2f}" for cache in [*row, uncapped])
        shape = f"{mix.name_size} + {mix.value_size:,} | {mix.zipf_alpha:.2f}"
        print(f"| {mix.cluster} | {shape} | {cap / 1e6:.1f} | {policy} | {ratios} |", flush=True)
    return all(ours.misses < peer.misses for ours, *peers in rows.values() for peer in peers)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="bench/misses",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("table", type=Path, metavar="TABLE")
    parser.add_argument("cluster", nargs="*", help=f"default: {' '.join(CLUSTERS)}")
    for flag, default, meaning in (
        ("--seconds", 30, "length of each replay"),
        ("--rate", 20_000, "requests a second"),
        ("--keys", 1_000_000, "keys to draw from"),
        ("--percent", 50, "maxmemory as a share of the live names and values"),
        ("--seed", 1, "of the requests"),
    ):
        text = f"{meaning} (default: {default})"
        parser.add_argument(flag, type=at_least(1), default=default, metavar="N", help=text)
    parser.add_argument(
        "--policy", action="append", help=f"may be repeated (default: {' '.join(POLICIES)})"
    )
    parser.add_argument(
        "--above-idle",
        action="store_true",
        help="add what each server uses when empty to its maxmemory",
    )
    parser.add_argument("--server", metavar="PATH", help="this ebuckets-server, not a new build")
    parser.set_defaults(build_dir=ROOT / "build-bench")
    return parser.parse_intermixed_args()


def run(options: argparse.Namespace) -> bool:
    mixes = [read_mix(options.table, cluster) for cluster in options.cluster or CLUSTERS]
    if not options.server:
        build(options.build_dir, with_server=True)
    programs = {server: find_program(server, options) for server in SERVERS}
    heads = ["Cluster", "Name + value, B", "Zipf", "maxmemory, MB", "Policy", *SERVERS, "No cap"]
    print(f"Reads that miss, %.\n\n| {' | '.join(heads)} |\n{'| --- ' * len(heads)}|")
    verdicts = [compare(mix, programs, options) for mix in mixes]
    return all(verdicts)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(0 if run(parse_arguments()) else 1)
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"bench/misses: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
