"""A server under test, and the load driver that is aimed at it."""

import ctypes
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from client import BenchError, Client, info_counter

START_SECONDS = 10
RUN_MS = 500
QUIET_SECONDS = 0.01
SETTLE_SECONDS = 0.06


@dataclass(frozen=True)
class Sizes:
    entries: int
    name: int
    value: int


@dataclass(frozen=True)
class Load:
    """A command template (see load.c) and how its replies begin.

    `reply` has a word for each RESP line. A last word that is only a type matches any value.
    """

    template: str
    reply: str
    connections: int = 32
    depth: int = 32

    def reply_start(self, sizes: Sizes) -> str:
        lines = self.reply.replace("{size}", str(sizes.value)).split()
        return "".join(line + "\r\n" * (len(line) > 1) for line in lines)


@dataclass(frozen=True)
class Rig:
    """What it takes to measure one server."""

    program: Path
    driver: Path
    core: int
    sizes: Sizes
    flags: tuple[str, ...] = ()
    conditions: frozenset[str] = frozenset()  # see conditions.py
    run_ms: int = RUN_MS


@contextmanager
def running(command: list[str], core: int | None = None) -> Iterator[subprocess.Popen[str]]:
    """A child process that does not outlive the block."""
    own_cores = os.sched_getaffinity(0)
    with ExitStack() as stack:
        # Affinity is inherited, so every thread the child starts is pinned.
        os.sched_setaffinity(0, own_cores if core is None else {core})
        try:
            child = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
            )
            stack.enter_context(child)
            stack.callback(child.kill)
        finally:
            os.sched_setaffinity(0, own_cores)
        yield child


def finish(driver: subprocess.Popen[str]) -> tuple[int, int]:
    """Waits for a load driver. Returns the commands answered and the ns they took."""
    output, _ = driver.communicate()
    if driver.returncode:
        raise BenchError(output.strip() or f"the driver ended with status {driver.returncode}")
    commands, elapsed = output.split()
    return int(commands), int(elapsed)


class Server:
    def __init__(self, rig: Rig, pid: int, port: int, stack: ExitStack) -> None:
        self.rig = rig
        self.pid = pid
        self.port = port
        self.stack = stack
        self.loads_started = 0
        self.cpu_clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(self.cpu_clock)):
            raise BenchError("cannot read the server's CPU clock")

    def connect(self) -> Client:
        return self.stack.enter_context(closing(Client(self.port)))

    def cpu_ns(self) -> int:
        """User and system time of all the server's threads."""
        return time.clock_gettime_ns(self.cpu_clock.value)

    def children_cpu_ns(self) -> int:
        """The same for its children that have ended."""
        ticks = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()[13:15]
        return sum(map(int, ticks)) * 10**9 // os.sysconf("SC_CLK_TCK")

    def await_quiet(self) -> None:
        """Until the work that it has put off is done."""
        give_up = time.monotonic() + START_SECONDS
        while time.monotonic() < give_up:
            before = self.cpu_ns()
            time.sleep(QUIET_SECONDS)
            if self.cpu_ns() - before < QUIET_SECONDS * 1e9 / 20:
                return
        raise BenchError(f"the server was still busy after {START_SECONDS} s")

    def settle(self) -> None:
        """Also until it has given back spare memory, so that the next command is not charged."""
        time.sleep(SETTLE_SECONDS)
        self.await_quiet()

    def resident_bytes(self) -> int:
        rollup = Path(f"/proc/{self.pid}/smaps_rollup").read_text().split()
        return int(rollup[rollup.index("Rss:") + 1]) * 1024

    def run(self, load: Load, **options: int | str) -> tuple[int, int]:
        return finish(self._start_driver(load, options))

    def run_behind(self, load: Load, **options: int | str) -> subprocess.Popen[str]:
        """Starts a load that gives up the clients' core the moment this process wants it."""
        driver = self._start_driver(load, options)
        os.sched_setscheduler(driver.pid, os.SCHED_IDLE, os.sched_param(0))
        return driver

    def _start_driver(self, load: Load, options: dict[str, int | str]) -> subprocess.Popen[str]:
        self.loads_started += 1
        sizes = self.rig.sizes
        settings = {
            "port": self.port,
            "entries": sizes.entries,
            "name-size": sizes.name,
            "value-size": sizes.value,
            "connections": load.connections,
            "depth": load.depth,
            "seed": self.loads_started,  # no load visits entries in the order they were made
            "expect": load.reply_start(sizes),
            **options,
        }
        flags = [f"--{name}={value}" for name, value in settings.items()]
        command = [str(self.rig.driver), *flags, "--", *load.template.split()]
        return self.stack.enter_context(running(command))


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def await_listening(child: subprocess.Popen[str], port: int) -> None:
    give_up = time.monotonic() + START_SECONDS
    while child.poll() is None:
        try:
            with closing(Client(port)) as client:
                if not info_counter(client.call("INFO", "persistence"), "loading"):
                    return
        except ConnectionError:
            if time.monotonic() > give_up:
                raise BenchError(f"the server did not listen in {START_SECONDS} s") from None
        time.sleep(0.005)
    raise BenchError(f"the server did not start: {child.communicate()[0].strip()}")


@contextmanager
def start_server(rig: Rig, *flags: str, folder: str = "") -> Iterator[Server]:
    """A server on its own core: fresh, empty and with persistence off, unless told otherwise."""
    with ExitStack() as stack:
        folder = folder or stack.enter_context(tempfile.TemporaryDirectory())
        port = free_port()
        command = [str(rig.program), "--bind", "127.0.0.1", "--port", str(port)]
        command += ["--dir", folder, "--save", "", "--appendonly", "no", *rig.flags, *flags]
        child = stack.enter_context(running(command, rig.core))
        await_listening(child, port)
        yield Server(rig, child.pid, port, stack)
