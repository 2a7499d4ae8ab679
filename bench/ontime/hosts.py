"""Measures Redis 7.0, Redis 8.8 and Valkey 9.1 with and without ontime, as a Markdown table.

Each cell reads "without → with". The workloads and their method are those of bench/run, with 1M
keys of 16 B names and 16 B values. Redis 7.0 is the program in Debian's redis-tools.
"""

import argparse
import gc
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from client import BenchError, info_counter
from figures import Figure, Workload
from loads import KEYS
from main import ROOT, at_least, build, find_program, measure, run_to_status, select_workloads
from overhead import added_cpu
from process import Rig, Sizes, start_server
from report import ABSENT, FAILED, Row, format_value, print_cells

HOSTS = {"redis7": "Redis 7.0", "redis": "Redis 8.8", "valkey": "Valkey 9.1"}
NAMES = [
    "lag-keys",
    "lag-keys-loaded",
    "lag-fields",
    "set-ex",
    "get",
    "used-memory",
    "burst-keys",
    "burst-keys-hz",
]


@dataclass(frozen=True)
class UsedMemory:
    name: str = "used-memory"

    def figures(self) -> list[Figure]:
        return [Figure("`used_memory` for a key with a TTL, bytes")]

    def measure(self, rig: Rig) -> list[float]:
        with start_server(rig) as server:
            client = server.connect()
            empty = info_counter(client.call("INFO", "memory"), "used_memory")
            server.run(replace(KEYS, connections=1))
            full = info_counter(client.call("INFO", "memory"), "used_memory")
            return [(full - empty) / rig.sizes.entries]


@dataclass(frozen=True)
class BurstAtHighHz:
    """The host's own cycle may take a quarter of 1/hz seconds at a time."""

    name: str = "burst-keys-hz"

    def figures(self) -> list[Figure]:
        return [Figure("… the same with `hz 100`")]

    def measure(self, rig: Rig) -> list[float]:
        burst = select_workloads(["burst-keys"])[0]
        return burst.measure(replace(rig, flags=(*rig.flags, "--hz", "100")))[-1:]


OWN: list[Workload] = [UsedMemory(), BurstAtHighHz()]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/ontime/run", description=__doc__)
    parser.add_argument("workload", nargs="*", help=f"any of {', '.join(NAMES)} (default: all)")
    parser.add_argument("--only", action="append", choices=HOSTS, help="may be repeated")
    parser.add_argument("--repeat", type=at_least(1), default=1, help="report the median of N runs")
    parser.add_argument("--build-dir", type=Path, default=ROOT / "build-bench")
    return parser.parse_intermixed_args()


def cell(row: Row, host: str) -> str:
    before, after = row.values[host], row.values[f"{host}+ontime"]
    text = f"{format_value(before, row.figure)} → {format_value(after, row.figure)}"
    if isinstance(before, str) or isinstance(after, str):
        return ABSENT if before == after == ABSENT else text
    return f"{text} ({after / before - 1:+.0%})" if "CPU" in row.figure.label else text


def print_overhead(rigs: dict[str, Rig], hosts: list[str], folder: Path) -> None:
    floor = ("--loadmodule", f"{folder}/bench/ontime/ontime-floor.so")
    columns = []
    for host in hosts:
        floors = [replace(rigs[host], flags=flags) for flags in (floor, (*floor, "learn"))]
        columns.append(added_cpu([rigs[host], rigs[f"{host}+ontime"], *floors]))
    for kind in columns[0]:
        labels = [f"`SET EX`, {kind}: CPU ns without", "… with ontime"]
        labels += ["… with a module that only hears of it", "… and learns the deadline"]
        for index, label in enumerate(labels):
            print_cells([label, *(column[kind][index] for column in columns)])


def compare() -> bool:
    """Prints the table. Returns whether every workload ran."""
    arguments = parse_arguments()
    own = {workload.name: workload for workload in OWN}
    hosts = arguments.only or list(HOSTS)
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise BenchError("needs two cores: one for the server and one for its clients")
    folder = arguments.build_dir.absolute()
    build(folder, with_server=False, with_module=True)
    redis7 = folder / "redis-server"  # the name that it is run by picks what it does
    redis7.unlink(missing_ok=True)
    redis7.symlink_to("/usr/bin/redis-check-rdb")
    rigs = {}
    for host in hosts:
        program = redis7 if host == "redis7" else find_program(host, arguments)
        rig = Rig(program, folder / "bench/server/ebuckets-load", cores[-1], Sizes(10**6, 16, 16))
        rigs[host] = rig
        rigs[f"{host}+ontime"] = replace(rig, flags=("--loadmodule", f"{folder}/ontime/ontime.so"))

    os.sched_setaffinity(0, {cores[0]})
    gc.disable()
    print_cells(["Without → with ontime", *(HOSTS[host] for host in hosts)])
    print_cells(["---", *["---:"] * len(hosts)])
    all_ran = True
    for name in arguments.workload or NAMES:
        if name == "set-ex":
            print_overhead(rigs, hosts, folder)
            continue
        workload = own.get(name) or select_workloads([name])[0]
        for row in measure(workload, rigs, arguments.repeat):
            print_cells([row.figure.label, *(cell(row, host) for host in hosts)])
            all_ran &= FAILED not in row.values.values()
    return all_ran


if __name__ == "__main__":
    sys.exit(run_to_status("bench/ontime/run", compare))
