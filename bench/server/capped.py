"""What eviction costs, and whom it keeps waiting."""

from dataclasses import dataclass

from client import Client, info_counter
from figures import Figure
from process import Load, Rig, start_server
from stalls import Probe


def used_memory(client: Client) -> int:
    return info_counter(client.call("INFO", "memory"), "used_memory")


@dataclass(frozen=True)
class Evicting:
    """Server CPU for a write of a new key, for which another must go."""

    name: str
    policy: str
    fill: Load
    lasting: Load | None = None  # fills the server in its place, so that few keys have a TTL

    def figures(self) -> list[Figure]:
        note = ", few keys timed" if self.lasting else ""
        return [Figure(f"`SET PX` at `maxmemory`, {self.policy}{note}: CPU ns", 1)]

    def measure(self, rig: Rig) -> list[float]:
        entries, writes = rig.sizes.entries, rig.sizes.entries // 5
        with start_server(rig) as server:
            client = server.connect()
            client.call("CONFIG", "SET", "maxmemory-policy", self.policy)
            server.run(self.lasting or self.fill)
            server.run(self.fill, first=entries, entries=entries + entries // 100)
            # With room for the clients' buffers, which the first half of the writes fills.
            client.call("CONFIG", "SET", "maxmemory", used_memory(client) + 2_000_000)
            server.run(self.fill, first=2 * entries, entries=2 * entries + writes)
            before = server.cpu_ns()
            commands, _ = server.run(self.fill, first=3 * entries, entries=3 * entries + writes)
            return [(server.cpu_ns() - before) / commands]


@dataclass(frozen=True)
class Squeeze:
    """maxmemory drops to a tenth of what is in use, under allkeys-lru."""

    name: str
    fill: Load

    def figures(self) -> list[Figure]:
        return [
            Figure("`maxmemory` lowered to a tenth: CPU, ms", 1),
            Figure("… worst wait of another client, ms", 1),
        ]

    def measure(self, rig: Rig) -> list[float]:
        with start_server(rig) as server:
            client = server.connect()
            client.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
            server.run(self.fill)
            probe = Probe(server)
            before = server.cpu_ns()
            client.call("CONFIG", "SET", "maxmemory", used_memory(client) // 10)
            probe.ping_until_quiet()
            return [(server.cpu_ns() - before) / 1e6, probe.worst_ms]
