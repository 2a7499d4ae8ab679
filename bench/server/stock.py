"""The default tests of redis-benchmark, which lies beside the Redis under test."""

import csv
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from client import BenchError
from figures import Figure
from process import Rig, running, start_server

TESTS = """PING_INLINE PING_MBULK SET GET INCR LPUSH RPUSH LPOP RPOP SADD HSET SPOP ZADD ZPOPMIN
LPUSH LRANGE_100 LRANGE_300 LRANGE_500 LRANGE_600 MSET XADD"""


def find_benchmark() -> Path:
    if redis := os.environ.get("REDIS_SERVER"):
        return Path(redis).with_name("redis-benchmark")
    peers = subprocess.check_output([Path(__file__).parents[2] / "scripts/peers"], text=True)
    return Path(peers.strip(), "redis/bin/redis-benchmark")


@dataclass(frozen=True)
class StockBenchmark:
    """A request for every 10 entries, or pipelined for each. The client is often the slower."""

    name: str
    pipelined: bool = False  # and on random keys

    def figures(self) -> list[Figure]:
        return [
            figure
            for test in TESTS.split()
            for figure in (
                Figure(f"`{test}`: CPU ns", 1),
                Figure(f"`{test}`: elapsed ns"),
            )
        ]

    def measure(self, rig: Rig) -> list[float]:
        requests = rig.sizes.entries // (1 if self.pipelined else 10)
        options = ["-P", "32", "-r", str(rig.sizes.entries)] if self.pipelined else []
        tests, values = [], []
        with start_server(rig) as server:
            command = ["stdbuf", "-oL", str(find_benchmark()), "-h", "127.0.0.1"]
            command += ["-p", str(server.port), "-n", str(requests), "--csv", *options]
            before = server.cpu_ns()
            with running(command) as benchmark:
                for test, *cells in csv.reader(benchmark.stdout or ()):
                    if not cells:
                        raise BenchError(f"redis-benchmark said: {test}")
                    if test != "test":
                        before, spent = server.cpu_ns(), server.cpu_ns() - before
                        tests.append(test.split()[0])
                        values += [spent / requests, 1e9 / float(cells[0])]
        if tests != TESTS.split():
            raise BenchError(f"redis-benchmark ran other tests: {' '.join(tests)}")
        return values
