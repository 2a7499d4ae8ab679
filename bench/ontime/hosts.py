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
from costs import Command
from figures import Figure, Workload
from loads import KEYS
from main import ROOT, at_least, build, find_program, measure, run_to_status, select_workloads
from process import Rig, Sizes, start_server
from report import ABSENT, FAILED, Row, format_value, print_cells

HOSTS = {"redis7": "Redis 7.0", "redis": "Redis 8.8", "valkey": "Valkey 9.1"}
NAMES = [
    "lag-keys",
    "lag-keys-loaded",
    "lag-fields",
    "set-ex",
    "set-ex-fresh",
    "get",
    "used-memory",
    "burst-keys",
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


SET_EX = "SET {key} {value} EX {seconds}"
OWN: list[Workload] = [
    Command("set-ex", KEYS, SET_EX, "+OK", note="overwriting"),
    Command("set-ex-fresh", None, SET_EX, "+OK", note="fresh keys", once=True),
    UsedMemory(),
]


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


def compare() -> bool:
    """Prints the table. Returns whether every workload ran."""
    arguments = parse_arguments()
    own = {workload.name: workload for workload in OWN}
    workloads = [
        own.get(name) or select_workloads([name])[0] for name in arguments.workload or NAMES
    ]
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
    for workload in workloads:
        for row in measure(workload, rigs, arguments.repeat):
            print_cells([row.figure.label, *(cell(row, host) for host in hosts)])
            all_ran &= FAILED not in row.values.values()
    return all_ran


if __name__ == "__main__":
    sys.exit(run_to_status("bench/ontime/run", compare))
