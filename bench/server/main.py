"""Measures ebuckets-server, Redis and Valkey side by side and prints a Markdown table.

Each figure comes from a fresh server on loopback, with persistence off unless named. It is pinned
to one core and its clients to another. Entries have TTLs of 1-2 h and are visited in random order.
Lower is better; the ratio is the better peer's figure over ours.

  CPU     The server's process CPU clock: all threads, user plus system. A command runs for 0.5 s,
          or once for each entry if it uses the entry up, on 32 connections 32 deep. An error
          reply or an unexpected miss fails the workload.
  Lag     From a deadline to the kernel's receive stamp on its event, for 1,000 deadlines 1 ms
          apart. An entry lives through its deadline's own ms, so 1 ms is the floor. An early
          event fails the workload.
  Wait    The slowest reply to a client that asks every half ms or so, until the server is quiet.
          It is noisy on a shared machine: use --repeat, and compare with the noise floor.
  Bursts  Reclaimed when INFO counts every entry as expired; unfinished after 20 s. The probing
          client's CPU cost, measured on the idle server, is subtracted.
  Memory  Growth of the resident set for each entry, as the mean at 63%, 79% and 100% of them.

REDIS_SERVER and VALKEY_SERVER name the peers' programs. Without them scripts/peers installs both.
The exit status is 1 if a workload failed; a missed target leaves it 0.
"""

import argparse
import gc
import os
import resource
import shutil
import signal
import statistics
import subprocess
import sys
import textwrap
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import report
from breadth import MEAN_TIMES, SMALL_VALUES
from client import BenchError
from conditions import CONDITIONS
from costs import Command
from figures import MissingCommandError, Workload
from mixes import CLUSTERS, read_mix
from process import RUN_MS, Rig, Sizes
from replays import Replay
from report import ABSENT, FAILED, OURS, Row
from whole import Collection
from workloads import DEFAULT_GROUPS, GROUPS, NOISE, STALLS

ROOT = Path(__file__).resolve().parents[2]
SERVERS = [OURS, "redis", "valkey"]


