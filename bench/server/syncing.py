"""What a replica's full sync costs the primary's clients."""

import os
import time
from dataclasses import dataclass, replace

from client import BenchError, Client, info_counter, now_ms
from figures import Figure
from lateness import LISTEN_MS, arm_keys, listen, percentile
from process import Load, Rig, start_server
from stalls import TABLE_SCALE, Probe

AT_ONCE = ("--repl-diskless-sync-delay", "0")
PATIENCE_MS = 180_000


def has_replica(primary: Client) -> bool:
    return primary.call("WAIT", 1, 1) == 1


@dataclass(frozen=True)
class FullSync:
    """The replica runs on the clients' core, whenever they do not. One sync is cut short once the
    lag is known, and a second runs to its end."""

    name: str
    fill: Load

    def figures(self) -> list[Figure]:
        return [
            Figure(f"Full sync of {TABLE_SCALE}x the entries: lag p50, ms", infinite="unsent"),
            Figure("… lag p99, ms", infinite="unsent"),
            Figure("… worst wait of another client, ms", 1),
            Figure("… until the replica follows, ms"),
        ]

    def measure(self, rig: Rig) -> list[float]:
        beside_clients = replace(rig, core=min(os.sched_getaffinity(0)))
        with start_server(rig, *AT_ONCE) as primary:
            client, subscriber = primary.connect(), primary.connect()
            primary.run(self.fill, entries=TABLE_SCALE * rig.sizes.entries)
            with start_server(beside_clients) as replica:
                os.sched_setscheduler(replica.pid, os.SCHED_IDLE, os.sched_param(0))
                follower = replica.connect()
                deadlines = arm_keys(client, subscriber)
                first = min(deadlines.values())
                time.sleep(max(0, first - now_ms()) / 1000)
                follower.call("REPLICAOF", "127.0.0.1", primary.port)
                lags = listen(subscriber, deadlines, first + LISTEN_MS)
            Probe(primary).ping_until_quiet()

            with start_server(beside_clients) as replica:
                os.sched_setscheduler(replica.pid, os.SCHED_IDLE, os.sched_param(0))
                probe, start = Probe(primary), now_ms()
                replica.connect().socket.sendall(b"REPLICAOF 127.0.0.1 %d\r\n" % primary.port)
                probe.ping_for(100)
                while not has_replica(client):
                    if now_ms() - start > PATIENCE_MS:
                        raise BenchError("the replica did not catch up")
                    probe.ping_for(100)
                follower = replica.connect()
                while info_counter(follower.call("INFO", "persistence"), "loading"):
                    probe.ping_for(100)
                elapsed = now_ms() - start
                if follower.call("DBSIZE") != client.call("DBSIZE"):
                    raise BenchError("the replica lacks keys")
        return [percentile(lags, 0.5), percentile(lags, 0.99), probe.worst_ms, elapsed]