def at_least(minimum: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if int(text) < minimum:
            raise argparse.ArgumentTypeError(f"must be {minimum} or more")
        return int(text)

    return number


def parse_arguments() -> argparse.Namespace:
    listing = [
        textwrap.fill(
            " ".join(workload.name for workload in members),
            width=100,
            initial_indent=f"  {group:10}",
            subsequent_indent=" " * 12,
            break_on_hyphens=False,
        )
        for group, members in GROUPS.items()
    ]
    parser = argparse.ArgumentParser(
        prog="bench/run",
        description=__doc__,
        epilog="\n".join(["groups and their workloads:", *listing]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "workload",
        nargs="*",
        help=f"a workload or group (default: {' '.join(DEFAULT_GROUPS)})",
    )
    for flag, minimum, default, meaning in (
        (
            "--entries",
            100,
            1_000_000,
            "keys or fields, rounded down to whole hashes of 10",
        ),
        ("--name-size", 2, 16, "bytes in a key or field name"),
        ("--value-size", 1, 16, "bytes in a value"),
        ("--milliseconds", 10, RUN_MS, "how long a command runs"),
        ("--repeat", 1, 1, "report the median of N runs"),
    ):
        text = f"{meaning} (default: {default})"
        parser.add_argument(flag, type=at_least(minimum), default=default, metavar="N", help=text)
    parser.add_argument(
        "--with",
        dest="conditions",
        action="append",
        default=[],
        choices=CONDITIONS,
        help="; ".join(f"{name}: {meaning}" for name, meaning in CONDITIONS.items())
        + ". May be repeated. For workloads that time commands",
    )
    parser.add_argument(
        "--mixes",
        type=Path,
        metavar="TABLE",
        help="replay Twitter's mixes; TABLE is as for bench/misses",
    )
    parser.add_argument("--sort", action="store_true", help="lowest ratio first, and then the mean")
    parser.add_argument(
        "--only",
        action="append",
        choices=SERVERS,
        help="measure this server; may be repeated",
    )
    parser.add_argument(
        "--server",
        metavar="PATH",
        help="measure this ebuckets-server instead of building one",
    )
    parser.add_argument(
        "--build-dir",
        type=Path,
        default=ROOT / "build-bench",
        metavar="PATH",
        help="where to build (default: build-bench)",
    )
    return parser.parse_intermixed_args()


def select_workloads(names: list[str]) -> list[Workload]:
    known = {member.name: [member] for members in GROUPS.values() for member in members} | GROUPS
    if unknown := [name for name in names if name not in known]:
        raise BenchError(f"unknown workload {', '.join(unknown)}; --help lists them")
    chosen = [workload for name in names for workload in known[name]]
    if any(workload in STALLS for workload in chosen):
        chosen.append(NOISE)
    return list(dict.fromkeys(chosen))


def build(folder: Path, with_server: bool, with_module: bool = False) -> None:
    options = ["-DCMAKE_BUILD_TYPE=Release", "-DEBUCKETS_BENCH=ON"]
    options.append(f"-DEBUCKETS_SERVER={'ON' if with_server else 'OFF'}")
    targets = ["ebuckets-load", "ebuckets-server"] if with_server else ["ebuckets-load"]
    if with_module:
        options.append("-DEBUCKETS_ONTIME=ON")
        targets += ["ontime", "ontime-floor"]
    jobs = str(len(os.sched_getaffinity(0)))
    for step in (
        ["-S", str(ROOT), "-B", str(folder), *options],
        ["--build", str(folder), "--parallel", jobs, "--target", *targets],
    ):
        cmake = subprocess.run(["cmake", *step], capture_output=True, text=True, check=False)
        if cmake.returncode:
            raise BenchError(f"the build failed:\n{cmake.stdout}{cmake.stderr}")


def find_program(server: str, arguments: argparse.Namespace) -> Path:
    if server == OURS:
        program = arguments.server or arguments.build_dir / "server/ebuckets-server"
    elif not (program := os.environ.get(f"{server.upper()}_SERVER")):
        folder = subprocess.check_output([ROOT / "scripts/peers"], text=True).strip()
        program = f"{folder}/{server}/bin/{server}-server"
    if not (found := shutil.which(program)):
        raise BenchError(f"cannot run {program} as {server}: no such program")
    return Path(found).absolute()


def measure(workload: Workload, rigs: dict[str, Rig], repeat: int) -> list[Row]:
    runs: dict[str, list[list[float]]] = {server: [] for server in rigs}
    gaps: dict[str, str] = {}
    # Servers take turns, so that a slow spell of the machine falls on all of them.
    for server in list(rigs) * repeat:
        if server in gaps:
            continue
        try:
            runs[server].append(workload.measure(rigs[server]))
        except (BenchError, MissingCommandError, OSError) as error:
            if isinstance(error, MissingCommandError) and server != OURS:
                gaps[server] = ABSENT
            else:
                gaps[server] = FAILED
                print(f"{workload.name} failed on {server}: {error}", file=sys.stderr)
        gc.collect()
    return [
        Row(
            "" if index else workload.name,
            figure,
            {
                server: gaps.get(server) or statistics.median(run[index] for run in runs[server])
                for server in rigs
            },
        )
        for index, figure in enumerate(workload.figures())
    ]


def compare(arguments: argparse.Namespace) -> bool:
    """Prints the table. Returns whether every workload ran."""
    workloads = select_workloads(arguments.workload or ([] if arguments.mixes else DEFAULT_GROUPS))
    if arguments.mixes:
        workloads += [Replay(read_mix(arguments.mixes, cluster)) for cluster in CLUSTERS]
    conditions = frozenset(arguments.conditions)
    for workload in workloads:
        if conditions and not isinstance(workload, Command | Collection | Replay):
            raise BenchError(f"{workload.name} sets its own conditions, so --with does not apply")
    servers = [server for server in SERVERS if server in (arguments.only or SERVERS)]
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        raise BenchError("needs two cores: one for the server and one for its clients")
    build(arguments.build_dir, with_server=OURS in servers and not arguments.server)
    driver = arguments.build_dir / "bench/server/ebuckets-load"
    sizes = Sizes(arguments.entries // 10 * 10, arguments.name_size, arguments.value_size)
    rig = Rig(Path(), driver, cores[-1], sizes, (), conditions, arguments.milliseconds)
    rigs = {name: replace(rig, program=find_program(name, arguments)) for name in servers}

    os.sched_setaffinity(0, {cores[0]})
    _, descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))
    gc.disable()  # a collection must not land inside a timed wait
    runs = f"median of {arguments.repeat} runs" if arguments.repeat > 1 else "one run"
    runs += "".join(f"; {CONDITIONS[name]}" for name in sorted(conditions))
    print(f"{sizes.entries:,} entries, {sizes.name} B names, {sizes.value} B values; {runs}.\n")
    report.print_header(servers)
    rows: dict[Workload, list[Row]] = {}
    for workload in workloads:
        rows[workload] = measure(workload, rigs, arguments.repeat)
        for row in [] if arguments.sort else rows[workload]:
            report.print_row(row, row.ratio())
    if arguments.sort:
        named = [replace(row, workload=each.name) for each in rows for row in rows[each]]
        for row in sorted(named, key=lambda row: row.ratio() or 0):
            report.print_row(row, row.ratio())
        if compared := [row for row in named if row.ratio()]:
            report.print_mean("all", compared, "with a ratio", None)
    if not conditions and all(workload in rows for workload in SMALL_VALUES):
        small = [rows[workload][0] for workload in SMALL_VALUES]
        report.print_mean("breadth", small, "with small values: CPU ns", MEAN_TIMES)
    return all(FAILED not in first.values.values() for first, *_ in rows.values())


def run_to_status(program: str, job: Callable[[], bool]) -> int:
    # Unwind on SIGTERM as on Ctrl-C, so that no server is left running.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return 0 if job() else 1
    except (BenchError, OSError, subprocess.CalledProcessError) as error:
        print(f"{program}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(run_to_status("bench/run", lambda: compare(parse_arguments())))
